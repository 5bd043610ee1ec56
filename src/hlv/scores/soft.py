"""Scores of predicted distributions, on NumPy arrays or torch tensors.

A score is terms per item, a sum over items, and a final formula. So losses (one batch), torchmetrics
classes (running sums) and the bootstrap (resample counts times the terms) all share these functions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from array_api_compat import array_namespace

from hlv.core.labels import Array, LabelSpace


class Judged(Protocol):
    """Gold and predicted probabilities and the gold hard label, each [N, K]; and gold's votes, [N]."""

    @property
    def labels(self) -> LabelSpace: ...
    @property
    def gold(self) -> Array: ...
    @property
    def pred(self) -> Array: ...
    @property
    def hard(self) -> Array: ...
    @property
    def votes(self) -> Array: ...


@dataclass(frozen=True)
class Items:
    """The least that a score needs."""

    labels: LabelSpace
    gold: Array
    pred: Array
    hard: Array = None
    votes: Array = None


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """How to read a score."""

    title: str
    higher_is_better: bool = False
    points: bool = False  # it runs from 0 to 1, and is shown out of 100
    proper: bool = False  # no prediction scores better, on average, than the crowd's true distribution


@dataclass(frozen=True)
class Score(Meaning):
    terms: Callable[[Any], Array]  # from what is `Judged`, to [N, T, X]
    final: Callable[[Array], Array]  # [..., T, X] to [...]; NaN where undefined

    def __call__(self, items: Judged) -> Array:
        return self.final(self.terms(items).sum(0))


def ratio(numerator: Array, denominator: Array, otherwise: float = 0.0) -> Array:
    """A division whose value and gradient stay finite where the denominator is 0."""
    xp = array_namespace(numerator, denominator)
    defined = denominator > 0
    return xp.where(defined, numerator / xp.where(defined, denominator, 1.0), otherwise)


def overlap_terms(gold: Array, pred: Array) -> Array:
    """min(P, Q) and P + Q, [N, 2, K]."""
    xp = array_namespace(gold, pred)
    return xp.stack([xp.minimum(gold, pred), gold + pred], axis=-2)


def class_f1(totals: Array) -> Array:
    """[..., 2, K] to each class's F1, [..., K]."""
    return ratio(2 * totals[..., 0, :], totals[..., 1, :])


def jensen_shannon(gold: Array, pred: Array) -> Array:
    """The base-2 divergence between distributions on the last axis."""
    return (_entropy((gold + pred) / 2) - (_entropy(gold) + _entropy(pred)) / 2) / math.log(2)


def _entropy(distribution: Array) -> Array:
    xp = array_namespace(distribution)
    return -(distribution * xp.log(xp.where(distribution > 0, distribution, 1.0))).sum(-1)


def _clipped_cross_entropy(gold: Array, pred: Array) -> Array:
    xp = array_namespace(gold, pred)
    return -(gold * xp.log(xp.clip(pred, 1e-12, 1 - 1e-12) + 1e-9)).sum(-1)


def earth_movers(gold: Array, pred: Array) -> Array:
    """The Wasserstein distance between distributions over outcomes that lie one step apart."""
    return abs((gold - pred).cumsum(-1)).sum(-1)


def ranked_probability(gold: Array, pred: Array) -> Array:
    """The mean squared gap between two cumulative distributions, so that a far miss on a scale costs more."""
    steps = max(gold.shape[-1] - 1, 1)
    return ((gold - pred).cumsum(-1) ** 2).sum(-1) / steps


def _micro(totals: Array) -> Array:
    return class_f1(totals.sum(-1)[..., None])[..., 0]


def _macro(totals: Array) -> Array:
    return class_f1(totals).mean(-1)


def _soft_terms(items: Judged) -> Array:
    return overlap_terms(items.gold, items.pred)


def _hard_terms(items: Judged) -> Array:
    return overlap_terms(items.hard, items.labels.harden(items.pred))


def quotient(totals: Array) -> Array:
    """The first term's sum over the second's."""
    return ratio(totals[..., 0, 0], totals[..., 1, 0], math.nan)


def _mean_of(measure: Callable[[Array, Array], Array], **meaning: Any) -> Score:
    """The mean over items and variables of a measure between two distributions."""

    def terms(items: Judged) -> Array:
        by_variable = items.labels.by_variable
        value = measure(by_variable(items.gold), by_variable(items.pred)).mean(-1)
        xp = array_namespace(value)
        return xp.stack([value, xp.ones_like(value)], axis=-1)[..., None]

    return Score(terms, quotient, **meaning)


