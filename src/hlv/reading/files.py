"""From a path to the tables in its file, whatever their format."""

import io
import re
import zipfile
from pathlib import Path

import charset_normalizer
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
from xopen import xopen

from hlv.core.errors import InputError, listing, suggest
from hlv.reading import limits
from hlv.reading.cells import as_text
from hlv.reading.frames import as_dataframe
from hlv.reading.records import from_frame, read_json, read_parquet
from hlv.reading.remarks import note, warn
from hlv.reading.rows import from_rows, read_delimited
from hlv.reading.tables import CellTable, name_key

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAVE = "Save it again as UTF-8 (in Excel: CSV UTF-8), or for votes name its encoding in data.encoding."


def read_table(source: Path | pd.DataFrame, encoding: str | None = None) -> CellTable:
    """A DataFrame, or the one table in a file. `FILE:SHEET` names a sheet."""
    source = as_dataframe(source)
    tables = [from_frame(source)] if isinstance(source, pd.DataFrame) else read_tables(source, encoding)
    if len(tables) > 1:
        raise InputError(f"{source} holds several tables. Name one: {listing(t.name for t in tables)}.")
    return CellTable.stacked(tables, tables[0].name)


def locate(path: Path) -> tuple[Path, str | None]:
    """The file or folder, and the sheet if the path names one."""
    path = path.expanduser()
    file, _, sheet = str(path).rpartition(":")
    if path.exists():
        return path, None
    if file and Path(file).is_file():
        return Path(file), sheet
    beside = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
    raise InputError(f"{path} does not exist. {suggest(path.name, beside) if beside else 'Check the path.'}")


def read_tables(path: Path, encoding: str | None) -> list[CellTable]:
    """The file's largest table, and any other sheets or lists in it that have the same columns."""
    path, sheet = locate(path)
    tables = _parse(path, encoding)
    if sheet is not None:
        titles = {table.name.removeprefix(f"{path}:"): table for table in tables}
        if not (chosen := [table for title, table in titles.items() if name_key(title) == name_key(sheet)]):
            raise InputError(f"{path} has no sheet {sheet!r}. {suggest(sheet, titles)}")
        return chosen[:1]
    main = max(tables, key=lambda table: table.frame.size)
    if others := [table.name for table in tables if table.header != main.header]:
        is_rival = any(len(table) > len(main) / 4 for table in tables if table.name in others)
        said = f"Reading {main.name}, the largest table in the file. For another, name it: {listing(others)}."
        (warn if is_rival else note)(said)
    return [table for table in tables if table.header == main.header]


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is compressed."""
    if not (path := locate(path)[0]).is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or device'}. Name a file.")
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", str(path))
    try:
        with xopen(io.BytesIO(path.read_bytes()), "rb", threads=0) as file:
            content = file.read(limits.FILE_BYTES + 1)
    except Exception as error:  # each kind of compression has errors of its own
        raise InputError(f"{path} is damaged or cannot be read ({error}). Copy it again.") from None
    limits.check(len(content), limits.FILE_BYTES, "bytes when unpacked", str(path))
    return content


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """Every kind of line end becomes a line feed."""
    if encoding is None:
        fits = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.5)
        if (best := min(fits, key=lambda fit: fit.encoding != "utf_8", default=None)) is None:
            raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_SAVE}")
        if (encoding := best.encoding) == "cp1252":
            warn(f"{path} is not UTF-8, so it is read as Windows-1252. If that is wrong: {_SAVE}")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read().lstrip("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as {encoding} ({error}). {_SAVE}") from None


def _parse(path: Path, encoding: str | None) -> list[CellTable]:
    """The content decides the format, as names are often wrong."""
    content, name = read_bytes(path), str(path)
    if content.startswith(b"PAR1"):
        return [read_parquet(content, name)]
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _sheets(content, name)
    text = decode(content, path, encoding)
    del content
    start, suffixes = text[:1000].lstrip(" \t\n\x1e"), "".join(path.suffixes).lower()
    if re.match(r'\{\s*["}]|\[\s*[\[{"\]]', start) or (start and re.search(r"\.(nd)?json", suffixes)):
        return read_json(text, name, by_line=".jsonl" in suffixes)
    if re.match(r"<[^,;\t\n]*(\n|$)", start):
        raise InputError(f"{path} is HTML or XML, not a table. Export it as CSV, xlsx or JSON.")
    return [read_delimited(text, name, tabs_first=".tsv" in suffixes)]


def _sheets(content: bytes, name: str) -> list[CellTable]:
    try:
        if content.startswith(b"PK"):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
            limits.check(size, limits.FILE_BYTES, "bytes when unpacked", name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title) for title in visible]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} is a zip archive, or a locked or damaged workbook ({error}). Unpack or save it again."
        ) from None
    tables = []
    for sheet in sheets:
        limits.check_shape(sheet.total_height, sheet.total_width, name)
        rows = [[*map(as_text, row)] for row in sheet.to_python(skip_empty_area=False)]
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1]:  # a merged cell belongs to each of its rows
                row[left : left + 1] = rows[top][left : left + 1] if any(row) else [""]
        if any(map(any, rows)):
            tables.append(from_rows(enumerate(rows, 1), f"{name}:{sheet.name}", "row"))
    return tables or [from_rows([], name, "row")]
