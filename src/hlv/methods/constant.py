"""Baselines that ignore the text."""

from dataclasses import dataclass

from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.models.linear import LinearModel
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Prior(Baseline):
    """The mean of the training items' distributions."""

    kind = Kind("always predicts the training average", trivial=True, prior=True)
    reads_text = False

    def fit(self, corpus: Corpus, seed: int) -> LinearModel:
        return LinearModel.constant(corpus.labels, corpus.train.distribution.mean(axis=0))


@dataclass(frozen=True, kw_only=True)
class Majority(Baseline):
    """Always the commonest hard label in train, with certainty: the LeWiDi organisers' baseline."""

    kind = Kind("always predicts the commonest class", trivial=True)
    reads_text = False

    def fit(self, corpus: Corpus, seed: int) -> LinearModel:
        labels = corpus.labels
        return LinearModel.constant(labels, labels.by_variable(labels.harden(corpus.train.hard.mean(axis=0))))
