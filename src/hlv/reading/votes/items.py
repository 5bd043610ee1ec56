"""The items that a table's rows speak of: their ids, texts, splits and clusters."""

import re

import numpy as np
import pandas as pd

from hlv.core.assemble import carve_dev
from hlv.core.console import warn
from hlv.core.errors import InputError, listing
from hlv.core.votes import SPLITS, field_columns
from hlv.reading.cells import STRINGS, as_column, key, per_value, quoted
from hlv.reading.codes import combine, distinct, firsts
from hlv.reading.columns import is_prose, item_ids, read_ids, read_text, sample
from hlv.reading.options import OFF, setting
from hlv.reading.sources import SPLIT_NAMES
from hlv.reading.tables import CellTable
from hlv.reading.votes.plan import Plan


def read_items(
    table: CellTable, plan: Plan, file_splits: list[str], voted: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row per item, as in `VoteTable.items`, and the item of each of the table's rows.

    `voted` marks the rows that hold a person's label.
    """
    texts = [read_text(table, column) for column in plan.text]
    texts = texts or [pd.Series("", table.frame.index, STRINGS)]
    ids = item_ids(table, plan.id, texts)
    has_text = np.any([cells != "" for cells in texts], axis=0)
    if not plan.text:
        table.refuse((ids == "") & voted, plan.id[0], "With no texts, each vote needs its item's id.")
    elif not has_text.any():
        raise InputError(f"{plan.text[0]} of {table.name} is blank in every row. Check data.text.")
    if (lost := (ids == "") & has_text).any():
        where = table.where(lost.argmax())
        warn(f"{lost.sum():,} × row with a blank id, first in {where}. Its text identifies the item.")
        hashed = item_ids(table, [], texts)
        ids = ids.mask(lost, _stated(ids, hashed, lost).fillna(hashed).array)
    keys = {"id": ids}
    if plan.split:
        splits, blank = per_value(table[plan.split], _split_named), table[plan.split] == ""
        splits = splits.mask(blank, _stated(splits, ids, blank).array) if blank.any() else splits
        why = f"It must be train, dev (or validation) or test. To draw splits instead, add data.split={OFF}"
        table.refuse(splits.isna() & voted & (has_text | (not plan.text)), plan.split, why)
        keys["split"] = splits.fillna("train")
    elif file_splits:
        keys["split"] = pd.Series(as_column(file_splits).take(table.part))
    item = combine(list(keys.values()))
    items = pd.DataFrame({name: column.iloc[firsts(item)].array for name, column in keys.items()})

    def one_each(cells: pd.Series, what: str) -> pd.Series:
        """The one value that each item has. A blank cell takes it from the item's other rows."""
        rows, codes, source = np.flatnonzero(cells != ""), pd.factorize(cells)[0], firsts(item)
        source[item[rows[::-1]]] = rows[::-1]
        if len(differ := rows[codes[rows] != codes[source[item[rows]]]]):
            both = source[item[differ[0]]], differ[0]
            sides = [f"  {table.where(row)}: {quoted(cells.iloc[row], 90)}\n" for row in both]
            remedy = _other_item(table, plan, item) if "texts" in what else "Give an item one cluster."
            raise InputError(
                f"The id {quoted(ids.iloc[differ[0]])} has two {what} ({distinct(item[differ]):,} such in "
                f"all):\n{''.join(sides)}{remedy}"
            )
        return cells.iloc[source].astype(STRINGS).reset_index(drop=True)

    fields = field_columns(len(texts))
    for name, column, cells in zip(fields, plan.text or [""], texts, strict=True):
        items[name] = one_each(cells, f"different texts in {column}")
    if plan.cluster:
        clusters = one_each(read_ids(table, plan.cluster), f"values of {plan.cluster}")
        items["cluster"] = clusters.mask(clusters == "")
    # Ids may restart in each split, but then their texts differ.
    twice = items.duplicated(["id", *fields], keep=False)
    if plan.split and plan.id and len(found := items[twice & (items["text"] != "")]):
        splits = found["split"][found["id"] == (id_ := found["id"].iloc[0])]
        raise InputError(
            f"The item {quoted(id_)} has votes in {listing(splits)}. A model would be tested on what it was "
            f"trained on. Give each item one split, or add data.split={OFF}"
        )
    return items, item


def _stated(values: pd.Series, keys: pd.Series, blank: pd.Series) -> pd.Series:
    """For each row, the value of the first row with its key that is not blank."""
    known = pd.Series(values[~blank].array, index=keys[~blank].array)
    return keys.map(known[~known.index.duplicated()]).astype(STRINGS)


def _split_named(cell: str) -> str | None:
    """`test`, and parts of it such as `test_en`."""
    words = re.findall(r"[^\W_]+", key(cell))
    named = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return named.pop() if len(named) == 1 and words[0] in SPLIT_NAMES else None


def _other_item(table: CellTable, plan: Plan, item: np.ndarray) -> str:
    prose = [column for column in plan.free(table) if is_prose(sample(table, column))]
    steady = [column for column in prose if distinct(item, table[column]) == distinct(item)]
    other = f"If the text is {steady[0]}, add {setting('text', steady[0])}\n" if steady else ""
    return f"{other}If ids are not items, add data.id={OFF} to go by the text."


def with_dev(items: pd.DataFrame, share: float | None, seed: int) -> pd.DataFrame:
    present = set(items.get("split", ()))
    if share is not None:
        if not present or "dev" in present:
            raise InputError("data.dev_share is for data with only train and test splits. Leave it out.")
        return carve_dev(items, share, seed)
    if present and (missing := [split for split in SPLITS if split not in present]):
        carve = "take one from train with data.dev_share=0.1 or " if missing == ["dev"] else ""
        raise InputError(
            f"The {missing[0]} split is empty: the data has only {listing(sorted(present))}. "
            f"Add items to it, or {carve}draw all three splits with data.split={OFF}"
        )
    return items
