"""Votes that come in batches: each file is read in its own layout, with those settings that fit it."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.core.console import quietly
from hlv.core.errors import InputError
from hlv.reading.joining import join_tables
from hlv.reading.nested import children
from hlv.reading.options import TableOptions, as_list, setting
from hlv.reading.remarks import collecting, note, say
from hlv.reading.sources import join_items, read_source
from hlv.reading.tables import CellTable
from hlv.reading.tools import recognise
from hlv.reading.votes import read_vote_table
from hlv.reading.votes.given_groups import names_columns

_OF_COLUMNS = ("text", "label", "annotator", "id", "split", "groups", "annotator_groups", "total", "cluster")


def read_batches(paths: Sequence[Path], options: TableOptions, seed: int = 0) -> VoteTable:
    """What `data.path=[FIRST,SECOND]` reads. A setting that names columns is for the files that have them."""
    if not paths:
        raise InputError("data.path is an empty list. Name a file of votes.")
    lacking = [lacked_columns(header_of(path, options), options) for path in paths]
    nowhere = set.intersection(*map(set, lacking))  # which the reader will refuse, naming the nearest column
    tables: list[VoteTable] = []
    for path, lacked in zip(paths, lacking, strict=True):
        own = without(options, [name for name in lacked if name not in nowhere], str(path))
        if tables:
            tables.append(_read_later(path, replace(own, dev_share=None), tables[0], seed))
        else:
            tables.append(read_vote_table(path, own, seed))
    return join_tables(tables, [str(path) for path in paths])


def header_of(source: Path | pd.DataFrame | CellTable, options: TableOptions) -> CellTable:
    """The columns that a setting could name, with no rows."""
    with collecting(), quietly():  # the reading proper will say the same
        table, _ = recognise(read_source(source, options)[0], options)
        table = join_items(table, replace(options, id=options.id if has_columns(table, options.id) else None))
    return table.holding(pd.DataFrame(columns=table.columns))


def lacked_columns(header: CellTable, options: TableOptions) -> list[str]:
    """The settings that name a column which this table does not have."""
    named = list(_OF_COLUMNS)
    if not names_columns(options.groups):
        named.remove("groups")
    if options.annotator_file:
        named.remove("annotator_groups")
    return [name for name in named if not has_columns(header, getattr(options, name))]


def without(options: TableOptions, names: Sequence[str], source: str) -> TableOptions:
    """With these settings left to be detected, and with those that make no sense without them."""
    if names:
        told = " ".join(setting(name, getattr(options, name)) for name in names)
        note(f"{source} has no column for {told}. Any other column that serves is used instead.")
    dependent = {"label": ["layout", "total"], "groups": ["group_share"], "split": ["dev_share"]}
    dropped = {*names, *(other for name in names for other in dependent.get(name, []))}
    kept = (field.name for field in fields(TableOptions) if field.name not in dropped)
    return TableOptions(**{name: getattr(options, name) for name in kept})


def has_columns(table: CellTable, columns: str | list[str] | None) -> bool:
    try:
        table.select([name for name in as_list(columns) if not children(table, name)], "")
    except InputError:
        return False
    return True


def _read_later(path: Path, options: TableOptions, first: VoteTable, seed: int) -> VoteTable:
    """In the first file's classes if it fits them, as a small batch may hold only one. Else in its own."""
    labels = first.labels
    known = replace(options, classes=[*labels.classes], multilabel=labels.multilabel, ordered=labels.ordered)
    try:
        with collecting() as remarks:
            table = read_vote_table(path, known, seed)
    except InputError:
        return read_vote_table(path, options, seed)
    for remark in remarks:
        say(remark)
    return table
