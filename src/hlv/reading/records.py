"""JSON and JSON Lines, and typed tables: Parquet and DataFrames."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hlv.core.errors import InputError
from hlv.reading import limits
from hlv.reading.cells import STRINGS, as_column, as_text, quoted, tidy
from hlv.reading.codes import FEW_VALUES
from hlv.reading.frames import ATTRS
from hlv.reading.remarks import note
from hlv.reading.rows import from_rows
from hlv.reading.tables import CellTable

Record = dict[str, Any]
_CHANCE, _FAIR = 0.05, 0.2  # agreement that is as good as none, and that is clearly some
_VALUE_START = re.compile(r"[^\s,\x1a\x1e\ufeff]")


def read_json(text: str, name: str, by_line: bool) -> list[CellTable]:
    """One table, or one for each list in an object such as `{"train": [...], "test": [...]}`."""
    values = _values(text, name)
    first = list(islice(values, 2))
    if len(first) != 1 or (by_line and not isinstance(first[0][1], list)):
        return [from_records(chain(first, values), name, "line")]
    return _document(first[0][1], name)


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line. Numbers stay as written, so that long ids keep their digits."""

    def unique(pairs: list[tuple[str, Any]]) -> Record:
        if len(record := dict(pairs)) < len(pairs):
            twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{name} has the key {quoted(twice)} twice in one object. Keep one.")
        return record

    decode = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=unique, strict=False
    ).raw_decode
    line, begin, end = 1, 0, 0
    try:
        while found := _VALUE_START.search(text, end):
            line += text.count("\n", begin, begin := found.start())
            value, end = decode(text, begin)
            yield line, value
    except RecursionError:
        limits.check(limits.NESTING + 1, limits.NESTING, "levels of nesting", name)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno} is not valid JSON: "
            f"{error.msg.removesuffix(' at')}. Mend it there, or if the file is CSV, name it .csv."
        ) from None


def _document(value: Any, name: str) -> list[CellTable]:
    if isinstance(value, dict):
        lists = {key: inner for key, inner in value.items() if isinstance(inner, list) and inner}
        tables = {key: inner for key, inner in lists.items() if isinstance(inner[0], dict)}
        if {"columns", "data"} <= lists.keys() and not tables:  # pandas, orient="split"
            return _document([value["columns"], *value["data"]], name)
        if tables and not {"id", "text", "_input_hash"} & value.keys():
            return [from_records(enumerate(rows, 1), f"{name}:{key}") for key, rows in tables.items()]
        if len(lists) == len(value) and len({len(inner) for inner in lists.values()}) == 1:
            return _document([list(value), *map(list, zip(*value.values(), strict=True))], name)
        value = _by_annotator(value) or _keyed(value)
    value = value if isinstance(value, list) else []
    if value and all(isinstance(row, list) for row in value):
        return [from_rows(enumerate(([_cell(c, name) for c in row] for row in value), 1), name, "record")]
    return [from_records(enumerate(value, 1), name)]


