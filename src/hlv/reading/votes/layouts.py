"""Every layout, to the long one: a frame of `row` (a position in the table), `cell` and `annotator`."""

import re
from typing import Any

import numpy as np
import pandas as pd

from hlv.core.errors import InputError
from hlv.reading import limits
from hlv.reading.cells import as_column, as_text, key, number, per_value, structure, truth, usual_spellings
from hlv.reading.codes import combine, firsts
from hlv.reading.columns import read_ids, usual
from hlv.reading.contents import holds
from hlv.reading.options import OFF, TableOptions, as_list
from hlv.reading.remarks import doubt, note, remedy
from hlv.reading.tables import CellTable, common_start, shown
from hlv.reading.votes.checks import warn_of_lookalikes
from hlv.reading.votes.numbered_columns import voters_beside
from hlv.reading.votes.roles import ColumnRoles
from hlv.reading.votes.shapes import TOTAL

_MARKS = {True: 1, False: 0, None: 2}
_FILLER = r"(?:labels?|class|is|has|counts?|n|num|votes?|type|tag|area|topic|group|cohort)"


def melt(table: CellTable, roles: ColumnRoles, options: TableOptions) -> pd.DataFrame:
    """Where the header names the classes, it also settles `roles.classes` and `roles.multilabel`."""
    if not roles.label:
        return pd.DataFrame({"row": np.arange(0), "cell": as_column([])})
    if roles.layout == "counts":
        return _counts(table, roles, options)
    if roles.layout == "wide":
        return _wide(table, roles)
    cells = _indicators(table, roles, options) if len(roles.label) > 1 else table[roles.label[0]].array
    votes = pd.DataFrame({"row": np.arange(len(table)), "cell": cells})
    ids = read_ids(table, roles.annotator) if roles.annotator else None
    return votes if ids is None or (ids == "").all() else votes.assign(annotator=_annotators(ids))


def short_names(columns: list[str], given: list[str]) -> list[str]:
    """Classes or groups, from their columns' names: `type.racist` and `type.sexist` lose `type.`."""
    stem = re.sub(r"[^._: /]*$", "", common_start(columns))
    if marked := re.match("group:|.*:::", stem):
        stem = marked[0]
    elif not any(name.casefold().startswith(stem.casefold() + "*") for name in given):
        is_filler = re.fullmatch(rf"(?i)({_FILLER}[._: ])+", stem)
        stem = stem if is_filler else re.sub(r"[^.]*$", "", stem) if len(columns) > 1 else ""
    short = [column[len(stem) :].strip() for column in columns]
    for ending in (r"(?i)(?<=.)[._ ](count|votes)$", r"\.on$"):  # the second is MTurk's radio buttons
        if not marked and all(re.search(ending, name) for name in short):
            short = [re.sub(ending, "", name) for name in short]
    return short if all(short) else columns


def _annotators(ids: pd.Series) -> Any:
    counts = ids.value_counts()
    if len(set(map(str.casefold, counts.index))) < len(counts):
        spellings = usual_spellings(counts.items())
        note("Annotator ids that differ only in letter case are taken as one annotator.")
        ids = per_value(ids, lambda id_: spellings[key(id_)])
    warn_of_lookalikes(ids.unique().tolist(), "annotators")
    return ids.mask(ids == "").array


def _wide(table: CellTable, roles: ColumnRoles) -> pd.DataFrame:
    rows = [np.flatnonzero(table[column] != "") for column in roles.label]
    cells = [table.frame[column].iloc[found] for column, found in zip(roles.label, rows, strict=True)]
    votes = pd.DataFrame({"row": np.concatenate(rows), "cell": pd.concat(cells).str.strip().array})
    if slots := [] if roles.anonymous else voters_beside(table, roles.label):
        note(f"{table.name}: {shown(slots, 4)} name who gave each vote.", remedy("if not", annotator=OFF))
        ids = [read_ids(table, slot).iloc[found] for slot, found in zip(slots, rows, strict=True)]
        return votes.assign(annotator=_annotators(pd.concat(ids)))
    parent = re.sub(r"[^.]*$", "", common_start(roles.label))
    while parent and "@" in roles.label[0] and parent[:-1] not in table.frame:  # `a.b@x.org` is no object
        parent = re.sub(r"[^.]*\.$", "", parent)
    people = as_column([column.removeprefix(parent) for column in roles.label])
    return votes.assign(annotator=people.repeat([len(found) for found in rows]))


def _listed(chosen: np.ndarray, classes: list[str]) -> pd.Series:
    """Each row of a table of marks, [M, K], as a cell that lists its classes."""
    codes = combine(list(np.packbits(chosen, axis=1).T))
    lists = [as_text([classes[k] for k in np.flatnonzero(marks)]) for marks in chosen[firsts(codes)]]
    return pd.Series(as_column(lists).take(codes))


