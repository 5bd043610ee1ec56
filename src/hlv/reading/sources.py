"""From `data.path` to one table: a file, its sheets, or a folder of files; and a second file on the items."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from hlv.core.errors import InputError, listing
from hlv.reading import limits
from hlv.reading.cells import STRINGS, as_text, key, quoted
from hlv.reading.columns import ID, read_ids, usual
from hlv.reading.contents import words
from hlv.reading.files import locate, read_table, read_tables
from hlv.reading.nested import unnest
from hlv.reading.options import TABLE_SUFFIX, TableOptions, as_list, is_file_name
from hlv.reading.remarks import Remedy, Unclear, doubt, note, remedy, warn
from hlv.reading.tables import CellTable, name_key, shown

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing", "tst"], "test"),
}


class Source(NamedTuple):
    """A table, and the split and the annotator that the name of each of its parts gives, if the names do."""

    table: CellTable
    splits: list[str]
    people: list[str]


def second_files(options: TableOptions) -> tuple[str, ...]:
    """The files that the settings name beside the votes."""
    groups = options.groups if is_file_name(options.groups) else None
    return tuple(
        str(path)
        for path in (options.item_file, options.annotator_file, options.machine_file, groups)
        if path
    )


def read_source(source: Path | pd.DataFrame | CellTable, options: TableOptions) -> Source:
    if isinstance(source, CellTable):
        return Source(source, [], [])
    if isinstance(source, pd.DataFrame):
        return Source(read_table(source), [], [])
    if (folder := locate(source)[0]).is_dir():
        parts = [
            (
                TABLE_SUFFIX.sub("", file.relative_to(folder).as_posix())
                + table.name.removeprefix(str(file)),
                table,
            )
            for file in _files(folder, options)
            for table in read_tables(file, options.encoding)
        ]
        titles, tables = [title for title, _ in parts], [table for _, table in parts]
        if len(set(files := [title.partition(":")[0] for title in titles])) == len(titles):
            titles = files  # one sheet in each
    else:
        tables = read_tables(source, options.encoding)
        titles = [table.name.rpartition(":")[2] for table in tables]
    usual_header = Counter(frozenset(table.header) for table in tables).most_common(1)[0][0]
    model = next(table for table in tables if table.header == usual_header)
    tables = [_renamed_like(model, table) for table in tables]
    for table in tables[1:]:
        if len(table.header & (first := tables[0].header)) < min(len(first), len(table.header), 2):
            raise _stranger(
                [table, tables[0]], f"has other columns ({shown(table.columns)}) than {tables[0].name}"
            )
    if odd := [table.name for table in tables if table.header != tables[0].header]:
        doubt(f"The columns of {listing(odd, 3)} differ from {tables[0].name}'s. Missing ones are blank.")
    pieces = [re.split(r"([\W_]+)", title) for title in titles]
    said = [{SPLIT_NAMES[word.lower()] for word in title if word.lower() in SPLIT_NAMES} for title in pieces]
    splits = []
    if len(tables) > 1 and len(set.union(*said)) > 1:
        for table in (table for table, found in zip(tables, said, strict=True) if len(found) != 1):
            raise _stranger([table], "is not named after one split, as the tables beside it are")
        splits = [found.pop() for found in said]
        titles = [
            "".join(w for w in title if w.lower() not in SPLIT_NAMES).strip("/_-. ") for title in pieces
        ]
    name = tables[0].name if len(tables) == 1 else str(source)
    return Source(CellTable.stacked(tables, name), splits, titles if len(set(titles)) > 1 else [])


def _renamed_like(model: CellTable, table: CellTable) -> CellTable:
    """Of two columns, someone may have renamed that of the labels. It is known by holding the same ones."""
    own = [column for column in table.columns if name_key(column) not in model.header]
    lacking = [column for column in model.columns if name_key(column) not in table.header]
    if not (len(own) == len(lacking) == 1 and len(table.columns) == 2):
        return table
    labels, usual_labels = words(table, own[0]), words(model, lacking[0])
    if len(usual_labels) > len(model) / 2 or len(labels & usual_labels) <= len(labels) / 2:
        return table
    note(f"{table.name}: {shown(own)} is read as the others' {shown(lacking)}, whose labels it has.")
    return table.holding(table.frame.rename(columns={own[0]: lacking[0]}))


def _stranger(tables: list[CellTable], why: str) -> InputError:
    """The first of the tables is unlike the others. Any of them may be the one that holds no votes."""
    kinds = {"item_file": "the items", "annotator_file": "the annotators"}
    return Unclear(
        f"{tables[0].name} {why}. Mend that, or move it away.",
        *(Remedy({name: t.name}, f"if it describes {what}") for t in tables for name, what in kinds.items()),
    )


def _files(folder: Path, options: TableOptions) -> list[Path]:
    second = [locate(Path(path))[0].resolve() for path in second_files(options)]
    found = [
        file
        for file in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "~$", "__")) for part in file.relative_to(folder).parts)
        if file.is_file() and file.resolve() not in second
    ]
    if not (files := [file for file in found if TABLE_SUFFIX.search(file.name)]):
        raise InputError(f"{folder} holds no CSV, TSV, workbook, JSON or Parquet file. Check data.path.")
    if others := [file.name for file in found if not TABLE_SUFFIX.search(file.name)]:
        note(f"{folder}: not read, as they are not named as tables: {listing(others)}.")
    limits.check(sum(file.stat().st_size for file in files), limits.FILE_BYTES, "bytes", str(folder))
    return files


def join_items(table: CellTable, options: TableOptions, required: bool = True) -> CellTable:
    """The table with the columns of `data.item_file` that it lacks, matched on the id."""
    if options.item_file is None:
        return table
    other = unnest(read_table(Path(options.item_file), options.encoding))
    shared = [column for column in table.columns if other.find(column) and "Unnamed: " not in column]
    ours = table.select(given, "data.id") if len(given := as_list(options.id)) == 1 else []
    ours = ours or usual(shared, ID) or usual(table.columns, ID) or shared
    theirs = [found] if ours and (found := other.find(ours[0])) else usual(other.columns, ID)
    if len(ours) != 1 or len(theirs) != 1:
        raise Unclear(
            f"Cannot tell how {other.name} ({shown(other.columns)}) joins {table.name}.",
            *(remedy(id=column) for column in shared[:4]),
            otherwise="Give both the same column of item ids, and name it in data.id.",
        )
    extra = [column for column in other.columns if column != theirs[0] and not table.find(column)]
    ids, rows = read_ids(table, ours[0]), other.frame[extra].set_axis(read_ids(other, theirs[0]))
    if (rows := rows[rows.index != ""]).index.has_duplicates:  # a row for each of an item's groups
        rows = rows.groupby(level=0).agg(_gathered)
    if (missing := ~ids.isin(rows.index)).all() and required:
        table.refuse(missing, ours[0], f"No id here is a {theirs[0]} of {other.name}. Check data.id.")
    if len(absent := ids[missing].unique()) and required:
        warn(f"{other.name} lacks {len(absent):,} × item, such as {quoted(absent[0])}: its cells are blank.")
    limits.check_shape(len(table), len(table.columns) + len(extra), table.name)
    joined = rows.reindex(ids).fillna("").astype(STRINGS).set_axis(table.frame.index)
    return table.holding(pd.concat([table.frame, joined], axis=1))


def _gathered(cells: pd.Series) -> str:
    distinct = list({key(cell): cell for cell in cells if cell.strip()}.values())
    return as_text(distinct) if len(distinct) > 1 else "".join(distinct)
