"""Machines among the annotators, in columns of their own, or in `data.machine_file`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.errors import InputError, listing, suggest
from hlv.core.hashing import hide_emails
from hlv.core.labels import LabelSpace
from hlv.reading.cells import STRINGS, as_text, key, quoted
from hlv.reading.codes import distinct
from hlv.reading.columns import ID, read_ids, usual
from hlv.reading.contents import holds, sample
from hlv.reading.files import read_table
from hlv.reading.machines import PREFIX, Answers, columns_of, holds_probabilities, numbers_in, read_answers
from hlv.reading.nested import parents, unnest
from hlv.reading.options import TableOptions, as_list
from hlv.reading.remarks import Unclear, collecting, doubt, note, remedy
from hlv.reading.sources import join_items
from hlv.reading.tables import CellTable, name_key, shown
from hlv.reading.votes.roles import ColumnRoles


@dataclass(frozen=True, eq=False)
class MachineCells:
    """A machine's answers as they are written, and for each the row of the votes' table that it is about."""

    table: CellTable
    columns: list[str]
    rows: np.ndarray


class Machines:
    """Collects the machines' cells from the votes' table and from `data.machine_file`."""

    def __init__(self, table: CellTable, roles: ColumnRoles, options: TableOptions) -> None:
        self.roles, self.options = roles, options
        self.names = table.columns  # what a misspelt name may have meant
        self.found = {
            name: MachineCells(table, own, np.arange(len(table))) for name, own in roles.machines.items()
        }
        self.table = table  # with a row more for each item that only the machines' file has
        if options.machine_file:
            self.table, self.file, self.file_rows = _join_file(table, roles, options)
            self.names += self.file.columns

    def take_from(self, votes: pd.DataFrame) -> pd.DataFrame:
        """The votes, without those of annotators who are machines."""
        named = [name for name in as_list(self.options.machines) if name not in self.found]
        if not named or "annotator" not in votes:
            return votes
        spelt = {name_key(who): who for who in votes["annotator"].dropna().unique()}
        self.names += spelt.values()
        for name in named:
            if name_key(name) in spelt:
                is_own = (votes["annotator"] == spelt[name_key(name)]).to_numpy()
                own, votes = votes[is_own], votes[~is_own]
                rows = own["row"].to_numpy()
                cells = pd.DataFrame({name: own["cell"].array}, self.table.frame.index[rows])
                self.found[name] = MachineCells(self.table.holding(cells), [name], rows)
        return votes

    def mapped_labels(self) -> list[str]:
        """The labels that `data.label_map` names, of those that a machine gave."""
        if not (named := {key(as_text(label)) for label in self.options.label_map or ()}):
            return []
        columns = [own.table[column] for own in self.found.values() for column in own.columns]
        if self.options.machine_file:
            columns += [self.file[column] for column in self.file.columns]
        cells = (cell for column in columns for cell in column.value_counts().index[:1000])
        return [cell for cell in cells if key(cell) in named]

    def answers(self, item_of_row: np.ndarray, labels: LabelSpace) -> dict[str, Answers]:
        """Each machine's answer on each item."""
        found = dict(self.found)
        if self.options.machine_file:
            found |= _in_file(self.file, self.file_rows, self.roles, labels, self.options)
        for name in as_list(self.options.machines):
            if name not in found:
                where = "the votes or data.machine_file" if self.options.machine_file else "the votes"
                raise InputError(
                    f"data.machines: {name!r} is no annotator or column of {where}, so nothing can be said "
                    f"of it. {suggest(name, dict.fromkeys(map(hide_emails, self.names)))}"
                )
        return _by_item(found, item_of_row, labels, self.options)


def _join_file(
    table: CellTable, roles: ColumnRoles, options: TableOptions
) -> tuple[CellTable, CellTable, np.ndarray]:
    """The table with a row for each item that only the machines' file has; that file without its ids; and
    for each of its rows, a row of the table about the same item."""
    other = unnest(read_table(Path(str(options.machine_file)), options.encoding))
    ours = roles.id or roles.text
    theirs = [other.find(column) or "" for column in ours]
    if not all(theirs):
        theirs = usual(other.columns, ID)[:1] if len(roles.id) == 1 else []
    if not theirs:
        raise Unclear(
            f"{other.name} ({shown(other.columns)}) is joined to the votes on {shown(ours)}, which it lacks.",
            *(remedy(id=column) for column in table.columns if other.find(column)),
            otherwise="Give both files a column of the items' ids, and name it in data.id.",
        )
    known, given = (
        pd.MultiIndex.from_arrays([read_ids(one, column).array for column in columns])
        for one, columns in ((table, ours), (other, theirs))
    )
    is_new = ~given.isin(known) & ~given.duplicated()
    if not given.isin(known).any():
        raise InputError(
            f"No {shown(theirs)} of {other.name} is a {shown(ours)} of {table.name}, so no item has both a "
            "vote and a machine's label, and nothing can be said of the machines. Check data.id."
        )
    if is_new.any():
        table = _with_items(table, roles, other, dict(zip(ours, theirs, strict=True)), is_new, options)
        known = known.append(given[is_new])
    first = np.flatnonzero(~known.duplicated())
    rows = first[known[first].get_indexer(given)]
    about_items = {*theirs, *(other.find(column) for column in roles.item_columns)}
    return table, other.holding(other.frame[[c for c in other.columns if c not in about_items]]), rows


