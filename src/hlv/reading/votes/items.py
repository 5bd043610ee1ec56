"""The items that a table's rows speak of: their ids, texts, splits and clusters."""

import re

import numpy as np
import pandas as pd

from hlv.core.assemble import carve_dev
from hlv.core.errors import InputError, listing
from hlv.core.votes import SPLITS, field_columns
from hlv.reading.cells import STRINGS, as_column, is_edited_copy, key, per_value, quoted
from hlv.reading.codes import NEARLY_UNIQUE, combine, distinct, firsts
from hlv.reading.columns import item_ids, read_ids, read_text
from hlv.reading.contents import holds_text
from hlv.reading.options import OFF
from hlv.reading.remarks import Unclear, doubt, remedy, warn
from hlv.reading.sources import SPLIT_NAMES
from hlv.reading.tables import CellTable
from hlv.reading.votes.roles import ColumnRoles

_DRAWN = remedy("to draw the splits anew", split=OFF)


def read_items(
    table: CellTable, roles: ColumnRoles, file_splits: list[str], voted: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row per item, as in `VoteTable.items`, and the item of each of the table's rows.

    `voted` marks the rows that hold a person's label.
    """
    texts = [read_text(table, column) for column in roles.text]
    texts = texts or [pd.Series("", table.frame.index, STRINGS)]
    ids = item_ids(table, roles.id, texts)
    has_text = np.any([cells != "" for cells in texts], axis=0)
    if not roles.text:
        table.refuse((ids == "") & voted, roles.id[0], "With no texts, each vote needs its item's id.")
    elif not has_text.any():
        raise InputError(f"{roles.text[0]} of {table.name} is blank in every row. Check data.text.")
    if (lost := (ids == "") & has_text).any():
        where = table.where(lost.argmax())
        warn(f"{lost.sum():,} × row with a blank id, first in {where}. Its text identifies the item.")
        hashed = item_ids(table, [], texts)
        ids = ids.mask(lost, _stated(ids, hashed, lost).fillna(hashed).array)
    keys = {"id": ids}
    if roles.split:
        splits, blank = per_value(table[roles.split], _split_named), table[roles.split] == ""
        splits = splits.mask(blank, _stated(splits, ids, blank).array) if blank.any() else splits
        why = "It must be train, dev (or validation) or test."
        table.refuse(splits.isna() & voted & (has_text | (not roles.text)), roles.split, why, _DRAWN)
        keys["split"] = splits.fillna("train")
    elif file_splits:
        keys["split"] = pd.Series(as_column(file_splits).take(table.part))
    item = combine(list(keys.values()))
    items = pd.DataFrame({name: column.iloc[firsts(item)].array for name, column in keys.items()})

    fields = field_columns(len(texts))
    for name, column, cells in zip(fields, roles.text or [""], texts, strict=True):
        items[name] = _one_each(table, roles, item, ids, cells, column)
    if roles.cluster:
        clusters = _one_each(table, roles, item, ids, read_ids(table, roles.cluster), roles.cluster)
        items["cluster"] = clusters.mask(clusters == "")
    # Ids may restart in each split, but then their texts differ.
    twice = items.duplicated(["id", *fields], keep=False)
    if roles.split and roles.id and len(found := items[twice & (items["text"] != "")]):
        splits = found["split"][found["id"] == (id_ := found["id"].iloc[0])]
        raise Unclear(
            f"The item {quoted(id_)} has votes in {listing(splits)}. A model would be tested on what it was "
            "trained on. Give each item one split.",
            _DRAWN,
        )
    return items, item


def _one_each(
    table: CellTable, roles: ColumnRoles, item: np.ndarray, ids: pd.Series, cells: pd.Series, column: str
) -> pd.Series:
    """The one value that each item has in a column. A blank cell takes it from the item's other rows."""
    rows, codes, source = np.flatnonzero(cells != ""), pd.factorize(cells)[0], firsts(item)
    source[item[rows[::-1]]] = rows[::-1]
    differ = rows[codes[rows] != codes[source[item[rows]]]]
    values = cells.iloc[source].astype(STRINGS).reset_index(drop=True)
    if not len(differ):
        return values
    count, is_text = distinct(item[differ]), column in roles.text
    pairs = dict.fromkeys(zip(cells.iloc[source[item[differ]]], cells.iloc[differ], strict=True))
    if is_text and all(is_edited_copy(*pair, is_rare=count <= len(source) / 10) for pair in pairs):
        doubt(f"{count:,} × item has slightly different texts in {column}. The commonest is kept.")
        rows = rows[np.isin(item[rows], item[differ])]
        copies = pd.DataFrame({"item": item[rows], "text": cells.iloc[rows].astype(STRINGS).array})
        usual = copies.groupby(["item", "text"]).size().groupby("item").idxmax()
        values[usual.index] = [text for _, text in usual]
        return values
    sides = [
        f"\n  {table.where(row)}: {quoted(cells.iloc[row], 90)}"
        for row in (source[item[differ[0]]], differ[0])
    ]
    what = "different texts in" if is_text else "values of"
    said = f"The id {quoted(ids.iloc[differ[0]])} has two {what} {column} ({count:,} such in all):"
    said += "".join(sides) + "\n"
    if not is_text:
        raise InputError(f"{said}Give an item one cluster.")
    steady = [
        c for c in roles.free(table) if holds_text(table, c) and distinct(item, table[c]) == len(source)
    ]
    tells_votes_apart = distinct(item, cells) > NEARLY_UNIQUE * len(table) > distinct(cells)
    may_be_annotator = tells_votes_apart and not roles.annotator
    raise Unclear(
        f"{said}An id must stand for one item.",
        *(remedy("if that is the text", text=other) for other in steady[:2]),
        *([remedy("if it says who voted", annotator=roles.id[0], id=OFF)] if may_be_annotator else []),
        remedy("to tell items apart by their texts", id=OFF),
    )


def _stated(values: pd.Series, keys: pd.Series, blank: pd.Series) -> pd.Series:
    """For each row, the value of the first row with its key that is not blank."""
    known = pd.Series(values[~blank].array, index=keys[~blank].array)
    return keys.map(known[~known.index.duplicated()]).astype(STRINGS)


def _split_named(cell: str) -> str | None:
    """`test`, and parts of it such as `test_en`."""
    words = re.findall(r"[^\W_]+", key(cell))
    named = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return named.pop() if len(named) == 1 and words[0] in SPLIT_NAMES else None


def with_dev(items: pd.DataFrame, share: float | None, seed: int) -> pd.DataFrame:
    present = set(items.get("split", ()))
    if share is not None:
        if not present or "dev" in present:
            raise InputError("data.dev_share is for data with only train and test splits. Leave it out.")
        return carve_dev(items, share, seed)
    if present and (missing := [split for split in SPLITS if split not in present]):
        carve = [remedy("to take one from train", dev_share=0.1)] if missing == ["dev"] else []
        raise Unclear(
            f"The {missing[0]} split is empty: the data has only {listing(sorted(present))}.", *carve, _DRAWN
        )
    return items
