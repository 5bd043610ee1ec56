"""What the heads predict, and the weights that turn their held-out predictions into probabilities.

An item's score for each class is a bias plus the weighted sum of what each head adds to it. Scores are the
logits of a softmax, or for multi-label data of a sigmoid.

In shapes there are N items, K classes and M heads, and [V, C] is `LabelSpace.shape`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hlv.core.labels import LabelSpace

_PENALTY = 5.0  # on the squared weights, against the cross-entropy summed over items
_LEAST_GAIN, _LEAST_SHARE = 1.0, 0.005
"""A source stays if it takes this much off that cross-entropy, and this share of what all take off."""
STEADY_VOTES = 3
"""With fewer votes an item, their shares are noisier and chance gains more, so the least gain rises too."""


@dataclass(frozen=True, eq=False)
class Aspect:
    """One thing that a head can predict of an item's votes, in J numbers."""

    of_shares: np.ndarray  # [K, J]: the shares of the classes, times this, are the targets
    to_scores: np.ndarray  # [J, K]: a prediction, times this, is what the head adds to the scores


def aspects_of(labels: LabelSpace, prior: np.ndarray) -> list[Aspect]:
    """Each class's share; and on a scale also the mean rating, and how far ratings lie from the middle.

    A rating of 4 then teaches the model about 5 as well. `prior` is the mean item's distribution, [V, C].
    """
    # A change of one point matters more to a rare class's logit than to a common one's.
    steepness = np.sqrt(labels.shape[1] / prior)
    steepness = steepness.sum(axis=1) if labels.multilabel else steepness[0]
    aspects = [Aspect(np.eye(len(steepness)), np.diag(steepness))]
    if labels.ordered and labels.shape[1] > 2:
        root = np.sqrt(prior[0])[:, None]
        powers = np.vander(np.arange(len(root)), 3, increasing=True)
        polynomials = np.linalg.qr(root * powers)[0] / root  # [K, 3], orthonormal under the prior
        aspects += [Aspect(polynomials[:, [degree]], polynomials[:, [degree]].T) for degree in (1, 2)]
    return aspects


@dataclass(frozen=True, eq=False)
class Combination:
    weights: np.ndarray  # [M], none negative
    bias: np.ndarray  # [K]
    loss: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """The training items on which the heads are weighed."""

    labels: LabelSpace
    prior: np.ndarray  # [V, C]
    distribution: np.ndarray  # [N, V, C]
    weight: np.ndarray  # [N]
    scores: np.ndarray  # [M, N, K], what each head adds to the scores of an item that it never saw

    def combine(self, sources: Sequence[str], votes_an_item: float) -> Combination:
        """The best weights, with none for a source that adds next to nothing to the others.

        `sources` names what each head needs at prediction time, such as an encoder.
        """
        names = np.array(sources, object)
        nothing, best = self._fit(np.zeros(len(names), bool)), self._fit(np.ones(len(names), bool))
        by_chance = _LEAST_GAIN * max(1, STEADY_VOTES / votes_an_item)
        least = max(by_chance, _LEAST_SHARE * (nothing.loss - best.loss))
        allowed = np.ones(len(names), bool)
        while used := list(dict.fromkeys(names[best.weights > 0])):
            allowed &= np.isin(names, used)
            without = {name: self._fit(allowed & (names != name)) for name in used}
            weakest = min(used, key=lambda name: without[name].loss)
            if without[weakest].loss - best.loss >= least:
                break
            best = without[weakest]
        return best

    def shares(self, weights: np.ndarray, sources: Sequence[str]) -> dict[str, float]:
        """How much each source that has weight moves the scores, largest first. They add up to 1."""
        names, sizes = np.array(sources, object), {}
        for name in dict.fromkeys(names[weights > 0]):
            added = np.tensordot(weights * (names == name), self.scores, 1)
            sizes[name] = float(np.sqrt(added.var(axis=0).sum()))
        return {name: sizes[name] / sum(sizes.values()) for name in sorted(sizes, key=lambda n: -sizes[n])}

    def _fit(self, allowed: np.ndarray) -> Combination:
        """By penalised cross-entropy, with weight only on the `allowed` heads, [M]."""
        labels, heads = self.labels, int(allowed.sum())
        shape = self.scores.shape[1:]
        scores = self.scores[allowed].reshape(heads, shape[0] * shape[1])
        log_prior = np.log(self.prior)
        start = log_prior[:, 1] - log_prior[:, 0] if labels.multilabel else log_prior[0]
        mass = self.weight[:, None, None] * self.distribution

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            weights, shift = values[:heads], values[heads:]
            logs = log_softmax(labels.logits(start + shift + (weights @ scores).reshape(shape)), axis=-1)
            excess = labels.by_class(self.weight[:, None, None] * np.exp(logs) - mass)  # [N, K]
            penalty = (_PENALTY * weights @ weights + shift @ shift) / 2
            gradients = [scores @ excess.ravel() + _PENALTY * weights, excess.sum(axis=0) + shift]
            return penalty - (mass * logs).sum(), np.concatenate(gradients)

        bounds = [(0, None)] * heads + [(None, None)] * len(start)
        found = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"ftol": 1e-8})
        weights = np.zeros(len(allowed))
        weights[allowed] = found.x[:heads]
        return Combination(weights, start + found.x[heads:], float(found.fun))
