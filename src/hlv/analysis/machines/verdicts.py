"""May a machine replace an annotator? Its calibrated answers meet the prior, and its own meet a person's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hlv.analysis.against_annotator import AgainstAnnotator, against_annotator
from hlv.analysis.machines.alt_test import NO_ANSWER, AltTest, alt_test
from hlv.analysis.significance import UNDECIDED, TTest, corrected
from hlv.analysis.two_way import two_way_mean
from hlv.core.predictions import Predictions
from hlv.scores.soft import SCORES, default_judge

REPLACES, ASSISTS, NO_USE = "replaces an annotator", "assists", "no use"
NEXT_TO_NOTHING = 0.02
"""A gain of less than this share of the prior's score is of no use."""
_FEWEST_FOR_NO_USE = 200  # with fewer items, calibration falls back on the prior for a useful machine too


@dataclass(frozen=True, eq=False)
class Candidate:
    """One machine's answers to the N test items."""

    calibrated: Predictions  # each item's `pred` is from a mapping that never saw its votes
    answers: np.ndarray  # [N, K], its own probabilities; 0 where its answer is unusable
    unusable: np.ndarray  # [N]
    blank: np.ndarray  # [N]
    prior: np.ndarray  # [K]

    @cached_property
    def raw(self) -> Predictions:
        return replace(self.calibrated, pred=self.answers)

    @cached_property
    def top_answers(self) -> np.ndarray:
        """[N, K] of 0 or 1."""
        return self.calibrated.labels.harden(self.answers) * ~self.unusable[:, None]

    def scores(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Each item's score under the calibrated answers, and under the prior."""
        guess = replace(self.calibrated, pred=np.broadcast_to(self.prior, self.answers.shape))
        return SCORES[name].terms(self.calibrated)[:, 0, 0], SCORES[name].terms(guess)[:, 0, 0]


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: str
    brier_raw: float
    brier_calibrated: float
    brier_prior: float
    judge: str  # the score that the verdict rests on
    gain: TTest  # the prior's score minus the calibrated machine's, corrected for the number of machines
    items_to_settle: int | None  # where there is not enough evidence, and more items could supply it
    against_annotator: AgainstAnnotator
    alt_test: AltTest | None
    leans: dict[str, TTest]  # by class: its own share minus the people's, on the same items


def judge_machines(candidates: Sequence[Candidate], epsilon: float) -> list[Judgement]:
    """`epsilon` is how far below an annotator's its labels may match the votes, as they cost less."""
    if not candidates:
        return []
    judge = default_judge(candidates[0].calibrated.labels)
    gains = []
    for candidate in candidates:
        own, prior = candidate.scores(judge)
        gains.append(two_way_mean(candidate.calibrated, prior - own))
    return [
        _judgement(candidate, judge, gain, epsilon)
        for candidate, gain in zip(candidates, corrected(gains), strict=True)
    ]


def _judgement(candidate: Candidate, judge: str, gain: TTest, epsilon: float) -> Judgement:
    items, labels = candidate.calibrated, candidate.calibrated.labels
    against = against_annotator(items, candidate.top_answers, candidate.prior)
    negligible = NEXT_TO_NOTHING * float(candidate.scores(judge)[1].mean())
    is_constant = math.isfinite(gain.error) and bool((candidate.answers == candidate.answers[0]).all())
    to_settle = None
    if gain.significant and gain.difference > 0 and not is_constant:
        is_near_annotator = against.test.ends[0] > -epsilon
        verdict = REPLACES if is_near_annotator and clears_constant(against, epsilon) else ASSISTS
    elif is_constant or (gain.ends[1] < negligible and len(items.ids) >= _FEWEST_FOR_NO_USE):
        verdict = NO_USE
    else:
        verdict, to_settle = UNDECIDED, _items_to_settle(gain, negligible, len(items.ids))

    # An unusable answer is certain of a class that nobody chose, which adds 1 to the squared distance.
    refusals = 0.0 if labels.multilabel else float(candidate.unusable.mean())
    outcomes = labels.by_variable(candidate.top_answers).argmax(axis=-1)
    outcomes[candidate.unusable] = NO_ANSWER
    calibrated, prior = (float(side.mean()) for side in candidate.scores("brier"))
    return Judgement(
        verdict=verdict,
        brier_raw=float(SCORES["brier"](candidate.raw)) + refusals,
        brier_calibrated=calibrated,
        brier_prior=prior,
        judge=judge,
        gain=gain,
        items_to_settle=to_settle,
        against_annotator=against,
        alt_test=alt_test(items, outcomes, candidate.blank, epsilon),
        leans=_leans(candidate),
    )


def clears_constant(against: AgainstAnnotator, epsilon: float) -> bool:
    """Whether a machine's labels are nearer to an annotator's than a constant answer's would be.

    With a rare class, or people who hardly agree, a constant is itself within `epsilon` of an annotator, and
    so is a machine that misses most of the rare class. There the machine must beat the constant, and make
    up half of any lead that an annotator has over it.
    """
    matches = against.matches
    if matches.annotator is None or matches.constant <= matches.annotator - epsilon:
        return True
    return matches.model - matches.constant > max(matches.annotator - matches.constant, 0) / 2


def _items_to_settle(gain: TTest, negligible: float, items: int) -> int | None:
    """The voted items, in all, that would show the gain seen so far to be real or to be next to nothing."""
    if not math.isfinite(gain.error) or (gain.difference <= 0 and items < _FEWEST_FOR_NO_USE):
        return max(
            _FEWEST_FOR_NO_USE, 2 * items
        )  # so few items show the calibration's noise, and little else
    needed = math.inf
    if gain.difference > 0:
        needed = items * gain.growth_to_settle()
    if gain.difference < negligible:
        shortfall = replace(gain, difference=negligible - max(gain.difference, 0))
        needed = min(needed, max(items * shortfall.growth_to_settle(), _FEWEST_FOR_NO_USE))
    return math.ceil(needed) if math.isfinite(needed) else None


def _leans(candidate: Candidate) -> dict[str, TTest]:
    """On the items that it answered: a refusal would lean away from every class."""
    items, votes = candidate.raw, candidate.raw.by_vote
    tests = [
        two_way_mean(
            items,
            items.pred[:, k] - items.gold[:, k],
            None if votes is None else items.pred[votes.item, k] - votes.vote[:, k],
            counted=~candidate.unusable,
        )
        for k in range(len(items.labels.classes))
    ]
    is_one_question = len(tests) == 2 and not items.labels.multilabel
    return dict(zip(items.labels.classes, tests if is_one_question else corrected(tests), strict=True))
