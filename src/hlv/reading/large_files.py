"""Reading a large table without holding its texts in memory.

The table is parsed in blocks. Each text goes into a temporary database, and a short key takes its place.
What is left is small, and is read as one table like any other.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from hlv.core.console import quietly
from hlv.core.errors import InputError
from hlv.core.hashing import text_id
from hlv.reading.cells import as_column, tidy
from hlv.reading.columns import read_text
from hlv.reading.options import TableOptions
from hlv.reading.output import unescape
from hlv.reading.records import from_frame, read_json
from hlv.reading.remarks import collecting
from hlv.reading.rows import read_delimited
from hlv.reading.tables import CellTable

_LARGE_BYTES, _LARGE_ROWS = 1_000_000, 10_000  # of a file, and of a DataFrame
_BLOCK_CHARACTERS, _BLOCK_ROWS = 500_000, 2000
_UNFIT = (InputError, UnicodeError, OSError, EOFError, pa.ArrowException)


class TextStore:
    """Texts on disk, by key. SQLite removes the file of a nameless database when it is closed."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE texts (key TEXT PRIMARY KEY, text TEXT)")
        self._database.execute("INSERT INTO texts VALUES ('', '')")

    def put(self, texts: Sequence[str]) -> pd.api.extensions.ExtensionArray:
        """Their keys. Equal texts share one, also if a table of hlv's has guarded one with an apostrophe."""
        keys = [text and f"text {text_id(unescape(text))}" for text in texts]
        self._database.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", zip(keys, texts, strict=True))
        return as_column(keys)

    def get(self, keys: Iterable[str]) -> list[str]:
        return [
            self._database.execute("SELECT text FROM texts WHERE key = ?", [key]).fetchone()[0]
            for key in keys
        ]

    def close(self) -> None:
        self._database.close()


def first_block(source: Path | pd.DataFrame, options: TableOptions) -> CellTable | None:
    """None unless the source is large, and of a kind that can be read in blocks."""
    try:
        with collecting(), quietly():
            return next(_blocks(source, options), None) if _is_large(source) else None
    except _UNFIT:
        return None


def with_keys(
    source: Path | pd.DataFrame, options: TableOptions, text_columns: Sequence[str], store: TextStore
) -> CellTable | None:
    """The whole table, with keys in place of its texts.

    None if anything about the file is unusual. Reading it whole then deals with that, or names it.
    """
    frames = []
    try:
        with collecting() as remarks, quietly():
            for block in _blocks(source, options):
                if remarks or not set(text_columns) <= set(block.columns):
                    return None
                keys = {column: store.put(read_text(block, column).tolist()) for column in text_columns}
                frames.append(block.frame.assign(**keys))
    except _UNFIT:
        return None
    return CellTable(block.name, pd.concat(frames).fillna(""), block.parts, attrs=block.attrs)


def lines_with_keys(path: Path, store: TextStore) -> CellTable | None:
    """The same for a large file with a text on each line, as the column `text`."""
    if not _is_large(path):
        return None
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as lines:
            blocks = (block.split("\n") for block in _whole_rows(lines, has_quoted_line_breaks=False))
            keys = [pd.Series(store.put([*filter(None, map(tidy, block))])) for block in blocks]
        return from_frame(pd.DataFrame({"text": pd.concat(keys)}), str(path)) if keys else None
    except _UNFIT:
        return None


def _is_large(source: Path | pd.DataFrame) -> bool:
    if isinstance(source, pd.DataFrame):
        return len(source) > _LARGE_ROWS
    return source.is_file() and source.stat().st_size > _LARGE_BYTES


def _blocks(source: Path | pd.DataFrame, options: TableOptions) -> Iterator[CellTable]:
    """Their rows are numbered as in the whole source."""
    if isinstance(source, pd.DataFrame):
        for start in range(0, len(source), _BLOCK_ROWS):
            yield _shifted(from_frame(source.iloc[start : start + _BLOCK_ROWS]), start)
        return
    suffixes, name = {suffix.lower() for suffix in source.suffixes}, str(source)
    if ".parquet" in suffixes:
        with pq.ParquetFile(source) as file:
            for number, batch in enumerate(file.iter_batches(_BLOCK_ROWS)):
                frame = batch.to_pandas(
                    integer_object_nulls=True, maps_as_pydicts="strict", ignore_metadata=True
                )
                yield _shifted(from_frame(frame, name), number * _BLOCK_ROWS)
    elif suffixes & {".csv", ".tsv", ".jsonl"}:
        with xopen(source, "rt", encoding=options.encoding or "utf-8-sig", threads=0) as lines:
            is_json = ".jsonl" in suffixes
            header, done = "" if is_json else next(lines), 0
            for text in _whole_rows(lines, has_quoted_line_breaks=not is_json):
                if is_json:
                    [table] = read_json(text, name, by_line=True)
                else:
                    table = read_delimited(header + text, name, tabs_first=".tsv" in suffixes)
                yield _shifted(table, done)
                done += text.count("\n")


def _whole_rows(lines: Iterable[str], has_quoted_line_breaks: bool) -> Iterator[str]:
    """Runs of lines that end outside any quoted cell."""
    block, size, quotes = [], 0, 0
    for line in lines:
        block.append(line)
        size, quotes = size + len(line), quotes + line.count('"')
        if size > _BLOCK_CHARACTERS and not (has_quoted_line_breaks and quotes % 2):
            yield "".join(block)
            block, size, quotes = [], 0, 0
    if (rest := "".join(block)).strip():
        yield rest


def _shifted(table: CellTable, rows: int) -> CellTable:
    return table.holding(table.frame.set_axis(table.frame.index + rows))
