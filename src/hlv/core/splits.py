"""Drawing splits from a seed, with items that share a text or a cluster on the same side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hlv.core.hashing import draws
from hlv.core.votes import SPLITS, Split, field_columns

SHARES = (8, 1, 1)


def shuffled_units(items: pd.DataFrame, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Items that share a text or a cluster are one unit. Each item's unit, numbered in a seeded order,
    and the share of the items that come before each unit's middle."""
    fields = [column for column in field_columns(items.shape[1]) if column in items]
    has_texts = any((items[column] != "").any() for column in fields)
    keys = [fields if has_texts else ["row"]]
    keys += [["cluster"]] if "cluster" in items else []
    numbered = items.assign(row=np.arange(len(items)))
    firsts = [numbered.groupby(key)["row"].transform("min").fillna(numbered["row"]) for key in keys]
    linked = _linked(firsts) if len(firsts) > 1 else firsts[0]
    _, first_row, unit, sizes = np.unique(linked, return_index=True, return_inverse=True, return_counts=True)
    order = draws(items["id"].iloc[first_row], seed, "split").argsort()
    return order.argsort()[unit], (sizes[order].cumsum() - sizes[order] / 2) / len(items)


def _linked(firsts: Sequence[pd.Series]) -> np.ndarray:
    """A number shared by the rows that these links to other rows join, however indirectly."""
    # Only data with clusters waits for scipy, which would add a fifth to an audit's time.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(firsts[0])
    ends = (np.tile(np.arange(count), len(firsts)), np.concatenate(firsts).astype(np.int64))
    links = coo_array((np.ones(len(ends[0])), ends), shape=(count, count))
    return connected_components(links, directed=False)[1]


def draw_splits(items: pd.DataFrame, seed: int, shares: Sequence[float]) -> np.ndarray:
    """In these proportions, with items that share a text or a cluster on the same side."""
    rank, middle = shuffled_units(items, seed)
    # A unit goes where its middle falls, but dev and test each get one while there are three to share out.
    dev_start, test_start, _ = np.searchsorted(middle, (np.cumsum(shares) / sum(shares)).round(12))
    test_start = min(test_start, len(middle) - 1)
    dev_start = max(min(dev_start, test_start - 1), 1)
    test_start = max(test_start, dev_start + 1)
    return np.array(SPLITS)[(rank >= dev_start).astype(int) + (rank >= test_start)]


def units_of(split: Split) -> np.ndarray:
    columns = {"id": split.ids, **split.texts.columns(), "cluster": split.clusters}
    items = pd.DataFrame({name: values for name, values in columns.items() if values is not None})
    return shuffled_units(items, split.tie_seed)[0]
