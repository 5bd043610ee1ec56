"""Variance that treats both the items and the annotators as samples (Cameron, Gelbach and Miller 2011).

An interval over items alone speaks only for the people who happened to vote. Below, a *share* is what one
item or vote adds to an estimate's sampling error: for a plain mean of n values, (value - mean) / n.
"""

import math

import numpy as np
import pandas as pd

from hlv.analysis.significance import FEWEST_UNITS, RESOLUTION, TTest
from hlv.core.predictions import Predictions

Variance = tuple[float, float]
"""A variance, and its degrees of freedom."""


def units_of(items: Predictions) -> np.ndarray:
    """A code for each item, [N], which is shared by the items of one cluster."""
    if items.clusters is None:
        return np.arange(len(items.ids))
    return pd.factorize(items.clusters, use_na_sentinel=False)[0]


def clustered_variance(shares: np.ndarray, cluster: np.ndarray) -> Variance:
    """The variance of an estimate whose shares are alike within a cluster. Both are [n]; codes start at 0."""
    count = int(np.count_nonzero(np.bincount(cluster)))
    totals = np.bincount(cluster, shares)
    return float(totals @ totals) * count / max(count - 1, 1), max(count - 1, 1)


def effective_count(annotator: np.ndarray) -> float:
    """The number of annotators behind these votes, who count for fewer when some of them cast most votes."""
    weights = np.bincount(annotator) / len(annotator)
    return 1 / float(weights @ weights)


def added_by_annotators(shares: np.ndarray, annotator: np.ndarray) -> Variance:
    """What the choice of annotators adds to the variance over items: by annotator, minus by vote."""
    by_annotator, _ = clustered_variance(shares, annotator)
    return max(by_annotator - float(shares @ shares), 0.0), max(effective_count(annotator) - 1, 1.0)


def two_way_variance(by_item: Variance, shares: np.ndarray, annotator: np.ndarray) -> Variance:
    """By item, plus by annotator, minus by vote, and at least the larger of the first two.

    `shares` and `annotator` (codes from 0) have a value for each vote. The degrees of freedom are those of
    the smaller count. One annotator shows nothing of how people differ, so the variance by item then stands.
    """
    if len(np.unique(annotator)) < 2:
        return by_item
    by_annotator, _ = clustered_variance(shares, annotator)
    added, freedom = added_by_annotators(shares, annotator)
    return max(by_item[0] + added, by_annotator), min(by_item[1], freedom)


def two_way_mean(
    items: Predictions,
    of_item: np.ndarray,
    of_vote: np.ndarray | None = None,
    counted: np.ndarray | None = None,
) -> TTest:
    """The mean of a value over items, as a test against 0 whose `ends` are its 95% interval.

    Args:
        items: The items, for their clusters and for who voted on them.
        of_item: The value, [N].
        of_vote: For each row of `items.by_vote`, [M], what the value would be by that vote alone. Without
            it, or without annotator ids, the interval is over items only.
        counted: Which items take part, [N]. By default all do.
    """
    counted = np.ones(len(of_item), bool) if counted is None else counted
    values, unit = of_item[counted], units_of(items)[counted]
    mean = float(values.mean()) if len(values) else math.nan
    if len(np.unique(unit)) < FEWEST_UNITS:
        return TTest(difference=mean, error=math.inf, freedom=1)
    variance, freedom = clustered_variance((values - mean) / len(values), unit)
    votes = items.by_vote
    if votes is not None and of_vote is not None and (kept := counted[votes.item]).any():
        item = votes.item[kept]
        weights = 1 / np.bincount(item)[item]  # each item weighs the same, however many voted on it
        shares = weights * (of_vote[kept] - np.average(of_vote[kept], weights=weights)) / len(values)
        annotator = pd.factorize(votes.annotators[kept])[0]
        variance, freedom = two_way_variance((variance, freedom), shares, annotator)
    return TTest(difference=mean, error=max(math.sqrt(variance), RESOLUTION), freedom=freedom)
