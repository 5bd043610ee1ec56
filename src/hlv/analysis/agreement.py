"""How far annotators agree: Krippendorff's alpha, and each annotator against the rest."""

from collections.abc import Sequence

import numpy as np

from hlv.core.labels import LabelSpace
from hlv.core.votes import ANONYMOUS, Split


def krippendorff_alpha(counts: np.ndarray, ordinal: bool = False) -> float | None:
    """Alpha, from each item's count of votes for each outcome. None where no two could have differed."""
    votes = counts.sum(axis=1)
    paired, votes = counts[votes > 1].astype(np.float64), votes[votes > 1]
    totals = paired.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return None
    if ordinal:
        rank = totals.cumsum() - totals / 2
        distance = (rank[:, None] - rank) ** 2
    else:
        distance = 1 - np.eye(len(totals))
    # The diagonal of the coincidences, which pairs a vote with itself, is at distance 0.
    coincidences = (paired / (votes - 1)[:, None]).T @ paired
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (coincidences * distance).sum() / (expected * distance).sum())


def alpha_by_variable(labels: LabelSpace, counts: np.ndarray) -> list[float | None]:
    """Alpha from counts shaped as `LabelSpace` says: one value, or one per class of a multi-label task."""
    return [krippendorff_alpha(counts[:, v], labels.ordered) for v in range(labels.shape[0])]


def agreement_with_others(splits: Sequence[Split], annotators: int) -> np.ndarray:
    """For each annotator, the mean share of an item's other votes that match theirs, [A].

    A multi-label vote is matched class by class. NaN for one who shared no item.
    """
    total, shared = np.zeros(annotators), np.zeros(annotators)
    for split in splits:
        votes = split.votes
        others = split.votes_per_item[votes.item] - 1
        usable = (others > 0) & (votes.annotator != ANONYMOUS)
        item, who = votes.item[usable], votes.annotator[usable]
        matching = sum(split.counts[item, v, choice] - 1 for v, choice in enumerate(votes.choice[usable].T))
        total += np.bincount(who, matching / others[usable] / votes.choice.shape[1], annotators)
        shared += np.bincount(who, minlength=annotators)
    return np.divide(total, shared, out=np.full(annotators, np.nan), where=shared > 0)
