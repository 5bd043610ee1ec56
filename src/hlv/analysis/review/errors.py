"""How far the model is from the crowd on each item, apart from the noise of a few votes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hlv.analysis.review.crowd import as_questions
from hlv.core.labels import LabelSpace


@dataclass(frozen=True, eq=False)
class ItemErrors:
    """N items with at least one vote each. A scale is judged step by step, so a far miss counts for more."""

    labels: LabelSpace
    gold: np.ndarray  # [N, K], the votes' shares
    pred: np.ndarray  # [N, K]
    votes: np.ndarray  # [N], how many are behind gold

    @cached_property
    def _by_question(self) -> tuple[np.ndarray, np.ndarray]:
        """Gold and the predictions, each [N, V, C]."""
        gold, pred = self.labels.by_variable(self.gold), self.labels.by_variable(self.pred)
        return as_questions(self.labels, gold), as_questions(self.labels, pred)

    @property
    def questions(self) -> int:
        return self._by_question[0].shape[1]

    @cached_property
    def distance(self) -> np.ndarray:
        """The squared distance from the votes, [N]."""
        gold, pred = self._by_question
        return ((gold - pred) ** 2).sum(axis=-1).mean(axis=-1)

    @cached_property
    def disagreement(self) -> np.ndarray:
        """The mean squared distance of an item's votes from their own mean, [N]."""
        gold, _ = self._by_question
        return (gold * (1 - gold)).sum(axis=-1).mean(axis=-1)

    @cached_property
    def avoidable(self) -> np.ndarray:
        """The avoidable error, [N]. It is NaN for an item with one vote, whose noise cannot be measured."""
        return self.distance - self.disagreement / np.where(self.votes > 1, self.votes - 1, np.nan)

    @cached_property
    def chance_variance(self) -> np.ndarray:
        """The variance that `avoidable` would have if the model were right about the crowd, [N]."""
        _, pred = self._by_question
        squares, cubes = (pred**2).sum(axis=-1), (pred**3).sum(axis=-1)
        of_one_pair = (squares - 2 * cubes + squares**2).mean(axis=-1) / self.questions
        pairs_of_votes = self.votes * (self.votes - 1) / 2
        return of_one_pair / np.maximum(pairs_of_votes, 1)

    @cached_property
    def wrong(self) -> np.ndarray:
        """Whether, on some question, the votes favour another answer than the model's, [N]."""
        gold, pred = self._by_question
        for_the_models = np.take_along_axis(gold, pred.argmax(axis=-1, keepdims=True), axis=-1)[..., 0]
        return (gold.max(axis=-1) > for_the_models + 1e-9).any(axis=-1)

    @cached_property
    def clearness(self) -> np.ndarray:
        """The avoidable error, or with one vote the distance, discounted where there are few votes, [N]."""
        return np.where(self.votes > 1, self.avoidable, self.distance) * self.votes / (self.votes + 1)

    def clearest(self, misleading: ArrayLike) -> np.ndarray:
        """The positions of the items whose votes favour another answer by more than their noise, in order.

        Left out are those at `misleading`, whose votes are in doubt. But a single vote cannot settle which
        side is wrong, so such an item stays.
        """
        doubted = np.isin(np.arange(len(self.votes)), misleading) & (self.votes > 1)
        rows = np.flatnonzero(self.wrong & (self.clearness > 0) & ~doubted)
        return rows[np.argsort(-self.clearness[rows], kind="stable")]
