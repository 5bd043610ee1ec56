"""Soft scores and group fairness as torchmetrics classes, for use in any project.

Call a metric with `preds` and `target`, which are probabilities of shape [items, classes]. Each state is a
fixed-size sum, so batching and the number of devices do not change a result. An undefined result is NaN.
Further keyword arguments of a constructor go to `torchmetrics.Metric`.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from hlv.core.labels import LabelSpace
from hlv.scores import fairness
from hlv.scores.soft import SCORES, SOFT_CLASS_F1, Items, Score

__all__ = [
    "POJSD",
    "AnnotatorsWorth",
    "AvoidableError",
    "Brier",
    "CrossEntropy",
    "EntropyCorrelation",
    "Fairness",
    "MacroF1",
    "Manhattan",
    "MicroF1",
    "RankedProbability",
    "SoftClassF1",
    "SoftMacroF1",
    "SoftMicroF1",
    "Wasserstein",
]


def _probabilities(classes: int, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    if preds.ndim != 2 or preds.shape[1] != classes or preds.shape != target.shape:
        raise ValueError(
            f"preds and target must both be [N, {classes}], not {list(preds.shape)} and {list(target.shape)}"
        )
    both = torch.stack([preds.detach().double(), target.detach().double()])
    if not ((both >= 0) & (both <= 1 + 1e-3)).all():
        raise ValueError(
            "preds and target must be probabilities, without NaN. Apply a softmax or sigmoid to logits."
        )
    return both[0], both[1]


class _SoftMetric(Metric):
    full_state_update = False
    is_differentiable = False
    score: ClassVar[Score]
    totals: Tensor

    def __init_subclass__(cls, score: Score | None = None) -> None:
        super().__init_subclass__()
        if score:
            cls.score, cls.higher_is_better = score, score.higher_is_better

    def __init__(self, num_classes: int, multilabel: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.labels = LabelSpace(tuple(map(str, range(num_classes))), multilabel)
        nothing = torch.zeros(0, num_classes, dtype=torch.float64)
        self.add_state("totals", self._totals(nothing, nothing, nothing, nothing[:, 0]), dist_reduce_fx="sum")

    def _totals(self, pred: Tensor, gold: Tensor, hard: Tensor | None, votes: Tensor | None = None) -> Tensor:
        return self.score.terms(Items(self.labels, gold, pred, hard, votes)).sum(0)

    def update(self, preds: Tensor, target: Tensor, hard_target: Tensor | None = None) -> None:
        """`hard_target`, [N, K] of 0 or 1, matters to hard F1 only. It defaults to the target's mode."""
        pred, gold = _probabilities(len(self.labels.classes), preds, target)
        hard = self.labels.harden(gold) if hard_target is None else hard_target.double()
        self.totals = self.totals + self._totals(pred, gold, hard)

    def compute(self) -> Tensor:
        return self.score.final(self.totals)


class _VotesMetric(_SoftMetric):
    def update(self, preds: Tensor, target: Tensor, votes: Tensor | int) -> None:  # type: ignore[override]
        """`votes` is the number behind each target: [N], or one for all. Items with 1 are left out."""
        pred, gold = _probabilities(len(self.labels.classes), preds, target)
        counts = torch.as_tensor(votes, device=gold.device)
        if counts.shape not in ((), gold.shape[:1]) or not (counts >= 1).all():
            raise ValueError(f"votes must be 1 or more: one number, or [{len(gold)}]")
        self.totals = self.totals + self._totals(pred, gold, None, counts.expand(len(gold)))


class Brier(_SoftMetric, score=SCORES["brier"]):
    """Brier's score: the mean over items of the squared distance between prediction and target.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 2; lower is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.4, 0.6]])
        >>> round(hlv.metrics.Brier(2)(preds, target).item(), 4)
        0.13
    """


class AvoidableError(_VotesMetric, score=SCORES["avoidable_error"]):
    """Brier's score less the votes' own noise: the squared distance to the crowd's true distribution.

    A call takes `preds`, `target` and `votes`, the number of votes behind each target.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number that is 0 for a perfect model, and can fall below 0 by chance; lower is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5], [0.5, 0.5]]), tensor([[1.0, 0.0], [0.25, 0.75]])
        >>> round(hlv.metrics.AvoidableError(2)(preds, target, votes=4).item(), 4)
        0.25
    """


