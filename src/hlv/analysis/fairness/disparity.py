"""Is one side of a group served worse over all classes together? That can show where each cell is thin."""

from dataclasses import dataclass

import numpy as np

from hlv.analysis.bootstrap import Bootstrap
from hlv.analysis.fairness.permutation_baseline import strata
from hlv.analysis.significance import ALPHA, Estimate, default_test, holm
from hlv.core.predictions import Predictions
from hlv.scores.fairness import sides
from hlv.scores.soft import SCORES

FEWEST_ITEMS = 20
"""A group with fewer on a side is not tested, as resampling so few items shows too little of their noise."""
_NO_EXCESS = Estimate(np.zeros(1), np.zeros(1))


@dataclass(frozen=True, eq=False)
class Disparity:
    """How far soft F1 differs between the two sides of each group. Each array is [G], a mean over seeds."""

    lead: np.ndarray  # soft micro F1 inside minus outside
    excess: np.ndarray  # the lead minus that of `blind_terms`: the part that gold values do not explain
    p: np.ndarray  # after Holm's correction; NaN if a side is too small, 1 if the excess opposes the lead

    @property
    def flagged(self) -> np.ndarray:
        return self.p < ALPHA

    def served_worse(self, side: int, group: int) -> bool:
        """Whether one side of a group trails significantly. `side` is 0 for inside and 1 for outside."""
        return bool(self.flagged[group]) and side == int(self.lead[group] > 0)


def blind_terms(gold: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The mean of terms [N, R, 2, K] over all group-blind shuffles, summed over classes: [N, R, 2]."""
    total = np.zeros(terms.shape[:-1], terms.dtype)
    for k in range(gold.shape[1]):
        stratum = strata(gold[:, k])
        for code in np.unique(stratum):
            total[stratum == code] += terms[stratum == code, :, :, k].mean(axis=0, dtype=np.float64)
    return total


def measure_disparity(items: Predictions, terms: np.ndarray, bootstrap: Bootstrap) -> Disparity:
    """The default test of each group's excess, from one variant's `stacked_terms`."""
    runs, side = terms.shape[1], sides(items.membership, terms)
    both = np.concatenate([terms.sum(axis=-1), blind_terms(items.gold, terms)], axis=1)[..., None]

    def lead(totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        f1 = np.where(sizes > 0, SCORES["soft_micro_f1"].final(totals.astype(np.float64)), np.nan)
        return f1[..., 0, :] - f1[..., 1, :]

    whole = lead(np.einsum("nsg,nrtk->rsgtk", side, both, dtype=np.float64), side.sum(axis=0))  # [2R, G]
    actual, excess = whole[:runs], whole[:runs] - whole[runs:]
    drawn = lead(*bootstrap.side_totals(both, items.membership))  # [B, 2R, G]
    drawn = (drawn[:, :runs] - drawn[:, runs:]).mean(axis=1)
    unit = np.arange(len(side)) if items.clusters is None else items.clusters
    p = np.full(len(items.groups), np.nan)
    for g in range(len(p)):
        units = min(len(np.unique(unit[side[:, s, g] > 0])) for s in (0, 1))
        if units >= FEWEST_ITEMS:
            test = default_test(Estimate(excess[:, g], drawn[:, g]), _NO_EXCESS, units)
            p[g] = test.p if test.difference * actual[:, g].mean() > 0 else 1.0
    p[~np.isnan(p)] = holm(p[~np.isnan(p)])
    return Disparity(actual.mean(axis=0), excess.mean(axis=0), p)
