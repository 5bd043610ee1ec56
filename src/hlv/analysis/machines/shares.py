"""Each class's share of all the items: a machine's answers, corrected by the votes on a random sample.

The estimator is PPI++ (Angelopoulos, Duchi and Zrnic 2023). Its interval also allows for who voted.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from hlv.analysis.fairness.contrasts import wilson
from hlv.analysis.significance import ALPHA, RESOLUTION
from hlv.analysis.two_way import clustered_variance, effective_count, two_way_variance
from hlv.core.predictions import Predictions

FEWEST_VOTED = 10
"""With fewer independent voted items than this, no share is corrected."""
PANEL, PEOPLE_LIKE_THEM = "this panel", "people like them"
_RARE = 20  # a class that is seen on fewer items than this, in effect, has a skewed interval


@dataclass(frozen=True)
class ShareVariance:
    """The variance of a corrected share, in the parts that different purchases would shrink."""

    from_items: float  # which items were voted on
    from_votes: float  # the few votes that each of them has
    from_people: float  # who voted
    from_pool: float  # the whole file is itself a sample of such items
    units: float  # the independent voted items or clusters
    people: float | None  # fewer where a few cast most votes; None if the votes cannot show how people differ

    def margin(self) -> float:
        """Half the width of the 95% interval."""
        total = self.from_items + self.from_votes + self.from_people + self.from_pool
        # A sample can show no variance at all, and still miss what holds for about 3 items in every n.
        unseen = 1 - ALPHA ** (1 / self.units)
        return max(float(stdtrit(self.freedom, 1 - ALPHA / 2)) * math.sqrt(total), unseen)

    @property
    def freedom(self) -> float:
        return max(min(self.units, self.people or math.inf) - 1, 1)


@dataclass(frozen=True)
class Share:
    """One class's share of the votes that all the items would get, with a 95% interval."""

    estimate: float
    low: float
    high: float
    naive: float  # the machine's own share
    speaks_for: str  # PANEL or PEOPLE_LIKE_THEM
    panel_low: float  # the interval for these annotators alone
    panel_high: float
    worth: float  # the machine narrows the panel's interval as much as this many times the voted items would
    variance: ShareVariance


def independent_items(voted: Predictions) -> int:
    return len(voted.ids) if voted.clusters is None else len(pd.unique(voted.clusters))


def corrected_shares(
    voted: Predictions, unvoted: np.ndarray, unvoted_clusters: np.ndarray | None = None
) -> dict[str, Share] | None:
    """By class, or None with fewer than FEWEST_VOTED independent voted items.

    `voted.pred` has the machine's answers to the voted items, and `unvoted`, [U, K], those to all the others.
    """
    if independent_items(voted) < FEWEST_VOTED:
        return None
    weights = _machine_weights(voted, unvoted)
    residuals = voted.gold - weights * voted.pred
    estimates = residuals.mean(axis=0)
    if len(unvoted):
        estimates = estimates + weights * unvoted.mean(axis=0)
    naive = np.concatenate([voted.pred, unvoted]).mean(axis=0)

    units = independent_items(voted)
    by_item = np.maximum(variance_of_mean(residuals, voted.clusters), RESOLUTION**2)
    from_votes = np.minimum(_vote_noise(voted), by_item)
    from_pool = variance_of_mean(weights * unvoted, unvoted_clusters)
    from_people, people = _annotator_noise(voted, weights, by_item)
    votes_alone = np.maximum(variance_of_mean(voted.gold, voted.clusters), RESOLUTION**2)

    shares = {}
    for k, name in enumerate(voted.labels.classes):
        estimate = float(np.clip(estimates[k], 0, 1))
        parts = float(by_item[k] - from_votes[k]), float(from_votes[k])
        panel = ShareVariance(*parts, 0.0, float(from_pool[k]), units, None)
        crowd = ShareVariance(*parts, float(from_people[k]), float(from_pool[k]), units, people)
        shares[name] = Share(
            estimate,
            *_interval(estimate, crowd),
            float(naive[k]),
            PEOPLE_LIKE_THEM if people else PANEL,
            *_interval(estimate, panel),
            float(votes_alone[k] / (by_item[k] + from_pool[k])),
            crowd,
        )
    return shares


def variance_of_mean(values: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    """Of each column of `values`, [N, K]. The items of a cluster count as one draw."""
    if len(values) < 2:
        return np.zeros(values.shape[1])
    units = np.arange(len(values)) if clusters is None else pd.factorize(clusters)[0]
    errors = (values - values.mean(axis=0)) / len(values)
    return np.array([clustered_variance(column, units)[0] for column in errors.T])


def _machine_weights(voted: Predictions, unvoted: np.ndarray) -> np.ndarray:
    """PPI++'s lambda for each class: the weight on the machine that leaves the least variance."""
    everything = np.concatenate([voted.pred, unvoted])
    covariance = ((voted.gold - voted.gold.mean(axis=0)) * (voted.pred - voted.pred.mean(axis=0))).mean(
        axis=0
    )
    slope = covariance / np.maximum(everything.var(axis=0, ddof=1), 1e-12)
    return np.clip(slope * len(unvoted) / len(everything), 0, 1)


def _vote_noise(voted: Predictions) -> np.ndarray:
    """The variance that endless votes on the same items would remove. It shows where an item has two."""
    if voted.votes is None or voted.votes.max() < 2:
        return np.zeros(voted.gold.shape[1])
    several = voted.votes > 1
    gold, votes = voted.gold[several], voted.votes[several, None]
    of_one_vote = (gold * (1 - gold) * votes / (votes - 1)).mean(axis=0)
    return of_one_vote * (1 / voted.votes).mean() / len(voted.ids)


def _annotator_noise(
    voted: Predictions, weights: np.ndarray, by_item: np.ndarray
) -> tuple[np.ndarray, float | None]:
    """What the choice of annotators adds to the variance over items, and how many they are in effect."""
    votes = voted.by_vote
    if votes is None or voted.votes is None or len(set(votes.annotators)) < 2:
        return np.zeros(len(weights)), None
    annotator = pd.factorize(votes.annotators)[0]
    centre = (voted.gold - weights * voted.pred).mean(axis=0)
    residuals = votes.vote - weights * voted.pred[votes.item] - centre
    errors = residuals / (voted.votes[votes.item, None] * len(voted.ids))
    two_way = [
        two_way_variance((over_items, math.inf), column, annotator)[0]
        for over_items, column in zip(by_item, errors.T, strict=True)
    ]
    return two_way - by_item, effective_count(annotator)


def _interval(estimate: float, variance: ShareVariance) -> tuple[float, float]:
    """Student's interval. For a rare class it is widened to hold Wilson's, which leans towards a half."""
    margin = variance.margin()
    low, high = estimate - margin, estimate + margin
    normal_quantile = float(ndtri(1 - ALPHA / 2))
    effective_items = estimate * (1 - estimate) * (normal_quantile / margin) ** 2
    if 0 < effective_items * min(estimate, 1 - estimate) < _RARE:
        size = max(round(effective_items), 1)
        _, wilson_low, wilson_high = wilson(estimate * size, size, ALPHA)
        low, high = min(low, wilson_low), max(high, wilson_high)
    return max(low, 0.0), min(high, 1.0)
