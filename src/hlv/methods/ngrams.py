"""Logistic regression of the votes' distribution on character n-grams, which suit any language."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.methods.linear_cost import linear_cost, most_features
from hlv.models.linear import LinearModel, joined, regress, tf_idf
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Ngrams(Baseline):
    kind = Kind("is a linear model of runs of characters")
    weighs_items = True

    c: PositiveFloat  # the inverse of the penalty on the weights

    def cost(self, corpus: Corpus) -> tuple[float, float]:
        return linear_cost(corpus)

    def record(self, corpus: Corpus) -> dict[str, Any]:
        return {"deterministic": True}

    def fit(self, corpus: Corpus, seed: int) -> LinearModel:
        train = corpus.train
        vectoriser = tf_idf(characters=True).set_params(max_features=most_features(corpus))
        features = vectoriser.fit_transform(joined(train.texts))
        weight = 1 if train.weight is None else train.weight[:, None]
        # One regression for a choice among classes, or one for each class of multi-label data.
        fits = [regress(features, weight * shares, self.c) for shares in train.distribution.swapaxes(0, 1)]
        slopes = np.stack([slopes for slopes, _ in fits], axis=1)
        bias = np.stack([intercepts for _, intercepts in fits])
        vocabulary = vectoriser.get_feature_names_out().tolist()
        return LinearModel(corpus.labels, vocabulary, vectoriser.idf_, slopes, bias, characters=True)
