"""False flags and misses against the crowd, and not against the majority of a few votes.

That majority is often not the crowd's, so even a model that knows the crowd exactly "falsely flags" some
items, and more of them in a group with a higher base rate. Here each item has a chance that the crowd would
pass it, and counts by that chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from hlv.analysis.fairness.beta_binomial import Cells, Fit, fit
from hlv.core.predictions import Predictions
from hlv.scores.decisions import Decision

FEWEST_ITEMS = 20
"""It takes this many items with two votes or more to see how far votes stray from the crowd."""
_SUREST, _BIN = 0.0025, 0.2  # probabilities are clipped, and binned by their log-odds
_THRESHOLD_BINS = 50
# The prior of (a, b, c) on all items is next to flat. That of each set of items is centred on their fit.
_SPREAD_OF_ALL, _SPREAD_OF_ONE = np.array([5.0, 5.0, 3.0]), np.array([2.0, 1.0, 2.0])
_USUAL_DISPERSION = 0.1


def can_correct(items: Predictions) -> bool:
    return items.votes is not None and int((items.votes > 1).sum()) >= FEWEST_ITEMS


@dataclass(frozen=True, eq=False)
class CrowdRate:
    """The share of one kind of mistake in a set of n items."""

    by_seed: np.ndarray  # [R]
    values: np.ndarray  # [n], whose mean is the rate, and whose spread includes the fit's uncertainty
    from_prior: float  # the rest of the rate's variance
    items: float  # how many of them the crowd is expected to pass (for misses, to flag)

    @property
    def share(self) -> float:
        return float(self.by_seed.mean())


@dataclass(frozen=True, eq=False)
class _Share:
    """One fitted share of votes: that of the flagged classes or, for multi-label data, of one of them."""

    fitted: Fit
    cell: np.ndarray  # [N], for `fitted.influence`
    fine_cell: np.ndarray  # [N], for the two below, which also depend on an item's threshold
    passes: np.ndarray  # [S, F]
    gradient: np.ndarray  # [S, F, 3]


@dataclass(frozen=True, eq=False)
class Crowd:
    """The crowd's decision as one variant's predictions and the votes show it, in S sets of items."""

    sets: Sequence[np.ndarray]  # the positions of each one's items
    shares: Sequence[_Share]

    @classmethod
    def of(
        cls, items: Predictions, pred: np.ndarray, decision: Decision, sets: Sequence[np.ndarray]
    ) -> "Crowd":
        """Fit the crowd in each set of items, from the variant's probabilities `pred`, [N, K]."""
        parts = [(k,) for k in decision.classes] if items.labels.multilabel else [decision.classes]
        by_plurality = not (decision.merged or items.labels.multilabel) and len(items.labels.classes) > 2
        return cls(sets, [_fit_share(items, pred, list(part), sets, by_plurality) for part in parts])

    def rate(self, which: int, flagged: np.ndarray, misses: bool) -> CrowdRate:
        """False flags, or else misses, in `sets[which]`. `flagged`, [R, N], holds each seed's decisions."""
        rows = self.sets[which]
        each = np.array([share.passes[which][share.fine_cell[rows]] for share in self.shares])
        passes = each.prod(axis=0)  # the crowd passes an item if it passes it on every share
        weight, wrong = (1 - passes, ~flagged[:, rows]) if misses else (passes, flagged[:, rows])
        total = max(float(weight.sum()), 1e-9)
        by_seed = wrong @ weight / total
        excess = (wrong.mean(axis=0) - by_seed.mean()) / total

        # The delta method: an item moves the rate by itself, and by its pull on the fit.
        pull, from_prior = weight * excess, 0.0
        for index, share in enumerate(self.shares):
            by_pass = np.delete(each, index, axis=0).prod(axis=0) * (-excess if misses else excess)
            by_cell = np.bincount(share.fine_cell[rows], by_pass, share.passes.shape[1])
            gradient = by_cell @ share.gradient[which]
            pull += (share.fitted.influence[which] @ gradient)[share.cell[rows]]
            from_prior += float(gradient @ share.fitted.from_prior[which] @ gradient)
        return CrowdRate(by_seed, by_seed.mean() + len(rows) * (pull - pull.mean()), from_prior, total)


def _fit_share(
    items: Predictions, pred: np.ndarray, classes: list[int], sets: Sequence[np.ndarray], by_plurality: bool
) -> _Share:
    assert items.votes is not None
    votes = items.votes.astype(np.int64)
    flags = np.minimum(np.rint(items.gold[:, classes].sum(axis=1) * votes).astype(np.int64), votes)
    bins = np.ceil(logit(np.clip(pred[:, classes].sum(axis=1), _SUREST, 1 - _SUREST)) / _BIN).astype(np.int64)
    first, cell = _cells(bins, flags, votes)
    odds = (bins - 0.5) * _BIN
    scale = max(float(odds.std()), _BIN)
    cells = Cells(((odds - odds.mean()) / scale)[first], flags[first], votes[first])

    calibrated = np.array([odds.mean(), scale, np.log(_USUAL_DISPERSION)])
    [overall] = fit(cells, np.bincount(cell)[None].astype(float), calibrated, _SPREAD_OF_ALL).parameters
    counts = np.array([np.bincount(cell[rows], minlength=len(first)) for rows in sets], float)
    fitted = fit(cells, counts, overall, _SPREAD_OF_ONE)

    if not by_plurality:
        return _Share(fitted, cell, cell, *fitted.chance_below(cells, np.full(len(first), 0.5)))
    beliefs = items.gold * votes[:, None] + pred * np.exp(-overall[2])
    needed = np.rint(_share_to_win(beliefs, classes[0]) * _THRESHOLD_BINS).astype(np.int64)
    first, fine_cell = _cells(cell, needed)
    thresholds = np.maximum(needed[first], 1) / _THRESHOLD_BINS
    return _Share(fitted, cell, fine_cell, *fitted.chance_below(cells.take(cell[first]), thresholds))


def _share_to_win(beliefs: np.ndarray, k: int) -> np.ndarray:
    """The share at which class `k` is the commonest, if the others divide the rest as `beliefs` say, [N]."""
    others = np.delete(beliefs, k, axis=1) + 1e-12
    strongest = others.max(axis=1) / others.sum(axis=1)
    return strongest / (1 + strongest)


def _cells(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the distinct rows of these whole numbers: an item of each, and each item's code."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        key = key * (np.ptp(column) + 1) + column - column.min()
    _, first, code = np.unique(key, return_index=True, return_inverse=True)
    return first, code
