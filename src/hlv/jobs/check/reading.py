"""Reading new texts and votes as the run's own data was read, as far as that fits them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.config import settings
from hlv.core.assemble import VoteTable
from hlv.core.console import quietly
from hlv.core.errors import InputError, listing
from hlv.core.votes import field_columns
from hlv.jobs.check.new_items import blocks_of_rows, texts_at
from hlv.jobs.predict.items import items_from
from hlv.reading.batches import has_columns, header_of, lacked_columns, without
from hlv.reading.frames import as_dataframe
from hlv.reading.joining import join_tables, text_fields
from hlv.reading.large_files import TextStore, first_block, lines_with_keys, with_keys
from hlv.reading.options import OFF, TableOptions, as_list, is_file_name
from hlv.reading.tables import CellTable
from hlv.reading.texts import Needs
from hlv.reading.votes import read_vote_table
from hlv.reading.votes.given_groups import groups_from

# The settings that describe how a team writes its votes down, and so hold for its next file too.
_INHERITED = (
    *("text", "label", "annotator", "id", "groups", "group_share", "annotator_groups", "annotator_file"),
    *("layout", "label_map", "total", "cluster", "machines"),
)
_KEYWORD_FILES = (".yaml", ".yml")


def read_new_items(
    sources: Sequence[Any],
    needs: Needs,
    trained_with: Mapping[str, Any],
    given: Mapping[str, Any],
    store: TextStore,
) -> VoteTable:
    """The items of all the sources, in the model's classes, with keys for their texts in `store`.

    `trained_with` are the run's `data.*` settings, which hold where they fit, and `given` are the user's.
    """
    options, keywords = _options(needs, trained_with, given), None
    # The reader may see only keys, so keywords are looked for afterwards, in the store's texts.
    if isinstance(options.groups, dict) or str(options.groups).endswith((*_KEYWORD_FILES, ".json")):
        options, keywords = replace(options, groups=OFF), options.groups
    sources = [_as_table(source, needs, store, is_named="text" in given) for source in sources]
    first_blocks = [None if isinstance(one, CellTable) else first_block(one, options) for one in sources]
    headers = [
        header_of(source if first is None else first, options)
        for source, first in zip(sources, first_blocks, strict=True)
    ]
    lacking = [lacked_columns(header, options) for header in headers]
    mistyped = set(given).intersection(*lacking)  # which the reader refuses, naming the nearest column
    tables = []
    for source, first, header, lacked in zip(sources, first_blocks, headers, lacking, strict=True):
        own = _fitted(options, header, [name for name in lacked if name not in mistyped], needs)
        tables.append(_read_into(store, source, first, own))
        _check_fields(tables[-1], needs, header.name)
    table = join_tables(tables, [header.name for header in headers])
    if absent := [name for name in needs.machines if name not in table.machines]:
        raise InputError(f"This model needs each item's answer from {listing(absent)}. Add a column for it.")
    return table if keywords is None else _with_keyword_groups(table, keywords, store)


def _options(needs: Needs, trained_with: Mapping[str, Any], given: Mapping[str, Any]) -> TableOptions:
    assert needs.labels
    inherited = {name: trained_with.get(name) for name in _INHERITED}
    inherited["text"] = list(needs.text_columns) or inherited["text"]
    groups: Any = inherited["groups"]
    if is_file_name(groups) and not (groups.endswith(_KEYWORD_FILES) and Path(groups).exists()):
        inherited["groups"] = None  # a table of the old items' ids, or a file that is gone
    if inherited["annotator_file"] and not Path(inherited["annotator_file"]).exists():
        inherited |= {"annotator_file": None, "annotator_groups": None}
    fixed = asdict(needs.labels) | {"classes": list(needs.labels.classes), "split": OFF}
    if refused := [name for name in fixed if name in given]:
        raise InputError(
            f"data.{refused[0]} cannot be set: the model's classes are {listing(needs.labels.classes)}, and "
            "all new items are checked. To say which class a label means, use data.label_map."
        )
    return settings.check(TableOptions, inherited | dict(given) | fixed, "data")


def _as_table(source: Any, needs: Needs, store: TextStore, is_named: bool) -> Path | pd.DataFrame | CellTable:
    """A list of texts, or a file with one on each line, becomes a table. A CellTable has keys already."""
    source = as_dataframe(source)
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, Path | str):
        path = Path(source).expanduser()
        if is_named or ".txt" not in "".join(path.suffixes[-2:]).lower():
            return path
        if needs.fields == 1 and (lines := lines_with_keys(path, store)) is not None:
            return lines
    return pd.DataFrame(items_from(source, needs, None, None)[1].columns())


def _fitted(options: TableOptions, header: CellTable, lacked: Sequence[str], needs: Needs) -> TableOptions:
    """The settings without those whose columns this table lacks.

    Before a text column is left to be detected, hlv's own names are tried, which a sample to label has.
    """
    usual = field_columns(needs.fields)
    if usual and ("text" in lacked or options.text is None) and has_columns(header, usual):
        options, lacked = replace(options, text=usual), [name for name in lacked if name != "text"]
    if header.columns == ["id", *usual, "annotator", "label"]:  # that sample, whatever the run's layout
        own: dict[str, Any] = {
            "id": "id",
            "annotator": "annotator",
            "label": "label",
            "layout": "long",
            "total": None,
        }
        options, lacked = replace(options, **own), [name for name in lacked if name not in own]
    return without(options, lacked, header.name)


def _read_into(
    store: TextStore, source: Path | pd.DataFrame | CellTable, first: CellTable | None, options: TableOptions
) -> VoteTable:
    """Read one source, and move its texts into the store.

    `first` is the first block of a large source. It shows which columns hold the texts, so that those can
    go into the store block by block.
    """
    if isinstance(source, CellTable):
        return _read(source, options)
    texts_alone = replace(options, label=OFF, layout=None, total=None, machines=None)
    sample = None if first is None else _read_quietly(first, texts_alone)
    if sample and sample.text_columns:
        keyed = with_keys(source, options, sample.text_columns, store)
        if keyed is not None:
            return _read(keyed, replace(options, text=list(sample.text_columns)))
    table = _read(source, options)
    keys = {field: store.put(table.items[field].tolist()) for field in text_fields(table)}
    return replace(table, items=table.items.assign(**keys))


def _read(source: Path | pd.DataFrame | CellTable, options: TableOptions) -> VoteTable:
    """A new file need not have all the machines that the training data had."""
    if machines := as_list(options.machines):
        present = [name for name in machines if _read_quietly(source, replace(options, machines=[name]))]
        options = replace(options, machines=present or None)
    return read_vote_table(source, options, needs_votes=False)


def _read_quietly(source: Path | pd.DataFrame | CellTable, options: TableOptions) -> VoteTable | None:
    try:
        with quietly():
            return read_vote_table(source, options, needs_votes=False)
    except InputError:
        return None


def _with_keyword_groups(table: VoteTable, keywords: Any, store: TextStore) -> VoteTable:
    found = []
    with quietly():  # a group may well have no text among some of the items
        for rows in blocks_of_rows(table):
            texts = list(map("\n".join, texts_at(table, store, rows).rows()))
            found.append(groups_from(keywords, table.items["id"].iloc[rows].tolist(), texts))
    groups = pd.concat(found).set_axis(table.items.index)
    return replace(table, items=table.items.assign(**groups))


def _check_fields(table: VoteTable, needs: Needs, name: str) -> None:
    if needs.fields and len(table.text_columns) != needs.fields:
        trained_on = f" ({listing(needs.text_columns)})" if needs.text_columns else ""
        example = "COLUMN" if needs.fields == 1 else f"[{','.join(['COLUMN'] * needs.fields)}]"
        raise InputError(
            f"The model was trained on {needs.describe()}{trained_on}, and {name} was read with "
            f"{listing(table.text_columns) or 'no text'}. Name its own, in that order: 'data.text={example}'."
        )
