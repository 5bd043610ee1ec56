"""Soft labelling: the target is the distribution of an item's votes."""

from dataclasses import dataclass

from pydantic import PositiveFloat

from hlv.core.labels import tempered
from hlv.core.votes import Corpus
from hlv.data.batches import Examples
from hlv.methods.base import Method
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class SoftLabelling(Method):
    kind = Kind("learns the share of votes for each class", place=2)  # as in the paper's tables

    temperature: PositiveFloat  # targets follow count^(1/temperature), so 1 gives the plain shares
    weight_by_votes: bool  # whether an item with more votes counts for more

    def examples(self, corpus: Corpus) -> Examples:
        weight = corpus.train.votes_per_item if self.weight_by_votes else None
        return Examples.per_item(tempered(corpus.train.counts, self.temperature), weight)
