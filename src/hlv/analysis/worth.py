"""The interval of annotators' worth, over both the items and the annotators."""

import math
from collections.abc import Sequence

import numpy as np

from hlv.analysis.against_annotator import agreement_by_vote
from hlv.analysis.two_way import two_way_mean
from hlv.core.predictions import Predictions
from hlv.scores.soft import SCORES


def worth_interval(runs: Sequence[Predictions]) -> tuple[float, float]:
    """The 95% interval of a variant's worth. It has no upper end where the avoidable error may be 0."""
    items = runs[0]
    error, counted, noise = np.mean([SCORES["avoidable_error"].terms(run)[..., 0] for run in runs], axis=0).T
    if not noise.any():  # the annotators never disagree, so one of them is the whole crowd
        return 0.0, 0.0
    # The inverse of the worth is a ratio of two means, whose error is that of `error - inverse * noise`.
    inverse, typical = error.sum() / noise.sum(), noise.sum() / counted.sum()
    of_vote = None
    if votes := items.by_vote:
        pred = np.mean([run.pred for run in runs], axis=0)
        own_noise = 1 - agreement_by_vote(items)
        of_vote = 2 * (error_by_vote(items, pred, votes.item, votes.vote) - inverse * own_noise) / typical
    test = two_way_mean(items, inverse + (error - inverse * noise) / typical, of_vote, counted > 0)
    low, high = test.ends
    return 1 / high if high > 0 else math.inf, 1 / low if low > 0 else math.inf


def error_by_vote(items: Predictions, pred: np.ndarray, item: np.ndarray, vote: np.ndarray) -> np.ndarray:
    """For votes [M, K] on the items at `item`: values whose mean on an item is its avoidable error.

    That error is the mean, over pairs of an item's votes, of the product of their distances from `pred`.
    """
    count = (np.ones(len(pred)) if items.votes is None else items.votes)[item, None]
    others = (count * items.gold[item] - vote) / np.maximum(count - 1, 1)
    products = ((vote - pred[item]) * (others - pred[item])).sum(axis=1)
    return products * 2 / vote.shape[1] if items.labels.multilabel else products
