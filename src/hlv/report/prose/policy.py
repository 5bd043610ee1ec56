"""A policy in plain words: its promise, its cost, and what the promise does not cover."""

from hlv.analysis.fairness.crowd import can_correct
from hlv.analysis.policies.costs import Costs
from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import CONFIDENCE, Evidence, best_promise, fewest_items
from hlv.core.predictions import Predictions
from hlv.report.prose.steps import flag_option
from hlv.report.prose.wording import count, quoted
from hlv.runs.folder import Run


def percent(share: float) -> str:
    """A share as a percentage, with a decimal where rounding would give 0% or 100%."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share in (0, 1) else f"{share:.1%}"


def promised(promise: Promise) -> str:
    value = f"{promise.value * 100:g}%"
    return f"at most {value} error" if promise.defers else f"at least {value} {promise.kind}"


def flagged(rule: Rule) -> str:
    return quoted((rule.labels.classes[k] for k in rule.flag), last="or")


def summary(rule: Rule, cut: float, costs: Costs) -> list[str]:
    """Sentences on what a policy with the threshold `cut` does, what it promises and what that costs."""
    value, rates = f"{rule.promise.value * 100:g}%", costs.overall
    if rule.promise.defers:
        answer = f"flag {flagged(rule)} or pass" if rule.flag else "give the likeliest answer"
        does = f"Where the model is at least {cut:.1%} sure, {answer}; defer the rest to a person."
        keeps = f"at most {value} of the items that it decides go against the majority"
        cost = f"It defers {_counted(rates['deferred'], ' of items')}."
    else:
        does = f"Flag an item when the probability of {flagged(rule)} is at least {cut:.3f}."
        keeps = {
            "precision": f"at least {value} of the items that it flags are {flagged(rule)} by majority",
            "recall": f"it flags at least {value} of the items that are {flagged(rule)} by majority",
        }[rule.promise.kind]
        cost = (
            f"It flags {_counted(rates['flagged'], ' of items')}, and misses "
            f"{_counted(rates['missed'], ' of those that it should flag')}. "
            f"Of its flags, {_counted(rates['precision'], ' are right')}."
        )
    sentences = [does, f"The promise, with {CONFIDENCE:.0%} confidence: {keeps}.", cost]
    if cut == 0:
        sentences += [
            "The model keeps that with no help. A stricter promise would defer some items."
            if rule.promise.defers
            else "Flagging everything keeps that promise, so this policy makes no use of the model."
        ]
    if costs.broken_in:
        sentences += [f"The promise is for all items together. It fails within {quoted(costs.broken_in)}."]
    elif costs.groups:
        sentences += ["The promise is for all items together, and not for each group."]
    return sentences


def covers(run: Run, promise: Promise, items: Predictions, left_out: int, on_dev: Rate | None) -> list[str]:
    """What the promise rests on. `on_dev` counts the policy's mistakes on the dev items."""
    folds = run.record.get("folds")
    basis = count(len(items.ids), "item" if folds else "test item")
    if items.clusters is not None:
        basis += f" in {count(len(set(items.clusters)), 'cluster')}"
    sentences = [f"The promise rests on {basis}, and holds for new texts that are like them."]
    if items.clusters is not None:
        sentences += ["Items of one cluster count for less, by an estimate, so the bound is not exact."]
    if run.record.get("steps") is None:
        sentences += ["These predictions were imported: it holds only if their model never saw those items."]
    elif folds:
        sentences += [
            f"Their predictions come from {folds} models that did not train on them. The saved model "
            "trained on all items, so none could check it: the promise assumes that it behaves like those."
        ]
        if promise.kind == "recall":
            sentences += ["The threshold allows for its being somewhat more sure of itself."]
    if not promise.defers and not can_correct(items):
        sentences += [
            "Misses and false flags are against the votes as they stand: it takes two votes an item, and "
            "their number, to estimate them against the crowd."
        ]
    if left_out:
        sentences += [f"Left out: {count(left_out, 'test item')} whose text is also in train."]
    elif items.in_train is None:
        sentences += ["This run does not record which test texts are also in train; any would flatter it."]
    if on_dev is not None and on_dev.of:
        kept = on_dev if promise.defers else Rate(on_dev.of - on_dev.count, on_dev.of)
        sentences += [
            "Dev items are no part of it, since they may have chosen the model. On them its "
            f"{'error' if promise.defers else promise.kind} is {_counted(kept)}."
        ]
    if run.record.get("synthetic"):
        sentences += ["The data is synthetic."]
    return sentences


def refusal(run: Run, rule: Rule, evidence: Evidence) -> str:
    """Why there is no policy, what the data does support, and what would help."""
    promise, rates = rule.promise, list(evidence.candidates.values())
    subject = f" for {flagged(rule)}" if rule.flag else ""
    sentences = [f"The data cannot support {promised(promise)}{subject}, so no policy was written."]
    if not promise.defers and not evidence.hits.any():
        return f"{sentences[0]} No test item has that majority. Flag other classes, or collect more votes."
    if supported := best_promise(evidence):
        best, cut = supported
        reached = float((evidence.scores >= cut).mean())
        cost = f"defers {percent(1 - reached)}" if promise.defers else f"flags {percent(reached)}"
        sentences += [f"It does support {promised(best)} ({best.option}), which {cost} of items."]
    else:
        sentences += ["It supports no promise of this kind."]
    needed, most = fewest_items(promise), max(rate.of for rate in rates)
    if most < 2 * needed or any(rate.share < promise.tolerated and rate.of >= 10 for rate in rates):
        which = {"precision": "flagged items", "recall": "items to flag", "max_error": "decided items"}
        if most < 2 * needed:
            sentences += [f"Even with no mistake, your promise takes {needed:,} {which[promise.kind]}."]
        more = "" if run.record.get("folds") else ": training with folds=5 makes every item one"
        sentences += [f"More test items might show it{more}."]
    else:
        sentences += ["Even its surest predictions are wrong too often: your promise takes a better model."]
    if promise.defers and not rule.flag and (own := run.config.get("fairness", {}).get("flag")):
        options = " ".join(flag_option(str(name)) for name in own)
        sentences += [f"That is for choosing among all the classes. To flag or pass instead, add {options}."]
    return " ".join(sentences)


def _counted(rate: Rate, what: str = "") -> str:
    return f"{percent(rate.share)}{what} ({rate.count:,} of {rate.of:,})" if rate.of else f"none{what}"