class AnnotatorsWorth(_VotesMetric, score=SCORES["annotators_worth"]):
    """How many fresh annotators it takes for their mean to be as close to the crowd as the predictions.

    It flatters, so read it beside the worth of a constant prediction. A call takes `preds`, `target` and
    `votes`, the number of votes behind each target.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number of annotators, or NaN where the avoidable error is not above 0; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5], [0.5, 0.5]]), tensor([[1.0, 0.0], [0.25, 0.75]])
        >>> round(hlv.metrics.AnnotatorsWorth(2)(preds, target, votes=4).item(), 4)
        1.0
    """


class SoftMicroF1(_SoftMetric, score=SCORES["soft_micro_f1"]):
    """Soft micro F1: 2 Σ min(P, Q) / Σ (P + Q) over items and classes, for targets P and predictions Q.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 1; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.4, 0.6]])
        >>> round(hlv.metrics.SoftMicroF1(2)(preds, target).item(), 4)
        0.75
    """


class SoftMacroF1(_SoftMetric, score=SCORES["soft_macro_f1"]):
    """Soft macro F1: the mean of the classes' soft F1.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 1; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.4, 0.6]])
        >>> round(hlv.metrics.SoftMacroF1(2)(preds, target).item(), 4)
        0.7442
    """


class SoftClassF1(_SoftMetric, score=SOFT_CLASS_F1):
    """Each class's soft F1: 2 Σ min(P, Q) / Σ (P + Q) over items, for targets P and predictions Q.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 1 for each class; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.4, 0.6]])
        >>> [round(f1, 4) for f1 in hlv.metrics.SoftClassF1(2)(preds, target).tolist()]
        [0.7826, 0.7059]
    """


class POJSD(_SoftMetric, score=SCORES["po_jsd"]):
    """One minus the mean base-2 Jensen-Shannon divergence between prediction and target.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 1; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5, 0.0]]), tensor([[0.0, 0.0, 1.0]])
        >>> round(hlv.metrics.POJSD(3)(preds, target).item(), 4)
        0.0
    """


class EntropyCorrelation(_SoftMetric, score=SCORES["entropy_correlation"]):
    """Is the model unsure where people disagree? Pearson's r between the two distributions' entropies.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from -1 to 1, or NaN where either entropy is constant; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.4, 0.6]])
        >>> round(hlv.metrics.EntropyCorrelation(2)(preds, target).item(), 4)
        -1.0
    """


class CrossEntropy(_SoftMetric, score=SCORES["cross_entropy"]):
    """The mean cross-entropy of the targets under the predictions, clipped as in LeWiDi 2023.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number of nats; lower is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5], [0.5, 0.5]]), tensor([[1.0, 0.0], [0.25, 0.75]])
        >>> round(hlv.metrics.CrossEntropy(2)(preds, target).item(), 4)
        0.6931
    """


class Manhattan(_SoftMetric, score=SCORES["manhattan"]):
    """The mean Manhattan distance, Σ abs(P - Q), between targets P and predictions Q.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 2; lower is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.4, 0.6]])
        >>> round(hlv.metrics.Manhattan(2)(preds, target).item(), 4)
        0.5
    """


class Wasserstein(_SoftMetric, score=SCORES["wasserstein"]):
    """The mean earth mover's distance, for classes in the order of their scale.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes. It makes no sense on a scale.

    Returns:
        A number of steps on the scale; lower is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5, 0.0]]), tensor([[0.0, 0.0, 1.0]])
        >>> round(hlv.metrics.Wasserstein(3)(preds, target).item(), 4)
        1.5
    """


