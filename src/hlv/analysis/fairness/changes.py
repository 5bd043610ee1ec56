"""Is a variant fairer than its baseline, or does it only trade one mistake for another?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hlv.analysis.fairness.gaps import Gap, corrected_once
from hlv.analysis.fairness.questions import FALSE_FLAGS, LEAN, MISSES, MISTAKES, Question
from hlv.analysis.fairness.terms import Sample, Terms
from hlv.analysis.significance import ALPHA, UNDECIDED, Test, TTest, seed_noise
from hlv.analysis.two_way import clustered_variance
from hlv.scores.decisions import Decision
from hlv.scores.soft import squared_distance

FAIRER, LESS_FAIR, MIXED = "fairer", "less fair", "mixed"
_TOLERATED = 0.15  # the share of its Brier's score that a variant may pay for fewer mistakes of one kind

Pair = tuple[Gap, Gap]
"""One question's gap in the baseline, and in the variant."""


@dataclass(frozen=True, eq=False)
class Change:
    """The gaps that differ significantly between a variant and its baseline."""

    costly: bool  # whether the variant gives up more of its Brier's score than is tolerated
    narrowed: list[Pair] = field(default_factory=list)  # because the worse side improved
    traded: list[Pair] = field(default_factory=list)  # so too, but for more mistakes of another kind
    levelled: list[Pair] = field(default_factory=list)  # with no such improvement
    widened: list[Pair] = field(default_factory=list)
    outpaced: list[Pair] = field(default_factory=list)  # widened, although the worse side improved too
    mistakes: dict[Gap, Question] = field(default_factory=dict)  # for a traded gap, what to count

    @property
    def verdict(self) -> str:
        if self.widened and not (self.narrowed or self.traded):
            return LESS_FAIR
        if self.widened or self.outpaced or self.traded or (self.narrowed and self.levelled and self.costly):
            return MIXED
        return FAIRER if self.narrowed else UNDECIDED


def measure_change(
    method: Terms,
    baseline: Terms,
    after: Mapping[Question, Gap],
    before: Mapping[Question, Gap],
    item_factor: float = 1.0,
) -> Change:
    """Sort the gaps that differ between a baseline (`before`) and a variant (`after`) by what happened.

    A lean has no better side, so it plays no part. `item_factor` is as in the default test.
    """
    change = Change(costly=method.brier > (1 + _TOLERATED) * baseline.brier)
    shared = [question for question in after if question in before and question.kind != LEAN]
    if not any(before[q].test.significant or after[q].test.significant for q in shared):
        return change
    rivals = _Rivals(method, baseline, item_factor)
    for question, moved in corrected_once({q: rivals.move_of_gap(q) for q in shared}).items():
        old, new = before[question], after[question]
        if not moved.significant:
            continue
        if abs(new.test.difference) > abs(old.test.difference):
            if new.test.significant:
                helped = rivals.helps(question, new.worse_inside, moved.multiplier)
                helped = helped and not (change.costly and question.kind in MISTAKES)
                (change.outpaced if helped else change.widened).append((old, new))
        elif old.test.significant:
            gain = old.inside - new.inside if old.worse_inside else old.outside - new.outside
            # Most of the narrowing must be the worse side's gain, and not the better side's loss.
            mostly_gain = gain > abs(moved.difference) / 2
            if not (mostly_gain and rivals.helps(question, old.worse_inside, moved.multiplier)):
                change.levelled.append((old, new))
            elif paid := _paid_in(rivals, old, shared, change.costly):
                change.traded.append((old, new))
                change.mistakes[old] = paid
            else:
                change.narrowed.append((old, new))
    return change


def _paid_in(rivals: "_Rivals", gap: Gap, asked: Sequence[Question], costly: bool) -> Question | None:
    """The question about mistakes that shows what the narrowing of a gap has cost, if it has."""
    question, inside = gap.question, gap.worse_inside
    if question.kind in MISTAKES:
        return question if costly or rivals.trades(question, inside) else None
    own = [other for other in asked if other.kind in MISTAKES and other.of_items is question.of_items]
    return next((other for other in own if _rises(rivals.on_side(other, inside), len(own))), None)


