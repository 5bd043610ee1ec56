"""How good a variant is, in plain terms: beside one annotator, a constant answer and the prior."""

import math

import numpy as np

from hlv.analysis.choice import Choice
from hlv.analysis.quality import Flagged, Quality
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER, WORSE
from hlv.analysis.worth import worth_interval
from hlv.report.prose.views import guess
from hlv.report.prose.wording import FEW_UNITS, heading, number, quoted, title, units
from hlv.scores.decisions import Decision

_NOTABLE = 0.05  # a smaller difference in recall, between the votes' majority and the crowd, goes unsaid


def how_good(result: Results, choice: Choice, measured: Quality) -> list[str]:
    if result.study.tainted:
        return ["Its scores below show memory, not skill."]
    sentences = _against_annotator(result, measured)
    if measured.flagged:
        sentences.append(what_it_catches(result, measured.flagged))
    sentences += _classes_that_never_win(result, measured)
    if choice.picked:
        metric = result.judge
        own, prior = (number(row.scores[metric].mean, metric) for row in (choice.best, result.prior))
        better = "higher" if choice.higher_is_better else "lower"
        sentences.append(
            f"Its {title(metric)} of {own} beats the {prior} of the prior, {guess(result)} "
            f"({better} is better)."
        )
    return sentences


def constant_answer(result: Results, measured: Quality | None = None) -> str:
    """Words for always giving the commonest answer. With `measured`, that may be the user's flag or pass."""
    items, prior = result.study.items, np.array(result.study.record["prior"], np.float64)
    decision: Decision | None = measured.flagged.decision if measured and measured.flagged else None
    if decision and decision.merged:
        return "flagging everything" if decision.taken(items, prior[None])[0] else "flagging nothing"
    given = [name for name, yes in zip(items.labels.classes, items.labels.harden(prior), strict=True) if yes]
    return f"always answering {quoted(given)}" if given else "never choosing a class"


def flagged_name(result: Results, flagged: Flagged) -> str:
    return quoted((result.study.items.labels.classes[k] for k in flagged.decision.classes), last="or")


def _against_annotator(result: Results, measured: Quality) -> list[str]:
    compared, constant = measured.against_annotator, constant_answer(result)
    answer = "yes or no on a class" if result.study.items.labels.multilabel else "top answer"
    model, annotator, fixed = _apart(
        compared.matches.model, compared.matches.annotator, compared.matches.constant
    )
    sentences = [f"Its {answer} matches a vote {model} of the time."]
    if compared.matches.annotator is None:
        sentences.append(
            f"{heading(constant)} does so {fixed} of the time. It cannot be compared with an annotator, as "
            f"{_no_pairs(result)}."
        )
    else:
        outcome = {BETTER: "does better than", WORSE: "does worse than"}.get(
            compared.verdict, "is not shown to differ from"
        )
        no_feat = compared.verdict == BETTER and compared.matches.constant > compared.matches.annotator
        sentences.append(
            f"Another annotator does so {annotator} of the time, and {constant} {fixed}. "
            f"So it {outcome} one annotator{', but so does that constant answer' if no_feat else ''}."
        )
    if steps := compared.steps:
        person = "" if steps.annotator is None else f"another annotator {steps.annotator:.2f}, "
        sentences.append(
            f"On average it is {steps.model:.2f} steps from a vote, {person}and that constant answer "
            f"{steps.constant:.2f}."
        )
    return sentences


def _apart(*shares: float | None) -> list[str]:
    """Shares as percentages, with a decimal where two different ones would otherwise look equal."""
    known = {share for share in shares if share is not None}
    digits = 0 if len({round(100 * share) for share in known}) == len(known) else 1
    return ["" if share is None else f"{share:.{digits}%}" for share in shares]


def what_it_catches(result: Results, flagged: Flagged) -> str:
    name = flagged_name(result, flagged)
    if not flagged.to_flag:
        return f"No test item is {name} by majority, so what it would catch cannot be judged."
    caught = (
        f"It catches {flagged.caught:,.0f} of the {flagged.to_flag:,} items that are {name} by majority "
        f"({flagged.recall:.0%})"
    )
    if flagged.flags:
        caught += f", and {flagged.precision:.0%} of its flags are right."
    else:
        caught += ": it flags nothing."
    crowd = flagged.against_crowd  # which a headline quotes, if the model catches few
    if crowd and (flagged.catches_few or abs(crowd.recall - flagged.recall) >= _NOTABLE):
        caught += (
            " That majority is noisy. By the whole crowd's decision, it would catch about "
            f"{crowd.recall:.0%}, and about {crowd.precision:.0%} would be right."
        )
    if math.isnan(flagged.auc):
        return caught
    return f"{caught} Its AUC is {flagged.auc:.2f}, where 0.5 is chance."


def _classes_that_never_win(result: Results, measured: Quality) -> list[str]:
    if measured.flagged and not measured.flagged.to_flag:  # the sentence on what it catches says so
        return []
    items = result.study.items
    names = [items.labels.classes[k] for k in np.flatnonzero(items.hard.sum(axis=0) == 0)]
    if not names:
        return []
    return [f"No test item is {quoted(names, last='or')} by majority, so misses of that cannot be judged."]


def _no_pairs(result: Results) -> str:
    if result.study.items.votes is None:
        return "these runs do not record the number of votes on each item"
    return "no item has two votes"


def worth(result: Results, row: Row) -> str:
    """A variant's worth in annotators. That figure flatters, so the prior's always stands beside it."""
    if result.study.tainted:
        return ""
    if "avoidable_error" not in row.scores:
        return f"How many annotators it is worth cannot be judged, as {_no_pairs(result)}."
    if result.units < FEW_UNITS:
        return f"How many annotators it is worth cannot be judged from {units(result)}."
    low, high = worth_interval([tested.items for tested in row.variant.runs])
    if "annotators_worth" not in row.scores:
        own = "is as close to the crowd as these votes can measure"
    else:
        ends = f"{low:.1f} to {high:.1f}" if math.isfinite(high) else f"{low:.1f} or more"
        own = f"is worth {row.scores['annotators_worth'].mean:.1f} annotators (95% interval {ends})"
    prior = "is as close as the votes can measure"
    if "annotators_worth" in result.prior.scores:
        prior = f"is worth {result.prior.scores['annotators_worth'].mean:.1f}"
    return (
        f"{row.label} {own}, and the prior, which never reads the text, {prior}. Worth is the number of "
        "people whose average would come as close to the whole crowd. It sets a probability against a "
        "single vote, which flatters any model."
    )