def _indicators(table: CellTable, roles: ColumnRoles, options: TableOptions) -> Any:
    def marks_in(column: str) -> np.ndarray:
        marks = per_value(table[column], lambda cell: _MARKS[truth(cell)] if cell else -1, np.int8)
        why = "In a row per vote, a column per class holds 0 or 1."
        table.refuse(marks == 2, column, why, remedy("if it is a question of its own", label=column))
        return marks.to_numpy()

    marks = np.stack([marks_in(column) for column in roles.label], axis=1)
    sizes, has_zero = (marks == 1).sum(axis=1), (marks == 0).any(axis=1)
    if roles.multilabel is None:
        roles.multilabel = bool(((sizes > 1) | ((sizes == 0) & has_zero)).any())
    roles.classes = short_names(roles.label, as_list(options.label))
    # Where nobody writes 0, a row with no marks says "none of these".
    return _listed(marks == 1, roles.classes).mask((marks < 0).all(axis=1) & has_zero.any(), "").array


def amounts(table: CellTable, column: str) -> np.ndarray:
    def amount(cell: str) -> float:
        return np.nan if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) else number(cell or "0")

    values = per_value(table[column], amount, float).to_numpy()
    wrong = ~(np.isfinite(values) & (values >= 0))
    table.refuse(wrong, column, "A count is a number of 0 or more, without separators.")
    limits.check(values.sum(), limits.VOTES, "votes", table.name, "Scale the counts down.")
    return values


def _counts(table: CellTable, roles: ColumnRoles, options: TableOptions) -> pd.DataFrame:
    columns, total = roles.label, roles.total or ""
    roles.classes, roles.multilabel = short_names(columns, as_list(options.label)), bool(roles.multilabel)
    if len(columns) == 1 and (not total or holds(table, columns[0], list)):
        lists = [row if isinstance(row, list) else [] for row in map(structure, table[columns[0]].tolist())]
        roles.classes = [str(name) for name in options.classes or range(len(lists[0]))]
        why = "That is no list with a count for each class. If it counts the votes for yes, set data.total."
        table.refuse([not row or len(row) != len(roles.classes) for row in lists], columns[0], why)
        columns = [f"{columns[0]}[{k}]" for k in range(len(roles.classes))]
        cells = {column: as_column([as_text(row[k]) for row in lists]) for k, column in enumerate(columns)}
        table = table.holding(table.frame.assign(**cells))
    counts = np.stack([amounts(table, column) for column in columns], axis=1)
    totals = amounts(table, total) if total else counts.sum(axis=1)
    if len(counts) > 3 and totals[-1] > totals[:-1].max() and (counts[-1] == counts[:-1].sum(axis=0)).all():
        note(f"{table.where(-1)} sums up the rows above it, so it is left out.")
        counts, totals = counts[:-1], totals[:-1]
    if total and counts.max() <= 1 and (counts % 1 > 0).any():
        note(f"{table.name}: the shares in {shown(roles.label, 4)} are multiplied by {total}.")
        counts = (counts * totals[:, None]).round()
    why = "Counts are whole numbers. For shares, name the column with each item's votes in data.total."
    remedies = [remedy(total=column) for column in usual(roles.free(table), TOTAL)]
    for column, values in zip([*columns, total or columns[0]], [*counts.T, totals], strict=True):
        table.refuse(values % 1 > 0, column, why, *remedies)
    counts, totals = counts.astype(np.int64), totals.astype(np.int64)
    if total and (roles.multilabel or len(columns) == 1):
        table.refuse(counts.max(axis=1) > totals, total, f"In that row, a count is above {total}.")
    if roles.multilabel:
        if not total:
            raise InputError("Multi-label counts need data.total: the number of annotators, or its column.")
        limits.check(totals.sum() * len(columns), limits.CELLS, "votes times classes", table.name)
        # Counts don't say which classes were chosen together. These votes give each class its share.
        row = np.repeat(np.arange(len(totals)), totals)
        rank = np.arange(len(row)) - (totals.cumsum() - totals)[row]
        chosen = np.stack([rank < column[row] for column in counts.T], axis=1)
        return pd.DataFrame({"row": row, "cell": _listed(chosen, roles.classes)})
    if total and len(columns) == 1:
        note(f"{table.name}: {columns[0]} counts the votes for 'yes'; the rest of {total} are for 'no'.")
        roles.classes, counts = ["no", "yes"], np.column_stack([totals - counts[:, 0], counts[:, 0]])
    if (differ := counts.sum(axis=1) != totals).any():
        where = table.where(differ.argmax())
        doubt(f"{differ.sum():,} × row whose counts do not add up to {total}, first in {where}.")
    limits.check(counts.sum(), limits.VOTES, "votes", table.name, "Scale the counts down.")
    row, chosen = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(roles.classes))
    return pd.DataFrame({"row": row, "cell": as_column([as_text([k]) for k in roles.classes]).take(chosen)})
