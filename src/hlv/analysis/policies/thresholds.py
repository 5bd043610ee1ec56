"""The threshold that keeps a promise: Learn then Test (Angelopoulos et al. 2021).

Thresholds are tested from the safest on, in an order that no label has a say in. So the same items can both
choose a threshold and vouch for it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit

from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import Promise, Rule
from hlv.core.predictions import Predictions

CONFIDENCE = 0.95
_CANDIDATES = 300
_FEW_SCORES = 0.2  # distinct scores, as a share of the items, of a model that has only a few answers
_FOLDS_DIFFER = 0.01  # a p-value
_FIRST_START, _GROWTH = 2, 3  # where testing starts anew, in multiples of the fewest items that could pass


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a rule's scores and the majority say of N items."""

    promise: Promise
    scores: np.ndarray
    hits: np.ndarray
    clusters: np.ndarray | None  # numbered from 0
    folds: int | None = None  # if the scores are out of fold, and the threshold is for a model of all items
    fold: np.ndarray | None = None  # [N], each item's

    @classmethod
    def of(cls, rule: Rule, items: Predictions, folds: int | None = None) -> "Evidence":
        clusters = None if items.clusters is None else pd.factorize(items.clusters, use_na_sentinel=False)[0]
        return cls(rule.promise, rule.scores(items.pred), rule.hits(items), clusters, folds, items.fold)

    def mistakes(self, threshold: float, inside: np.ndarray | bool = True) -> Rate:
        """The rate that the promise bounds."""
        reached = self.scores >= threshold
        if self.promise.kind == "recall":
            return Rate.among(~reached, self.hits & inside, self.clusters)
        return Rate.among(~self.hits, reached & inside, self.clusters)

    @cached_property
    def candidates(self) -> dict[float, Rate]:
        """Thresholds with their mistakes, the safest first. Each lies midway between two scores."""
        values = np.unique(self.scores)
        # Scores closer than this differ by rounding, which another machine or an export would not repeat.
        apart = np.diff(values) > 1e-6
        cuts = np.append(0.0, (values[:-1] + values[1:])[apart] / 2)
        if self.fold is not None and len(values) <= _FEW_SCORES * len(self.scores):
            cuts = cuts[~_parts_the_folds(cuts, self.scores, self.fold)]
        recall = self.promise.kind == "recall"
        ranked = np.sort(self.scores[self.hits]) if recall else np.sort(self.scores)[::-1]
        if not len(ranked):
            return {}
        ranks = np.geomspace(1, len(ranked), _CANDIDATES).round().astype(int) - 1
        below = cuts[np.searchsorted(cuts, ranked[ranks], side="right") - 1]
        return {cut: self.mistakes(cut) for cut in dict.fromkeys(below.tolist())}


def _parts_the_folds(cuts: np.ndarray, scores: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """For each threshold, whether the folds differ in how many items reach it, by the chi-squared test.

    Each fold gives a machine's label a slightly different score, and the saved model gives it one. A
    threshold among those scores would be tested on some of the label's items, and applied to all or none.
    """
    by_fold = [np.sort(scores[fold == one]) for one in np.unique(fold)]
    sizes = np.array([[len(own)] for own in by_fold])  # [folds, 1]
    reached = sizes - np.array([own.searchsorted(cuts) for own in by_fold])  # [folds, cuts]
    share = reached.sum(axis=0) / len(scores)
    spread, variance = (sizes * (reached / sizes - share) ** 2).sum(axis=0), share * (1 - share)
    statistic = np.divide(spread, variance, out=np.zeros_like(spread), where=variance > 0)
    return chdtrc(len(by_fold) - 1, statistic) < _FOLDS_DIFFER


def threshold(evidence: Evidence, confidence: float = CONFIDENCE) -> float | None:
    """The boldest threshold that is shown to keep the promise, if any is."""
    return _boldest(evidence, evidence.promise, 1 - confidence)


def best_promise(evidence: Evidence) -> tuple[Promise, float] | None:
    """The strictest of the weaker promises, in whole percent, that the items support, and its threshold."""
    asked = evidence.promise
    for percent in range(math.floor(asked.tolerated * 100 + 1e-9) + 1, 100):
        promise = replace(asked, value=(percent if asked.defers else 100 - percent) / 100)
        if (cut := _boldest(evidence, promise, 1 - CONFIDENCE)) is not None:
            return promise, cut
    return None


def fewest_items(promise: Promise, risk: float = 1 - CONFIDENCE) -> int:
    """How many independent items without one mistake it takes to show a promise."""
    return math.ceil(math.log(risk) / math.log1p(-promise.tolerated))


def _boldest(evidence: Evidence, promise: Promise, risk: float) -> float | None:
    """Wiens's fallback procedure: a test that passes hands its share of the risk on to the next."""
    if not (candidates := evidence.candidates):
        return None
    sizes = np.array([rate.of for rate in candidates.values()], float)
    if evidence.clusters is not None:
        sizes /= np.bincount(evidence.clusters).mean()
    found, level = None, 0.0
    for (cut, rate), share in zip(candidates.items(), _shares(sizes, promise, risk), strict=True):
        level += share * risk
        if level and rate.p_below(promise.tolerated) <= level:
            found = cut
        else:
            level = 0.0
    if found and evidence.folds and promise.kind == "recall":
        return min(found, _stretched(found, evidence.scores.mean(), evidence.folds))
    return found


def _stretched(cut: float, base_rate: float, folds: int) -> float:
    """The saved model has trained on more items than a fold's, and can be that much more sure of itself.

    That drives the hardest items to flag further down, so recall needs a margin. Precision and error gain
    more from the better model than they lose.
    """
    centre = logit(np.clip(base_rate, 1e-6, 1 - 1e-6))
    return float(expit(centre + (logit(cut) - centre) * folds / (folds - 1)))


def _shares(sizes: np.ndarray, promise: Promise, risk: float) -> np.ndarray:
    """Each candidate's share of the risk.

    Recall can only fall from one threshold to the next, so the first takes all. Precision is judged on more
    items at each step, so a test can fail for want of items where a later one would pass.
    """
    starts = [0]
    if promise.kind != "recall":
        wanted = _FIRST_START * fewest_items(promise, risk) * _GROWTH ** np.arange(4)
        starts = np.searchsorted(sizes, wanted[wanted <= sizes[-1] / 2]).tolist()
        starts = starts or [min(np.searchsorted(sizes, fewest_items(promise, risk)), len(sizes) - 1)]
    return np.bincount(starts, minlength=len(sizes)) / len(starts)
