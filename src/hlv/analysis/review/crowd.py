"""What a model's prediction says about the crowd, counted in votes so that it can be added to real ones."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, gammaln, softmax

from hlv.core.labels import LabelSpace
from hlv.core.votes import Votes

FLOOR = 1e-3  # added to each probability before its logarithm, as some models predict exact zeros
_MOST_WORTH = 10.0  # a prediction counts as at most this many votes, so that real ones always matter
_USUAL_WORTH = 2.0  # and as this many where no item has the two votes that it takes to measure its worth


def tally(votes: Votes, shape: tuple[int, ...], weights: np.ndarray | None = None) -> np.ndarray:
    """The votes, or the sum of their weights, for each outcome: [N, V, C], which is `shape`."""
    counts = np.zeros(shape)
    cells = (votes.item[:, None], np.arange(shape[1]), votes.choice)
    np.add.at(counts, cells, 1.0 if weights is None else weights[:, None])
    return counts


def likelihood(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The log-likelihood of a sequence with these counts on the last axis, under a Dirichlet prior."""
    total = prior.sum(axis=-1)
    each = (gammaln(prior + counts) - gammaln(prior)).sum(axis=-1)
    return each + gammaln(total) - gammaln(total + counts.sum(axis=-1))


def as_questions(labels: LabelSpace, counts: np.ndarray) -> np.ndarray:
    """[N, V, C] as it is, but a scale becomes lower against higher at each of its steps, [N, K - 1, 2]."""
    if not labels.ordered:
        return counts
    lower, higher = counts[:, 0].cumsum(axis=-1), counts[:, 0, ::-1].cumsum(axis=-1)[:, ::-1]
    return np.stack([lower[:, :-1], higher[:, 1:]], axis=-1)


def as_votes(pred: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Predictions as the parameters of a Dirichlet over each item's crowd. All three are [N, V, C].

    Their sharpness, their lean to each class and their total are those that best explain the counts,
    so a useless model becomes the classes' shares. An item may have no votes.
    """
    logs = np.log(pred + FLOOR)
    voted = counts.any(axis=(1, 2))
    seen, seen_logs, totals = counts[voted], logs[voted], counts[voted].sum(axis=-1)
    # What is fitted: the log of the worth, the sharpness, and a lean for each answer. `usual` is its prior.
    usual = np.r_[np.log(_USUAL_WORTH), 1.0, np.zeros(pred[0].size)]

    def shares(fit: np.ndarray, logs: np.ndarray) -> np.ndarray:
        return softmax(fit[1] * logs + fit[2:].reshape(pred.shape[1:]), axis=-1)

    def loss(fit: np.ndarray) -> tuple[float, np.ndarray]:
        worth, mean = np.exp(fit[0]), shares(fit, seen_logs)
        prior = worth * mean
        pull = prior * (digamma(prior + seen) - digamma(prior))
        by_logit = pull - mean * pull.sum(axis=-1, keepdims=True)
        by_worth = pull.sum() + worth * (digamma(worth) - digamma(worth + totals)).sum()
        gradient = np.r_[by_worth, (by_logit * seen_logs).sum(), by_logit.sum(axis=0).ravel()]
        cost = ((fit - usual) ** 2).sum() / 2 - likelihood(seen, prior).sum()
        return cost / len(seen), (fit - usual - gradient) / len(seen)

    bounds = [(np.log(0.1), np.log(_MOST_WORTH)), (0, 5), *[(-20, 20)] * pred[0].size]
    fit = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.exp(fit[0]) * shares(fit, logs)
