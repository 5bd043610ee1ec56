"""Minimise the Jensen-Shannon divergence from the distribution of an item's votes."""

from dataclasses import dataclass

from torch import Tensor

from hlv.data.batches import Batch
from hlv.methods.base import Method
from hlv.models.heads import Head
from hlv.runs.kinds import Kind
from hlv.scores.soft import jensen_shannon


@dataclass(frozen=True, kw_only=True)
class JensenShannon(Method):
    kind = Kind("learns the vote shares by Jensen-Shannon divergence", place=3)  # as in the paper's tables

    def loss(self, head: Head, features: Tensor, batch: Batch) -> Tensor:
        return (batch.weight * jensen_shannon(batch.target, head(features).exp()).mean(-1)).mean()
