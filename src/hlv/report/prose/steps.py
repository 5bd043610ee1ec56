"""What to do after a verdict, as commands that run as they are pasted."""

import json
import shlex
from dataclasses import dataclass

from hlv.analysis.choice import Choice
from hlv.analysis.fairness.changes import FAIRER
from hlv.analysis.fairness.questions import MISTAKES, Question
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import Evidence, best_promise, threshold
from hlv.analysis.quality import Quality
from hlv.analysis.results import Results, Row
from hlv.report.prose.views import by_vote
from hlv.report.prose.wording import number, title
from hlv.scores.individual import INDIVIDUAL_SCORES

_RECALL = 0.9
_LEAST_ERROR, _ERROR_KEPT = 0.05, 0.75  # a suggested promise keeps this share of the top answers' error


@dataclass(frozen=True)
class Step:
    purpose: str
    command: str = ""


def next_steps(result: Results, choice: Choice, measured: Quality) -> list[Step]:
    if result.study.tainted:
        return [Step("Train again with data.split=none, or with folds=5.")]
    run, trained = shlex.quote(str(choice.folder)), choice.best.variant.trained
    ready = choice.picked and measured.beats_constant
    steps = [*_what_would_help(result, choice, ready), *_other_views(result, choice)]
    if choice.picked:
        steps += [*_fairer_rival(result, choice), *_mitigation(result, choice)]
    review = shlex.join(["hlv", "review", str(choice.folder), *_new_groups(choice.best)])
    steps.append(Step("List its clearest errors, and votes worth a second look:", review))
    if choice.picked and (promise := _promise(result, choice, measured)):
        purpose = "Find a threshold that keeps a promise:"
        if not ready:
            purpose = "Its probabilities do say something, so a threshold may make them useful:"
        steps.append(Step(purpose, f"hlv decide {run} {promise}"))
    if ready and trained:
        has_faults = choice.best.harms or measured.catches_few
        steps.append(
            Step(
                "Ship it only if you can accept the faults above:" if has_faults else "Ship it:",
                f"hlv export {run} --out model",
            )
        )
    return steps


def _what_would_help(result: Results, choice: Choice, ready: bool) -> list[Step]:
    best, steps = choice.best, []
    if not best.variant.trained or best.variant.kind.trivial:
        return []
    if not ready and not best.variant.runs[0].run.record.get("machines_alone"):
        steps.append(Step("To do better, label more items, or try a stronger encoder (model=...)."))
    ties_baseline = any(row.label == result.baselines.get(best.label) for row in choice.tied)
    if (ties_baseline or not ready) and not result.study.record.get("folds"):
        steps.append(Step("For more evidence, train again with folds=5, which tests on every item."))
    return steps


def _other_views(result: Results, choice: Choice) -> list[Step]:
    """Settings of `hlv report` that would suit these runs better."""
    steps, several_classes = [], len(result.study.items.labels.classes) > 2
    if not result.weighting["flag"] and several_classes and _harms(choice.best):
        steps.append(
            Step("To see mistakes as you would act on them, add 'fairness.flag=[CLASS,...]' to `hlv report`.")
        )
    if result.objective in INDIVIDUAL_SCORES and not by_vote(result):
        steps.append(
            Step(
                "This verdict is on the crowd's view. For each annotator's, which the runs were trained for, "
                f"add --judge {result.objective} to `hlv report`."
            )
        )
    return steps


def _fairer_rival(result: Results, choice: Choice) -> list[Step]:
    for row in result.rows:
        if result.fairer(row) == FAIRER and result.baselines[row.label] == choice.best.label:
            score = f"{title(result.judge)} of {number(row.scores[result.judge].mean, result.judge)}"
            folder = row.variant.runs[0].run.folder
            return [Step(f"If the gaps matter more, use {row.label}, with a {score}: {folder}")]
    return []


def _promise(result: Results, choice: Choice, measured: Quality) -> str | None:
    """The options of a promise that the pick's test items support."""
    tested = next(one for one in choice.best.variant.runs if one.run.folder == choice.folder)
    if not (items := tested.items.unseen()).ids:
        return None
    if measured.flagged:
        flag, promise = measured.flagged.decision.classes, Promise("recall", _RECALL)
    else:
        error = _ERROR_KEPT * (1 - choice.best.scores["micro_f1"].mean)
        flag, promise = (), Promise("max_error", round(max(error, _LEAST_ERROR), 2))
    evidence = Evidence.of(Rule(items.labels, promise, flag), items, tested.run.record.get("folds"))
    if threshold(evidence) is None:
        if not (supported := best_promise(evidence)):
            return None
        promise = supported[0]
    return " ".join([*(flag_option(items.labels.classes[k]) for k in flag), promise.option])


def flag_option(name: str) -> str:
    """`--flag` for one class, since a name can hold a comma. A name that starts with a dash needs `=`."""
    return f"--flag{'=' if name.startswith('-') else ' '}{shlex.quote(name)}"


def _mitigation(result: Results, choice: Choice) -> list[Step]:
    """The command that tries `reweigh`, if the pick's mistakes fall on a group.

    Where the pick takes no weights, the command is for the variant most like it that does.
    """
    harms, members = _harms(choice.best), choice.best.variant.runs[0].run.record.get("members", [])
    able = [row for row in result.rows if {"lr", "reweigh"} & row.variant.runs[0].run.config.keys()]
    if not harms or not able or any("reweigh" in row.variant.settings for row in result.rows):
        return []

    def distance(row: Row) -> tuple[bool, bool, bool, float]:
        name = row.variant.runs[0].run.name
        error = row.scores[result.judge].mean * (-1 if choice.higher_is_better else 1)
        return row is not choice.best, not harms & _harms(row), name not in members, error

    row = min(able, key=distance)
    runs = [tested.run for tested in row.variant.runs]
    seeds = ",".join(str(run.record["seed"]) for run in runs)
    words = ["hlv", "train", "-m", str(runs[0].folder), "reweigh=0,0.5,1", f"seed={seeds}", *_new_groups(row)]
    if (flag := result.weighting["flag"]) != runs[0].config["fairness"].get("flag"):
        words.append(f"fairness.flag={json.dumps(flag, ensure_ascii=False)}")
    which = "" if row is choice.best else f" (with {row.label}, as the pick takes no weights)"
    purpose = (
        f"See what narrowing the gap costs{which}, beside just moving the threshold. It replaces this report:"
    )
    return [Step(purpose, shlex.join(words))]


def _new_groups(row: Row) -> list[str]:
    """The `data.*` settings that gave this report groups which the runs were not trained with."""
    return list(row.variant.runs[0].run.record.get("regrouped_by", ()))


def _harms(row: Row) -> set[Question]:
    return {gap.question for gap in row.harms if gap.question.kind in MISTAKES}
