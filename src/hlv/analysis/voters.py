"""Who voted on what: the batches that annotators worked in, and groups that line up with them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr

from hlv.core.predictions import Predictions
from hlv.core.votes import IN, OUT, UNKNOWN

FEWEST_BATCHES = 4
"""With fewer, nothing shows how far batches differ by themselves."""
_SMALLEST_BATCH = 20  # votes
# The share of a side's votes that come from people who are as busy on the other side. Many annotators'
# differences average out, so less sharing will do for them.
_ENOUGH_SHARED, _ENOUGH_SHARED_BY_MANY, _MANY = 0.35, 0.1, 20
_BEYOND_CHANCE = 10  # times the imbalance that dealing the votes at random would give
_LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class Voters:
    """A row for each of the M votes that has an annotator."""

    item: np.ndarray  # [M], the item's position
    annotator: np.ndarray  # [M], codes from 0
    vote: np.ndarray  # [M, K]

    @classmethod
    def of(cls, items: Predictions) -> "Voters | None":
        if (votes := items.by_vote) is None:
            return None
        return cls(votes.item, pd.factorize(votes.annotators)[0], votes.vote)

    @cached_property
    def weight(self) -> np.ndarray:
        """Each vote's part in its item, [M]."""
        return 1 / np.bincount(self.item)[self.item]

    @cached_property
    def batch(self) -> np.ndarray:
        """A code for each vote, [M]. Annotators who share an item, directly or by a chain, share a batch."""
        people = self.annotator.max() + 1
        someone = np.zeros(self.item.max() + 1, int)
        someone[self.item] = self.annotator
        links = coo_array((np.ones(len(self.item)), (self.annotator, someone[self.item])), (people, people))
        return connected_components(links, directed=False)[1][self.annotator]

    @property
    def batches(self) -> int:
        return int((np.bincount(self.batch) >= _SMALLEST_BATCH).sum())

    def line_up_with(self, membership: np.ndarray) -> bool:
        """Whether mostly different people voted inside and outside a group. `membership` is [N]."""
        side, people = membership[self.item], self.annotator.max() + 1
        inside, outside = (np.bincount(self.annotator[side == s], minlength=people) for s in (IN, OUT))
        if not inside.any() or not outside.any():
            return False
        by_chance = 1 / inside.sum() + 1 / outside.sum()
        inside, outside = inside / inside.sum(), outside / outside.sum()
        imbalance = ((inside - outside) ** 2).sum()
        many = 1 / max(inside @ inside, outside @ outside) >= _MANY
        enough = _ENOUGH_SHARED_BY_MANY if many else _ENOUGH_SHARED
        return bool(np.minimum(inside, outside).sum() < enough and imbalance > _BEYOND_CHANCE * by_chance)

    def lean_beyond_batches(self, membership: np.ndarray, given: np.ndarray, expected: np.ndarray) -> float:
        """The p-value of a group's votes leaning from the model more than batches do by themselves.

        `given` is 1 for a vote for some classes, and `expected` the model's chance of that; both are [M].
        Each batch is one point of a regression, of its lean on the share of its votes that are in the group.
        """
        side = membership[self.item]
        known = side != UNKNOWN
        batch = self.batch[known]
        sizes = np.bincount(batch)
        kept = sizes >= _SMALLEST_BATCH
        if kept.sum() < FEWEST_BATCHES:
            return 1.0

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(batch, values[known])[kept] / sizes[kept]

        # A strict annotator moves contested items the most, so the lean is taken relative to that.
        of_item = np.bincount(self.item, self.weight * given)[self.item]
        lean = mean(given - expected) / np.maximum(mean(of_item * (1 - of_item)), _LEAST_SPREAD)
        share = mean(side == IN)
        if not lean.std() or not share.std():
            return 1.0
        r, freedom = np.corrcoef(share, lean)[0, 1], len(lean) - 2
        return 2 * float(stdtr(freedom, -abs(r) * np.sqrt(freedom / max(1 - r**2, 1e-12))))
