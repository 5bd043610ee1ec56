"""All that a report says about a study's machines, from their run folders."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from hlv.analysis.choice import choose
from hlv.analysis.machines.buying import Advice, Design, advise
from hlv.analysis.machines.comparing import Difference, difference, needed_machines
from hlv.analysis.machines.sampling import Imbalance, find_imbalance
from hlv.analysis.machines.shares import Share, corrected_shares
from hlv.analysis.machines.verdicts import Candidate, Judgement, judge_machines
from hlv.analysis.results import Results, Row
from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.predictions import Predictions
from hlv.core.votes import IN
from hlv.runs.folder import Run
from hlv.runs.machine_answers import MachineAnswers, read_answers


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
    imbalance: Imbalance | None  # with one, the shares cannot be trusted
    shares: Mapping[str, Share] | None  # None with too few voted items
    group_shares: Mapping[str, Mapping[str, Share] | None]

    @property
    def run(self) -> Run:
        return self.row.variant.runs[0].run

    @property
    def harmed(self) -> list[str]:
        """The groups, of items or of annotators, that its calibrated answers are shown to serve worse."""
        return list(dict.fromkeys(gap.question.group for gap in self.row.harms))


@dataclass(frozen=True, eq=False)
class Vetting:
    """A study's machines."""

    result: Results
    machines: list[Vetted]  # the best first
    tied: list[Vetted]  # those that the votes cannot tell from the best
    together: Difference | None  # several machines combined, against the best one alone
    counter: Vetted  # the machine whose shares the report gives: the best whose shares can be trusted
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
    imbalances = _imbalances(answers, result.study.items)
    machines = [
        Vetted(
            needed_machines(row)[0],
            row,
            answers[row],
            judgement,
            imbalances[row],
            _shares(candidate.raw, answers[row], None),
            {name: _shares(candidate.raw, answers[row], g) for g, name in enumerate(candidate.raw.groups)},
        )
        for row, candidate, judgement in zip(
            answers, candidates, judge_machines(candidates, asked.epsilon), strict=True
        )
    ]
    choice = choose(replace(result, rows=list(answers)))
    machines.sort(key=lambda machine: (machine.row is not choice.best, -machine.judgement.gain.difference))
    combined = [row for row in calibrations if len(needed_machines(row)) > 1]
    largest = max(combined, key=lambda row: len(needed_machines(row)), default=None)
    counter = next((machine for machine in machines if not machine.imbalance), machines[0])
    return Vetting(
        result,
        machines,
        [machine for machine in machines if machine.row in choice.tied],
        largest and difference(result, largest, choice.best),
        counter,
        *_advice(counter, result.study.items, asked.margin),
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


def _shares(voted: Predictions, stored: MachineAnswers, group: int | None) -> dict[str, Share] | None:
    """Over all the items, or over those of the group at this position."""
    others = np.ones(len(stored.ids), bool)
    others[stored.rows_of(voted.ids)] = False
    if group is not None:
        others &= stored.membership[:, group] == IN
        voted = voted.take(voted.membership[:, group] == IN)
    clusters = None if stored.clusters is None else stored.clusters[others]
    return corrected_shares(voted, stored.answers[others], clusters)


def _imbalances(answers: Mapping[Row, MachineAnswers], items: Predictions) -> dict[Row, Imbalance | None]:
    """A sample that was chosen by one machine's answers is not random for the others either.

    But a machine that was run on the voted items alone spoils only its own shares.
    """
    any_one = next(iter(answers.values()))
    features = {
        f"in the group “{name}”": any_one.membership[:, g] == IN for g, name in enumerate(items.groups)
    }
    own = {}
    for row, stored in answers.items():
        name = needed_machines(row)[0]
        unanswered = {f"without a usable answer from {name}": stored.unusable}
        own[row] = find_imbalance(unanswered, stored.tested, stored.clusters)
        if not own[row]:
            columns = zip(items.labels.classes, stored.answers.T, strict=True)
            features |= {f"“{label}” according to {name}": column for label, column in columns}
    shared = find_imbalance(features, any_one.tested, any_one.clusters)
    return {row: own[row] or shared for row in answers}


def _advice(machine: Vetted, items: Predictions, margin: float) -> tuple[str | None, Advice | None]:
    shares = machine.shares
    if machine.imbalance or not shares:
        return None, None
    widest = max(shares, key=lambda name: shares[name].variance.margin())
    variance = shares[widest].variance
    people = len(set(items.by_vote.annotators)) if variance.people and items.by_vote else None
    now = Design(people, len(items.ids), 1.0 if items.votes is None else float(items.votes.mean()))
    return widest, advise(variance, now, len(machine.answers.ids), margin)
