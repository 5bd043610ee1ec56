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
from hlv.jobs.predict.items import items_from
from hlv.reading.batches import has_columns, header_of, lacked_columns, without
from hlv.reading.frames import as_dataframe
from hlv.reading.joining import join_tables
from hlv.reading.options import OFF, TableOptions, as_list, is_file_name
from hlv.reading.texts import Needs
from hlv.reading.votes import read_vote_table

# The settings that describe how a team writes its votes down, and so hold for its next file too.
_INHERITED = (
    *("text", "label", "annotator", "id", "groups", "group_share", "annotator_groups", "annotator_file"),
    *("layout", "label_map", "total", "cluster", "machines"),
)


def read_new_items(
    sources: Sequence[Any], needs: Needs, trained_with: Mapping[str, Any], given: Mapping[str, Any]
) -> VoteTable:
    """The items of all the sources, in the model's classes.

    `trained_with` are the run's `data.*` settings, which hold where they fit, and `given` are the user's.
    """
    assert needs.labels
    inherited = {name: trained_with.get(name) for name in _INHERITED}
    inherited["text"] = list(needs.text_columns) or inherited["text"]
    if is_file_name(groups := inherited["groups"]) and not groups.endswith((".yaml", ".yml")):
        inherited["groups"] = None  # a table of the old items' ids
    if inherited["annotator_file"] and not Path(inherited["annotator_file"]).exists():
        inherited |= {"annotator_file": None, "annotator_groups": None}
    fixed = asdict(needs.labels) | {"classes": list(needs.labels.classes), "split": OFF}
    if refused := [name for name in fixed if name in given]:
        raise InputError(
            f"data.{refused[0]} cannot be set: the model's classes are {listing(needs.labels.classes)}, and "
            "all new items are checked. To say which class a label means, use data.label_map."
        )
    options = settings.check(TableOptions, inherited | dict(given) | fixed, "data")

    sources = [_as_table(source, needs, is_named="text" in given) for source in sources]
    headers = [header_of(source, options) for source in sources]
    lacking = [lacked_columns(header, options) for header in headers]
    mistyped = set(given).intersection(*lacking)  # which the reader refuses, naming the nearest column
    tables = []
    for source, header, lacked in zip(sources, headers, lacking, strict=True):
        own, dropped = options, [name for name in lacked if name not in mistyped]
        usual = field_columns(needs.fields)
        if usual and ("text" in dropped or options.text is None) and has_columns(header, usual):
            own, dropped = replace(own, text=usual), [name for name in dropped if name != "text"]
        tables.append(_read(source, without(own, dropped, header.name)))
        _check_fields(tables[-1], needs, header.name)
    table = join_tables(tables, [header.name for header in headers])
    if absent := [name for name in needs.machines if name not in table.machines]:
        raise InputError(f"This model needs each item's answer from {listing(absent)}. Add a column for it.")
    return table


def _as_table(source: Any, needs: Needs, is_named: bool) -> Path | pd.DataFrame:
    """A list of texts, or a file with one on each line, becomes a DataFrame."""
    source = as_dataframe(source)
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, Path | str) and (is_named or ".txt" not in str(source).lower()[-8:]):
        return Path(source)
    _, texts = items_from(source, needs, None, None)
    return pd.DataFrame(texts.columns())


def _read(source: Path | pd.DataFrame, options: TableOptions) -> VoteTable:
    """A new file need not have all the machines that the training data had."""

    def has(machine: str) -> bool:
        try:
            with quietly():
                return bool(read_vote_table(source, replace(options, machines=[machine]), needs_votes=False))
        except InputError:
            return False

    if machines := as_list(options.machines):
        options = replace(options, machines=list(filter(has, machines)) or None)
    return read_vote_table(source, options, needs_votes=False)


def _check_fields(table: VoteTable, needs: Needs, name: str) -> None:
    if needs.fields and len(table.text_columns) != needs.fields:
        trained_on = f" ({listing(needs.text_columns)})" if needs.text_columns else ""
        example = "COLUMN" if needs.fields == 1 else f"[{','.join(['COLUMN'] * needs.fields)}]"
        raise InputError(
            f"The model was trained on {needs.describe()}{trained_on}, and {name} was read with "
            f"{listing(table.text_columns) or 'no text'}. Name its own, in that order: 'data.text={example}'."
        )
