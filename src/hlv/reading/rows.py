"""From rows of cells, as in a CSV file or a sheet, to named columns."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pa_csv

from hlv.core.errors import InputError
from hlv.reading import limits
from hlv.reading.cells import STRINGS, as_array, quoted, tidy, trimmed
from hlv.reading.remarks import doubt, note
from hlv.reading.tables import CellTable

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""


_NO_DELIMITER = "\x1f"  # a character that no text holds
_USUAL_NAME = re.compile(r"(?i)(\w+_)?(id|label|text|sentence|comment|post|tweet|message)")
_SAMPLE_ROWS = 50  # among which the header is looked for


class _BadQuote(InputError):
    pass


def read_delimited(text: str, name: str, tabs_first: bool) -> CellTable:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    limits.check(text.count("\n"), limits.LINES, "lines", name)
    lines = text.split("\n")
    limits.check(max(map(len, lines)), limits.LINE_BYTES, "characters in one line", name)
    if not lines[-1]:  # the last line's end starts no row
        lines = lines[:-1] or lines
    if stated := re.fullmatch(r'"?sep=(.)"?\W*', lines[0]):
        lines[0] = ""
    mark = stated[1] if stated else _delimiter(lines[:200], "\t,;|" if tabs_first else ",\t;|")
    first = next((line for line in lines if mark in line), "")
    padded = mark != "\t" and first.count(f"{mark} ") == first.count(mark) > 0

    if not padded and (table := _read_regular(lines, mark, name)) is not None:
        return table

    def read(lines: list[str], **style: Any) -> CellTable:
        return from_rows(_rows(lines, name, delimiter=mark, skipinitialspace=padded, **style), name, "line")

    # Many programs that write tabs never quote. One that does would have quoted a cell with a quote inside.
    is_grid = mark == "\t" and '"' in text and len({line.count("\t") for line in lines if line}) == 1
    try:
        if not (is_grid and re.search(r'(?m)(^|\t)[^"\t\n][^\t\n]*(?<!\\)"', text)):
            return read(lines)
    except _BadQuote:
        with suppress(InputError):
            table = read([re.sub(r'\\(["\\])', lambda m: m[1].replace('"', '""'), line) for line in lines])
            note(f"{name}: double quotes are read as escaped with a backslash.")
            return table
        if mark != "\t":
            raise
    note(f"{name}: double quotes are read as part of the text.")
    return read(lines, quoting=csv.QUOTE_NONE)


def _read_regular(lines: list[str], mark: str, name: str) -> CellTable | None:
    """The table, if its header comes first and each further line is a full, well-quoted row; else None.

    Most large files are like that, and Arrow reads them several times faster than the `csv` module.
    """
    if not mark.isascii() or len(lines) < 2 or not all(lines):
        return None
    whole, separator = as_array(lines), re.escape(mark)
    cell = rf'("([^"]|"")*"|[^"{separator}]*)'
    quoting = whole.filter(pc.match_substring(whole, '"'))
    if pc.any(pc.invert(pc.match_substring_regex(quoting, f"^{cell}({separator}{cell})*$"))).as_py():
        return None
    start = list(_rows(lines[:_SAMPLE_ROWS], name, delimiter=mark))
    header = [tidy(title) for title in start[0][1]]
    if not any(header) or _find_header(start):
        return None
    limits.check_shape(len(lines) - 1, len(header), name)
    numbers = [str(position) for position in range(len(header))]
    try:
        read = pa_csv.read_csv(
            pa.BufferReader("\n".join(lines[1:]).encode()),
            pa_csv.ReadOptions(column_names=numbers),
            pa_csv.ParseOptions(delimiter=mark),
            pa_csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.large_string())),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    columns = [pd.Series(pd.array(column, dtype=STRINGS)) for column in read.columns]
    is_blank, is_header = np.ones(len(read), bool), np.ones(len(read), bool)
    for title, column in zip(header, columns, strict=True):
        if is_blank.any() or is_header.any():
            cells = trimmed(column)
            is_blank, is_header = is_blank & (cells == "").to_numpy(), is_header & (cells == title).to_numpy()
    if is_blank.any() or is_header.any():
        return None
    return CellTable.of(header, [column.array for column in columns], np.arange(len(read)) + 2, name, "line")


def _delimiter(lines: list[str], marks: str) -> str:
    """The one that splits most rows, and into the same number of cells. `csv.Sniffer` goes by the quotes."""

    def fit(mark: str) -> tuple[int, int]:
        rows = csv.reader((line[:100_000] for line in lines), delimiter=mark, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if any(map(str.strip, row)))
        single = widths.pop(1, 0)
        return (len(lines) - single, max(widths.values())) if 2 * widths.total() > single else (0, 0)

    if _has_one_column(lines):
        return _NO_DELIMITER
    with suppress(csv.Error):
        fits = {mark: fit(mark) for mark in marks}
        best = max(marks, key=fits.__getitem__)
        # Lists of equal length hold as many commas in each row. Nothing but a table holds as many tabs.
        return "\t" if fits["\t"] == fits[best] != (0, 0) else best
    return marks[0]


def _has_one_column(lines: list[str]) -> bool:
    """Whether the first line is a one-word header, so that any commas below it are part of the texts.

    The word could be a title, but then a header follows: after a gap, with tabs, or with a usual name.
    """
    first, second, *_ = [*filter(str.strip, lines), "", ""]
    if not re.fullmatch(r"\w+", word := first.strip(' "')):
        return False
    names = (cell.strip(' "') for cell in re.split("[,;|]", second))
    is_set_apart = lines[:2] == [first, ""] and not re.search("[,;] ", second)
    is_title = is_set_apart or "\t" in second or any(map(_USUAL_NAME.fullmatch, names))
    return bool(_USUAL_NAME.fullmatch(word)) or not is_title


def _rows(lines: list[str], name: str, **dialect: Any) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in lines), strict=True, **dialect)
    mark, done, joined = dialect["delimiter"], 0, []
    remedy = 'Put the whole cell in double quotes, and write each quote inside it as "".'
    try:
        for cells in reader:
            start, done = done, reader.line_num
            if done - start > 1 and {line.count(mark) + 1 for line in lines[start:done]} == {len(cells)}:
                said = f"{name}, line {start + 1}: a double quote joins lines that look like rows."
                if mark == "\t":
                    raise _BadQuote(said)
                if done - start > 2 and len(cells) > 1:  # with one column, any line looks like a row
                    joined.append(said)
            yield start + 1, cells
    except csv.Error as error:
        problem = f"opens a double quote and does not end with one. {remedy}"
        if "limit" in str(error):
            problem = f"has more than {limits.CELL_CHARACTERS:,} characters. Shorten it. Or else it {problem}"
        raise _BadQuote(f"{name}, line {done + 1}: a cell {problem}") from None
    if joined:
        doubt(f"{joined[0]} ({len(joined):,} such.) If it is part of a text: {remedy}")


def from_rows(rows: Iterable[Row], name: str, unit: str) -> CellTable:
    blank_rows: dict[int, int] = {}
    filled = _filled(rows, blank_rows)
    if not (sample := list(islice(filled, _SAMPLE_ROWS))):
        raise InputError(f"{name} is empty. It needs a header and rows.")
    start = _find_header(sample)
    header = [tidy(cell) for cell in sample[start][1]]
    if start:
        title = quoted(next(cell for cell in sample[0][1] if cell.strip()))
        note(f"{name}: the header is {unit} {sample[start][0]}; what is above it ({title}) is not read.")
    limits.check_shape(1, len(header), name)
    body = _rectangular(chain(sample[start + 1 :], filled), header, f"{name}, {unit}")
    # Rows go into one flat list: kept as lists of their own, they would keep the garbage collector busy.
    places, flat, width = array("q"), list[str](), len(header)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    while not chunks[0] or flat:
        flat = []
        for place, cells in islice(body, max(20_000 // width, 500)):
            places.append(place)
            flat += cells
        limits.check_shape(len(places), width, name)
        for position, column in enumerate(chunks):
            column.append(as_array(flat[position::width]))
    columns = [pd.array(pa.chunked_array(column), dtype=STRINGS) for column in chunks]
    blank_rows = {place: cells for place, cells in blank_rows.items() if place > sample[start][0]}
    return replace(CellTable.of(header, columns, places, name, unit), blank_rows=blank_rows)


def _filled(rows: Iterable[Row], blank_rows: dict[int, int]) -> Iterator[Row]:
    """The rows that hold something. Each of the others goes into `blank_rows`, with its number of cells."""
    for place, cells in rows:
        if (cells and cells[0].strip()) or any(map(str.strip, cells)):
            yield place, cells
        else:
            blank_rows[place] = len(cells)


def _find_header(sample: list[Row]) -> int:
    """The first row that is not a title: those are sparser than the table, or set apart from it."""
    counts = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
    fullest = max(counts[: 1 + len(counts) * 9 // 10])
    gaps = [sample[i + 1][0] - sample[i][0] > 1 for i in range(len(sample) - 1)]
    names = [any(cell.strip().lower() in ("id", "text") for cell in cells) for _, cells in sample]
    for row, (_, cells) in enumerate(sample[:-1]):
        first, count = cells[0].strip(), counts[row]
        apart = (gaps[row] and not all(gaps[row : row + 3])) or first.startswith("# ") or first.endswith(":")
        if fullest == 1:
            is_title = apart and " " in first and row < 5
        elif count == fullest - 1 and not first and len(cells) >= fullest:
            is_title = False  # pandas gives its index no name
        else:
            is_sparse = count <= fullest / 2 and not (names[row] and (count > 1 or not any(names[row + 1 :])))
            is_title = is_sparse or (count < fullest and apart)
        spans_columns = count < counts[row + 1] and names[row + 1] and not names[row] and fullest > 2
        if not (is_title or spans_columns):
            return row
    return len(sample) - 1 if counts[-1] >= fullest > 1 else 0


def _rectangular(rows: Iterable[Row], header: list[str], where: str) -> Iterator[Row]:
    width, short, repeats = len(header), [], 0
    for place, cells in rows:
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{where} {place} has {len(cells)} cells, and the header has {width}. Most likely a text "
                    "holds a comma or other separator: put it in double quotes. Or name every column."
                )
            if header[len(cells) :] != ["Approve", "Reject"]:  # MTurk gives these two no cells
                short.append((place, len(cells)))
            cells = (cells + [""] * width)[:width]
        if width > 1 and cells[1].strip() == header[1] and [tidy(cell) for cell in cells] == header:
            repeats += 1
        else:
            yield place, cells
    if repeats:
        note(f"Left out {repeats:,} × repeat of the header.")
    if short:
        doubt(
            f"{where} {short[0][0]} has {short[0][1]} cells, and the header has {width} ({len(short):,} such "
            "in all). Missing cells are read as blank. A text with a comma or line break needs double quotes."
        )