def _with_items(
    table: CellTable,
    roles: ColumnRoles,
    other: CellTable,
    keys: dict[str, str],
    rows: np.ndarray,
    options: TableOptions,
) -> CellTable:
    """The table, then these rows of the machines' file, with what that or `item_file` says of them."""
    names = {column: found for column in roles.item_columns if (found := other.find(column))} | keys
    cells = pd.DataFrame({column: other.frame[name][rows] for column, name in names.items()})
    extra = join_items(other.holding(cells), options, required=False).frame
    frame = pd.concat([table.frame, extra[[c for c in extra if c in table.frame]]])
    return table.holding(frame.fillna("").astype(STRINGS))


def _in_file(
    other: CellTable, rows: np.ndarray, roles: ColumnRoles, labels: LabelSpace, options: TableOptions
) -> dict[str, MachineCells]:
    """Those that `data.machines` names, or else all. A file has a column, or a row, for each."""
    named, who = as_list(options.machines), None
    for column in other.columns:
        is_asked = other[column].str.lower().isin([label.lower() for label in roles.label]).to_numpy()
        if len(roles.label) == 1 and is_asked.any() and distinct(rows) < len(rows):
            note(f"{other.name}: only the rows whose {column} is {roles.label[0]} are read.")
            other, rows = other.holding(other.frame[is_asked].drop(columns=column)), rows[is_asked]
            break
    answers = _answer_columns(other, labels, options)
    if distinct(rows) < len(rows):
        taken = {column for columns in answers.values() for column in columns}
        apart = [c for c in other.columns if c not in taken and distinct(rows, other[c]) > distinct(rows)]
        who = min(apart, key=lambda column: distinct(other[column]), default=None)
    if who is None or distinct(other[who]) > len(rows) / 2:
        answers = {name: own for name in named if (own := columns_of(other, name))} if named else answers
        found = {name: MachineCells(other, own, rows) for name, own in answers.items()}
    else:
        columns, found = max(answers.values(), key=len, default=[]), {}
        wanted = {name_key(name): name for name in named}
        for name in other[who].unique() if columns else ():
            if name and (not named or name_key(name) in wanted):
                own = (other[who] == name).to_numpy()
                cells = MachineCells(other.holding(other.frame[own]), columns, rows[own])
                found[wanted.get(name_key(name), name)] = cells
    if not found and not named:
        raise InputError(
            f"No column of {other.name} ({shown(other.columns)}) holds the votes' classes "
            f"({shown(labels.classes)}). Name it in data.machines, and rename labels with data.label_map."
        )
    used = {who, *(column for cells in found.values() for column in cells.columns)}
    if unused := [c for c in other.columns if c not in used and c.rpartition(".")[0] not in used]:
        note(f"Columns of {other.name} not used: {shown(unused)}. data.machines names any to read.")
    return found


def _answer_columns(table: CellTable, labels: LabelSpace, options: TableOptions) -> dict[str, list[str]]:
    """The columns in which most cells are answers, and the sets of columns with a probability per class."""
    opened = parents(table)
    found: dict[str, list[str]] = {}
    shares: dict[str, list[str]] = {}
    for column in table.columns:
        if column.rpartition(".")[0] in found or (column in opened and holds(table, column, list)):
            continue
        if holds_probabilities(table, column) and (numbers_in(sample(table, column, 200)) % 1 > 0).any():
            names = "|".join(re.escape(name) for name in sorted(labels.classes, key=len, reverse=True))
            stem = re.sub(rf"(?i)[\W_]*({names})([\W_]*(prob\w*|score|p))?$", "", column) or "machine"
            shares.setdefault(stem, []).append(column)
        elif (answers := _tried(table, [column], labels, options)) and answers > 0.5:
            found[column.removeprefix(PREFIX)] = [column]
    return found | {name: own for name, own in shares.items() if _tried(table, own, labels, options) > 0.5}


def _tried(table: CellTable, columns: list[str], labels: LabelSpace, options: TableOptions) -> float:
    """The share of the filled cells that are usable answers."""
    try:
        with collecting():
            answers = read_answers(table.holding(table.frame.head(2000)), columns, labels, options.label_map)
    except InputError:
        return 0
    return float((1 - answers.values[:, -1]).sum() / max((~answers.blank).sum(), 1))


def _by_item(
    machines: dict[str, MachineCells], item_of_row: np.ndarray, labels: LabelSpace, options: TableOptions
) -> dict[str, Answers]:
    """Each machine's answer on each item: its last, if it gave several."""
    found = {}
    for name, cells in sorted(machines.items()):
        answers = read_answers(cells.table, cells.columns, labels, options.label_map)
        item, given = item_of_row[cells.rows][~answers.blank], answers.values[~answers.blank]
        size = item_of_row.max() + 1
        values, blank = np.zeros((size, given.shape[1])), np.ones(size, bool)
        values[:, -1] = 1
        values[item], blank[item] = given, False
        if changed := distinct(item[(values[item] != given).any(axis=1)]):
            doubt(f"The machine {name} gives different answers on {changed:,} × item. The last is kept.")
        _name_unknown_labels(name, cells, answers)
        if answers.rescaled:
            doubt(
                f"In {answers.rescaled:,} × answer, the machine {name} gives some probability to no class "
                "that people used. The rest is scaled up to 1. To rename its labels, set data.label_map."
            )
        found[name] = Answers(values, blank)
    return found


def _name_unknown_labels(name: str, cells: MachineCells, answers: Answers) -> None:
    """The commonest of a machine's unusable answers, which may be a class under another name."""
    is_unknown = ~answers.blank & (answers.values[:, -1] == 1)
    if len(cells.columns) == 1 and is_unknown.any():
        commonest = cells.table[cells.columns[0]][is_unknown].value_counts().head(3)
        said = listing(f"{quoted(label, 30)} ({count:,} ×)" for label, count in commonest.items())
        note(f"{name} answers {said}. If that is a class by another name, rename it in data.label_map.")
