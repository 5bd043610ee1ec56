"""Is a difference between two variants more than noise?"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
from scipy.special import factorial, stdtr, stdtrit

ALPHA = 0.05
BETTER, WORSE, UNDECIDED = "better", "worse", "not enough evidence"
RESOLUTION = 1e-6
"""Resamples and shuffles are summed in float32, so a smaller difference may be rounding."""
FEWEST_UNITS = 5
"""Resampling fewer items or clusters shows too little of their noise for any verdict."""
_MOST_RESAMPLES = 2000
T = TypeVar("T", bound="Test")


@dataclass(frozen=True, eq=False)
class Estimate:
    """One variant's score. All variants of a study share their resamples and shuffles."""

    seeds: np.ndarray  # [R], on the test split as it is
    resampled: np.ndarray  # [B], the mean over seeds on each resample of the items
    shuffled: np.ndarray | None = None  # [S], the same on each group-blind shuffle
    units: int | None = None  # the items or clusters that it rests on, if that can be fewer than all

    @property
    def mean(self) -> float:
        return float(self.seeds.mean())


@dataclass(frozen=True, kw_only=True)
class Test(ABC):
    """A difference, with a two-tailed p-value and a 95% interval that excludes 0 just when p < ALPHA."""

    difference: float
    multiplier: float = 1.0  # of p, for the other tests of its family

    @property
    @abstractmethod
    def p_uncorrected(self) -> float: ...

    @abstractmethod
    def interval(self, alpha: float) -> tuple[float, float]: ...

    @property
    def p(self) -> float:
        return min(self.p_uncorrected * self.multiplier, 1.0)

    @property
    def significant(self) -> bool:
        return self.p < ALPHA

    @cached_property
    def ends(self) -> tuple[float, float]:
        return self.interval(ALPHA / self.multiplier)


@dataclass(frozen=True, kw_only=True)
class TTest(Test):
    """A t-test, with Hall's (1992) transformation for skewness. An infinite error marks too little data."""

    error: float
    freedom: float
    skew: float = 0.0  # of the difference's sampling distribution
    seed_variance: float = 0.0  # the part of the error's square that more items would not shrink

    @classmethod
    def of(cls, difference: float, parts: Sequence[tuple[float, float]], **more: float) -> "TTest":
        """Welch's test, whose error sums independent `parts`: variances with their degrees of freedom."""
        variance = max(sum(part for part, _ in parts), RESOLUTION**2)
        freedom = 1 / max(sum((part / variance) ** 2 / count for part, count in parts), 1e-6)
        return cls(difference=difference, error=math.sqrt(variance), freedom=freedom, **more)

    @cached_property
    def p_uncorrected(self) -> float:
        t, skew = self.difference / self.error, self.skew
        return 2 * float(stdtr(self.freedom, -abs(t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6)))

    def interval(self, alpha: float) -> tuple[float, float]:
        t = np.array([1, -1]) * stdtrit(self.freedom, 1 - alpha / 2)
        if abs(self.skew) > 1e-6:
            t = 3 / self.skew * (np.cbrt(1 + self.skew * (t - self.skew / 6)) - 1)
        low, high = self.difference - t * self.error
        return float(low), float(high)

    def growth_to_settle(self) -> float:
        """How many times as many items it would take to show a true difference of this size, 4 times in 5."""
        quantiles = stdtrit(self.freedom, [1 - ALPHA / self.multiplier / 2, 0.8]).sum()
        room = (self.difference / quantiles) ** 2 - self.seed_variance
        return float((self.error**2 - self.seed_variance) / room) if room > 0 else math.inf


@dataclass(frozen=True, kw_only=True)
class Guarded(Test):
    """A test whose difference counts only if another test, of a way in which it can mislead, agrees."""

    main: Test
    guard_p: float
    rougher: Test | None = None  # the other test, if both are of one difference between two shares

    @classmethod
    def of(cls, main: Test, guard_p: float) -> "Guarded":
        return cls(difference=main.difference, main=main, guard_p=guard_p)

    @property
    def p_uncorrected(self) -> float:
        return max(self.main.p_uncorrected, self.guard_p)

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = self.main.interval(alpha)
        if self.rougher and self.difference > 0:
            low, high = min(low, self.rougher.interval(alpha)[0]), min(high, 1.0)
        elif self.rougher:
            low, high = max(low, -1.0), max(high, self.rougher.interval(alpha)[1])
        return (low, high) if self.guard_p < alpha else (min(low, 0.0), max(high, 0.0))


