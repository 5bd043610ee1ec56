"""In plain words: each class's true share, what to buy for a narrower interval, and what to do next."""

import shlex
from statistics import mean

from hlv.analysis.against_annotator import constant_answers
from hlv.analysis.machines.buying import ITEMS, PEOPLE, VOTES, Advice
from hlv.analysis.machines.shares import FEWEST_VOTED, PEOPLE_LIKE_THEM
from hlv.analysis.machines.verdicts import ASSISTS, REPLACES
from hlv.analysis.machines.vetting import Vetted, Vetting
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import Evidence, threshold
from hlv.core.predictions import Predictions
from hlv.report.prose.steps import flag_option
from hlv.report.prose.wording import joined, quoted

_PURCHASES = {PEOPLE: "people", ITEMS: "voted items", VOTES: "votes an item"}
_WANTED_ERROR = 0.05
_WANTED_RECALL = 0.9
_LEAST_KEPT = 0.1  # a policy that leaves the machine a smaller share of the items is not worth suggesting
_MOST_ERROR = 0.4


def true_shares(vetting: Vetting) -> list[str]:
    machine, items = vetting.counter, vetting.result.study.items
    if imbalance := vetting.imbalance:
        return [
            "No share can be concluded, as the voted items are plainly not a random sample: "
            f"{imbalance.voted:.0%} of them are {imbalance.feature}, against {imbalance.unvoted:.0%} of the "
            "rest. Have people vote on items that are drawn at random."
        ]
    if not machine.shares:
        return [f"No share can be concluded: it takes votes on {FEWEST_VOTED} independent items."]
    shares = list(machine.shares.values())
    people = len(set(items.by_vote.annotators)) if items.by_vote else 0
    if shares[0].speaks_for == PEOPLE_LIKE_THEM:
        scope = f"The interval speaks for people like the {people:,} who voted; the panel's, for them alone."
    elif people == 1:
        scope = "The interval speaks for this one annotator. What other people would say cannot be concluded."
    else:
        scope = "The interval speaks for this panel only, as the votes do not say who gave them."
    return [
        f"{_source(machine, items)} {scope}"
        + " report.html also has the shares in each group." * bool(items.groups)
    ]


def _source(machine: Vetted, items: Predictions) -> str:
    covered, voted = (
        int(machine.covered.sum()),
        int(machine.covered[machine.answers.rows_of(items.ids)].sum()),
    )
    if covered == voted:
        sentence = f"All of {machine.name}'s {covered:,} items have votes, so the shares are the votes' own."
    else:
        worth = mean(share.worth for share in (machine.shares or {}).values())
        gain = f"as precise as votes alone on {worth:.1f} times as many"
        sentence = (
            f"These are {machine.name}'s labels on {covered:,} items, corrected by the votes on {voted:,}. "
            f"That is {gain if round(worth, 1) > 1 else 'no more precise than the votes alone'}."
        )
    if skipped := len(machine.covered) - covered:
        sentence += f" Nothing can be concluded about the {skipped:,} items that it was not run on."
    return sentence


def what_to_buy(vetting: Vetting) -> list[str]:
    if (advice := vetting.advice) is None:
        return ["Votes on a random sample of the items, with two or more people on each."]
    doubled = [
        f"{_points(purchase.margin_if_doubled)} with twice the {_PURCHASES[name]}"
        for name, purchase in sorted(advice.purchases.items(), key=lambda one: one[1].margin_if_doubled)
    ]
    state = (
        f"The widest margin, that of “{vetting.widest_class}”, is {_points(advice.margin)} points. "
        f"It would be {joined(doubled)}."
    )
    return [f"{_plan(advice)} {state}"]


def _points(margin: float) -> str:
    return f"±{100 * min(margin, 1):.1f}"


