"""A linear SVM on TF-IDF features of the majority labels, with probabilities by Platt scaling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from hlv.core.errors import InputError
from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.methods.linear_cost import linear_cost
from hlv.models.linear import LinearModel, joined, regress, tf_idf
from hlv.runs.kinds import Kind

_CALIBRATION_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class SVM(Baseline):
    kind = Kind("is a linear model of word counts")

    c: PositiveFloat  # the inverse of the penalty on the weights

    def cost(self, corpus: Corpus) -> tuple[float, float]:
        return linear_cost(corpus)

    def fit(self, corpus: Corpus, seed: int) -> LinearModel:
        train, labels = corpus.train, corpus.labels
        vectoriser = tf_idf(characters=False)
        try:
            features = vectoriser.fit_transform(joined(train.texts))
            folds = list(KFold(_CALIBRATION_FOLDS, shuffle=True, random_state=seed).split(features))
        except ValueError as error:
            raise InputError(
                f"method=svm needs at least {_CALIBRATION_FOLDS} training items, with words in their texts."
            ) from error
        chosen = labels.by_class(labels.one_hot(train.majority))  # [items, classes] of 0 or 1

        # Margins on its own training items would be too confident to calibrate on.
        margins = np.empty_like(chosen)
        for seen, unseen in folds:
            weight, bias = self._one_against_rest(features[seen], chosen[seen], seed)
            margins[unseen] = features[unseen] @ weight + bias

        # A choice among classes is fitted to all their margins, and each multi-label class to its own.
        slope, intercept = np.zeros((len(labels.classes), *labels.shape)), np.zeros(labels.shape)
        classes = np.arange(len(labels.classes)).reshape(labels.shape[0], -1)
        for variable, own in enumerate(classes):
            slope[own, variable], intercept[variable] = regress(
                margins[:, own], train.distribution[:, variable]
            )

        weight, bias = self._one_against_rest(features, chosen, seed)
        vocabulary = vectoriser.get_feature_names_out().tolist()
        # Both steps are linear, so they fold into one model.
        weight, bias = np.tensordot(weight, slope, 1), np.tensordot(bias, slope, 1) + intercept
        return LinearModel(labels, vocabulary, vectoriser.idf_, weight, bias)

    def _one_against_rest(
        self, features: Any, chosen: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """An SVM for each class: the weights, [words, classes], and the biases.

        A class that is always chosen has the constant margin 1, and one that never is has -1.
        """
        weight, bias = np.zeros((features.shape[1], chosen.shape[1])), 2 * chosen[0] - 1
        for k in np.flatnonzero(chosen.std(axis=0)):
            svm = LinearSVC(C=self.c, loss="hinge", max_iter=20_000, random_state=seed).fit(
                features, chosen[:, k]
            )
            weight[:, k], bias[k] = svm.coef_[0], svm.intercept_[0]
        return weight, bias
