"""Writing a table for the user."""

import json
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.core.destinations import ROWS_TO_LOOK_AT, are_predictions, first_rows
from hlv.core.errors import InputError
from hlv.core.files import refuse_run_folder, replacing
from hlv.reading.cells import number

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_SHEET_ROWS, _SHEET_CHARACTERS = 1_048_575, 32_767


def check_destination(path: Path, classes: Sequence[str]) -> None:
    """Before predicting these classes, refuse a path where the table would do harm or cannot be written."""
    _check_suffix(path := path.expanduser())
    refuse_run_folder(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file with --out, such as {path / 'predictions.csv'}.")
    if path.is_file() and path.stat().st_size and not are_predictions(_first_rows(path), classes):
        raise InputError(
            f"--out would replace {path}, which does not look like a table of predictions. "
            "Choose another name, or delete that file first."
        )


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write {path}: its name must end in one of {', '.join(SUFFIXES)}.")


def _first_rows(path: Path) -> list[list[Any]]:
    """With the header. There are none if the file is not one table, in the format that its suffix names."""
    try:
        match path.suffix.lower():
            case ".parquet":
                frame = pd.read_parquet(path).head(ROWS_TO_LOOK_AT)
            case ".xlsx":
                [frame] = pd.read_excel(path, None, nrows=ROWS_TO_LOOK_AT, engine="calamine").values()
            case ".jsonl":
                frame = pd.read_json(path, lines=True, nrows=ROWS_TO_LOOK_AT, precise_float=True)
            case suffix:
                return first_rows(path, "\t" if suffix == ".tsv" else ",")
    except Exception:  # each format's library has errors of its own
        return []
    return [list(frame.columns), *frame.to_numpy().tolist()]


def write_table(frame: pd.DataFrame, path: Path | None, encoding: str = "utf-8") -> None:
    """In the format that the suffix names. No path means CSV on standard output."""
    if path is None:
        # As bytes, which are UTF-8 and keep their line ends on any system. A notebook takes only text.
        _inert(frame).to_csv(getattr(sys.stdout, "buffer", sys.stdout), index=False, lineterminator="\n")
        return
    _check_suffix(path)
    with replacing(path.expanduser()) as partial:
        match path.suffix.lower():
            case ".parquet":
                frame.to_parquet(partial, index=False)
            case ".xlsx":
                _write_workbook(frame, partial)
            case ".jsonl":
                rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
                partial.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in rows), "utf-8")
            case suffix:
                _inert(frame).to_csv(
                    partial, index=False, sep="\t" if suffix == ".tsv" else ",", encoding=encoding
                )


def escape(cell: Any) -> Any:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and math.isnan(number(cell))
    return f"'{cell}" if risky else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and escape(cell[1:]) == cell else cell


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    escaped = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(escape))
    return escaped.rename(columns=escape)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]
    texts = (value for row in rows for value in row if isinstance(value, str))
    unfit = any(len(text) > _SHEET_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text) for text in texts)
    if unfit or len(frame) > _SHEET_ROWS:
        raise InputError(
            f"A sheet cannot hold this table: it takes {_SHEET_ROWS:,} rows, {_SHEET_CHARACTERS:,} "
            "characters in a cell, and no control characters. Write a .csv or .parquet file."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"
        sheet.append(cells)
    book.save(path)
