"""Dotted names for what lies inside cells that hold JSON."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from hlv.reading import limits
from hlv.reading.cells import as_column, as_text, matching, parts, structure, tidy, trimmed
from hlv.reading.tables import CellTable, remembered

_MOST_FIELDS = 200
"""An object with more keys than this maps annotators to votes, and would make a nearly empty table."""


@remembered
def unnest(table: CellTable) -> CellTable:
    """The table with a column for each field of its objects. A list of objects gives a list per field."""
    columns: dict[str, Any] = {}
    for name in table.columns:
        first = trimmed(table.frame[name].head(1000)).str[:1]
        if first.isin(["{", "[", ""]).all() and matching(table[name], r"^(\[\s*)?\{").any():
            for field, values in _fields(name, [structure(cell) for cell in table[name].tolist()], 1):
                limits.check_shape(len(table), len(table.columns) + len(columns) + 1, table.name)
                if field not in table.frame:
                    columns[field] = as_column([as_text(value) for value in values])
    if columns:
        table = table.holding(pd.concat([table.frame, pd.DataFrame(columns, table.frame.index)], axis=1))
    # A value and then a list, as in `["yes", ["yes", "no", "yes"]]`, are two fields without names.
    pairs = [
        c
        for c in table.columns
        if matching(table.frame[c].head(20), r"^\[[^\[\]{},]+,\s*\[[^\[\]{}]*\]\]$").any()
    ]
    return with_positions(table, [f"{column}.{position}" for column in pairs for position in (0, 1)])


def _fields(name: str, values: list[Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    limits.check(depth, limits.NESTING, "levels of nesting", f"The column {name.partition('.')[0]}")
    objects = (inner for value in values for inner in (value if isinstance(value, list) else [value]))
    keys = dict.fromkeys(key for inner in objects if isinstance(inner, dict) for key in inner)
    for key in keys if len(keys) <= _MOST_FIELDS else ():
        field, inside = f"{name}.{tidy(key)}", [_reach(value, key) for value in values]
        yield field, inside
        yield from _fields(field, inside, depth + 1)


def with_positions(table: CellTable, names: list[str]) -> CellTable:
    """The table with a column for each of these names that is `COLUMN.N`: entry N, from 0, of its lists."""
    for name in names:
        column, _, position = name.rpartition(".")
        if position.isdecimal() and not table.find(name) and column in table.frame:
            lists = [
                parts(re.sub("[>;,]", "|", cell), "|") if cell[:1] != "[" else parts(cell, None)
                for cell in table[column].tolist()
            ]
            cells = as_column([as_text(next(iter(entries[int(position) :]), None)) for entries in lists])
            table = table.holding(table.frame.assign(**{name: cells}))
    return table


def _reach(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [inner.get(key) if isinstance(inner, dict) else None for inner in value]
    return value.get(key) if isinstance(value, dict) else None


@remembered
def parents(table: CellTable) -> set[str]:
    """The columns that `unnest` has opened."""
    stems = {column.rpartition(".")[0] for column in table.columns}
    return {c for c in table.columns if c in stems and matching(table[c], r"^[{\[]").any()}


def children(table: CellTable, name: str) -> list[str]:
    """The columns whose dotted names go one step further."""
    starts = (f"{name.casefold()}.", f"{name.casefold()}:::")
    inside = dict.fromkeys(column for column in table.columns if column.casefold().startswith(starts))
    return [column for column in inside if column.rpartition(".")[0] not in inside]