def _plan(advice: Advice) -> str:
    wanted = f"±{100 * advice.wanted:g} points (vet.margin)"
    if advice.margin <= advice.wanted:
        return f"Nothing: every share is already within {wanted}."
    if advice.plan is None:
        return f"More {_PURCHASES[advice.best]} help most, but {wanted} is out of reach."
    amounts = {
        words: (getattr(advice.now, name), getattr(advice.plan, name)) for name, words in _PURCHASES.items()
    }
    steps = {
        words: f"from {round(now, 1):,} to about {planned:,} {words}"
        for words, (now, planned) in amounts.items()
        if planned != now
    }
    same_votes = ", with the same number of votes" if list(steps) == [_PURCHASES[PEOPLE]] else ""
    return f"More {joined(steps)}. For {wanted}, go {joined(steps.values())}{same_votes}."


def next_steps(vetting: Vetting) -> tuple[list[str], list[str]]:
    """Sentences, and the commands that they lead to."""
    machine = vetting.best
    if machine.judgement.verdict not in (REPLACES, ASSISTS):
        return ["None yet. Vet it again with more votes, or after a change of prompt or model."], []
    if vetting.imbalance:
        return ["None yet. A promise about other items needs votes on a random sample of them."], []
    if machine.flagged and (screening := _screening(machine, machine.flagged.decision.classes)):
        return screening
    if not (supported := _policy(machine)):
        return [
            f"None: these votes support no rule of `hlv decide` by which {machine.name} may keep items."
        ], []
    promise, kept = supported
    share = (
        "all the items" if kept > 0.995 else f"about {kept:.0%} of the items, and leave the rest to a person"
    )
    sentence = (
        f"If up to {promise.value:.0%} of its decisions may differ from the majority's, {machine.name} may "
        f"keep {share}, once calibrated.{_no_stricter(promise)} This writes the rule, which `hlv predict RUN "
        f"FILE --policy policy.json` applies to a file with the column {machine.name}:"
    )
    return [sentence], [f"hlv decide {shlex.quote(str(machine.run.folder))} {promise.option}"]


def _no_stricter(promise: Promise) -> str:
    """What `_policy` found at the step before this promise, if there was one."""
    stricter = promise.value - _WANTED_ERROR
    return f" At {stricter:.0%} it could keep under {_LEAST_KEPT:.0%} of them." if stricter > 0 else ""


def _screening(machine: Vetted, flag: tuple[int, ...]) -> tuple[list[str], list[str]] | None:
    """Passing every item errs little on a rare class, so the promise is about how much of it is caught."""
    items, promise = machine.row.variant.runs[0].items.unseen(), Promise("recall", _WANTED_RECALL)
    name = quoted((items.labels.classes[k] for k in flag), last="or")
    evidence = Evidence.of(Rule(items.labels, promise, flag), items, machine.run.record.get("folds"))
    cut = threshold(evidence)
    if cut is None or (passed := float((evidence.scores < cut).mean())) < _LEAST_KEPT:
        return None
    sentence = (
        f"Calibrated, {machine.name} may pass about {passed:.0%} of the items, and flag the rest for a "
        f"person. That catches at least {promise.value:.0%} of those that are {name}. This writes the rule, "
        f"which `hlv predict RUN FILE --policy policy.json` applies to a file with the column {machine.name}:"
    )
    options = " ".join([*(flag_option(items.labels.classes[k]) for k in flag), promise.option])
    return [sentence], [f"hlv decide {shlex.quote(str(machine.run.folder))} {options}"]


def _policy(machine: Vetted) -> tuple[Promise, float] | None:
    """The strictest promise on errors that the votes support, and the share of items that it decides."""
    items, promise = machine.row.variant.runs[0].items.unseen(), Promise("max_error", _WANTED_ERROR)
    if not items.ids:
        return None
    constant = constant_answers(items, machine.run.record["prior"])
    constants_error = float((constant != items.hard).any(axis=1).mean())  # promising that much says nothing
    while promise.value <= _MOST_ERROR and promise.value < constants_error:
        evidence = Evidence.of(Rule(items.labels, promise, ()), items, machine.run.record.get("folds"))
        cut = threshold(evidence)
        if cut is not None and (kept := float((evidence.scores >= cut).mean())) >= _LEAST_KEPT:
            return promise, kept
        promise = Promise("max_error", round(promise.value + _WANTED_ERROR, 2))
    return None
