"""The parts of a pooled corpus: what each fold's model may learn from, and what it predicts."""

import heapq
from dataclasses import replace

import numpy as np

from hlv.core.console import warn
from hlv.core.errors import InputError, listing
from hlv.core.hashing import draws
from hlv.core.people import withholding
from hlv.core.predictions import Predictions
from hlv.core.votes import Corpus, Folds, Split

DEV_SHARE = 0.15
"""Of a fold's training items, held back where an epoch, a temperature or a setting must be chosen."""


def draw_folds(unit: np.ndarray, count: int, name: str) -> Folds:
    """Divide the items into folds of nearly equal size.

    `unit`, [N], numbers each item's cluster or distinct text. A unit stays in one fold. The largest units
    are dealt first, each to the fold that is smallest so far. `name` is the data's, for messages.
    """
    sizes = np.bincount(unit)
    if len(sizes) < count:
        found = f"only {len(unit):,} items"
        if len(sizes) < len(unit):
            found = f"{len(unit):,} items in only {len(sizes):,} clusters or distinct texts, which stay whole"
        lower = f"Set folds={len(sizes)}, or add" if len(sizes) > 2 else "Add"
        raise InputError(
            f"folds={count} needs an item for each fold, and {name!r} has {found}. {lower} more."
        )
    smallest_first = [(0, number) for number in range(count)]  # a heap of each fold's items and number
    fold = np.empty(len(sizes), np.int64)
    for one in np.argsort(-sizes, kind="stable"):
        items, number = smallest_first[0]
        fold[one] = number
        heapq.heapreplace(smallest_first, (items + int(sizes[one]), number))
    return Folds(count, fold[unit], unit)


def explain_rare_classes(everything: Split, folds: Folds) -> None:
    voted = everything.labels.by_class(everything.counts) > 0  # [N, K]
    rare = [
        f"{name!r} ({column.sum():,} {'items' if column.sum() > 1 else 'item'})"
        for name, column in zip(everything.labels.classes, voted.T, strict=True)
        if len(set(folds.fold[column])) == 1
    ]
    if rare:
        warn(
            f"Votes for {listing(rare)} occur in one fold only, so the model tested on them never saw "
            "that class. Check its spelling, merge it into another class with data.label_map, or add items."
        )


def part(pooled: Corpus, fold: int | None, dev: bool) -> Corpus:
    """An ordinary corpus whose test split is this fold. With None it has no test split, and learns from all.

    With `dev`, whole units are drawn from the training items to make a dev split.
    """
    folds, everything = pooled.folds, pooled.train
    assert folds
    test = folds.fold == (-1 if fold is None else fold)
    held = np.zeros(len(everything), bool)
    if dev:
        units, sizes = np.unique(folds.unit[~test], return_counts=True)
        if len(units) < 2:
            raise InputError(
                f"With folds={folds.count}, {pooled.name!r} leaves a fold only one item or cluster to learn "
                "from, and none to choose by. Add items, or set keep_epoch=last and calibrate=false."
            )
        # Units are taken in a random order, until they hold as near to DEV_SHARE of the items as they can.
        order = draws(map(str, units), everything.tie_seed, f"dev-{fold}").argsort()
        share_so_far = (sizes[order].cumsum() - sizes[order] / 2) / sizes.sum()
        taken = np.clip(np.searchsorted(share_so_far, DEV_SHARE), 1, len(units) - 1)
        held = np.isin(folds.unit, units[order[:taken]])
    chosen = {"train": ~test & ~held, "dev": held, "test": test}
    splits = {name: everything.take(mask) for name, mask in chosen.items() if mask.any()}
    return withholding(replace(pooled, splits=splits, folds=None))


def tested(corpus: Corpus, crowd: np.ndarray, views: np.ndarray | None = None) -> Predictions:
    """Put a model's probabilities beside the test split's votes.

    `crowd` has a row for each item, and `views` one for each vote. With folds, no item's text was known to
    the model that predicted it.
    """
    items = Predictions.of(corpus, "test", crowd, views)
    if not corpus.folds:
        return items
    return replace(items, fold=corpus.folds.fold, in_train=np.zeros(len(crowd), bool))
