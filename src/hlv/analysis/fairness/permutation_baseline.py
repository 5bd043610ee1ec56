"""The group-blind reference: what the same errors would score if they fell without regard to group."""

import math
from collections.abc import Iterator

import numpy as np

from hlv.scores.fairness import cells, sides

SHUFFLES_PER_CELL = 20  # with fewer, no cell could pass Holm's correction
FEWEST_SHUFFLES = 2500
_MOST_GOLD_VALUES = 25
_BINS = 20
_BLOCK = 1024  # items at a time, which keeps memory flat


def strata(gold: np.ndarray) -> np.ndarray:
    """Rising codes of one class's gold values, [N]: exact if few, else bins. Code 0 is gold 0 alone."""
    values, codes = np.unique(np.append(gold.round(9), 0.0), return_inverse=True)
    if len(values) <= _MOST_GOLD_VALUES:
        return codes[:-1].astype(np.int8)
    return (np.ceil((gold * _BINS).round(7)) + (gold >= 1)).astype(np.int8)


def shuffled_cells(gold: np.ndarray, terms: np.ndarray, membership: np.ndarray) -> Iterator[np.ndarray]:
    """For each class, R runs' cells on S shuffles among items of equal gold value, [S, R, G].

    `terms` are the runs' `overlap_terms`, [N, R, 2, K]. A shuffle pairs one of √S random orders of the
    memberships with one of √S orders of the terms, which makes all of them a single matrix product. Any two
    are independent, so a mean over them is as precise as one over S separate shuffles.
    """
    (items, runs, _, classes), groups = terms.shape, membership.shape[1]
    root = math.ceil(math.sqrt(max(FEWEST_SHUFFLES, SHUFFLES_PER_CELL * classes * groups)))
    orders = np.random.default_rng(1).permuted(
        np.tile(np.arange(items, dtype=np.int32), (2 * root, 1)), axis=1
    )
    side = sides(membership, terms)  # [N, 2, G]
    for k in range(classes):
        stratum = strata(gold[:, k])
        # Sorted by stratum, every order has the same gold value at the same place.
        order = np.take_along_axis(orders, stratum[orders].argsort(axis=1, kind="stable"), axis=1).T
        overlap = _products(side, terms[:, :, 0, k], order[(stratum == 0).sum() :])  # 0 where gold is 0
        totals = np.stack([overlap, _products(side, terms[:, :, 1, k], order)])  # [2, √S, 2, G, √S, R]
        # Written out with the short axes first, which NumPy reduces much faster.
        totals = np.ascontiguousarray(totals.transpose(0, 2, 1, 4, 5, 3)).reshape(2, 2, -1, runs, groups)
        yield cells(totals.transpose(2, 3, 1, 4, 0)[..., None], side.sum(axis=0))[:, :, 0]


def _products(side: np.ndarray, term: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Sums of a term [N, R] over sides [N, 2, G], for each pair of orders: [√S, 2, G, √S, R]."""
    term, root = np.ascontiguousarray(term), order.shape[1] // 2
    total = np.zeros((root * side[0].size, root * term.shape[1]), term.dtype)
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        left, right = side.take(block[:, :root], axis=0), term.take(block[:, root:], axis=0)
        total += left.reshape(len(block), -1).T @ right.reshape(len(block), -1)
    return total.reshape(root, *side.shape[1:], root, -1)
