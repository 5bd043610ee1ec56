"""What a column holds, whatever its name: prose, codes, dialogues or lists of votes."""

import re

import numpy as np
import pandas as pd

from hlv.reading.cells import find_separator, key, matching, number, parts, structure
from hlv.reading.tables import CellTable, remembered
from hlv.reading.turns import are_dialogues

SUMMARY = re.compile(r"(?i)(.*[\W_])?(gold|maj|majority|final|consensus|adjudicated|mean|total)([\W_].*)?")
_WORDS = r"\pL [\pL\d]|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"


@remembered
def sample(table: CellTable, column: str, size: int = 2000) -> pd.Series:
    """Cells that are not blank, from all over the table."""
    rows = np.flatnonzero(table.frame[column] != "")
    cells = table.frame[column].iloc[rows[:: max(len(rows) // size, 1)]].str.strip()
    return cells[cells != ""]


@remembered
def words(table: CellTable, column: str) -> set[str]:
    return {key(cell) for cell in sample(table, column).unique().tolist()} - {""}


@remembered
def holds(table: CellTable, column: str, kind: type | tuple[type, ...]) -> bool:
    """Whether the column's cells are lists, or objects."""
    cells = sample(table, column, 50).tolist()
    return bool(cells) and all(isinstance(structure(cell), kind) for cell in cells)


def is_prose(cells: pd.Series) -> bool:
    return len(cells) > 0 and cells.str.len().mean() > 12 and matching(cells, _WORDS).mean() > 0.5


def is_code(cells: pd.Series) -> bool:
    """Whether the cells look like ids: one word, with a digit in it."""
    return len(cells) > 0 and matching(cells, r"^\S*\d\S*$").mean() > 0.8


def is_wordy(table: CellTable, column: str) -> bool:
    """Whether the column holds words that a model could read, be they few."""
    cells = sample(table, column)
    return len(cells) > 0 and matching(cells, r"\pL").mean() > 0.5 and not is_code(cells)


@remembered
def holds_text(table: CellTable, column: str) -> bool:
    """Whether the column holds prose: as it is, as lists of turns, or as lists of sentences."""
    if not holds(table, column, (list, dict)):
        return is_prose(sample(table, column))
    entries = [entry for cell in sample(table, column, 200).tolist() for entry in parts(cell, None)]
    sentences = {entry for entry in entries if entry.count(" ") > 2 and entry[0] not in "[{"}
    return holds_turns(table, column) or len(sentences) > max(len(entries) / 4, 20)


@remembered
def holds_turns(table: CellTable, column: str) -> bool:
    return are_dialogues(sample(table, column, 50))


@remembered
def listed_votes(table: CellTable, column: str) -> set[str]:
    """The labels of a column that lists each item's votes, or else nothing.

    Such lists draw on a few values and repeat them, as no set of classes does; or they stand in an object
    beside their own majority or mean. Counts differ in having a constant sum.
    """
    parent, cells = column.rpartition(".")[0], sample(table, column, 200).tolist()
    is_list = holds(table, column, list)
    mark = None if is_list else find_separator(cells)
    if not (is_list or mark) or (parent in table.frame and holds_turns(table, parent)):
        return set()
    lists = [[*filter(None, parts(cell, mark))] for cell in cells]
    values = {key(entry) for entry in {entry for entries in lists for entry in entries}}
    if any(value.startswith(("[", "{")) for value in values) or (mark and max(map(len, lists)) < 3):
        return set()
    siblings = [c.rpartition(".")[2] for c in table.columns if parent and c.rpartition(".")[0] == parent]
    if is_list and len(siblings) == 2 and any(map(SUMMARY.fullmatch, siblings)):
        return values
    sums = np.array([round(sum(map(number, entries)), 1) for entries in lists])
    if not 1 < len(values) <= 30 or (len(lists) > 5 and (sums == sums[0]).all()):
        return set()
    repeating = sum(len(set(entries)) < len(entries) for entries in lists)
    return values if repeating > len(lists) / 10 else set()
