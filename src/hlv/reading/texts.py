"""Texts to label. Every row of the user's table comes back, in its place and with its id as written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hlv.core.console import note, warn
from hlv.core.errors import InputError, listing
from hlv.core.hashing import text_id
from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts, field_columns
from hlv.reading import limits
from hlv.reading.cells import tidy
from hlv.reading.columns import ID, TEXT, find_texts, read_text, usual
from hlv.reading.files import decode, read_bytes, read_table
from hlv.reading.machines import answers_in
from hlv.reading.nested import unnest
from hlv.reading.tables import CellTable, shown


@dataclass(frozen=True)
class Needs:
    """What a model reads of each item, and what its training data called that."""

    fields: int = 1  # of text; 0 for a model that reads only machines' answers
    text_columns: Sequence[str] = ()
    id_column: str | None = None
    machines: Sequence[str] = ()
    labels: LabelSpace | None = None  # with `label_map`, for reading the machines' answers
    label_map: Mapping[str, Any] | None = None

    def describe(self) -> str:
        return {1: "texts", 2: "pairs of texts"}.get(self.fields, f"items of {self.fields} texts")

    def refuse_texts_alone(self) -> None:
        if self.machines:
            raise InputError(
                f"This model needs each item's answer from {listing(self.machines)}, so texts alone will not "
                "do. Give a table with a column of that name."
            )


def read_items(
    source: Path | pd.DataFrame, needs: Needs, text: Sequence[str] | None = None, id: str | None = None
) -> tuple[list[str], Texts]:
    """An id and the texts of each row, in the order of the file. `text` and `id` may name the columns.

    Unless they do, a `.txt` file has an item on each line, with tabs between its fields.
    """
    suffixes = [suffix.lower() for suffix in source.suffixes[-2:]] if isinstance(source, Path) else []
    if ".txt" in suffixes and not text and not id:
        needs.refuse_texts_alone()
        texts = _lines(source, needs)
        return hashed_ids(texts), texts
    has_typed_rows = isinstance(source, pd.DataFrame) or ".parquet" in suffixes
    table = _with_blank_rows(unnest(read_table(source)), has_typed_rows)
    id_column = _id_column(table, needs, id)
    if text:
        columns = _named_columns(table, needs, text)
    else:
        columns = _usual_columns(table, needs) or _guessed_columns(table, needs, id_column, source)
        if columns:
            note(f"{table.name}: the text is {listing(columns)}; the id is {id_column or 'its hash'}.")

    fields = [read_text(table, column).tolist() for column in columns] or [[""] * len(table)]
    texts = Texts(*fields, machines=_machines_answers(table, needs))
    if needs.fields and (blank := [row for row, cells in enumerate(texts.rows()) if not any(cells)]):
        warn(f"{len(blank):,} × blank text, first in {table.where(blank[0])}. Each is labelled as is.")
    fallbacks = hashed_ids(texts) if columns else [str(row) for row in range(1, len(table) + 1)]
    given = map(tidy, table[id_column].tolist()) if id_column else [""] * len(table)
    return [own or fallback for own, fallback in zip(given, fallbacks, strict=True)], texts


def hashed_ids(texts: Texts) -> list[str]:
    """The ids of items that have none."""
    return [text_id("\0".join(row)) for row in texts.rows()]


def _with_blank_rows(table: CellTable, has_typed_rows: bool) -> CellTable:
    """Puts back the rows that have only blank cells, so that predictions line up with the user's table.

    An export's predict.py has the same rules. An empty line is a row only in a table of one column, where a
    spreadsheet saves a blank cell that way. Separators below the last filled row are a spreadsheet's litter.
    """
    has_one_column, last = len(table.columns) == 1, table.frame.index[-1]
    kept, left_out = [], 0
    for number, cells in table.blank_rows.items():
        is_inner_row = number < last and (cells > 1 or has_one_column)
        if is_inner_row or has_typed_rows or (has_one_column and cells == 1):
            kept.append(number)
        elif cells or number < last:  # a file may end with empty lines
            left_out += 1
    if left_out:
        note(f"{table.name}: left out {left_out:,} × empty line.")
    return table.holding(table.frame.reindex(table.frame.index.union(kept), fill_value="")) if kept else table


def _id_column(table: CellTable, needs: Needs, named: str | None) -> str | None:
    if named:
        return table.column(named, "--id")
    if needs.id_column and (as_in_training := table.find(needs.id_column)):
        return as_in_training
    return next(iter(usual(table.columns, ID)), None)


def _named_columns(table: CellTable, needs: Needs, names: Sequence[str]) -> list[str]:
    columns = table.select(names, "--text")
    if needs.fields and len(columns) != needs.fields:
        raise InputError(
            f"The model was trained on {needs.describe()}, so --text needs {needs.fields} of the columns. "
            f"It names {len(columns)}."
        )
    return columns


def _usual_columns(table: CellTable, needs: Needs) -> list[str]:
    """Those that the model was trained on, or else those that hlv's own tables have."""
    for names in (needs.text_columns, field_columns(needs.fields or 1)):
        found = [column for name in names if (column := table.find(name))]
        if found and len(found) == len(names):
            return found
    return []


