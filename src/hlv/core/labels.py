"""The label space: the one place that tells multiclass from multi-label."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from array_api_compat import array_namespace

Array = Any
"""A NumPy array or a torch tensor."""


@dataclass(frozen=True)
class LabelSpace:
    """A label is V variables of C outcomes: multiclass is [1, K], multi-label [K, 2] with "yes" last.

    Training uses that shape. Files and users see one probability per class, [K].
    """

    classes: tuple[str, ...]
    multilabel: bool = False
    ordered: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return (len(self.classes), 2) if self.multilabel else (1, len(self.classes))

    def by_class(self, distribution: Array) -> Array:
        """[..., V, C] to [..., K]."""
        return distribution[..., 1] if self.multilabel else distribution[..., 0, :]

    def by_variable(self, probabilities: Array) -> Array:
        """[..., K] to [..., V, C]."""
        if self.multilabel:
            return array_namespace(probabilities).stack([1 - probabilities, probabilities], axis=-1)
        return probabilities[..., None, :]

    def logits(self, scores: Array) -> Array:
        """A score per class, [..., K], to logits [..., V, C]. A softmax against a fixed zero is a sigmoid."""
        if self.multilabel:
            xp = array_namespace(scores)
            return xp.stack([xp.zeros_like(scores), scores], axis=-1)
        return scores[..., None, :]

    def one_hot(self, choices: np.ndarray) -> np.ndarray:
        """The outcome chosen for each variable, [..., V], to [..., V, C]."""
        return (choices[..., None] == np.arange(self.shape[1])).astype(np.float64)

    def best_guess(self, probabilities: np.ndarray) -> np.ndarray:
        """[..., K] to the outcome of least expected error, [..., V]: the likeliest, or a scale's median."""
        distribution = self.by_variable(probabilities)
        return (distribution.cumsum(axis=-1) >= 0.5 if self.ordered else distribution).argmax(axis=-1)

    def harden(self, probabilities: Array) -> Array:
        """[..., K] to 0 or 1 per class. A tie goes to the first class, or to "no"."""
        xp = array_namespace(probabilities)
        distribution = self.by_variable(probabilities)
        outcomes = xp.cumulative_sum(xp.ones_like(distribution), axis=-1) - 1
        chosen = outcomes == xp.argmax(distribution, axis=-1, keepdims=True)
        return self.by_class(xp.astype(chosen, probabilities.dtype))


def looks_like_scale(labels: LabelSpace) -> bool:
    """Whether unordered classes are whole numbers in a row, as ratings from 1 to 5 or from -2 to 2 are.

    0, 1, 2 is left alone: it more often numbers three categories. So is a run of more than 11.
    """
    if labels.ordered or labels.multilabel or not all(re.fullmatch(r"-?\d+", k) for k in labels.classes):
        return False
    points = [int(name) for name in labels.classes]
    is_run = points == list(range(points[0], points[0] + len(points)))
    return is_run and 3 <= len(points) <= 11 and points != [0, 1, 2]


def tempered(weights: np.ndarray, temperature: float) -> np.ndarray:
    """The distribution proportional to weights^(1/temperature) on the last axis. A 0 stays 0."""
    with np.errstate(divide="ignore", over="ignore"):
        powers = np.exp(np.log(weights / weights.max(axis=-1, keepdims=True)) / temperature)
    return powers / powers.sum(axis=-1, keepdims=True)
