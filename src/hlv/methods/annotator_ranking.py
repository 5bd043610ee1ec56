"""The majority label, trusted as much as the item's annotators usually agree with majorities."""

from dataclasses import dataclass

import numpy as np

from hlv.core.votes import Corpus
from hlv.data.batches import Examples
from hlv.methods.base import Method


@dataclass(frozen=True, kw_only=True)
class AnnotatorRanking(Method):
    def check(self, corpus: Corpus) -> None:
        self.require_annotators(corpus)

    def examples(self, corpus: Corpus) -> Examples:
        votes, majority = corpus.train.votes, corpus.train.majority
        agrees = (votes.choice == majority[votes.item]).mean(axis=1)
        _, annotator = np.unique(votes.annotator, return_inverse=True)  # anonymous votes count as one's
        agreement = np.bincount(annotator, agrees) / np.bincount(annotator)  # each one's, with majorities
        weight = np.bincount(votes.item, agreement[annotator])  # summed over an item's annotators
        return Examples.per_item(corpus.labels.one_hot(majority), weight)
