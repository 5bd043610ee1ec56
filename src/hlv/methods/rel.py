"""Repeated labelling: each vote is an example by itself."""

from dataclasses import dataclass

import numpy as np

from hlv.core.votes import Corpus
from hlv.data.batches import Examples
from hlv.methods.base import Method
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class RepeatedLabelling(Method):
    kind = Kind("learns from every vote separately", place=1)  # as in the paper's tables

    repeats: bool  # whether a vote that the file has twice makes two examples

    def examples(self, corpus: Corpus) -> Examples:
        votes = corpus.train.votes
        chosen = np.repeat(np.arange(len(votes)), votes.repeats if self.repeats else 1)
        return Examples(votes.item[chosen], corpus.labels.one_hot(votes.choice[chosen]))
