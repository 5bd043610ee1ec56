"""The questions that a test split can answer about groups of items and of annotators."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hlv.analysis.fairness.contrasts import fewest_units
from hlv.analysis.two_way import units_of
from hlv.analysis.voters import Voters
from hlv.core.predictions import Predictions
from hlv.core.votes import IN, UNKNOWN
from hlv.scores.decisions import Decision, flag_probability

ERROR, FALSE_FLAGS, MISSES = "avoidable_error", "false_flags", "misses"
ANNOTATOR_ERROR, LEAN = "annotator_error", "annotator_lean"
MISTAKES, OF_PEOPLE = (FALSE_FLAGS, MISSES), (ANNOTATOR_ERROR, LEAN)

FEWEST = {ERROR: 20, FALSE_FLAGS: 5, MISSES: 5, ANNOTATOR_ERROR: 20, LEAN: 20}
"""The items, or clusters, that each side of a group needs."""
FEWEST_ANNOTATORS = 2


@dataclass(frozen=True, eq=False)
class ItemGroup:
    """What the questions about one group of items have in common."""

    column: int  # in `Predictions.membership`
    membership: np.ndarray  # [N]
    units: np.ndarray | None  # [N], the codes of clusters
    voters: Voters | None

    @cached_property
    def rows(self) -> np.ndarray:
        """The items whose membership is known."""
        return np.flatnonzero(self.membership != UNKNOWN)

    @cached_property
    def has_own_annotators(self) -> bool:
        return self.voters is not None and self.voters.line_up_with(self.membership)

    def sides(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Whether each of these items is inside, and its cluster."""
        return self.membership[rows] == IN, None if self.units is None else self.units[rows]


@dataclass(frozen=True, eq=False)
class Question:
    kind: str
    decision: Decision | None
    group: str
    # [n], positions among the votes for OF_PEOPLE, else among the items. For MISTAKES, those on which the
    # mistake can be made by the majority of their votes.
    rows: np.ndarray
    inside: np.ndarray  # [n]
    unit: np.ndarray | None  # [n], codes of the independent things; None if each row is one
    annotator: np.ndarray | None = None  # [n] codes, for OF_PEOPLE
    of_items: ItemGroup | None = None  # for the other kinds

    @cached_property
    def answerable(self) -> bool:
        people = self.annotator is None or fewest_units(self.inside, self.annotator) >= FEWEST_ANNOTATORS
        return people and fewest_units(self.inside, self.unit) >= FEWEST[self.kind]

    @cached_property
    def essence(self) -> tuple:
        """A key that is equal for two questions that ask the same thing.

        That happens to two groups that are each other's outside, and with two classes, where a miss of one
        is a false flag of the other.
        """
        mirrored = self.kind in MISTAKES and self.decision is not None and self.decision.one_of_two
        about = MISTAKES if mirrored else (self.kind, self.decision)
        return about, self.rows.tobytes(), (self.inside ^ self.inside[0]).tobytes()


def questions(items: Predictions, flag: Sequence[int] | None) -> list[Question]:
    """Every question about every group, answerable or not. `flag` holds the user's classes to act on."""
    decisions = [Decision(tuple(flag), merged=True)] if flag else Decision.each(items.labels)
    return [*_about_items(items, decisions), *_about_people(items, decisions)]


def _about_items(items: Predictions, decisions: Sequence[Decision]) -> Iterator[Question]:
    units, voters = None if items.clusters is None else units_of(items), Voters.of(items)
    asked: list[tuple[str, Decision | None, np.ndarray]] = [
        (ERROR, None, np.zeros(len(items.ids), bool) if items.votes is None else items.votes > 1)
    ]
    for decision in decisions:
        deserved = decision.deserved(items)
        asked += [(FALSE_FLAGS, decision, ~deserved), (MISSES, decision, deserved)]
    for column, name in enumerate(items.groups):
        group = ItemGroup(column, np.ascontiguousarray(items.membership[:, column]), units, voters)
        for kind, about, counted in asked:
            rows = group.rows[counted[group.rows]]
            yield Question(kind, about, name, rows, *group.sides(rows), of_items=group)


def _about_people(items: Predictions, decisions: Sequence[Decision]) -> Iterator[Question]:
    if (votes := items.by_vote) is None or not votes.traits:
        return
    if decisions[0].one_of_two:  # a lean to one class is a lean from the other
        decisions = decisions[1:]
    who, unit = pd.factorize(votes.annotators)[0], units_of(items)[votes.item]
    for trait, values in votes.traits.items():
        codes, names = pd.factorize(values, sort=True)
        rows = np.flatnonzero(codes >= 0)
        for code, name in enumerate(names):
            sides = f"{trait}={name}", rows, codes[rows] == code, unit[rows], who[rows]
            yield Question(ANNOTATOR_ERROR, None, *sides)
            yield from (Question(LEAN, decision, *sides) for decision in decisions)


def votes_own(question: Question, items: Predictions) -> np.ndarray | None:
    """Each row's share of votes against the majority or, for a lean, whether it is for the classes."""
    if question.decision is None:
        return None
    votes = items.by_vote.vote if items.by_vote and question.kind == LEAN else items.gold
    share = flag_probability(items.labels, votes[question.rows], question.decision.classes)
    return 1 - share if question.kind == MISSES else share
