"""A linear model on TF-IDF features. With no vocabulary it is a constant.

SciPy and scikit-learn are slow to import, so only the functions that fit do that.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load, save

from hlv.core.files import replacing, write_json
from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts
from hlv.models.base import Model, Saved
from hlv.models.terms import LONGEST_RUN, SHORTEST_RUN, Terms


def joined(texts: Texts) -> list[str]:
    """Each item's fields as one text."""
    return [" ".join(row) for row in texts.rows()]


def tf_idf(characters: bool) -> Any:
    """An unfitted vectoriser of words, or of runs of characters within words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    if characters:
        return TfidfVectorizer(analyzer="char_wb", ngram_range=(SHORTEST_RUN, LONGEST_RUN), sublinear_tf=True)
    return TfidfVectorizer()


def regress(features: Any, distribution: np.ndarray, c: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """The logistic regression of the votes' shares, [items, outcomes], on `features`, [items, features].

    Returns its slopes, [features, outcomes], and intercepts. `c` is the inverse of the penalty on the slopes.
    scikit-learn's takes hard labels only, and so would need a copy of the features for each outcome.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    items, outcomes = distribution.shape
    shares = distribution + 0.5 / items  # half a vote each, so that no outcome is impossible
    fixed = 1 if outcomes == 2 else 0  # of two outcomes, the first keeps the logit 0

    def unpacked(flat: np.ndarray) -> np.ndarray:
        """The optimiser's values as a row for each feature, and a last row of intercepts."""
        return np.pad(flat.reshape(features.shape[1] + 1, -1), ((0, 0), (fixed, 0)))

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = unpacked(flat)
        slopes, intercepts = weights[:-1], weights[-1]
        logs = log_softmax(features @ slopes + intercepts, axis=1)
        excess = np.exp(logs) * shares.sum(axis=1, keepdims=True) - shares
        gradient = np.vstack([features.T @ excess + slopes / c, excess.sum(axis=0)])[:, fixed:]
        loss = (slopes**2).sum() / (2 * c) - (shares * logs).sum()
        return loss / shares.sum(), gradient.ravel() / shares.sum()

    start = np.zeros((features.shape[1] + 1) * (outcomes - fixed))
    options = {"maxiter": 1000, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}
    fitted = unpacked(minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options).x)
    return fitted[:-1], fitted[-1]


@dataclass(frozen=True, eq=False)
class LinearModel(Model):
    labels: LabelSpace
    vocabulary: list[str]
    idf: np.ndarray  # each term's inverse document frequency
    weight: np.ndarray  # [terms, *labels.shape]
    bias: np.ndarray  # of `labels.shape`
    characters: bool = False  # whether the terms are runs of characters, and not words

    kind = "linear"

    @classmethod
    def constant(cls, labels: LabelSpace, distribution: np.ndarray) -> "LinearModel":
        with np.errstate(divide="ignore"):
            return cls(labels, [], np.zeros(0), np.zeros((0, *labels.shape)), np.log(distribution))

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.vocabulary, self.idf, self.characters)

    def predict(self, texts: Texts) -> np.ndarray:
        logits = np.broadcast_to(self.bias, (len(texts), *self.bias.shape))
        if self.vocabulary:
            scores = self._terms.scores(joined(texts), self.weight.reshape(len(self.idf), -1))
            logits = logits + scores.reshape(logits.shape)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return self.labels.by_class(odds / odds.sum(axis=-1, keepdims=True))

    def save(self, folder: Path) -> dict[str, Any]:
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in ("idf", "weight", "bias")}
        with replacing(folder / "weights.safetensors") as partial:
            partial.write_bytes(save(arrays))
        return {"vocabulary": self.vocabulary, "characters": self.characters}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        arrays = load((saved.folder / "weights.safetensors").read_bytes())
        fields: dict[str, Any] = {**saved.description, **arrays}
        return cls(saved.labels, **fields)

    def export(self, folder: Path, temperature: float) -> dict[str, Any]:
        weight = self.weight.reshape(len(self.idf), self.bias.size) / temperature
        np.savez(folder / "weights.npz", idf=self.idf, weight=weight, bias=self.bias / temperature)
        write_json(folder / "vocabulary.json", self.vocabulary)
        options = {"characters": self.characters, "multilabel": self.labels.multilabel}
        return {"kind": "linear", "terms": len(self.vocabulary), **options}
