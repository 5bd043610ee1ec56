"""What the crowd thinks of an item, given a model's probability and a few votes.

An item's true share of flag votes is drawn from a Beta distribution. Its mean is expit(a + b x), where x is
the model's log-odds, and its dispersion is exp(c) = 1 / (alpha + beta). Many sets of items are fitted at
once, each with its own (a, b, c). Below, S counts those sets, and C the cells of items that are alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, digamma, expit

_MOST_STEPS, _SETTLED = 40, 2e-3
_LONGEST_STEP = 1.0
_NUDGE = 0.05  # of the log-odds, for a slope
_REACH = 3  # standard errors, over which the slope in the dispersion is taken


@dataclass(frozen=True, eq=False)
class Cells:
    """The kinds of item that have the same prediction and votes. Each array is [C]."""

    x: np.ndarray
    flags: np.ndarray  # the votes to flag
    votes: np.ndarray

    def take(self, index: np.ndarray) -> "Cells":
        return Cells(self.x[index], self.flags[index], self.votes[index])


@dataclass(frozen=True, eq=False)
class Fit:
    parameters: np.ndarray  # [S, 3]
    covariance: np.ndarray  # [S, 3, 3]
    influence: np.ndarray  # [S, C, 3], how far one item of a cell moves the parameters
    from_prior: np.ndarray  # [S, 3, 3], the part of the covariance that no item's influence shows

    def chance_below(self, cells: Cells, threshold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance that the true share is under a threshold, [S, C], and its gradient, [S, C, 3]."""
        a, b, c = self.parameters.T[..., None]

        def chance(nudge: float = 0.0, dispersion: np.ndarray | float = 1.0) -> np.ndarray:
            mean, size = expit(a + b * cells.x + nudge), np.exp(-c) / dispersion
            return betainc(
                mean * size + cells.flags, (1 - mean) * size + cells.votes - cells.flags, threshold
            )

        fitted = chance()
        by_mean = (chance(_NUDGE) - chance(-_NUDGE)) / (2 * _NUDGE)
        # Mistakes grow with the square root of a small dispersion. The tangent would understate how much
        # they fall if it is really 0, as it is for a perfect model, so this slope is a chord towards 0.
        fall = np.minimum(_REACH * np.sqrt(self.covariance[:, 2, 2:]), 0.999)
        by_dispersion = (fitted - chance(dispersion=1 - fall)) / fall
        return fitted, np.stack([by_mean, by_mean * cells.x, by_dispersion], axis=-1)


def fit(cells: Cells, counts: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> Fit:
    """Fit each set by Newton's method. `counts`, [S, C], holds the items of each set in each cell.

    A normal prior, whose `centre` and `spread` are [3], keeps a small set's parameters finite.
    """
    parameters, precision = np.tile(centre, (len(counts), 1)), np.diag(1 / spread**2)
    for _ in range(_MOST_STEPS):
        scores, curvature = _derivatives(parameters, cells, counts)
        # Far from the maximum the likelihood need not be concave. Absolute eigenvalues still lead uphill.
        values, vectors = np.linalg.eigh(precision - curvature)
        values = np.maximum(abs(values), precision.diagonal().min())
        covariance = (vectors / values[:, None]) @ vectors.swapaxes(1, 2)
        gradient = np.einsum("sc,scp->sp", counts, scores) - (parameters - centre) @ precision
        step = np.einsum("spq,sq->sp", covariance, gradient)
        longest = abs(step).max(axis=1, keepdims=True)
        parameters = parameters + step / np.maximum(longest / _LONGEST_STEP, 1)
        if longest.max() < _SETTLED:
            break
    return Fit(parameters, covariance, scores @ covariance, covariance @ precision @ covariance)


def _derivatives(parameters: np.ndarray, cells: Cells, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the log-likelihood: the first for one item of each cell, [S, C, 3], and the second, [S, 3, 3]."""
    a, b, c = parameters.T[..., None]
    mean, size = expit(np.clip(a + b * cells.x, -15, 15)), np.exp(-c)
    alpha, beta = mean * size, (1 - mean) * size
    yes, yes2 = _rise(alpha, cells.flags)
    no, no2 = _rise(beta, cells.votes - cells.flags)
    both, both2 = _rise(size, cells.votes)

    slope = alpha * (1 - mean)  # of alpha, in the log-odds
    by_odds = slope * (yes - no)
    by_c = size * both - alpha * yes - beta * no
    odds_odds = slope**2 * (yes2 + no2) + (1 - 2 * mean) * by_odds
    odds_c = -by_odds - slope * (alpha * yes2 - beta * no2)
    c_c = alpha**2 * yes2 + beta**2 * no2 - size**2 * both2 - by_c

    aa, ab, bb = ((counts * odds_odds) @ cells.x**power for power in range(3))
    ac, bc = ((counts * odds_c) @ cells.x**power for power in range(2))
    curvature = np.array([[aa, ab, ac], [ab, bb, bc], [ac, bc, (counts * c_c).sum(axis=1)]])
    return np.stack([by_odds, by_odds * cells.x, by_c], axis=-1), curvature.transpose(2, 0, 1)


def _rise(start: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first two derivatives, in `start`, of log Γ(start + steps) - log Γ(start)."""
    first, step = digamma(start + steps) - digamma(start), start * 1e-4
    # SciPy's trigamma takes ten times as long as this difference.
    return first, (digamma(start + step + steps) - digamma(start + step) - first) / step
