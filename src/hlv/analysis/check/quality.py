"""On new votes, is the model still better than its training prior, and as good as its report said?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hlv.analysis.against_annotator import AgainstAnnotator, against_annotator
from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.significance import UNDECIDED, WORSE, TTest, verdict
from hlv.analysis.two_way import two_way_mean
from hlv.core.predictions import Predictions
from hlv.scores.soft import SCORES, default_judge

AS_GOOD = "as good"
AVOIDABLE_ERROR, ERROR_PER_VOTE = "avoidable_error", "error_per_vote"
TOLERATED_LOSS = 0.25
"""The share of its reported lead over the prior that a model may lose and still be as good."""
_ALARMS = 2  # a decline and a broken promise each fail a check, so the test of a decline allows for both


@dataclass(frozen=True)
class Decline:
    """The error on new votes against that in the report, by a measure that suits any number of votes."""

    measure: str  # AVOIDABLE_ERROR, or ERROR_PER_VOTE where one side has mostly single votes
    reported: float
    now: float
    test: TTest  # of now minus reported
    tolerated: float

    @property
    def verdict(self) -> str:
        low, high = self.test.ends
        if low > 0 and self.test.difference > self.tolerated:
            return WORSE
        return AS_GOOD if high <= self.tolerated else UNDECIDED


@dataclass(frozen=True)
class Quality:
    items: int
    brier: float
    brier_prior: float
    judge: str
    against_prior: TTest  # of the model's judging score minus the prior's
    beats_new_shares: bool  # whether it beats giving every item the classes' shares among the new votes
    decline: Decline
    against_annotator: AgainstAnnotator

    @property
    def verdict(self) -> str:
        return verdict(self.against_prior.difference, self.against_prior.p, higher_is_better=False)


def measure_quality(new: Predictions, reported: Predictions, prior: Sequence[float]) -> Quality:
    """`reported` holds the run's own test predictions, and `prior` the classes' shares in its training."""
    by_prior, judge = _guessing(new, prior), default_judge(new.labels)
    return Quality(
        items=len(new.ids),
        brier=float(SCORES["brier"](new)),
        brier_prior=float(SCORES["brier"](by_prior)),
        judge=judge,
        against_prior=paired_test(new, by_prior),
        beats_new_shares=beats_a_constant(new),
        decline=_decline(new, reported, prior),
        against_annotator=against_annotator(new, new.labels.harden(new.pred), prior),
    )


def paired_test(first: Predictions, second: Predictions) -> TTest:
    """The judging score of one set of predictions minus that of another, on the same items."""
    score = SCORES[default_judge(first.labels)]
    return two_way_mean(first, score.terms(first)[:, 0, 0] - score.terms(second)[:, 0, 0])


def beats_a_constant(items: Predictions) -> bool:
    """Whether the predictions are shown to say more than the classes' shares among these very items."""
    test = paired_test(items, _guessing(items, items.gold.mean(axis=0)))
    return test.significant and test.difference < 0


def _guessing(items: Predictions, prior: Sequence[float]) -> Predictions:
    return replace(items, pred=np.tile(np.asarray(prior, np.float64), (len(items.ids), 1)))


def _decline(new: Predictions, reported: Predictions, prior: Sequence[float]) -> Decline:
    has_pairs = all(side.votes is not None and np.median(side.votes) > 1 for side in (new, reported))
    measure = AVOIDABLE_ERROR if has_pairs else ERROR_PER_VOTE
    now, then = _mean_error(new, measure), _mean_error(reported, measure)
    lead = _mean_error(_guessing(reported, prior), measure).difference - then.difference
    difference = now.difference - then.difference
    if math.isinf(now.error + then.error):
        test = TTest(difference=difference, error=math.inf, freedom=1)
    else:
        test = TTest.of(
            difference, [(side.error**2, side.freedom) for side in (now, then)], multiplier=_ALARMS
        )
    return Decline(measure, then.difference, now.difference, test, TOLERATED_LOSS * abs(lead))


def _mean_error(items: Predictions, measure: str) -> TTest:
    votes = np.ones(len(items.ids)) if items.votes is None else items.votes
    errors = ItemErrors(items.labels, items.gold, items.pred, votes)
    if measure == AVOIDABLE_ERROR:
        return two_way_mean(items, errors.avoidable, counted=votes > 1)
    return two_way_mean(items, errors.distance + errors.disagreement)
