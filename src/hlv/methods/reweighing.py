"""Weights that keep a model from taking an item's group for its class (after Kamiran and Calders 2012).

If posts about a group are mostly hateful, a model learns to flag any post about it. The harmless ones are the
evidence against that, so they count for more. No item counts for less, and prediction needs no groups.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from hlv.core.votes import IN, Corpus
from hlv.models.linear import regress

_HEAVIEST = 30.0  # or one odd item of a small group could outweigh the rest of it


def reweighed(corpus: Corpus, strength: float) -> Corpus:
    """Each training item weighs (its label's overall rate / the rate that its groups predict) ** strength."""
    train = corpus.train
    rarity = []  # of each item's label among its groups; multi-label data has a row for each class
    groups = (train.membership == IN).astype(float)  # they overlap, so their rates are fitted together
    for shares, label in zip(train.distribution.swapaxes(0, 1), train.majority.T, strict=True):
        slopes, intercepts = regress(groups, shares)
        expected = softmax(groups @ slopes + intercepts, axis=1)[np.arange(len(train)), label]
        rarity.append(shares.mean(axis=0)[label] / expected)
    weight = np.clip(np.max(rarity, axis=0), 1, _HEAVIEST) ** strength
    return replace(corpus, splits={**corpus.splits, "train": replace(train, weight=weight / weight.mean())})
