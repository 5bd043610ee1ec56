"""Columns that split an item's rows into sets: each set is about one class, or is an item of its own."""

import re
from itertools import chain

import numpy as np
import pandas as pd

from hlv.reading.codes import RECURRING, combine, distinct
from hlv.reading.columns import BOOKKEEPING, REASON, leaf, usual
from hlv.reading.contents import holds_text, is_wordy, words
from hlv.reading.options import OFF
from hlv.reading.remarks import Remedy, Unclear, doubt, note, remedy
from hlv.reading.tables import CellTable
from hlv.reading.votes.roles import ColumnRoles

_CLASS = r".*(label|class|category|emotion|topic|tag|type|frame|foundation)(name)?"
_ASKED = "target|aspect|topic|term|entity|claim|question"


def as_part_of_item(table: CellTable, roles: ColumnRoles, column: str) -> Remedy:
    """A column of words becomes a field of the item. Any other, such as a batch's number, joins its id."""
    when = f"if each {column} makes an item of its own"
    if not roles.text or not is_wordy(table, column):
        item = [table[name] for name in roles.id or roles.text]
        is_id = distinct(table[column]) == distinct(table[column], *item)
        return remedy(when, id=[column] if is_id else [*(roles.id or roles.text), column])
    return Remedy({"text": [*roles.text, column]} | ({"id": [*roles.id, column]} if roles.id else {}), when)


def column_of_classes(table: CellTable, roles: ColumnRoles, item: np.ndarray, is_yes_no: bool) -> str | None:
    """The column that names a class in each row, if a row is a yes or no to one class.

    Any other column that splits the items' rows is a second part of the question.
    """
    vote = combine([item, *([table[roles.annotator]] if roles.annotator else [])])
    each, is_named = len(table) / (vote.max() + 1), bool(roles.annotator) or roles.layout == "wide"
    free = roles.free(table) if each > 1.5 and roles.multilabel is not False else []
    few = (c for c in free if not usual([c], [BOOKKEEPING]) and 2 <= len(words(table, c)) <= 1.2 * each)
    # A second text is shared by those who voted on it, unlike their remarks.
    prose = (c for c in free if is_named and holds_text(table, c))
    shared = (c for c in prose if not roles.annotator or distinct(item, table[c]) < RECURRING * len(table))
    splitting = (c for c in chain(few, shared) if distinct(vote, table[c]) > 0.95 * len(table))
    if not (column := next(splitting, None)):
        return None
    may_be_class = is_yes_no and is_named and len(words(table, column)) <= 1.2 * each
    if may_be_class and (roles.multilabel or re.fullmatch(_CLASS, leaf(column))):
        note(f"{table.name} has a row for each item and {column}, so {column} is read as the class.")
        return column
    remedies = []
    if may_be_class:
        remedies.append(remedy("if it is a class, and a vote says yes or no to it", multilabel=True))
    if not is_named and roles.layout == "long":
        remedies.append(remedy("if it says who voted", annotator=column))
    remedies.append(as_part_of_item(table, roles, column))
    if roles.layout == "wide" and not roles.anonymous:
        remedies.append(remedy("if the columns are numbered votes", annotator=OFF, multilabel=False))
    if not roles.multilabel:
        remedies.append(remedy("if the rows are all votes on one question", multilabel=False))
    if is_named and not roles.multilabel:
        raise Unclear(f"Each item has a row for each {column}.", *remedies)
    doubt(f"Each item has a row for each {column}.", *remedies)
    return None


def second_question(
    table: CellTable, roles: ColumnRoles, votes: pd.DataFrame, has_repeats: bool
) -> str | None:
    """An unused column that splits items into sets of several votes, and so is no remark of one annotator."""
    item, who = votes["item"].to_numpy(), votes["annotator"].fillna("") if "annotator" in votes else None
    for column in roles.free(table):
        if usual([column], [BOOKKEEPING, REASON]):
            continue
        cells = table[column].iloc[votes["row"]]
        sizes = np.bincount(sets := combine([item, cells]))
        if len(sizes) <= 1.05 * distinct(item) or (sizes > 1).mean() <= 0.9:
            continue
        if has_repeats:
            if distinct(sets, who) > 0.98 * len(votes):
                return column
            continue
        # An annotator's trait, or their answer to another question, makes sets too, but of uneven sizes.
        is_even = np.bincount(sizes).max() > 0.9 * len(sizes) and (
            who is None or distinct(who, cells) > distinct(who)
        )
        if is_even or usual([column], [_ASKED]):
            return column
    return None
