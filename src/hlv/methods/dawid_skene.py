"""The target is the posterior of Dawid and Skene's (1979) model of each annotator's confusions."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy.sparse import csr_array
from scipy.special import softmax

from hlv.core.votes import Corpus
from hlv.data.batches import Examples
from hlv.methods.base import Method

_TINY = 1e-10  # keeps logarithms finite


@dataclass(frozen=True, kw_only=True)
class DawidSkene(Method):
    iterations: PositiveInt
    smoothing: NonNegativeFloat

    def check(self, corpus: Corpus) -> None:
        self.require_annotators(corpus)

    def examples(self, corpus: Corpus) -> Examples:
        train, (variables, outcomes) = corpus.train, corpus.labels.shape
        ids, who = np.unique(train.votes.annotator, return_inverse=True)
        posteriors = []
        for variable in range(variables):  # one for a choice among classes; multi-label has one a class
            cells = (train.votes.item, who * outcomes + train.votes.choice[:, variable])
            said = csr_array((np.ones(len(who)), cells), shape=(len(train), len(ids) * outcomes))
            posteriors.append(self._fit(said, train.distribution[:, variable]))
        return Examples.per_item(np.stack(posteriors, axis=1))

    def _fit(self, said: csr_array, posterior: np.ndarray) -> np.ndarray:
        """Each item's chance of each true answer, [items, answers], by expectation-maximisation.

        `posterior` starts as the shares of the votes. `said`, [items, annotators × answers], is 1 where
        that annotator gave that answer on the item.
        """
        outcomes = posterior.shape[1]
        for _ in range(self.iterations):
            counts = (said.T @ posterior).reshape(-1, outcomes, outcomes)  # [annotator, said, true]
            counts = np.maximum(counts + self.smoothing, _TINY)
            confusion = np.log(counts / counts.sum(axis=1, keepdims=True)).reshape(-1, outcomes)
            posterior = softmax(said @ confusion + np.log(posterior.mean(axis=0) + _TINY), axis=1)
        return posterior