class RankedProbability(_SoftMetric, score=SCORES["ranked_probability"]):
    """The ranked probability score, for classes in the order of their scale: a far miss costs more.

    It is the squared gap between the two cumulative distributions, as a mean over the scale's steps.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes. It makes no sense on a scale.

    Returns:
        A number from 0 to 1; lower is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5, 0.0]]), tensor([[0.0, 0.0, 1.0]])
        >>> round(hlv.metrics.RankedProbability(3)(preds, target).item(), 4)
        0.625
    """


class MicroF1(_SoftMetric, score=SCORES["micro_f1"]):
    """Micro F1 of the likeliest classes. A call can take the hard labels as `hard_target`.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 1; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.6, 0.4]])
        >>> round(hlv.metrics.MicroF1(2)(preds, target).item(), 4)
        0.5
    """


class MacroF1(_SoftMetric, score=SCORES["macro_f1"]):
    """Macro F1 of the likeliest classes. A call can take the hard labels as `hard_target`.

    Args:
        num_classes: The number of classes.
        multilabel: Whether an item can have several classes.

    Returns:
        A number from 0 to 1; higher is better.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.7, 0.3], [0.2, 0.8]]), tensor([[1.0, 0.0], [0.6, 0.4]])
        >>> round(hlv.metrics.MacroF1(2)(preds, target).item(), 4)
        0.3333
    """


class Fairness(Metric):
    """The fairness score of Kurniawan et al.: how alike soft F1 is inside and outside each group.

    For a class and a group, it takes the smaller of the two soft F1 over the larger. Those ratios are
    averaged over groups, and then over classes. A call takes `preds`, `target` and `groups`.

    Args:
        num_classes: The number of classes.
        num_groups: The number of groups, which may overlap.
        class_weights: A weight for each class. By default they are equal.
        group_weights: A weight for each group. By default they are equal.
        class_p: The exponent of the mean over classes. 1 is the plain mean; lower values follow the worst.
        group_p: The same for the mean over groups.

    Returns:
        A number from 0 to 1, where 1 is parity.

    Example:
        >>> from torch import tensor
        >>> preds, target = tensor([[0.5, 0.5], [0.8, 0.2]]), tensor([[0.5, 0.5], [0.2, 0.8]])
        >>> round(hlv.metrics.Fairness(2, 1)(preds, target, groups=tensor([[1], [0]])).item(), 4)
        0.4
    """

    full_state_update = False
    is_differentiable = False
    higher_is_better = True
    totals: Tensor
    sizes: Tensor

    def __init__(
        self,
        num_classes: int,
        num_groups: int,
        class_weights: Sequence[float] | None = None,
        group_weights: Sequence[float] | None = None,
        class_p: float = 1.0,
        group_p: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        by_class, by_group = _weights(class_weights, num_classes), _weights(group_weights, num_groups)
        self.weighting = fairness.Weighting(by_class, by_group, class_p, group_p)
        self.add_state("totals", torch.zeros(2, num_groups, 2, num_classes).double(), dist_reduce_fx="sum")
        self.add_state("sizes", torch.zeros(2, num_groups).double(), dist_reduce_fx="sum")

    def update(self, preds: Tensor, target: Tensor, groups: Tensor) -> None:
        """`groups`, [N, G], is 1 for an item in a group, 0 for one outside it, and -1 where unknown."""
        pred, gold = _probabilities(self.totals.shape[-1], preds, target)
        if groups.shape != (len(pred), self.sizes.shape[1]):
            raise ValueError(f"groups must be [{len(pred)}, {self.sizes.shape[1]}], not {list(groups.shape)}")
        totals, sizes = fairness.side_totals(gold, pred, groups)
        self.totals, self.sizes = self.totals + totals, self.sizes + sizes

    def compute(self) -> Tensor:
        cells = fairness.cells(self.totals.cpu().numpy(), self.sizes.cpu().numpy())
        return torch.as_tensor(fairness.aggregate(cells, self.weighting), device=self.totals.device)


def _weights(given: Sequence[float] | None, count: int) -> np.ndarray:
    weights = np.ones(count) if given is None else np.asarray(given, np.float64)
    if weights.shape != (count,) or (weights < 0).any() or (count and not weights.sum() > 0):
        raise ValueError(f"weights must be {count} numbers of 0 or more, and not all 0")
    return weights
