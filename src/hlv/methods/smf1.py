"""Maximise the soft F1 of each batch: micro for `smf1`, macro for `soft_macro_f1`."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from hlv.data.batches import Batch
from hlv.methods.base import Method
from hlv.models.heads import Head
from hlv.runs.kinds import Kind
from hlv.scores.soft import SCORES, Items


@dataclass(frozen=True, kw_only=True)
class SoftMicroF1(Method):
    kind = Kind("is trained for soft F1 itself", place=4)  # as in the paper's tables

    score: ClassVar[str] = "soft_micro_f1"

    def loss(self, head: Head, features: Tensor, batch: Batch) -> Tensor:
        labels = head.labels
        items = Items(labels, labels.by_class(batch.target), labels.by_class(head(features).exp()))
        score = SCORES[self.score]
        totals = (batch.weight[:, None, None] * score.terms(items)).sum(0)  # F1 is a ratio of batch sums
        return 1 - score.final(totals)


class SoftMacroF1(SoftMicroF1):
    kind = Kind("is trained for soft macro F1 itself")
    score = "soft_macro_f1"
