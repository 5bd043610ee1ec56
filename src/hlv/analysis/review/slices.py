"""Slices: texts that share a word or a topic, and on which the model is further from the crowd than usual.

Thousands of candidates are tried, so the best of them looks bad even for a perfect model. A candidate's
p-value is therefore how often the best of all candidates does as badly when errors are dealt out by chance
(Westfall and Young's maximum statistic). Contested items have noisier errors, so each item is dealt the
error of one that is about as contested.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.review.topics import topics_of, word_vectors
from hlv.analysis.significance import ALPHA
from hlv.analysis.words import Words

FEWEST_ITEMS = 100
"""With two votes or more, for a search."""
_SMALLEST, _LARGEST_SHARE = 15, 1 / 3  # a slice's items, and its share of all
_SMALLEST_EXCESS = 0.01  # of avoidable error; with two classes that is a miss by 7 points
_DEALS, _DEALS_AT_ONCE = 1000, 50
_MOST_STRATA, _SMALLEST_STRATUM = 8, 100
_WORDS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Candidates:
    """Sets of N items: first one for each word, then the topics."""

    words: Words
    members: csr_array  # [W + T, N] of 0 or 1

    @classmethod
    def of(cls, words: Words, vectors: Sequence[np.ndarray] = ()) -> "Candidates":
        """Topics come from the words, and from each of these vectors, [N, D]."""
        topics = [topics_of(own) for own in (word_vectors(words), *vectors)]
        return cls(words, csr_array(vstack([words.present.T, *topics])))

    def word(self, candidate: int) -> str | None:
        return self.words.names[candidate] if candidate < len(self.words.names) else None


@dataclass(frozen=True, eq=False)
class Slice:
    rows: np.ndarray  # positions of its items that have two votes or more
    word: str | None  # which all its texts have; None for a topic
    typical_words: tuple[str, ...]  # others that set its texts apart
    error: float  # the mean avoidable error
    error_elsewhere: float
    p: float  # allowing for the search
    merged: int = 0  # significant candidates that show the same fault


def searchable(errors: ItemErrors) -> bool:
    return int((errors.votes > 1).sum()) >= FEWEST_ITEMS


def find_slices(
    errors: ItemErrors, candidates: Candidates, clusters: np.ndarray | None = None
) -> list[Slice]:
    """The significant slices, clearest first. Items with one code in `clusters`, [N], are not independent."""
    if not searchable(errors):
        return []
    judged = np.flatnonzero(errors.votes > 1)
    members = candidates.members[:, judged]
    sizes = members.sum(axis=1)
    tried = np.flatnonzero((sizes >= _SMALLEST) & (sizes <= _LARGEST_SHARE * len(judged)))
    if not len(tried):
        return []
    values = errors.avoidable[judged]
    search = _Search(
        members[tried],
        values - values.mean(),
        _strata(errors.chance_variance[judged]),
        None if clusters is None else np.unique(clusters[judged], return_inverse=True)[1],
        _SMALLEST_EXCESS / errors.questions,
    )
    slices = []
    for position, p, merged in search.distinct():
        inside = search.inside(position)
        among_all = np.isin(np.arange(len(errors.votes)), judged[inside])
        word = candidates.word(tried[position])
        typical = candidates.words.typical_of(among_all, _WORDS_SHOWN, significant=word is not None)
        others = tuple(name for name in candidates.words.names[typical] if name != word)
        means = float(values[inside].mean()), float(values[~inside].mean())
        slices.append(Slice(judged[inside], word, others, *means, p, merged))
    return slices


def _strata(chance_variance: np.ndarray) -> np.ndarray:
    """Codes, [N], for equal parts of the items from the least noisy to the most."""
    count = np.clip(len(chance_variance) // _SMALLEST_STRATUM, 1, _MOST_STRATA)
    rank = chance_variance.argsort(kind="stable").argsort()
    return rank * count // len(rank)


@dataclass(frozen=True, eq=False)
class _Search:
    members: csr_array  # [S, N]
    excess: np.ndarray  # [N], each item's avoidable error less the mean
    stratum: np.ndarray  # [N] codes
    cluster: np.ndarray | None  # [N] codes
    smallest_excess: float

    def inside(self, candidate: int) -> np.ndarray:
        return self.members[[candidate]].toarray()[0] > 0

    def distinct(self) -> list[tuple[int, float, int]]:
        """Each slice's candidate, its p-value, and how many near-copies it stands for.

        The worst candidate is taken first. Another must then be significant without the items taken so far,
        and must owe most of its error to items of its own. Otherwise it is a near-copy.
        """
        chance_maxima = self._chance_maxima()

        def p_values(scores: np.ndarray) -> np.ndarray:
            """Doubled, as a report's two-sided tests are."""
            return 2 * (1 + _DEALS - np.searchsorted(chance_maxima, scores)) / (1 + _DEALS)

        scores = self._observed()
        significant = np.flatnonzero(p_values(scores) < ALPHA)
        if not len(significant):
            return []
        finalists = replace(self, members=self.members[significant])
        totals = finalists.members @ self.excess
        chosen, taken = [], np.zeros(len(self.excess), bool)
        while True:
            rest = replace(finalists, members=csr_array(finalists.members * ~taken))
            is_own = rest.members @ self.excess > totals / 2
            left = np.where(is_own, rest._observed(), -np.inf)
            if p_values(left.max()) >= ALPHA:
                break
            chosen.append(int(left.argmax()))
            taken |= finalists.inside(chosen[-1])
        shared_error = (finalists.members * self.excess) @ finalists.members[chosen].T
        stands_for = np.bincount(shared_error.toarray().argmax(axis=1), minlength=len(chosen))
        return [
            (int(candidate), float(p_values(scores[candidate])), max(int(count) - 1, 0))
            for candidate, count in zip(significant[chosen], stands_for, strict=True)
        ]

    def _stratum_means(self, values: np.ndarray) -> np.ndarray:
        """For each item, the mean of the values in its stratum."""
        return (np.bincount(self.stratum, values) / np.bincount(self.stratum))[self.stratum]

    @cached_property
    def _residuals(self) -> np.ndarray:
        return self.excess - self._stratum_means(self.excess)

    @cached_property
    def _spread_and_skew(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each candidate's total by chance, each [S, 1]."""
        second, third = (self.members @ self._stratum_means(self._residuals**power) for power in (2, 3))
        spread = np.sqrt(np.maximum(second, 1e-12))
        return spread[:, None], np.clip(third / spread**3, 1e-3, 3)[:, None]

    def _scores(self, totals: np.ndarray) -> np.ndarray:
        """Totals, [S, B], as normal scores (Wilson and Hilferty), so that small candidates can be compared
        with large ones although a single bad item skews their totals."""
        spread, skew = self._spread_and_skew
        return 6 / skew * (np.cbrt(1 + skew * totals / spread / 2) - 1) + skew / 6

    def _observed(self) -> np.ndarray:
        totals, sizes = self.members @ self.excess, self.members.sum(axis=1)
        scores = self._scores((totals / np.sqrt(self._design_effects()))[:, None])[:, 0]
        return np.where((sizes >= _SMALLEST) & (totals >= self.smallest_excess * sizes), scores, -np.inf)

    def _chance_maxima(self) -> np.ndarray:
        """The best candidate's score in each deal, sorted."""
        rng, sizes = np.random.default_rng(0), np.bincount(self.stratum)
        pool = self._residuals[self.stratum.argsort(kind="stable")].astype(np.float32)
        first, size = (sizes.cumsum() - sizes)[self.stratum, None], sizes[self.stratum, None]
        maxima = []
        for _ in range(_DEALS // _DEALS_AT_ONCE):
            dealt = pool[first + (rng.random((len(pool), _DEALS_AT_ONCE)) * size).astype(np.int64)]
            maxima.append(self._scores(self.members @ (dealt - dealt.mean(axis=0))).max(axis=0))
        return np.sort(np.concatenate(maxima))

    def _design_effects(self) -> np.ndarray:
        """Kish's, [S]: how much a candidate's total varies more because its items share clusters."""
        if self.cluster is None:
            return np.ones(self.members.shape[0])
        residuals, items = self._residuals, len(self.cluster)
        sums, sizes = np.bincount(self.cluster, residuals), np.bincount(self.cluster)
        covariance = (sums @ sums - residuals @ residuals) / max(sizes @ (sizes - 1), 1)
        correlation = np.clip(covariance / max(residuals.var(), 1e-12), 0, 1)
        by_cluster = self.members @ csr_array((np.ones(items), self.cluster, np.arange(items + 1)))
        typical_size = (by_cluster**2).sum(axis=1) / np.maximum(by_cluster.sum(axis=1), 1)
        return 1 + np.maximum(typical_size - 1, 0) * correlation
