"""Tests of a mean inside a group against outside it. Below, `values` and `inside` are [n]."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, ndtri

from hlv.analysis.significance import RESOLUTION, Test, TTest

Noise = Sequence[tuple[float, float]]
"""Further variances, each with its degrees of freedom."""


def _shares_of_error(values: np.ndarray, inside: np.ndarray) -> tuple[float, np.ndarray]:
    """The difference of the means, and what each value adds to that difference's sampling error."""
    size = inside.sum()
    means = values[inside].mean(), values[~inside].mean()
    shares = np.where(inside, (values - means[0]) / size, (means[1] - values) / (len(values) - size))
    return float(means[0] - means[1]), shares


def _units(inside: np.ndarray, unit: np.ndarray | None) -> tuple[int, int]:
    if unit is None:
        return int(inside.sum()), int((~inside).sum())
    return int((np.bincount(unit[inside]) > 0).sum()), int((np.bincount(unit[~inside]) > 0).sum())


def fewest_units(inside: np.ndarray, unit: np.ndarray | None) -> int:
    """The independent things on the smaller side. `unit` codes them; None makes each value one."""
    return min(_units(inside, unit))


def of_means(values: np.ndarray, inside: np.ndarray, unit: np.ndarray | None, noise: Noise = ()) -> TTest:
    """Welch's test, corrected for skewness: most items' errors are small, and a few are very large."""
    difference, shares = _shares_of_error(values, inside)
    parts, third = [], 0.0
    for side, count in zip((inside, ~inside), _units(inside, unit), strict=True):
        own = shares[side] if unit is None else np.bincount(unit[side], shares[side])
        parts.append(((own @ own) * count / (count - 1), count - 1))
        third += float((own * own) @ own)
    variance = max(sum(part for part, _ in [*parts, *noise]), RESOLUTION**2)
    return TTest.of(difference, [*parts, *noise], skew=float(third / variance**1.5))


def of_people(
    values: np.ndarray, inside: np.ndarray, annotator: np.ndarray, unit: np.ndarray, noise: Noise = ()
) -> TTest:
    """Test a value per vote, inside against outside. Votes are alike within an annotator and an item."""
    difference, shares = _shares_of_error(values, inside)
    spread = _between_annotators(values, inside, annotator)
    parts = [of_annotators(shares[side], annotator[side], spread) for side in (inside, ~inside)]
    by_unit = np.bincount(unit, shares)
    together = max(by_unit @ by_unit - shares @ shares, 0.0)  # a vote by itself is in its annotator's part
    return TTest.of(difference, [*parts, (together, max(fewest_units(inside, unit) - 1, 1)), *noise])


def of_annotators(shares: np.ndarray, annotator: np.ndarray, spread: float) -> tuple[float, float]:
    """A mean's variance by the jackknife over annotators, who count for fewer when some cast most votes."""
    weight = np.bincount(annotator) / len(annotator)
    left_out, count = np.bincount(annotator, shares) / (1 - weight), np.count_nonzero(weight)
    jackknife = (left_out @ left_out) * (count - 1) / count
    # A few annotators can be alike by chance, so they vary at least as much as annotators do in general.
    general = spread * (weight @ weight) + shares @ shares
    return float(max(jackknife, general)), max(1 / float(weight @ weight) - 1, 1.0)


def _between_annotators(values: np.ndarray, inside: np.ndarray, annotator: np.ndarray) -> float:
    """The variance of annotators' true means about their side's, from the products of pairs of votes."""
    residuals = values - np.where(inside, values[inside].mean(), values[~inside].mean())
    votes, sums = np.bincount(annotator), np.bincount(annotator, residuals)
    return max(float((sums @ sums - residuals @ residuals) / max(votes @ (votes - 1), 1)), 0.0)


@dataclass(frozen=True, kw_only=True)
class Proportions(Test):
    """Fisher's exact test, with Newcombe's interval."""

    hits: tuple[int, int]
    sizes: tuple[int, int]

    @classmethod
    def of(cls, values: np.ndarray, inside: np.ndarray, unit: np.ndarray | None) -> "Proportions":
        """Test two shares. A cluster's items count for less, as far as they are alike (Rao and Scott)."""
        sides, effect = (values[inside], values[~inside]), 1.0
        if unit is not None:
            residuals = values - np.where(inside, sides[0].mean(), sides[1].mean())
            weighted = residuals / np.where(inside, len(sides[0]), -len(sides[1]))
            together, apart = (np.bincount(unit, weighted) ** 2).sum(), (weighted**2).sum()
            # Where a side's values are all equal, nothing shows that its clusters' items differ.
            whole = max(len(side) / count for side, count in zip(sides, _units(inside, unit), strict=True))
            effect = max(together / apart, 1.0) if all(side.std() for side in sides) else whole
        sizes = [max(round(len(side) / effect), 1) for side in sides]
        hits = [round(side.mean() * size) for side, size in zip(sides, sizes, strict=True)]
        difference = float(sides[0].mean() - sides[1].mean())
        return cls(difference=difference, hits=(hits[0], hits[1]), sizes=(sizes[0], sizes[1]))

    @cached_property
    def p_uncorrected(self) -> float:
        """Twice the hypergeometric tail that the difference points to."""
        (first, second), total = self.sizes, sum(self.hits)
        k = np.arange(max(total - second, 0), min(first, total) + 1)
        logs = -gammaln(np.array([k, first - k, total - k, second - total + k]) + 1).sum(axis=0)
        chances = np.exp(logs - logs.max())
        tail = k >= self.hits[0] if self.difference > 0 else k <= self.hits[0]
        return min(2 * float(chances[tail].sum() / chances.sum()), 1.0)

    def interval(self, alpha: float) -> tuple[float, float]:
        (a, a_low, a_high), (b, b_low, b_high) = map(wilson, self.hits, self.sizes, [alpha] * 2)
        low, high = a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low)
        if self.p_uncorrected >= alpha:  # the approximate interval gives way to the exact test
            return min(low, 0.0), max(high, 0.0)
        return (max(low, RESOLUTION), high) if self.difference > 0 else (low, min(high, -RESOLUTION))


def wilson(hits: float, size: int, alpha: float) -> tuple[float, float, float]:
    """A share, and the ends of its score interval."""
    share, pull = hits / size, float(ndtri(1 - alpha / 2)) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return share, min(max(centre - margin, 0.0), share), max(min(centre + margin, 1.0), share)
