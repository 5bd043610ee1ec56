"""Numbered columns of votes, which may or may not be people."""

import re

import numpy as np

from hlv.reading.columns import ANNOTATOR, PERSON, usual
from hlv.reading.contents import holds
from hlv.reading.options import OFF
from hlv.reading.remarks import confirming, doubt, note, remedy
from hlv.reading.tables import CellTable, name_key, shown

SLOT = r".*(label|annotation|vote|rating|judge?ment)[\W_]*(\d+)"
_NTH_PERSON = re.compile(rf"(?:{PERSON}|user)(?:id|name)?[a-z]?(\d+)(?:id|name)?")


def voters_beside(table: CellTable, labels: list[str]) -> list[str]:
    """For `label_1` and `label_2`, the columns `worker_1` and `worker_2`, if they name who voted."""
    others = sorted(set(table.columns) - set(labels))
    people = {nth[1]: column for column in others if (nth := _NTH_PERSON.fullmatch(name_key(column)))}
    found = [people.get(re.sub(r"\D", "", column), "") for column in labels]
    if not all(found) or len(set(found)) < max(len(found), 2):
        return []
    # An item's annotators differ, while its labels often agree.
    first, second = (table[column] for column in found[:2])
    both = (first != "") & (second != "")
    return found if both.any() and (first == second)[both].mean() < 0.15 else []


def are_voters(table: CellTable, columns: list[str]) -> bool:
    """Whether they are lists of annotators under one name, as `joy.annotator` and `anger.annotator` are."""
    fields = {column.rpartition(".")[2] for column in columns}
    is_named = len(fields) == 1 < len(columns) and usual(columns, ANNOTATOR[:2]) == columns
    return is_named and all(holds(table, column, list) for column in columns)


def are_slots(table: CellTable, columns: list[str]) -> bool:
    """Whether numbered columns hold an item's first, second and third vote, whoever gave them."""
    if not all(re.search(r"\d$", column) for column in columns) or voters_beside(table, columns):
        return False
    filled = np.array([table.frame[column] != "" for column in columns])
    if (filled[1:] > filled[:-1]).any():  # slots are filled from the left
        return False
    named, ragged = all(re.fullmatch(SLOT, c.lower()) for c in columns), (filled[0] > filled[-1]).any()
    if slots := bool(named and (ragged or {"goldlabel", "label1"} <= table.header)):  # the second is SNLI
        note(
            f"{shown(columns, 5)} are read as numbered votes.", remedy("if each is one person", layout="wide")
        )
    elif named or ragged:
        told = remedy("if they are numbered votes", annotator=OFF)
        doubt(f"{shown(columns, 5)} are read as people.", told, confirming(layout="wide"))
    return slots
