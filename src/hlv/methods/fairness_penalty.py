"""A term that any method's loss can take on: the gap in soft F1 between the two sides of each group."""

import torch
from torch import Tensor

from hlv.core.labels import LabelSpace
from hlv.data.batches import Batch
from hlv.scores.fairness import side_totals
from hlv.scores.soft import class_f1, ratio


def soft_f1_gap(labels: LabelSpace, probabilities: Tensor, batch: Batch, weights: Tensor) -> Tensor:
    """The weighted mean of the gaps, one for each group and class. `weights` is [groups, classes].

    A gap counts only where this batch has votes for the class both inside and outside the group.
    """
    gold = labels.by_class(batch.distribution)
    totals, _ = side_totals(gold, labels.by_class(probabilities), batch.membership)
    inside, outside = class_f1(totals)
    weights = torch.where((totals[:, :, 0] > 0).all(0), weights, 0.0)
    return ratio((weights * (inside - outside).abs()).sum(), weights.sum())