def squared_distance(gold: Array, pred: Array) -> Array:
    return ((gold - pred) ** 2).sum(-1)


def _error_and_noise(items: Judged) -> Array:
    """[N, 3, 1]: the avoidable error, whether the item has the two votes that it takes, and the noise.

    Noise is the squared distance of one fresh vote from the crowd. The mean of n votes lies 1/n of that away,
    which Brier's score charges to the model.
    """
    gold, pred = (items.labels.by_variable(side) for side in (items.gold, items.pred))
    xp = array_namespace(gold)
    votes = xp.astype(items.votes, gold.dtype)
    counted = xp.astype(votes > 1, gold.dtype)
    sampling = ratio((gold * (1 - gold)).sum(-1).mean(-1), votes - 1)
    error = counted * squared_distance(gold, pred).mean(-1) - sampling
    return xp.stack([error, counted, votes * sampling], axis=-1)[..., None]


def _worth(totals: Array) -> Array:
    return ratio(totals[..., 2, 0], totals[..., 0, 0], math.nan)


def _entropy_moments(items: Judged) -> Array:
    x, y = (_entropy(items.labels.by_variable(side)) for side in (items.gold, items.pred))  # [N, V]
    xp = array_namespace(x)
    return xp.stack([xp.ones_like(x), x, y, x * x, y * y, x * y], axis=-2)


def _mean_correlation(totals: Array) -> Array:
    xp = array_namespace(totals)
    x, y, xx, yy, xy = (ratio(totals[..., i, :], totals[..., 0, :]) for i in range(1, 6))
    var_x, var_y = xx - x * x, yy - y * y
    # A constant leaves a variance of rounding error, not of exactly 0.
    defined = (var_x > 1e-10 * xx) & (var_y > 1e-10 * yy)
    r = ratio(xy - x * y, xp.sqrt(xp.where(defined, var_x * var_y, 0.0)))
    return ratio(r.sum(-1), xp.astype(defined, r.dtype).sum(-1), math.nan)


OUT_OF_100: dict[str, Any] = {"higher_is_better": True, "points": True}
SCORES = {
    "brier": _mean_of(squared_distance, title="Brier score", proper=True),
    "avoidable_error": Score(_error_and_noise, quotient, title="avoidable error", proper=True),
    "annotators_worth": Score(_error_and_noise, _worth, title="annotators' worth", higher_is_better=True),
    "soft_micro_f1": Score(_soft_terms, _micro, title="soft F1", **OUT_OF_100),
    "soft_macro_f1": Score(_soft_terms, _macro, title="soft macro F1", **OUT_OF_100),
    "micro_f1": Score(_hard_terms, _micro, title="hard micro F1", **OUT_OF_100),
    "macro_f1": Score(_hard_terms, _macro, title="hard macro F1", **OUT_OF_100),
    "po_jsd": _mean_of(lambda gold, pred: 1 - jensen_shannon(gold, pred), title="1 − JSD", **OUT_OF_100),
    "entropy_correlation": Score(
        _entropy_moments, _mean_correlation, title="entropy correlation", higher_is_better=True
    ),
    "cross_entropy": _mean_of(_clipped_cross_entropy, title="cross-entropy", proper=True),
    "manhattan": _mean_of(lambda gold, pred: abs(gold - pred).sum(-1), title="Manhattan distance"),
    "wasserstein": _mean_of(earth_movers, title="Wasserstein distance"),
    "ranked_probability": _mean_of(ranked_probability, title="ranked probability score", proper=True),
}
NEED_ORDER = ("wasserstein", "ranked_probability")
"""These mean something only where the classes are the steps of a scale."""
NEED_VOTES = ("avoidable_error", "annotators_worth")
"""These are undefined unless some item has two votes."""
SOFT_CLASS_F1 = Score(_soft_terms, class_f1, title="soft F1 of each class", **OUT_OF_100)


def scores_for(labels: LabelSpace) -> dict[str, Score]:
    """The scores that mean something for these classes."""
    return {name: score for name, score in SCORES.items() if labels.ordered or name not in NEED_ORDER}


def default_judge(labels: LabelSpace) -> str:
    """The score that a verdict rests on, unless the user names another."""
    return "ranked_probability" if labels.ordered else "brier"