def default_test(method: Estimate, baseline: Estimate, units: int, item_factor: float = 1.0) -> TTest:
    """Welch's t-test on the noise of `units` independent items or clusters, plus each side's seed noise.

    `item_factor` multiplies the items' variance: see `fold_factor`.
    """
    difference = method.mean - baseline.mean
    units = min(units, method.units or units)
    if units < FEWEST_UNITS:
        return TTest(difference=difference, error=math.inf, freedom=1)
    items = _variance(method.resampled - baseline.resampled) * units / (units - 1)
    if method.shuffled is not None and baseline.shuffled is not None:
        # Resampling a cell of one or two items shows none of its noise. Shuffling does.
        items = max(items, _variance(method.shuffled - baseline.shuffled))
    seeds = seed_noise(method.seeds, baseline.seeds)
    parts = [(item_factor * items, units - 1), *seeds]
    return TTest.of(difference, parts, seed_variance=sum(part for part, _ in seeds))


def fold_factor(folds: int | None) -> float:
    """How many times the variance over items a difference between two learners has, under folds.

    Each item is also trained on, which resampling it as a test item does not show. This is the correction of
    Nadeau and Bengio (2003): 2.25 for five folds.
    """
    return 1 + folds / (folds - 1) if folds else 1.0


def seed_noise(*sides: np.ndarray) -> list[tuple[float, float]]:
    """The variance of each side's mean over seeds, and its degrees of freedom."""
    return [(_variance(seeds) / len(seeds), len(seeds) - 1) for seeds in sides if len(seeds) > 1]


def corrected(family: Sequence[T]) -> list[T]:
    """The tests, with p-values and intervals that allow for each other by Holm's method."""
    p = np.maximum([test.p_uncorrected for test in family], 1e-300)
    return [replace(test, multiplier=float(m)) for test, m in zip(family, _stepped(p) / p, strict=True)]


def _variance(values: np.ndarray) -> float:
    """The variance of the values that are defined. A resample can lose every item of a small group."""
    defined = values[np.isfinite(values)]
    return float(defined.var(ddof=1)) if len(defined) > 1 else 0.0


def paper_test(method: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Kurniawan et al.'s two-tailed bootstrap over runs: scores [..., R] a side to p-values [...].

    Each side is centred and resampled. With one run a side there is nothing to resample, and p is NaN.
    """
    if min(method.shape[-1], baseline.shape[-1]) < 2:
        return np.full(method.shape[:-1], np.nan)
    shares, chances = _run_resamples(method.shape[-1], baseline.shape[-1])
    means = [side.mean(axis=-1, keepdims=True) for side in (method, baseline)]
    centred = np.concatenate([method - means[0], means[1] - baseline], axis=-1)
    rounding = 1e-12 * (abs(means[0]) + abs(means[1]))
    return np.minimum((abs(centred @ shares.T) >= abs(means[0] - means[1]) - rounding) @ chances, 1.0)


@cache
def _run_resamples(*sizes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each run's share in each resample, and the resample's chance: all resamples if few, else a sample."""
    if math.prod(math.comb(2 * n - 1, n) for n in sizes) > _MOST_RESAMPLES:
        rng = np.random.default_rng(0)
        drawn = [rng.multinomial(n, np.full(n, 1 / n), _MOST_RESAMPLES) / n for n in sizes]
        return np.hstack(drawn), np.full(_MOST_RESAMPLES, 1 / _MOST_RESAMPLES)
    sides = [
        [np.bincount(picks, minlength=n) for picks in itertools.combinations_with_replacement(range(n), n)]
        for n in sizes
    ]
    counts = np.array([np.concatenate(both) for both in itertools.product(*sides)])
    chances = 1 / factorial(counts).prod(axis=1)
    return counts / np.repeat(sizes, sizes), chances / chances.sum()


def holm(p: Sequence[float] | np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, in the order given."""
    return np.minimum(_stepped(np.asarray(p)), 1.0)


def _stepped(p: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p, kind="stable"), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted


def verdict(difference: float, p: float, higher_is_better: bool = True) -> str:
    if not p < ALPHA:
        return UNDECIDED
    return BETTER if (difference > 0) == higher_is_better else WORSE
