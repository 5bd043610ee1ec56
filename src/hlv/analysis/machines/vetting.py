"""All that a report says about a study's machines, from their run folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from hlv.analysis.choice import choose
from hlv.analysis.machines.buying import Advice, Design, advise
from hlv.analysis.machines.comparing import Difference, difference, needed_machines
from hlv.analysis.machines.sampling import PLAINLY, Imbalance, find_imbalance
from hlv.analysis.machines.shares import Share, corrected_shares
from hlv.analysis.machines.verdicts import Candidate, Judgement, judge_machines
from hlv.analysis.quality import Flagged, measure_flagged, rare_class
from hlv.analysis.results import Results, Row
from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.predictions import Predictions
from hlv.core.votes import IN, UNKNOWN
from hlv.runs.folder import Run
from hlv.runs.machine_answers import MachineAnswers, read_answers
from hlv.scores.decisions import Decision, flagged_classes


@dataclass(frozen=True)
class VetSettings:
    """The `vet.*` settings."""

    # A machine's labels may match this much less of the votes than an annotator's, as they cost less.
    epsilon: Annotated[float, Field(ge=0, lt=1)] = 0.1
    # Half the width that the user wants of a share's interval.
    margin: Annotated[float, Field(gt=0, lt=0.5)] = 0.05


@dataclass(frozen=True, eq=False)
class Vetted:
    """One machine."""

    name: str
    row: Row
    answers: MachineAnswers
    judgement: Judgement
    covered: np.ndarray  # [T], the items that its shares speak for: all, unless it was run on only some
    shares: Mapping[str, Share] | None  # None with too few voted items
    group_shares: Mapping[str, Mapping[str, Share] | None]
    flagged: Flagged | None  # what its own labels catch of a flagged or rare class
    unusable_in: Mapping[str, Imbalance]  # the groups in which it plainly gives fewer usable answers

    @property
    def run(self) -> Run:
        return self.row.variant.runs[0].run

    @property
    def harmed(self) -> list[str]:
        """The groups, of items or of annotators, that it is shown to serve worse or to answer less often."""
        return list(dict.fromkeys([*self.unusable_in, *(gap.question.group for gap in self.row.harms)]))


@dataclass(frozen=True, eq=False)
class Vetting:
    """A study's machines."""

    result: Results
    machines: list[Vetted]  # the best first
    tied: list[Vetted]  # those that the votes cannot tell from the best
    together: Difference | None  # several machines combined, against the best one alone
    imbalance: Imbalance | None  # between voted items and the rest; with one, no share can be trusted
    counter: Vetted  # the machine whose shares the report gives: the best of those that cover most items
    widest_class: str | None  # whose share is least certain, and so the subject of the advice
    advice: Advice | None
    epsilon: float

    @property
    def best(self) -> Vetted:
        return self.machines[0]


def vet_study(result: Results, asked: VetSettings) -> Vetting | None:
    """None if the study has no run of a single machine."""
    calibrations = [row for row in result.rows if row.variant.runs[0].run.record.get("machines_alone")]
    answers = _stored_answers([row for row in calibrations if len(needed_machines(row)) == 1], result)
    if not answers:
        return None
    prior = np.array(result.study.record["prior"], np.float64)
    candidates = [_candidate(row, own, prior) for row, own in answers.items()]
    judgements = judge_machines(candidates, asked.epsilon)
    machines = [
        _vetted(row, answers[row], candidate, judgement, _decision(result))
        for row, candidate, judgement in zip(answers, candidates, judgements, strict=True)
    ]
    choice = choose(replace(result, rows=list(answers)))
    machines.sort(key=lambda machine: (machine.row is not choice.best, -machine.judgement.gain.difference))
    combined = [row for row in calibrations if len(needed_machines(row)) > 1]
    largest = max(combined, key=lambda row: len(needed_machines(row)), default=None)
    counter = max(machines, key=lambda machine: machine.covered.sum())
    imbalance = _imbalance(machines, result.study.items)
    widest_class, advice = (None, None) if imbalance else _advice(counter, result.study.items, asked.margin)
    return Vetting(
        result,
        machines,
        [machine for machine in machines if machine.row in choice.tied],
        difference(result, largest, choice.best) if largest else None,
        imbalance,
        counter,
        widest_class,
        advice,
        asked.epsilon,
    )


