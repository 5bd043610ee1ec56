"""A promise, and how a threshold turns probabilities into decisions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions
from hlv.scores.decisions import flag_probability, majority_flags

FLAG, PASS, DEFER = "flag", "pass", "defer"


@dataclass(frozen=True)
class Promise:
    kind: Literal["precision", "recall", "max_error"]
    value: float

    @property
    def defers(self) -> bool:
        return self.kind == "max_error"

    @property
    def option(self) -> str:
        """The promise as an option of `hlv decide`."""
        return f"--{self.kind.replace('_', '-')} {self.value:g}"

    @property
    def tolerated(self) -> float:
        """The largest share of mistakes that keeps the promise."""
        return self.value if self.defers else 1 - self.value


@dataclass(frozen=True)
class Rule:
    """An item whose score reaches the threshold is flagged or, if the promise defers, decided."""

    labels: LabelSpace
    promise: Promise
    flag: tuple[int, ...]  # the classes that are merged into one decision; only deferring can do without

    def scores(self, probabilities: np.ndarray) -> np.ndarray:
        """Each item's score: the flagged classes' probability or, to defer, the top answer's."""
        if not self.flag:
            return self.labels.by_variable(probabilities).max(axis=-1).prod(axis=-1)
        flagged = flag_probability(self.labels, probabilities, self.flag)
        return np.maximum(flagged, 1 - flagged) if self.promise.defers else flagged

    def hits(self, items: Predictions) -> np.ndarray:
        """Whether it is right, by the majority, to flag each item or to decide it, [N]."""
        if not self.flag:
            return (self.labels.harden(items.pred) == items.hard).all(axis=1)
        wanted = majority_flags(items, self.flag)
        return wanted == self._leans_to_flag(items.pred) if self.promise.defers else wanted

    def decide(self, probabilities: np.ndarray, threshold: float) -> np.ndarray:
        """The decision for each item, as a word. Several classes are joined by `|`."""
        reached = self.scores(probabilities) >= threshold
        if not self.promise.defers:
            return np.where(reached, FLAG, PASS)
        if self.flag:
            return np.where(reached, np.where(self._leans_to_flag(probabilities), FLAG, PASS), DEFER)
        classes = np.array(self.labels.classes)
        return np.where(
            reached,
            ["|".join(classes[row > 0]) or "none" for row in self.labels.harden(probabilities)],
            DEFER,
        )

    def _leans_to_flag(self, probabilities: np.ndarray) -> np.ndarray:
        return flag_probability(self.labels, probabilities, self.flag) > 0.5
