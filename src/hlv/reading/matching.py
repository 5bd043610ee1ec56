"""Matching the rows of a file of predictions to the data's items, by id or by text."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hlv.core.console import note
from hlv.core.errors import InputError, listing
from hlv.core.votes import Corpus, Items, Split
from hlv.reading.cells import identifier, key, quoted, tidy
from hlv.reading.columns import ID, TEXT, find_texts, usual
from hlv.reading.output import unescape
from hlv.reading.sources import SPLIT_NAMES
from hlv.reading.tables import CellTable

SPLIT = "split"
Key = tuple[str, ...]
Positions = tuple[int, ...]


@dataclass(frozen=True)
class _AllItems:
    """The items of every split, and those without votes."""

    part: np.ndarray  # each one's split, or "unvoted"
    ids: list[str]
    texts: list[Key]

    @classmethod
    def of(cls, corpus: Corpus) -> "_AllItems":
        parts: dict[str, Split | Items] = dict(corpus.splits)
        if corpus.unvoted:
            parts["unvoted"] = corpus.unvoted
        return cls(
            np.repeat(list(parts), [len(items.ids) for items in parts.values()]),
            [id_ for items in parts.values() for id_ in items.ids],
            [row for items in parts.values() for row in items.texts.rows()],
        )


def by_split(
    table: CellTable, columns: list[str], values: np.ndarray, corpus: Corpus, sampled: bool
) -> dict[str, np.ndarray]:
    """The rows of `values` in the order of each split that they cover. `columns` may identify the items."""
    items = _AllItems.of(corpus)
    column, named, hint = _named_items(table, columns, items, corpus)
    row_of_item = _rows(table, column, named, values, len(items.ids), sampled, hint)
    rows = {name: row_of_item[items.part == name] for name in corpus.splits}
    covered = {name: values[own] for name, own in rows.items() if (own >= 0).all()}

    # A dev text can also be a test item's, so a file of dev rows may seem to have a few test rows.
    test_only = set(rows["test"]) - set(rows.get("dev", [])) - set(rows.get("train", [])) - {-1}
    if "test" not in covered and (test_only or "dev" not in covered):
        test, missing = corpus.splits["test"], np.flatnonzero(rows["test"] < 0)
        text = f" The first has the text {quoted(test.texts.first[missing[0]])}." if corpus.has_texts else ""
        raise InputError(
            f"{table.name} has no row for {len(missing):,} of the split's {len(test):,} items: "
            f"{listing((test.ids[i] for i in missing), 5)}.{text} Add a row for each."
        )
    used = {row for name in covered for row in rows[name]}
    for name in (name for name in dict.fromkeys(items.part) if name not in covered):
        if spare := set(row_of_item[items.part == name]) - used - {-1}:
            kind = "an item with no vote" if name == "unvoted" else f"the {name} split, as it lacks others"
            note(f"{table.name}: left out {len(spare):,} × row for {kind}.")
    return covered


def _named_items(
    table: CellTable, columns: list[str], items: _AllItems, corpus: Corpus
) -> tuple[str, list[Positions], str]:
    """The column that identifies items, the items that each row names, and a hint for when rows don't fit."""
    if id_column := usual(columns, ID)[:1]:
        named = _match(table, id_column, [(id_,) for id_ in items.ids], identifier)
        # Data without ids has hashes for them, so there a file's own ids are no use, and its texts are.
        if any(named) or not usual(columns, TEXT) or not corpus.has_texts:
            if len(set(items.ids)) == len(items.ids):
                return id_column[0], named, ""
            return id_column[0], *_within_splits(table, columns, named, items)
    if not corpus.has_texts:
        raise InputError(
            f"{table.name} needs a column `id`, as the data has no texts. It has {listing(table.columns)}."
        )
    try:
        text = find_texts(table, columns, corpus.paired)
    except InputError:
        wanted = "`id`, or `text` and `pair`" if corpus.paired else "`id` or `text`"
        raise InputError(f"{table.name} needs a column {wanted}. It has {listing(table.columns)}.") from None
    return text[0], _match(table, text, [row[: len(text)] for row in items.texts], tidy), ""


def _within_splits(
    table: CellTable, columns: list[str], named: list[Positions], items: _AllItems
) -> tuple[list[Positions], str]:
    """Where ids restart in each split, a row is for the split that it states, or else for test."""
    splits, hint = (
        ["test"] * len(table),
        " Ids restart in each split, so rows of others need a column `split`.",
    )
    if stated := usual(columns, [SPLIT]):
        splits, hint = [SPLIT_NAMES.get(key(cell), "") for cell in table[stated[0]]], ""

    def within(found: Positions, split: str) -> Positions:
        voted = tuple(position for position in found if items.part[position] == split)
        return voted or tuple(position for position in found if items.part[position] == "unvoted")

    return [within(found, split) for found, split in zip(named, splits, strict=True)], hint


def _match(
    table: CellTable, columns: list[str], keys: list[Key], clean: Callable[[str], str]
) -> list[Positions]:
    """For each row, the items that it names. Spaces count only where they tell two items apart."""
    exact: dict[Key, list[int]] = {}
    loose: dict[Key, list[int]] = {}
    for position, item in enumerate(keys):
        exact.setdefault(item, []).append(position)
        loose.setdefault(tuple(map(clean, item)), []).append(position)
    found = []
    for row in zip(*(table.frame[column].tolist() for column in columns), strict=True):
        plain = tuple(map(unescape, row))
        items = exact.get(plain) or exact.get(row) or loose.get(tuple(map(clean, plain)))
        found.append(tuple(items or loose.get(tuple(map(clean, row)), ())))
    return found


def _rows(
    table: CellTable,
    column: str,
    named: list[Positions],
    values: np.ndarray,
    item_count: int,
    sampled: bool,
    hint: str,
) -> np.ndarray:
    """Each item's row of the table, or -1."""

    def refusal(row: int, why: str) -> InputError:
        return InputError(f"{table.where(row)}: {column} {quoted(table[column].iloc[row])} is {why}{hint}")

    rows: dict[Positions, list[int]] = {}
    for row, found in enumerate(named):
        rows.setdefault(found, []).append(row)
    if (unknown := rows.pop((), [])) and not sampled:
        remedy = "Use the data settings that the predictions were made for."
        raise refusal(unknown[0], f"not an item of the data ({len(unknown):,} such in all). {remedy}")
    if unknown:
        note(f"{table.name}: left out {len(unknown):,} × row for an item outside the sample.")
    source = np.full(item_count, -1)
    for sharing, given in rows.items():
        if source[[*sharing]].max() >= 0 or (len(given) > len(sharing) and not (sampled and column != "id")):
            raise refusal(given[-1], "repeated. Keep one row for each item.")
        if len(given) > 1 and not np.allclose(values[given], values[given[0]], atol=1e-4):
            raise refusal(given[-1], "repeated with other probabilities. Tell equal texts apart by `id`.")
        source[[*sharing]] = given[0]
    return source
