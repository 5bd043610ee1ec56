"""Logistic regression of the votes' distribution on character n-grams, which suit any language."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat

from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.methods.linear_cost import MOST_FEATURES, MOST_WEIGHTS, linear_cost
from hlv.models.linear import LinearModel, joined, regress, tf_idf
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Ngrams(Baseline):
    kind = Kind("is a linear model of runs of characters")
    weighs_items = True

    c: PositiveFloat

    def cost(self, corpus: Corpus) -> tuple[float, float]:
        return linear_cost(corpus)

    def fit(self, corpus: Corpus, seed: int) -> LinearModel:
        vectoriser = tf_idf(characters=True).set_params(
            max_features=min(MOST_FEATURES, MOST_WEIGHTS // len(corpus.labels.classes))
        )
        features = vectoriser.fit_transform(joined(corpus.train.texts))
        weight = 1 if corpus.train.weight is None else corpus.train.weight[:, None]
        fits = [
            regress(features, weight * shares, self.c) for shares in corpus.train.distribution.swapaxes(0, 1)
        ]
        slopes, bias = np.stack([slope for slope, _ in fits], axis=1), np.stack([bias for _, bias in fits])
        vocabulary = vectoriser.get_feature_names_out().tolist()
        return LinearModel(corpus.labels, vocabulary, vectoriser.idf_, slopes, bias, characters=True)
