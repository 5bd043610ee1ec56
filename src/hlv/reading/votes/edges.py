"""Tidying a table first: a header that is data, a footer that is not, pairs, and ticked options."""

import re
from typing import Any

import numpy as np
import pandas as pd

from hlv.reading.cells import STRINGS, as_text, number, per_value, structure
from hlv.reading.columns import ANNOTATOR, ID, LABEL, TEXT, usual
from hlv.reading.contents import holds, is_code, is_prose, sample, words
from hlv.reading.remarks import note
from hlv.reading.tables import CellTable


def with_header(table: CellTable) -> CellTable:
    """If the first row is like the others, it becomes one of them, and the columns are numbered."""
    first = [re.sub(r" \(repeat \d+\)$", "", column) for column in table.columns]
    is_numbered = first == [str(position) for position in range(len(first))]  # as pandas names columns
    if len(table.parts) > 1 or is_numbered or usual(first, (*TEXT, *ID, *ANNOTATOR, *LABEL)):
        return table
    recurs = []
    for column, cell in zip(table.columns, first, strict=True):
        is_list = cell.startswith("[") and holds(table, column, list)
        recurs.append(is_list or (bool((table[column] == cell).any()) and len(words(table, column)) > 1))
        own, cells = pd.Series([cell], dtype=STRINGS), sample(table, column)
        if not (recurs[-1] or (is_code(own) and is_code(cells)) or (is_prose(own) and is_prose(cells))):
            return table
    if not any(recurs):
        return table
    names = [f"column_{position + 1}" for position in range(len(first))]
    note(f"{table.name} has no header, so its columns are called {names[0]} to {names[-1]}.")
    row = pd.DataFrame([first], [table.frame.index[0] - 1], names, STRINGS)
    return table.holding(pd.concat([row, table.frame.set_axis(names, axis=1)]))


def with_objects(table: CellTable) -> CellTable:
    """Votes that pair names with values in another way become objects, such as `{"ann": "yes"}`."""
    for column in (c for c in usual(table.columns, LABEL) if holds(table, c, (list, dict))):
        some = [_pairs(cell) for cell in sample(table, column, 200) if cell != "[]"]
        names, values = ({as_text(pair[side]) for pairs in some for pair in pairs} for side in (0, 1))
        if some and all(some) and not names & values:  # or else they are votes for two classes each
            cells = per_value(table[column], lambda cell: as_text(dict(_pairs(cell)) or cell))
            others = [c for c in table.columns if not c.startswith(f"{column}.")]
            table = table.holding(table.frame[others].assign(**{column: cells}))
    return table


def _pairs(cell: str) -> list[tuple[str, Any]]:
    """Of `[["ann", "yes"]]`, `[{"label": "yes", "count": 2}]` or `{"name": ["yes"], "count": [2]}`."""
    entries = structure(cell) or []
    if isinstance(entries, dict):
        lists = [inner for inner in entries.values() if isinstance(inner, list)]
        is_parallel = len(lists) == len(entries) and len(set(map(len, lists))) == 1
        rows = zip(*lists, strict=True) if is_parallel else ()
        entries = [dict(zip(entries, row, strict=True)) for row in rows]
    pairs = []
    for entry in entries:
        if isinstance(entry, dict) and "count" in entry:
            entry = [*(value for name, value in entry.items() if name != "count"), entry["count"]]
        if not (isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str)):
            return []
        pairs.append((entry[0], entry[1]))
    return pairs if len(dict(pairs)) == len(pairs) else []


def with_marks(table: CellTable) -> CellTable:
    """A column for each option may hold that option's name where it was chosen. That is a tick."""
    first = {column: table[column].head(2000) for column in table.columns}
    options = [
        c
        for c, cells in first.items()
        if cells.isin(["", re.split(r"[.:]", c)[-1]]).all() and (cells != "").any()
    ]
    if len(options) < 2 or any(len(words(table, column)) > 1 for column in options):
        return table
    return table.holding(table.frame.assign(**{c: table[c].mask(table[c] != "", "x") for c in options}))


def without_footer(table: CellTable) -> CellTable:
    """A last row such as `Total, 15, 12` is no item."""
    last = [(c, cell) for c, cell in table.frame.iloc[-1].items() if cell.strip() and np.isnan(number(cell))]
    if len(last) != 1 or not re.fullmatch(r"(?i)\s*((grand )?totals?|(\S+ )?kappa):?\s*", last[0][1]):
        return table
    rows = table.frame[last[0][0]] == last[0][1]
    return table.without(rows, "row of totals below the table") if rows.sum() == 1 < len(table) - 1 else table