def _guessed_columns(table: CellTable, needs: Needs, id_column: str | None, source: object) -> list[str]:
    if not needs.fields:
        return []
    if needs.fields > 2:  # their order matters, and only their names can tell it
        raise InputError(
            f"The model was trained on {listing(needs.text_columns or field_columns(needs.fields))}, and "
            f"{table.name} has {shown(table.columns)}. Name the {needs.fields} columns in that order, "
            "with --text."
        )
    others = [column for column in table.columns if column != id_column and column not in needs.machines]
    columns = find_texts(table, others, needs.fields == 2)
    is_unnamed = isinstance(source, Path) and not usual(table.columns, (*TEXT, *ID))
    if is_unnamed and (len(table.columns) == 1 or len(columns[0].split()) > 2):
        raise InputError(  # the first text would be lost as the name of its column
            f"{table.name} may have no header. Add a first row that names the column `text`, or, "
            f"if {columns[0][:60]!r} is its name, give that to --text."
        )
    if needs.text_columns and not usual(columns, TEXT):
        warn(
            f"{table.name} lacks {listing(needs.text_columns)}, which the model was trained on. "
            f"If {listing(columns)} is not the text, name that with --text."
        )
    return columns


def _machines_answers(table: CellTable, needs: Needs) -> dict[str, np.ndarray]:
    if not needs.machines or needs.labels is None:
        return {}
    found = {name: answers_in(table, name, needs.labels, needs.label_map) for name in needs.machines}
    for name, answers in found.items():
        if (unusable := answers.values[:, -1] == 1).any():
            warn(
                f"{unusable.sum():,} × no usable answer from {name}, first in "
                f"{table.where(unusable.argmax())}. Each is labelled as such items were in training."
            )
    return {name: answers.values for name, answers in found.items()}


def _lines(path: Path, needs: Needs) -> Texts:
    lines = decode(read_bytes(path), path).removesuffix("\n").split("\n")
    rows = []
    for number, line in enumerate(lines, 1):
        limits.check(len(line), limits.CELL_CHARACTERS, "characters", f"{path}, line {number}")
        if not tidy(line):
            continue
        # Tabs at either end of a line are padding, unless they set off a blank field.
        is_padded = line.count("\t") >= needs.fields
        cells = (tidy(line) if is_padded else line).split("\t") if needs.fields > 1 else [line]
        if len(cells) != needs.fields:
            raise InputError(f"{path}, line {number}: the model takes {needs.describe()}, with tabs between.")
        rows.append([tidy(cell) for cell in cells])
    if not rows:
        raise InputError(f"{path} is empty. Write a text on each line.")
    if len(rows) < len(lines):
        note(f"{path}: left out {len(lines) - len(rows):,} × empty line.")
    return Texts(*map(list, zip(*rows, strict=True)))