def _by_annotator(value: Record) -> list[Record]:
    """An object from each annotator to an object from item to label, as a record for each vote.

    It is known by its few distinct values, and by having more items than annotators. But if the labels agree
    under the keys of one level only, those are the items.
    """
    if not all(isinstance(given, dict) for given in value.values()):
        return []
    items = {item for given in value.values() for item in given}
    if len(items) <= 5 or {"text", "label"} & value.keys():
        return []
    votes = [
        {"id": item, "annotator": who, **(vote if isinstance(vote, dict) else {"label": vote})}
        for who, given in value.items()
        for item, vote in given.items()
    ]
    if not all("label" in vote for vote in votes):
        return []
    labels = [as_text(vote["label"]) for vote in votes]
    usual = sum(count for _, count in Counter(labels).most_common(min(len(items) // 2, 100)))
    if usual < 0.8 * len(labels):
        return []
    inner, outer = (_agreement([vote[key] for vote in votes], labels) for key in ("id", "annotator"))
    if len(items) > len(value):
        return [] if inner < _CHANCE and outer > _FAIR and len(value) > FEW_VALUES else votes
    if not (outer < _CHANCE and inner > _FAIR and len(items) > FEW_VALUES):
        return []
    note(
        "The outer keys are read as annotators and the inner ones as items, as only then do the votes agree."
    )
    return votes


def _agreement(keys: list[str], labels: list[str]) -> float:
    """How often two labels under one key are the same: 1 for always, and 0 for as often as by chance."""

    def pairs(values: Iterable[object]) -> int:
        return sum(count * (count - 1) for count in Counter(values).values())

    by_chance = pairs(labels) / max(len(labels) * (len(labels) - 1), 1)
    observed = pairs(zip(keys, labels, strict=True)) / max(pairs(keys), 1)
    return (observed - by_chance) / (1 - by_chance) if by_chance < 1 else 0


def _keyed(value: Record) -> list[Record]:
    """An object as records: by column as pandas writes it, by id, a single record, or names and values."""
    inner = list(value.values())
    if all(isinstance(record, dict) for record in inner):
        if not any(map(str.isdigit, value)) and all(key.isdigit() for record in inner for key in record):
            rows = dict.fromkeys(key for record in inner for key in record)
            return [{column: cells.get(row) for column, cells in value.items()} for row in rows]
        return [{"key" if "id" in record else "id": key, **record} for key, record in value.items()]
    if "text" in value or any(isinstance(field, dict | list) for field in inner):
        return [value]
    return [{"name": key, "value": field} for key, field in value.items()]


def from_records(records: Iterable[tuple[int, Any]], name: str, unit: str = "record") -> CellTable:
    frames, columns, places = [], dict[str, str](), array("q")
    records = iter(records)
    while chunk := list(islice(records, 2000)):
        for place, value in (record for record in chunk if not isinstance(record[1], dict | str)):
            raise InputError(f"{name}, {unit} {place} is {quoted(value)}, not an object with named fields.")
        places.extend(place for place, _ in chunk)
        objects = [value if type(value) is dict else {"text": value} for _, value in chunk]
        cells: dict[str, list[str]] = {}
        for field in dict.fromkeys(chain.from_iterable(objects)):
            column = columns.setdefault(tidy(field).casefold(), tidy(field))
            limits.check_shape(len(places), len(columns), name)
            values = [v if type(v := record.get(field, "")) is str else _cell(v, name) for record in objects]
            if column in cells and any(a and b for a, b in zip(cells[column], values, strict=True)):
                raise InputError(f"{name} has two spellings of the field {column!r} in a record. Rename one.")
            cells[column] = [*map(max, cells[column], values)] if column in cells else values
        frames.append(pd.DataFrame({c: as_column(v) for c, v in cells.items()}, range(len(chunk))))
    if not columns:
        raise InputError(f"{name} holds no records. It needs a list of objects, or an object on each line.")
    frame = pd.concat(frames).fillna("")
    return CellTable.of(list(frame), [frame[column].array for column in frame], places, name, unit)


def _cell(value: Any, where: str) -> str:
    level, depth = [value], 0
    while level := [inner for inner in level if isinstance(inner, dict | list)]:
        limits.check(depth := depth + 1, limits.NESTING, "levels of nesting", where)
        level = [child for inner in level for child in (inner.values() if isinstance(inner, dict) else inner)]
    return as_text(value)


def read_parquet(content: bytes, name: str) -> CellTable:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns, name)
        # A value that repeats is stored once, so the true size shows only while reading.
        batches, size = [], 0
        for batch in file.iter_batches(256):
            limits.check(size := size + batch.nbytes, limits.FILE_BYTES, "bytes when unpacked", name)
            batches.append(batch)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        frame = table.to_pandas(integer_object_nulls=True, maps_as_pydicts="strict", ignore_metadata=True)
        frame.attrs = json.loads((file.metadata.metadata or {}).get(b"PANDAS_ATTRS", b"{}"))
    except (pa.ArrowException, OSError, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Write it again.") from None
    return from_frame(frame, name)


def from_frame(frame: pd.DataFrame, name: str = "The DataFrame") -> CellTable:
    limits.check_shape(len(frame), len(frame.columns), name)
    attrs = frame.attrs.get(ATTRS, {})
    if named := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(named)
    header = [".".join(filter(None, map(as_text, c))) if isinstance(c, tuple) else as_text(c) for c in frame]
    cells = [_typed(frame.iloc[:, position]) for position in range(len(header))]
    table = CellTable.of([*map(tidy, header)], cells, range(1, len(frame) + 1), name, "row")
    filled = (table.frame != "").any(axis=1)
    blank_rows = dict.fromkeys(table.frame.index[~filled].tolist(), len(header))
    return replace(table, frame=table.frame[filled], attrs=attrs, blank_rows=blank_rows)


def _typed(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype(STRINGS).array
    if column.dtype.kind in "biuf":
        codes, values = pd.factorize(column)
        return as_column([*map(as_text, values.to_numpy()), ""]).take(codes)
    return as_column([as_text(value) for value in column.tolist()])
