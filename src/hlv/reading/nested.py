"""Dotted names for what lies inside cells that hold JSON.

A column `meta` with cells such as `{"source": "news"}` gains a column `meta.source`. One with lists of
objects, such as `votes` with `[{"by": "ann", "label": "yes"}, ...]`, gains `votes.by` and `votes.label`,
whose cells are lists.
"""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from hlv.reading import limits
from hlv.reading.cells import as_column, as_text, matching, parts, structure, tidy, trimmed
from hlv.reading.tables import CellTable, remembered
from hlv.reading.turns import are_dialogues

_MOST_FIELDS = 200
"""An object with more keys than this maps annotators to votes, and would make a nearly empty table."""
_ROWS_TO_RULE_OUT = 1000  # one plain cell among these spares a pass over the whole column
_ROWS_TO_FIND_PAIR = 20
_OPENS_OBJECT = r"^(\[\s*)?\{"  # `{` or `[{`
_VALUE_AND_LIST = r"^\[[^\[\]{},]+,\s*\[[^\[\]{}]*\]\]$"  # as in `["yes", ["yes", "no", "yes"]]`
_STEP_MARKS = (".", ":::")  # Potato, an annotation tool, writes `question:::option`


@remembered
def unnest(table: CellTable) -> CellTable:
    """The table with a column for each field of its objects. A list of objects gives a list per field."""
    columns: dict[str, Any] = {}
    for name in (name for name in table.columns if _holds_objects(table, name)):
        for field, values in _fields(name, [structure(cell) for cell in table[name].tolist()], depth=1):
            limits.check_shape(len(table), len(table.columns) + len(columns) + 1, table.name)
            if field not in table.frame:
                columns[field] = as_column([as_text(value) for value in values])
    if columns:
        table = table.holding(pd.concat([table.frame, pd.DataFrame(columns, table.frame.index)], axis=1))
    # A value and then a list, or two texts, are two fields without names, so they go by their positions.
    first_rows = table.frame.head(_ROWS_TO_FIND_PAIR)
    pairs = [column for column in table.columns if _holds_two_fields(first_rows[column])]
    chats = {parent for c in pairs if (parent := c.rpartition(".")[0]) in table.frame}
    chats = {column for column in chats if are_dialogues(first_rows[column])}  # each is one text
    pairs = [column for column in pairs if column.rpartition(".")[0] not in chats]
    return with_positions(table, [f"{column}.{position}" for column in pairs for position in (0, 1)])


def _holds_two_fields(cells: pd.Series) -> bool:
    if matching(cells, _VALUE_AND_LIST).any():
        return True
    if not matching(cells, r"""^\[\s*["']""").all():
        return False
    lists = [parts(cell, None) for cell in cells]
    texts = {text for entries in lists for text in entries if text.count(" ") > 2}
    return {*map(len, lists)} == {2} and len(texts) > max(len(lists) / 3, 4)  # phrases for classes are fewer


def _holds_objects(table: CellTable, column: str) -> bool:
    first_characters = trimmed(table.frame[column].head(_ROWS_TO_RULE_OUT)).str[:1]
    return bool(first_characters.isin(["{", "[", ""]).all() and matching(table[column], _OPENS_OBJECT).any())


def _fields(name: str, values: list[Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Each dotted name below `name`, at any depth, with its value in each row. `values` are `name`'s own."""
    limits.check(depth, limits.NESTING, "levels of nesting", f"The column {name.partition('.')[0]}")
    objects = (inner for value in values for inner in (value if isinstance(value, list) else [value]))
    keys = dict.fromkeys(key for inner in objects if isinstance(inner, dict) for key in inner)
    if len(keys) > _MOST_FIELDS:
        return
    for key in keys:
        field, inside = f"{name}.{tidy(key)}", [_under_key(value, key) for value in values]
        yield field, inside
        yield from _fields(field, inside, depth + 1)


def _under_key(value: Any, key: str) -> Any:
    """What an object has under the key; for a list of objects, what each has. None where there is nothing."""
    if isinstance(value, list):
        return [inner.get(key) if isinstance(inner, dict) else None for inner in value]
    return value.get(key) if isinstance(value, dict) else None


def with_positions(table: CellTable, names: list[str]) -> CellTable:
    """The table with a column for each name of the form `COLUMN.N`, which holds entry N of that column.

    So `ranking.0` is `b` where `ranking` is `["b", "a"]` or `b > a`. Other names are passed over.
    """
    for name in names:
        column, _, position = name.rpartition(".")
        if position.isdecimal() and not table.find(name) and column in table.frame:
            cells = as_column([_entry(cell, int(position)) for cell in table[column].tolist()])
            table = table.holding(table.frame.assign(**{name: cells}))
    return table


def _entry(cell: str, position: int) -> str:
    entries = parts(cell, None) if cell.startswith("[") else parts(re.sub("[>;,]", "|", cell), "|")
    return as_text(entries[position]) if position < len(entries) else ""


@remembered
def parents(table: CellTable) -> set[str]:
    """The columns that `unnest` has opened."""
    stems = {column.rpartition(".")[0] for column in table.columns}
    return {c for c in table.columns if c in stems and matching(table[c], r"^[{\[]").any()}


def children(table: CellTable, name: str) -> list[str]:
    """The columns one step inside `name`: for `meta`, `meta.source` but not `meta.source.url`."""
    starts = tuple(name.casefold() + mark for mark in _STEP_MARKS)
    inside = dict.fromkeys(column for column in table.columns if column.casefold().startswith(starts))
    return [column for column in inside if column.rpartition(".")[0] not in inside]
