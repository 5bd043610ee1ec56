"""The item bootstrap as a matrix product: how often each resample holds an item, times the item's terms."""

from dataclasses import dataclass

import numpy as np

from hlv.core.predictions import Predictions
from hlv.scores.fairness import sides

RESAMPLES = 1000
_BLOCK = 4096  # items at a time, which keeps memory flat


@dataclass(frozen=True, eq=False)
class Bootstrap:
    counts: np.ndarray  # [N, B] of uint8
    units: int  # the independent things that are drawn: clusters where the data names them, else items

    @classmethod
    def of(cls, items: Predictions, resamples: int = RESAMPLES) -> "Bootstrap":
        clusters = np.arange(len(items.ids)) if items.clusters is None else items.clusters
        names, unit = np.unique(clusters, return_inverse=True)
        rng, units = np.random.default_rng(0), len(names)
        counts = np.empty((resamples, units), np.uint8)
        for row in counts:
            row[:] = np.bincount(rng.integers(units, size=units), minlength=units)
        return cls(np.ascontiguousarray(counts.T[unit]), units)

    def totals(self, terms: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Sum the items' terms, [N, ...], on each resample, [B, ...]. With `rows`, only those items count."""
        flat = terms.reshape(len(terms), -1)
        total = np.zeros((self.counts.shape[1], flat.shape[1]), flat.dtype)
        for start in range(0, len(flat if rows is None else rows), _BLOCK):
            span = slice(start, start + _BLOCK)
            block = span if rows is None else rows[span]
            total += self.counts[block].T.astype(flat.dtype) @ flat[block]
        return total.reshape(-1, *terms.shape[1:])

    def side_totals(self, terms: np.ndarray, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`fairness.side_totals` on each resample, for R runs' terms [N, R, 2, K].

        Returns totals [B, R, 2, G, 2, K] and sizes [B, 1, 2, G].
        """
        side = sides(membership, terms)  # [N, 2, G]
        totals = np.empty(
            (self.counts.shape[1], terms.shape[1], *side.shape[1:], *terms.shape[2:]), terms.dtype
        )
        for s, g in np.ndindex(side.shape[1:]):
            totals[:, :, s, g] = self.totals(terms, np.flatnonzero(side[:, s, g]))
        return totals, self.totals(side)[:, None]