@dataclass(frozen=True)
class _Rivals:
    """Paired tests of a variant against its baseline. `inside` says which side of a group is meant."""

    method: Terms
    baseline: Terms
    item_factor: float

    def move_of_gap(self, question: Question) -> Test:
        new, old = self.method.sample(question), self.baseline.sample(question)
        of_vote = None if new.of_vote is None or old.of_vote is None else new.of_vote - old.of_vote
        moved = replace(new, values=new.values - old.values, of_vote=of_vote, unshown=0.0)
        seeds = seed_noise(*(sample.by_seed[:, 0] - sample.by_seed[:, 1] for sample in (new, old)))
        test = moved.contrast(question, seeds)
        of_seeds = sum(part for part, _ in seeds)
        variance = self.item_factor * max(test.error**2 - of_seeds, 0) + of_seeds
        return replace(test, error=max(variance**0.5, test.error))

    def on_side(self, question: Question, inside: bool) -> TTest:
        return _on_side(self.method.sample(question), self.baseline.sample(question), inside)

    def helps(self, question: Question, inside: bool, multiplier: float) -> bool:
        fall = self.on_side(question, inside)
        return fall.difference < 0 and fall.p * multiplier < ALPHA

    def trades(self, question: Question, inside: bool) -> bool:
        """Whether a side's fewer mistakes of one kind come with more of the other, or with more in all."""
        assert question.decision and question.of_items
        group, decision = question.of_items, question.decision
        rows = np.setdiff1d(group.rows, question.rows)
        own, unit = group.sides(rows)
        kind = MISSES if question.kind == FALSE_FLAGS else FALSE_FLAGS
        opposite = replace(question, kind=kind, rows=rows, inside=own, unit=unit)
        if _rises(_paired(_mistakes(self.method, decision), _mistakes(self.baseline, decision), group.units)):
            return True
        if not opposite.answerable:  # too few items to show that the opposite mistake stays as it is
            return not self._closer_to_votes(question, inside)
        if _rises(self.on_side(opposite, inside)):
            return True
        # The counts show a rise sooner than the fit does. But they also rise when a biased model is made
        # perfect, so they count only if the side's probabilities are no better than before.
        counts = _on_side(self.method.against_votes(opposite), self.baseline.against_votes(opposite), inside)
        return counts.difference > 0 and not self._closer_to_votes(question, inside)

    def _closer_to_votes(self, question: Question, inside: bool) -> bool:
        """Whether Brier's score is shown to improve on one side."""
        assert question.of_items
        group = question.of_items
        rows = group.rows[group.sides(group.rows)[0] == inside]
        new, old = (
            np.array([squared_distance(run.gold[rows], run.pred[rows]) for run in terms.runs])
            for terms in (self.method, self.baseline)
        )
        fall = _paired(new, old, group.sides(rows)[1])
        return fall.difference < 0 and fall.significant


def _mistakes(terms: Terms, decision: Decision) -> np.ndarray:
    """Whether each seed goes against each item's majority, [R, N]."""
    return (terms.by_run(FALSE_FLAGS, decision) != decision.deserved(terms.items)).astype(float)


def _rises(test: TTest, among: int = 1) -> bool:
    """Whether a cost is shown to rise. Overlooking one would flatter, so the test is a lenient one."""
    return test.difference > 0 and test.p / 2 < ALPHA / among


def _on_side(new: Sample, old: Sample, inside: bool) -> TTest:
    side, column = new.inside == inside, 0 if inside else 1
    noise = seed_noise(new.by_seed[:, column], old.by_seed[:, column])
    return _of_differences(
        new.values[side] - old.values[side], None if new.unit is None else new.unit[side], noise
    )


def _paired(new: np.ndarray, old: np.ndarray, unit: np.ndarray | None) -> TTest:
    """Values [R, n] of two variants on the same rows."""
    noise = seed_noise(new.mean(axis=1), old.mean(axis=1))
    return _of_differences(new.mean(axis=0) - old.mean(axis=0), unit, noise)


def _of_differences(values: np.ndarray, unit: np.ndarray | None, noise: list[tuple[float, float]]) -> TTest:
    shares = (values - values.mean()) / len(values)
    by_unit = clustered_variance(shares, np.arange(len(values)) if unit is None else unit)
    return TTest.of(float(values.mean()), [by_unit, *noise])
