"""The first screen: what to use, how good it is, who is harmed, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass

from hlv.analysis.choice import Choice, choose
from hlv.analysis.fairness.questions import MISTAKES, OF_PEOPLE
from hlv.analysis.quality import Quality, measure_quality
from hlv.analysis.results import Results
from hlv.analysis.significance import FEWEST_UNITS
from hlv.report.prose.findings import harmed_groups, who_is_harmed
from hlv.report.prose.limits import limits
from hlv.report.prose.people import who_votes
from hlv.report.prose.pick import punished_for_certainty, what_to_use
from hlv.report.prose.quality import constant_answer, flagged_name, how_good, worth
from hlv.report.prose.rivals import about_others
from hlv.report.prose.steps import Step, next_steps
from hlv.report.prose.views import guess
from hlv.report.prose.warnings import warnings
from hlv.report.prose.wording import units
from hlv.report.section import Section


@dataclass(frozen=True)
class Summary:
    """The first screen of one study. Each list holds sentences, under one of the screen's headings."""

    warnings: list[str]
    headline: str
    method: list[str]  # what to use
    quality: list[str]  # how good it is
    worth: str  # below the first screen
    fairness: list[str]  # who is harmed
    people: list[str]  # whether it helps to know who votes
    next: list[Step]
    limits: list[str]
    ready: bool  # whether the report advises shipping
    harmed: list[str]  # the groups that the first screen says the best variant harms
    choice: Choice
    measured: Quality  # the best variant's figures, behind `quality`


def summarise(result: Results, sections: Sequence[Section] = ()) -> Summary:
    """Each of the report's `sections` may add a sentence on who is harmed."""
    choice = choose(result)
    measured = measure_quality(result, choice.best)
    ready = choice.picked and measured.beats_constant
    return Summary(
        warnings=warnings(result),
        headline=_headline(result, choice, measured),
        method=what_to_use(result, choice),
        quality=how_good(result, choice, measured),
        worth=worth(result, choice.best),
        fairness=[
            *who_is_harmed(result, choice.best),
            *filter(None, (section.first_screen.get(result.study.name) for section in sections)),
            *about_others(result, choice.best),
        ],
        people=who_votes(result),
        next=next_steps(result, choice, measured),
        limits=limits(result, choice.best),
        ready=ready,
        harmed=harmed_groups(result, choice.best),
        choice=choice,
        measured=measured,
    )


def _headline(result: Results, choice: Choice, measured: Quality) -> str:
    name = choice.best.label
    if result.study.tainted:
        return "No verdict: the test texts are also in train."
    if result.units < FEWEST_UNITS:
        return f"No verdict: nothing can be tested on {units(result)}."
    if not choice.picked and choice.best.label in punished_for_certainty(result):
        return f"No method is shown to beat the prior, but {name} is punished for giving hard labels."
    if not choice.picked:
        return f"No method is shown to beat the prior, {guess(result)}."
    if not measured.beats_constant:
        return f"Not ready: {name} is not shown to decide better than {constant_answer(result, measured)}."
    faults = []
    if (flagged := measured.flagged) and flagged.against_crowd and flagged.catches_few:
        recall = flagged.against_crowd.recall
        faults.append(f"it catches only about {recall:.0%} of the {flagged_name(result, flagged)} items")
    if choice.best.harms:
        question = choice.best.harms[0].question
        if question.kind in OF_PEOPLE:
            faults.append(f"its mistakes fall more on the annotators “{question.group}”")
        elif question.kind in MISTAKES:
            faults.append(f"its mistakes fall more on the group “{question.group}”")
        else:
            faults.append(f"it does worse on the group “{question.group}”")
    return f"Use {name}, but {', and '.join(faults)}." if faults else f"Use {name}."
