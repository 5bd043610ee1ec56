"""Would more labels help? What twice the items, or twice the votes on each, would take off the Brier score.

The stand-in for a model is a ridge regression on the texts' vectors. Its predictions are linear in the votes,
so the error that their noise causes is known for any number of them. Items have to be extrapolated.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hlv.core.votes import Split

SHARES = (1 / 8, 1 / 4, 1 / 2, 1)  # of the training items, at the points of the curve
FEWEST_ITEMS = 100
_FOLDS, _DRAWS = 5, 3  # the cross-validation is repeated on that many draws of its folds
_PENALTY = 2
"""For vectors of length 1. A frozen head fits about this closely; the best penalty would hide its noise."""
_WIDEST = 768  # wider vectors are projected at random to this width
_INTERCEPT = 100  # a constant feature, so large that the penalty leaves its weight alone
_NEGLIGIBLE = 0.01  # of the Brier score

Answer = Literal["items", "votes", "either", "neither", "unknown"]


@dataclass(frozen=True)
class Curve:
    items: int
    votes_per_item: float
    by_items: tuple[float, ...]  # the Brier score out of fold, with each of SHARES of the training items
    prior: float  # that of the mean of all the items
    items_gain: float  # from twice the items
    items_margin: float  # twice its standard error
    votes_gain: float | None  # from twice the votes on each item; None where no item has two to compare
    half_votes: float | None  # the Brier score with half of them

    @property
    def brier(self) -> float:
        return self.by_items[-1]

    @property
    def answer(self) -> Answer:
        if self.brier >= self.prior:  # more labels would then undo overfitting, and perhaps no more
            return "unknown"
        least, votes = _NEGLIGIBLE * self.brier, self.votes_gain or 0
        if max(self.items_gain, votes) < least:
            return "neither"
        if abs(self.items_gain - votes) < self.items_margin:
            return "either"
        return "items" if self.items_gain > votes else "votes"


def learning_curve(split: Split, vectors: np.ndarray, unit: np.ndarray) -> Curve:
    """From a vector for each item. Items with the same code in `unit` stay together, in folds and samples."""
    rng, labels = np.random.default_rng(0), split.labels
    if vectors.shape[1] > _WIDEST:
        vectors = vectors @ rng.normal(size=(vectors.shape[1], _WIDEST))
    features = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-6) / vectors.shape[1] ** 0.5
    features = np.column_stack([features, np.full(len(split), _INTERCEPT)])
    target = labels.by_class(split.distribution)
    scale = 2 / len(labels.classes) if labels.multilabel else 1  # a yes/no pair has its error twice
    noise = _noise(target, split.votes_per_item)

    errors = np.zeros((len(SHARES), _DRAWS, len(split)))
    from_noise = 0.0  # the part of the error that comes from noise in the training votes
    for draw in range(_DRAWS):
        fold = rng.permutation(unit.max() + 1)[unit] % _FOLDS
        place = rng.random(unit.max() + 1)[unit]  # smaller samples keep the items that come first
        for test in (fold == number for number in np.unique(fold)):
            for row, share in enumerate(SHARES):
                train = ~test & (place <= np.quantile(place[~test], share))
                seen, influence = features[train], _influence(features[train], features[test])
                pred = influence @ (seen.T @ target[train])
                errors[row, draw, test] = scale * ((pred - target[test]) ** 2).sum(axis=-1)
                if noise is not None and share == 1:
                    spread = (influence @ ((seen.T * noise[train]) @ seen) * influence).sum()
                    from_noise += scale * float(spread) / len(split) / _DRAWS

    means = errors.mean(axis=(1, 2))
    # The next doubling is taken to gain what the last two did, on average.
    gains = (errors[SHARES.index(1 / 4)] - errors[-1]) / 2  # [draws, items]
    by_unit = np.bincount(unit, gains.mean(axis=0) - gains.mean())
    variance = (by_unit**2).sum() / len(split) ** 2 + gains.mean(axis=1).var(ddof=1) / _DRAWS
    return Curve(
        items=len(split),
        votes_per_item=float(split.votes_per_item.mean()),
        by_items=tuple(means.tolist()),
        prior=float(scale * target.var(axis=0).sum()),
        items_gain=max(float(gains.mean()), 0),
        items_margin=2 * float(variance**0.5),
        votes_gain=None if noise is None else from_noise / 2,
        half_votes=None if noise is None else float(means[-1]) + from_noise,
    )


def _noise(target: np.ndarray, votes: np.ndarray) -> np.ndarray | None:
    """The variance of each item's shares, summed over classes. One with a single vote is taken as typical."""
    if not (several := votes > 1).any():
        return None
    of_one_vote = (target * (1 - target)).sum(axis=1) * votes / np.maximum(votes - 1, 1)
    return np.where(several, of_one_vote, of_one_vote[several].mean()) / votes


def _influence(train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """A row for each test item, which times `train.T @ target` is the ridge regression's prediction."""
    return np.linalg.solve(train.T @ train + _PENALTY * np.eye(train.shape[1]), test.T).T
