"""Majority vote: each item has its commonest label, and the disagreement is discarded."""

from dataclasses import dataclass

from hlv.core.votes import Corpus
from hlv.data.batches import Examples
from hlv.methods.base import Method
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class MajorityVote(Method):
    kind = Kind("learns from each item's majority vote", place=0)  # as in the paper's tables

    def examples(self, corpus: Corpus) -> Examples:
        return Examples.per_item(corpus.labels.one_hot(corpus.train.majority))