def _stored_answers(rows: list[Row], result: Results) -> dict[Row, MachineAnswers]:
    answers = {}
    for row in rows:
        try:
            answers[row] = read_answers(row.variant.runs[0].run, result.study.items.groups)
        except InputError as error:
            warn(f"The machine {needed_machines(row)[0]} is not judged: {error}")
    return answers


def _candidate(row: Row, stored: MachineAnswers, prior: np.ndarray) -> Candidate:
    items = row.variant.runs[0].items
    rows = stored.rows_of(items.ids)
    return Candidate(items, stored.answers[rows], stored.unusable[rows], stored.blank[rows], prior)


def _decision(result: Results) -> Decision | None:
    """The classes that the user flags, or else the rarer of two."""
    items = result.study.items
    if flag := result.weighting["flag"]:
        return Decision(tuple(flagged_classes(items.labels, flag)), merged=True)
    return rare_class(items)


def _vetted(
    row: Row, stored: MachineAnswers, candidate: Candidate, judgement: Judgement, decision: Decision | None
) -> Vetted:
    voted = candidate.raw
    # Blanks that fall plainly more on the voted items, or on the rest, are items that it was not run on.
    was_run_on_some = find_imbalance({"blank": stored.blank}, stored.tested, stored.clusters)
    covered = ~stored.blank if was_run_on_some else np.ones(len(stored.ids), bool)
    rows = stored.rows_of(voted.ids)
    unvoted = covered.copy()
    unvoted[rows] = False

    def shares(of_voted: np.ndarray, of_unvoted: np.ndarray) -> dict[str, Share] | None:
        clusters = None if stored.clusters is None else stored.clusters[of_unvoted]
        return corrected_shares(voted.take(of_voted), stored.answers[of_unvoted], clusters)

    by_group = {
        name: shares(
            covered[rows] & (voted.membership[:, g] == IN), unvoted & (stored.membership[:, g] == IN)
        )
        for g, name in enumerate(voted.groups)
    }
    overall = shares(covered[rows], unvoted)
    flagged = None
    if decision:  # an unusable answer says nothing, so the usual class stands in for it
        own = np.where(candidate.unusable[:, None], candidate.prior, candidate.answers)
        flagged = measure_flagged(voted, [own], decision)
    unusable_in = _unusable_by_group(stored, voted.groups, covered)
    name = needed_machines(row)[0]
    return Vetted(name, row, stored, judgement, covered, overall, by_group, flagged, unusable_in)


def _unusable_by_group(
    stored: MachineAnswers, groups: Sequence[str], covered: np.ndarray
) -> dict[str, Imbalance]:
    """Here an imbalance's `voted` is the share of unusable answers in the group, and `unvoted` outside."""
    found = {}
    for name, membership in zip(groups, stored.membership.T, strict=True):
        known = covered & (membership != UNKNOWN)
        clusters = None if stored.clusters is None else stored.clusters[known]
        gap = find_imbalance({"unusable": stored.unusable[known]}, membership[known] == IN, clusters)
        if gap and gap.voted > gap.unvoted:
            found[name] = gap
    return found


def _imbalance(machines: Sequence[Vetted], items: Predictions) -> Imbalance | None:
    """A sample that was chosen by one machine's answers is not random for the others either."""
    found = []
    for machine in machines:
        stored, covered = machine.answers, machine.covered
        answers = zip(items.labels.classes, stored.answers[covered].T, strict=True)
        groups = zip(items.groups, stored.membership[covered].T, strict=True)
        features = {f"“{label}” according to {machine.name}": column for label, column in answers}
        features |= {f"in the group “{name}”": column == IN for name, column in groups}
        clusters = None if stored.clusters is None else stored.clusters[covered]
        if own := find_imbalance(features, stored.tested[covered], clusters):
            found.append(replace(own, p=own.p * len(machines)))
    return min((one for one in found if one.p < PLAINLY), key=lambda one: one.p, default=None)


def _advice(machine: Vetted, items: Predictions, margin: float) -> tuple[str | None, Advice | None]:
    shares = machine.shares
    if not shares:
        return None, None
    widest = max(shares, key=lambda name: shares[name].variance.margin())
    variance = shares[widest].variance
    people = len(set(items.by_vote.annotators)) if variance.people and items.by_vote else None
    now = Design(people, len(items.ids), 1.0 if items.votes is None else float(items.votes.mean()))
    return widest, advise(variance, now, int(machine.covered.sum()), margin)
