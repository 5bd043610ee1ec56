"""Have the texts changed? They have if a classifier can tell new texts from the training texts.

Its AUC is the chance that it ranks a new text as newer than an old one: 0.5 if nothing has changed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.preprocessing import scale

from hlv.analysis.significance import ALPHA
from hlv.analysis.two_way import effective_count
from hlv.analysis.words import Words

SMALLEST_AUC = 0.53
"""A change matters if its AUC is shown to be above this: what 6% of wholly new texts would give."""
FEWEST_TEXTS, MOST_TEXTS = 10, 2000
"""On each side. More than the most would only show changes that are too small to matter."""
_FOLDS = 5
_WORDS_NAMED = 8
_SHARED_TRAINING = 2  # each text helps to score the others, which up to doubles the variance of the AUC


@dataclass(frozen=True)
class WordChange:
    word: str
    before: float  # the share of texts that have it
    now: float


@dataclass(frozen=True)
class Drift:
    auc: float
    error: float  # its standard error
    old: int  # how many texts were compared
    new: int
    of_texts: bool  # false if only the model's predictions could be compared
    new_words: Sequence[WordChange] = ()
    rarer_words: Sequence[WordChange] = ()

    @property
    def p(self) -> float:
        """Of no change at all."""
        return float(ndtr((0.5 - self.auc) / self.error))

    @property
    def ends(self) -> tuple[float, float]:
        margin = float(ndtri(1 - ALPHA / 2)) * self.error
        return max(self.auc - margin, 0.0), min(self.auc + margin, 1.0)

    @property
    def found(self) -> bool:
        return self.ends[0] > SMALLEST_AUC

    @property
    def changed_share(self) -> float:
        """The least share of the texts that must be of another kind to give this AUC."""
        return max(2 * self.auc - 1, 0.0)


def text_drift(
    old: Sequence[Sequence[str]],
    new: Sequence[Sequence[str]],
    old_clusters: np.ndarray | None = None,
    new_clusters: np.ndarray | None = None,
) -> Drift | None:
    """From two samples of distinct items, each a sequence of fields. None if either is too small.

    The texts of one thread or template give each other away, so a cluster is never split between folds.
    """
    old_units, new_units = _units(len(old), old_clusters), _units(len(new), new_clusters)
    if min(len(np.unique(old_units)), len(np.unique(new_units))) < FEWEST_TEXTS:
        return None
    words = Words.of([*old, *new])
    is_new = np.arange(len(old) + len(new)) >= len(old)
    if not len(words.names):
        return None
    drift = _told_apart(words.tf_idf(), is_new, np.r_[old_units, len(old) + new_units], of_texts=True)
    before, now = (words.present.T @ side / side.sum() for side in (~is_new, is_new))

    def typical(side: np.ndarray) -> list[WordChange]:
        chosen = words.typical_of(side, _WORDS_NAMED, significant=True)
        return [WordChange(words.names[at], float(before[at]), float(now[at])) for at in chosen]

    return replace(drift, new_words=typical(is_new), rarer_words=typical(~is_new))


def prediction_drift(old: np.ndarray, new: np.ndarray) -> Drift | None:
    """From the model's probabilities for two samples, [N, K] each. It misses a change that they hide."""
    if min(len(old), len(new)) < FEWEST_TEXTS:
        return None
    both = scale(np.concatenate([old, new]).round(6))
    is_new = np.arange(len(both)) >= len(old)
    return _told_apart(np.hstack([both, abs(both)]), is_new, np.arange(len(both)), of_texts=False)


def _units(count: int, clusters: np.ndarray | None) -> np.ndarray:
    """A code below `count` for each text, which those of a cluster share."""
    return np.arange(count) if clusters is None else np.unique(clusters, return_inverse=True)[1]


def _told_apart(features: Any, is_new: np.ndarray, unit: np.ndarray, of_texts: bool) -> Drift:
    if len(np.unique(unit)) < len(unit):
        folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0).split(is_new, is_new, unit)
    else:
        folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(is_new, is_new)
    aucs = []
    for train, test in folds:
        if is_new[test].any() and not is_new[test].all():  # very unequal clusters can leave a fold one-sided
            classifier = LogisticRegression(class_weight="balanced", max_iter=300)
            scores = classifier.fit(features[train], is_new[train]).decision_function(features[test])
            aucs.append(roc_auc_score(is_new[test], scores))
    old, new = effective_count(unit[~is_new]), effective_count(unit[is_new])
    mann_whitney_variance = (old + new + _FOLDS) / (12 * old * new)
    error = math.sqrt(_SHARED_TRAINING * mann_whitney_variance)
    return Drift(float(np.mean(aucs or [0.5])), error, int((~is_new).sum()), int(is_new.sum()), of_texts)
