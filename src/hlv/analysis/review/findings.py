"""A report's findings about groups for one set of predictions, and the items behind each."""

from collections.abc import Sequence

import numpy as np

from hlv.analysis.fairness.gaps import Gap, measure_gaps
from hlv.analysis.fairness.questions import ERROR, FALSE_FLAGS, MISTAKES, Question, questions
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.review.errors import ItemErrors
from hlv.core.predictions import Predictions
from hlv.scores.decisions import flag_probability


def gaps_of(items: Predictions, flag: Sequence[int] | None) -> dict[Question, Gap]:
    """Every gap that can be tested. `flag` holds the classes of the user's decision."""
    return measure_gaps(Terms([items]), questions(items, flag))


def items_behind(gap: Gap, items: Predictions) -> np.ndarray:
    """The positions of the items that show the gap on its worse side, the clearest first."""
    question, decision = gap.question, gap.question.decision
    rows = question.rows[question.inside == gap.worse_inside]
    weights: np.ndarray = np.zeros(len(items.ids))
    if question.kind == ERROR:
        assert items.votes is not None
        weights[rows] = ItemErrors(items.labels, items.gold, items.pred, items.votes).clearness[rows]
    elif question.kind in MISTAKES:
        assert decision
        flagged, deserved = decision.taken(items, items.pred), decision.deserved(items)
        mistaken = flagged & ~deserved if question.kind == FALSE_FLAGS else deserved & ~flagged
        apart = abs(_lean(items, items.gold, items.pred, decision.classes))
        weights[rows] = (apart * mistaken)[rows]
    else:  # the rows are the votes of a group of annotators
        assert items.by_vote
        votes = items.by_vote.take(rows)
        if decision:
            direction = np.sign(gap.inside if gap.worse_inside else gap.outside)
            of_vote = direction * _lean(items, votes.vote, votes.pred, decision.classes)
            of_vote *= (items.labels.harden(votes.pred) != votes.vote).any(axis=1)
        else:
            of_vote = ((votes.vote - votes.pred) ** 2).sum(axis=1) - max(gap.inside, gap.outside)
        weights = np.bincount(votes.item, of_vote, len(weights))
    return np.argsort(-weights, kind="stable")[: (weights > 0).sum()]


def _lean(items: Predictions, votes: np.ndarray, pred: np.ndarray, classes: Sequence[int]) -> np.ndarray:
    """How much more the votes favour these classes than the model does."""
    return flag_probability(items.labels, votes, classes) - flag_probability(items.labels, pred, classes)
