"""One variant's values on each question about a group. Less is better, but for a lean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hlv.analysis.fairness import contrasts
from hlv.analysis.fairness.crowd import Crowd, can_correct
from hlv.analysis.fairness.questions import ERROR, MISSES, MISTAKES, OF_PEOPLE, ItemGroup, Question
from hlv.analysis.significance import TTest
from hlv.analysis.two_way import added_by_annotators, effective_count
from hlv.analysis.voters import Voters
from hlv.analysis.worth import error_by_vote
from hlv.core.predictions import Predictions
from hlv.core.votes import IN, OUT
from hlv.scores.decisions import Decision, flag_probability
from hlv.scores.soft import SCORES, Items

_MOST_FREEDOM = 3
"""Times the annotators' own degrees of freedom. A small panel often looks more alike than people are, and
Welch's rule would then hardly count it. Theirs alone would hide even a gross fault from a panel of three."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Values whose means inside and outside a group are a question's two figures."""

    rows: np.ndarray  # [n]
    inside: np.ndarray  # [n]
    unit: np.ndarray | None  # [n]
    values: np.ndarray  # [n], means over seeds
    by_seed: np.ndarray  # [R, 2], each seed's figures inside and outside
    of_vote: np.ndarray | None = None  # for a group of items, what each vote adds to its item's value, [M]
    unshown: float = 0.0  # any variance of the gap that the values do not show

    def contrast(self, question: Question, noise: contrasts.Noise = ()) -> TTest:
        """Inside minus outside, with the noise of the items, of who voted, and any other."""
        if question.annotator is not None and self.unit is not None:
            return contrasts.of_people(self.values, self.inside, question.annotator, self.unit, noise)
        added, freedom = 0.0, np.inf
        if question.of_items and (voters := question.of_items.voters) and voters.annotator.any():
            added, freedom = self._from_annotators(voters, len(question.of_items.membership))
        parts = [*noise, (self.unshown, np.inf), (added, freedom)]
        test = contrasts.of_means(self.values, self.inside, self.unit, parts)
        return replace(test, freedom=min(test.freedom, _MOST_FREEDOM * freedom))

    def _from_annotators(self, voters: Voters, items: int) -> tuple[float, float]:
        assert self.of_vote is not None
        shares, people = np.zeros(len(voters.item)), []
        for sign, rows in ((1, self.rows[self.inside]), (-1, self.rows[~self.inside])):
            own = np.flatnonzero(np.bincount(rows, minlength=items)[voters.item])
            if len(own):
                weight, values = voters.weight[own], self.of_vote[own]
                shares[own] = sign * weight * (values - weight @ values / weight.sum()) / len(rows)
                people.append(effective_count(voters.annotator[own]))
        return added_by_annotators(shares, voters.annotator)[0], max(min(people, default=1) - 1, 1)


@dataclass(frozen=True, eq=False)
class Terms:
    """One variant's runs, and the values per item or vote that its gaps are means of. It caches them."""

    runs: Sequence[Predictions]
    _values: dict[tuple[str, Decision | None], np.ndarray] = field(default_factory=dict)
    _crowds: dict[Decision, Crowd] = field(default_factory=dict)
    _errors: dict[Voters, np.ndarray] = field(default_factory=dict)

    @property
    def items(self) -> Predictions:
        """The first run, for what all of them share: the votes and the groups."""
        return self.runs[0]

    @cached_property
    def pred(self) -> np.ndarray:
        return np.mean([run.pred for run in self.runs], axis=0)

    @cached_property
    def brier(self) -> float:
        return float(np.mean([SCORES["brier"](run) for run in self.runs]))

    @cached_property
    def against_crowd(self) -> bool:
        """Whether mistakes can be counted against the crowd, and not only against the votes."""
        return can_correct(self.items)

    def answer(self, question: Question) -> bool:
        has_votes = question.kind not in OF_PEOPLE or all(run.by_vote for run in self.runs)
        return has_votes and question.answerable

    def by_run(self, kind: str, decision: Decision | None) -> np.ndarray:
        """A value for each seed and item or, for OF_PEOPLE, vote. For MISTAKES, the answer that is one."""
        if (kind, decision) not in self._values:
            self._values[kind, decision] = np.stack([_values(kind, decision, run) for run in self.runs])
        return self._values[kind, decision]

    def against_votes(self, question: Question) -> Sample:
        """The plain values, which take the majority of an item's votes for the truth."""
        values, inside = self.by_run(question.kind, question.decision)[:, question.rows], question.inside
        by_seed = np.stack([values[:, side].mean(axis=1) for side in (inside, ~inside)], axis=1)
        of_vote = None
        if question.of_items and (voters := question.of_items.voters):
            of_vote = self._error_by_vote(voters) if question.kind == ERROR else np.zeros(len(voters.item))
        return Sample(question.rows, inside, question.unit, values.mean(axis=0), by_seed, of_vote)

    def sample(self, question: Question) -> Sample:
        """What a question is judged on: for MISTAKES, the crowd's decision where that can be told."""
        if question.kind not in MISTAKES or not self.against_crowd:
            return self.against_votes(question)
        assert question.decision and question.of_items
        group, misses = question.of_items, question.kind == MISSES
        wrong = self.by_run(question.kind, question.decision)
        crowd, flagged = self._crowd(question.decision), ~wrong if misses else wrong
        rates = [crowd.rate(2 * group.column + side, flagged, misses) for side in (0, 1)]
        inside, unit = group.sides(group.rows)
        values = np.empty(len(inside))
        values[inside], values[~inside] = rates[0].values, rates[1].values
        return Sample(
            group.rows,
            inside,
            unit,
            values,
            by_seed=np.stack([rate.by_seed for rate in rates], axis=1),
            of_vote=self._rate_by_vote(group, question.decision, values),
            unshown=sum(rate.from_prior for rate in rates),
        )

    def chance(self, decision: Decision) -> np.ndarray:
        """The probability that the variant gives a decision's classes, [N]."""
        return flag_probability(self.items.labels, self.pred, decision.classes)

    def _crowd(self, decision: Decision) -> Crowd:
        if decision not in self._crowds:
            sides = [np.flatnonzero(column == s) for column in self.items.membership.T for s in (IN, OUT)]
            self._crowds[decision] = Crowd.of(self.items, self.pred, decision, sides)
        return self._crowds[decision]

    def _error_by_vote(self, voters: Voters) -> np.ndarray:
        if voters not in self._errors:
            self._errors[voters] = 2 * error_by_vote(self.items, self.pred, voters.item, voters.vote)
        return self._errors[voters]

    def _rate_by_vote(self, group: ItemGroup, decision: Decision, values: np.ndarray) -> np.ndarray | None:
        """Each vote's surprise, times how steeply the values of its side follow their items' surprise."""
        if (voters := group.voters) is None:
            return None
        labels, expected = self.items.labels, self.chance(decision)
        surprise = (flag_probability(labels, self.items.gold, decision.classes) - expected)[group.rows]
        slope, (inside, _) = np.zeros(len(expected)), group.sides(group.rows)
        for side in (inside, ~inside):
            centred = surprise[side] - surprise[side].mean()
            slope[group.rows[side]] = centred @ values[side] / max(centred @ centred, 1e-12)
        given = flag_probability(labels, voters.vote, decision.classes)
        return slope[voters.item] * (given - expected[voters.item])


def _values(kind: str, decision: Decision | None, run: Predictions) -> np.ndarray:
    if kind == ERROR:
        return SCORES[ERROR].terms(run)[:, 0, 0]
    if kind in MISTAKES:
        assert decision
        return decision.taken(run, run.pred) != (kind == MISSES)
    votes = run.by_vote
    assert votes
    if decision is None:
        return SCORES["brier"].terms(Items(run.labels, votes.vote, votes.pred))[:, 0, 0]
    given, expected = (
        flag_probability(run.labels, side, decision.classes) for side in (votes.vote, votes.pred)
    )
    return given - expected
