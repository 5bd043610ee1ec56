"""A model's decisions at every threshold, and its probabilities against the votes."""

import numpy as np

_POINTS = 200
_MOST_BINS, _FEWEST_IN_BIN = 10, 20


def precision_recall(scores: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Recall and precision, from the highest threshold down. Items with equal scores are flagged together."""
    order = np.argsort(-scores, kind="stable")
    caught, flags = np.cumsum(wanted[order]), np.arange(1, len(order) + 1)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    ends = ends[np.unique(np.geomspace(1, len(ends), _POINTS).round().astype(int) - 1)]
    return caught[ends] / wanted.sum(), caught[ends] / flags[ends]


def calibration(chances: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean prediction and the mean share of votes, in bins of about equally many items."""
    bins = int(np.clip(len(chances) // _FEWEST_IN_BIN, 1, _MOST_BINS))
    edges = np.quantile(chances, np.arange(1, bins) / bins)
    _, which, sizes = np.unique(np.searchsorted(edges, chances), return_inverse=True, return_counts=True)
    return np.bincount(which, chances) / sizes, np.bincount(which, shares) / sizes


def confusion(hard: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """From two [N, K] of 0 or 1, the items by their label (rows) and by the answer (columns)."""
    return hard.T.astype(np.float64) @ answers
