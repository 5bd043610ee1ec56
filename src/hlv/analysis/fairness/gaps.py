"""One variant's gap on each question about a group, and which of them are harms that it can be told of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hlv.analysis.fairness import contrasts
from hlv.analysis.fairness.questions import ERROR, FALSE_FLAGS, LEAN, MISSES, MISTAKES, OF_PEOPLE, Question
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.significance import ALPHA, Guarded, Test, corrected, holm
from hlv.scores.decisions import Decision, flag_probability

_FAMILIES = ((ERROR,), (FALSE_FLAGS,), (MISSES,), OF_PEOPLE)
"""Holm's correction runs over each of these."""


@dataclass(frozen=True, eq=False)
class Gap:
    """One variant's answer to a question: its figure inside a group and outside, as means over seeds."""

    question: Question
    inside: float
    outside: float
    spread: float  # the plain values' standard deviation
    test: Test  # of inside minus outside
    against_votes: tuple[float, float]  # inside and outside, with the votes' majority taken for the truth
    against_crowd: bool = False  # whether `inside` and `outside` are MISTAKES by the crowd's decision

    @property
    def worse_inside(self) -> bool:
        if self.question.kind == LEAN:
            return abs(self.inside) > abs(self.outside)
        return self.inside > self.outside

    @property
    def gravity(self) -> tuple[bool, bool, float]:
        """A key that sorts gaps for a reader, so that a sure and large harm leads.

        Harm to a group comes before a gap in its favour. Among harms, what counts is the least that the gap
        can be by its interval, in standard deviations, which lets rates be set beside errors.
        """
        low, high = self.test.ends
        return self.test.significant, self.worse_inside, max(low, -high) / max(self.spread, 1e-9)


def measure_gaps(variant: Terms, questions: Sequence[Question]) -> dict[Question, Gap]:
    gaps = {question: _gap(variant, question) for question in questions if variant.answer(question)}
    for kinds in _FAMILIES:
        tests = corrected_once({q: gap.test for q, gap in gaps.items() if q.kind in kinds})
        gaps |= {question: replace(gaps[question], test=test) for question, test in tests.items()}
    return gaps


def findings_among(gaps: Mapping[Question, Gap]) -> list[Gap]:
    """The significant gaps, gravest first."""
    return _gravest_first(gap for gap in gaps.values() if gap.test.significant)


def harms_among(gaps: Mapping[Question, Gap]) -> list[Gap]:
    """The findings against a group that also stand when every kind of question is allowed for.

    Each kind has its own 5% risk of a false finding, which a headline that may name any of them would add up.
    """
    return _standing(gaps, worse_inside=True)


def favours_among(gaps: Mapping[Question, Gap]) -> list[Gap]:
    """As `harms_among`, for the groups that are served better than the rest."""
    return _standing(gaps, worse_inside=False)


def unsettled_among(gaps: Mapping[Question, Gap]) -> list[Gap]:
    """The gaps that would be findings against a group, had it not had annotators of its own."""
    return [
        gap
        for question, gap in gaps.items()
        if question.of_items and question.of_items.has_own_annotators and isinstance(gap.test, Guarded)
        if gap.worse_inside and not gap.test.significant and gap.test.main.p < ALPHA / len(gaps)
    ]


def corrected_once(tests: Mapping[Question, Test]) -> dict[Question, Test]:
    """Holm's correction, in which a question that is asked twice counts once."""
    distinct = {question.essence: test for question, test in tests.items()}
    by_essence = dict(zip(distinct, corrected(list(distinct.values())), strict=True))
    return {q: replace(test, multiplier=by_essence[q.essence].multiplier) for q, test in tests.items()}


def _standing(gaps: Mapping[Question, Gap], worse_inside: bool) -> list[Gap]:
    """The findings in one direction that survive Holm's correction over every question, one-sided."""

    def key(question: Question) -> tuple:
        return question.essence, bool(question.inside[0])

    one_sided = {
        key(question): gap.test.p_uncorrected / 2 if gap.worse_inside == worse_inside else 1.0
        for question, gap in gaps.items()
    }
    adjusted = dict(zip(one_sided, holm(list(one_sided.values())), strict=True))
    return [gap for gap in findings_among(gaps) if adjusted[key(gap.question)] < ALPHA]


def _gravest_first(gaps: Iterable[Gap]) -> list[Gap]:
    return sorted(gaps, key=lambda gap: gap.gravity, reverse=True)


def _gap(variant: Terms, question: Question) -> Gap:
    plain = variant.against_votes(question)
    against_crowd = question.kind in MISTAKES and variant.against_crowd
    sample = variant.sample(question) if against_crowd else plain
    test: Test
    if question.kind not in MISTAKES:
        test = sample.contrast(question)
    else:
        counted = contrasts.Proportions.of(plain.values, plain.inside, plain.unit)
        if against_crowd:  # the fit's interval is approximate, so the exact test of the counts must agree
            test = replace(_if_confirmed(sample.contrast(question), counted), rougher=counted)
        else:
            test = _if_confirmed(counted, _beyond_expectation(variant, question))
    if question.of_items and question.of_items.has_own_annotators:
        test = Guarded.of(test, _beyond_batches(variant, question))
    (inside, outside), by_votes = sample.by_seed.mean(axis=0).tolist(), plain.by_seed.mean(axis=0).tolist()
    return Gap(question, inside, outside, float(plain.values.std()), test, tuple(by_votes), against_crowd)


def _if_confirmed(main: Test, second: Test) -> Guarded:
    return Guarded.of(main, second.p_uncorrected if main.difference * second.difference > 0 else 1.0)


def _beyond_expectation(variant: Terms, question: Question) -> Test:
    """Mistakes beyond those that the model's own probabilities expect, inside minus outside.

    With one vote an item, contested items give even a perfect model more mistakes, but none beyond these.
    """
    assert question.decision and question.of_items
    items, group = variant.items, question.of_items
    overrated = variant.chance(question.decision) - flag_probability(
        items.labels, items.gold, question.decision.classes
    )
    answered = variant.by_run(question.kind, question.decision).mean(axis=0)
    excess = answered * (-overrated if question.kind == MISSES else overrated)
    return contrasts.of_means(excess[group.rows], *group.sides(group.rows))


def _beyond_batches(variant: Terms, question: Question) -> float:
    """For a group with annotators of its own: the p-value of its votes' lean, against other batches'."""
    assert question.of_items and question.of_items.voters
    labels, voters = variant.items.labels, question.of_items.voters
    decisions = [question.decision] if question.decision else Decision.each(labels)
    if decisions[0].one_of_two:
        decisions = decisions[:1]
    each = [
        voters.lean_beyond_batches(
            question.of_items.membership,
            flag_probability(labels, voters.vote, decision.classes),
            variant.chance(decision)[voters.item],
        )
        for decision in decisions
    ]
    return float(np.min(holm(each)))
