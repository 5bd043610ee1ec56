"""The CSV files of predict.py. Rows, ids and columns come out as they do from `hlv predict`."""

import csv
import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .destinations import are_predictions, first_rows, run_folder_around

Table = dict[str, list[str]]  # each column's cells, under its name

# Patterns for a column's name in lower case, without spaces, hyphens and underscores. The surest is first.
_TEXTS = "sentence|post|tweet|comment|message|content|review|utterance|document|request|testcase|query"
_THINGS = f"item|text|example|instance|sample|case|task|unit|doc|pair|record|rev|{_TEXTS}"
_TEXT = ("text", f"({_TEXTS})(text|body)?|(full|raw|item|input)text|body|prompt|input")
_ID = ("(item|text|instance|example)id", "id|uid|uuid|guid", f"({_THINGS})id|item")
_PAIRS = (
    *(("premise", "hypothesis"), ("text", "textpair"), ("texta", "textb"), ("text1", "text2")),
    *(("sentence1", "sentence2"), ("question1", "question2"), ("context", "statement")),
    *(("context", "response"), ("prompt", "response"), ("post", "reply")),
)
_FORMULA = re.compile(r"(?![+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?%?\Z)'*\s*[=+\-@]")
_NO_SEPARATOR = "\x1f"


class Mistake(ValueError):
    """In the user's files or arguments. Its message gives the cause and the remedy."""


def say(message: str) -> None:
    print(message, file=sys.stderr)


def field_columns(count: int) -> list[str]:
    return ["text", "pair", *(f"text_{number}" for number in range(3, count + 1))][:count]


def read(path: Path) -> Table:
    """Cells may be separated by commas, semicolons or tabs. The header shows which."""
    csv.field_size_limit(2**31 - 1)
    content = path.read_text("utf-8-sig").lstrip("\n")
    if stated := re.match(r'"?sep=(.)"?\W*?\n', content):  # a hint for Excel
        separator, content = stated[1], content[stated.end() :]
    else:
        first_line = [content.partition("\n")[0]]
        widths = {mark: len(next(csv.reader(first_line, delimiter=mark), [])) for mark in ",;\t"}
        separator = max(widths, key=widths.__getitem__) if max(widths.values()) > 1 else _NO_SEPARATOR
    header, *rows = list(csv.reader(io.StringIO(content), delimiter=separator, strict=True)) or [[]]
    for number, row in enumerate(rows, 2):
        if not _is_blank(row[len(header) :]):
            raise Mistake(
                f"{path}: row {number} has {len(row)} cells, and the header has {len(header)}. "
                f"A text that holds {separator!r} or a line break needs double quotes around it"
            )
    if short := sum(len(row) < len(header) and not _is_blank(row) for row in rows):
        say(f"Warning: {short:,} × row with fewer cells than the header. Its last cells count as blank.")
    if len(header) > 1 and (repeats := rows.count(header)):  # as where files were joined
        say(f"Left out {repeats:,} × repeated header.")
        rows = [row for row in rows if row != header]
    names = {place: name.strip() for place, name in enumerate(header) if name.strip()}
    if len(set(names.values())) < len(names):
        raise Mistake(f"{path} has two columns of the same name. Rename one")
    if not names or all(map(_is_blank, rows)):
        raise Mistake(f"{path} needs a row of column names, and then a row for each text")
    rows = [row + [""] * len(header) for row in _without_empty_lines(rows, len(names) == 1)]
    return {name: [row[place] for row in rows] for place, name in names.items()}


def _is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def _without_empty_lines(rows: list[list[str]], has_one_column: bool) -> list[list[str]]:
    """A row of blank cells stays, so that the predictions line up with the user's table.

    An empty line is a row only in a table of one column, where a spreadsheet saves a blank cell that way.
    Separators below the last filled row are a spreadsheet's litter.
    """
    last = max(place for place, row in enumerate(rows) if not _is_blank(row))
    kept = [row for row in rows[: last + 1] if len(row) > 1 or has_one_column]
    below = [row for row in rows[last + 1 :] if row]
    kept += [row for row in below if len(row) == 1 and has_one_column]
    if left_out := last + 1 + len(below) - len(kept):
        say(f"Left out {left_out:,} × empty line.")
    return kept


def choose_columns(
    header: list[str], settings: Mapping[str, Any], text: list[str] | None, id: str | None
) -> tuple[str | None, list[str]]:
    """The id's column and the texts': those named, or else those of training, or else the usual ones."""
    for name in [*(text or []), *([id] if id else [])]:
        if not find(header, [name]):
            raise Mistake(f"{name!r} is not among the columns, which are {header}")
    ids = find(header, [id or settings["id_column"] or ""]) or _matching(header, _ID)
    others = [name for name in header if name not in ids[:1] and name not in settings["machines"]]
    fields = settings["fields"]
    columns = find(header, text) if text else _usual_texts(header, others, settings)
    if fields and len(columns) != fields:
        trained_on = ", ".join(settings["text_columns"] or field_columns(fields))
        raise Mistake(
            f"the model was trained on {trained_on}, and the file's first row, which must name its columns, "
            f"is {header}. Name {fields} of them with --text"
        )
    if columns:
        say(f"The text is {', '.join(columns)}; the id is {ids[0] if ids else 'its hash'}.")
    return (ids[0] if ids else None), columns


def _usual_texts(header: list[str], others: list[str], settings: Mapping[str, Any]) -> list[str]:
    fields = settings["fields"]
    for names in (settings["text_columns"], field_columns(fields or 1), *(_PAIRS if fields == 2 else ())):
        if found := find(header, names):
            return found
    if fields == 1 and len(found := _matching(others, _TEXT)) == 1:
        return found
    # A lone column with an unusual name may be a text that has no header above it.
    if len(header) == 1 or fields not in (1, 2) or len(others) != fields:
        return []
    say(f"Warning: if {', '.join(others)} is not the text, name that with --text.")
    return others


def find(header: list[str], names: Sequence[str]) -> list[str]:
    """The columns of these names, however they are spelt, or none unless all are there."""
    spellings = {_key(column): column for column in reversed(header)}
    found = [name if name in header else spellings.get(_key(name)) for name in names]
    return [column for column in found if column] if all(found) else []


def _matching(header: list[str], patterns: Sequence[str]) -> list[str]:
    """The columns that match the first pattern that any does."""
    matches = ([name for name in header if re.fullmatch(pattern, _key(name))] for pattern in patterns)
    return next(filter(None, matches), [])


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def check_destination(path: Path, source: Path, classes: Sequence[str]) -> None:
    if _is_stream(path):
        return
    if path.resolve() == source.resolve():
        raise Mistake(f"{path} would replace the texts to label. Choose another name")
    if run := run_folder_around(path):
        raise Mistake(f"{path} is in the run folder {run}, which must hold no texts. Choose another place")
    if path.is_dir():
        raise Mistake(f"{path} is a folder. Name a file")
    if path.exists() and path.stat().st_size and not are_predictions(first_rows(path), classes):
        raise Mistake(
            f"{path} exists, and does not look like a table of predictions. "
            "Choose another name, or delete that file first"
        )


def write(columns: Mapping[str, Sequence[Any]], path: Path) -> int:
    """The file appears whole or not at all. Returns the number of rows below the header."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    if _is_stream(path):
        _write_rows(rows, path)
        return len(rows) - 1
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".predictions-{os.urandom(4).hex()}.tmp")
    try:
        _write_rows(rows, draft)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return len(rows) - 1


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which is written to and never replaced."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


def _write_rows(rows: list[Any], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            # With an apostrophe before it, a spreadsheet does not run a text as a formula.
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in rows
        )
