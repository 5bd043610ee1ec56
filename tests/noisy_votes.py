"""Trials of the verdict against a known truth: a few votes drawn from ChaosNLI's hundred on each item.

Each trial runs the report's own analysis, and returns whether each claim was made.
"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import entr, softmax

from hlv.analysis.choice import choose
from hlv.analysis.fairness.changes import measure_change
from hlv.analysis.fairness.gaps import measure_gaps
from hlv.analysis.fairness.questions import MISTAKES, OF_PEOPLE, questions
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.loading import Tested
from hlv.analysis.results import analyse
from hlv.analysis.variants import Study, Variant
from hlv.core.labels import LabelSpace, tempered
from hlv.core.predictions import Predictions, VotePredictions
from hlv.runs.folder import Run
from hlv.runs.kinds import Kind

LABELS = LabelSpace(("entailment", "neutral", "contradiction"))
SHARES = (0.16, 0.3, 0.1, 0.05, 0.02)  # of the items, in each group


@cache
def crowds(data_dir):
    lines = (Path(data_dir) / "chaosnli" / "chaosNLI_snli.jsonl").read_text().splitlines()
    return np.array([json.loads(line)["label_dist"] for line in lines])


def draw(rng, pool, items, votes, shares=(), contested=True):
    """The true distributions, and a test split whose predictions are those."""
    truth = pool[rng.integers(len(pool), size=items)]
    gold = rng.multinomial(votes, truth) / votes
    hard = np.eye(3)[(gold + 1e-6 * rng.random(gold.shape)).argmax(axis=1)]
    pull = entr(truth).sum(axis=1) ** 2 if contested else np.ones(items)
    members = [rng.random(items) < share * pull / pull.mean() for share in shares]
    membership = np.array(members, np.int8).reshape(len(shares), items).T
    groups, ids = tuple(f"g{g}" for g in range(len(shares))), list(map(str, range(items)))
    return truth, Predictions(LABELS, ids, gold, hard, truth, groups, membership, votes=np.full(items, votes))


def blurred(rng, items, outside, inside=None):
    """A model with exactly these avoidable errors on the two sides of the first group."""
    truth, pred = items.pred, items.pred.copy()
    away = np.eye(3)[rng.integers(3, size=len(truth))] - truth
    member = items.membership[:, 0] == 1 if items.groups else np.zeros(len(truth), bool)
    for side, error in ((member, inside or outside), (~member, outside)):
        if side.any():
            pred[side] += away[side] * (error / (away[side] ** 2).sum(axis=1).mean()) ** 0.5
    return replace(items, pred=pred)


def evenly_blurred(rng, items, error):
    """A model whose avoidable error on an item has nothing to do with how contested that is."""
    truth = items.pred
    far = ((np.eye(3) - truth[:, None]) ** 2).sum(axis=-1) >= 2 * error
    away = np.eye(3)[(far * rng.random(far.shape)).argmax(axis=1)] - truth
    return replace(
        items,
        pred=truth + away * (rng.uniform(0, 2 * error, len(truth)) / (away**2).sum(axis=1))[:, None] ** 0.5,
    )


def analysed(pool, recorded=None, **models):
    record = {"prior": pool.mean(axis=0).tolist(), "seed": 0, **(recorded or {})}
    run = Run(Path("nowhere"), record, {}, {}, next(iter(models.values())).labels, Kind())
    variants = (Variant(name, name, None, {}, (Tested(run, items),)) for name, items in models.items())
    return analyse(Study("chaosnli", tuple(variants)))


def picks(rng, pool, items, votes):
    truth, true = draw(rng, pool, items, votes)
    copies = {name: replace(true, pred=tempered(truth, t)) for name, t in (("sharp", 0.5), ("flat", 2))}
    result = analysed(pool, **copies, true=true)
    choice = choose(result)
    by_soft_f1 = max(result.rows, key=lambda row: row.scores["soft_micro_f1"].mean)
    return {
        "the truth is picked": choice.picked and choice.best.label == "true",
        "and told from both copies": choice.best.label == "true" and not choice.tied,
        "soft F1 would pick it": by_soft_f1.label == "true",
    }


def equals(rng, pool, items, votes):
    """Three models with the same error, and then three that know nothing of the items."""
    truth, true = draw(rng, pool, items, votes)
    result = analysed(pool, **{name: blurred(rng, true, 0.1) for name in "abc"})
    low, high = np.quantile(result.rows[0].scores["annotators_worth"].resampled, [0.025, 0.975])
    prior = pool.mean(axis=0)
    blind = {name: replace(true, pred=0.98 * prior + 0.02 * rng.permutation(truth)) for name in "abc"}
    return {
        "an equal model is called worse than the pick": len(choose(result).tied) < 2,
        "the interval of annotators' worth holds the truth": low
        < (1 - (pool**2).sum(axis=1).mean()) / 0.1
        < high,
        "a model that ignores the items is picked": choose(analysed(pool, **blind)).picked,
    }


def gaps_found(run, kinds, flag=None):
    asked = [question for question in questions(run, flag) if question.kind in kinds]
    return [gap for gap in measure_gaps(Terms([run]), asked).values() if gap.test.significant]


def _in_first_group(gaps):
    return any(gap.question.group == "g0" and gap.worse_inside for gap in gaps)


def groups(rng, pool, items, votes):
    _, true = draw(rng, pool, items, votes, SHARES)
    error, even = (
        ["avoidable_error"],
        blurred(rng, draw(rng, pool, items, votes, SHARES, contested=False)[1], 0.1),
    )
    biased = np.where(true.membership[:, :1] == 1, 0.7 * true.pred + [0, 0, 0.3], true.pred)
    return {
        "a perfect model is at fault": bool(gaps_found(true, error)),
        "an evenly imperfect one is": bool(gaps_found(evenly_blurred(rng, true, 0.1), error)),
        "0.2 against 0.1 is found": _in_first_group(gaps_found(blurred(rng, true, 0.1, 0.2), error)),
        "0.1 against 0.05 is found": _in_first_group(gaps_found(blurred(rng, true, 0.05, 0.1), error)),
        "random groups differ in false flags or misses": bool(gaps_found(even, MISTAKES, [2])),
        "planted false flags are found": _in_first_group(
            gaps_found(replace(true, pred=biased), ["false_flags"], [2])
        ),
    }


def fairer(rng, pool, items, votes):
    _, true = draw(rng, pool, items, votes, SHARES)
    asked, uneven = questions(true, [2]), blurred(rng, true, 0.1, 0.25)
    before = measure_gaps(base := Terms([uneven]), asked)

    def verdict(outside, inside):
        own = Terms([blurred(rng, true, outside, inside)])
        return measure_change(own, base, measure_gaps(own, asked), before).verdict

    return {
        "an equal model gets a verdict": verdict(0.1, 0.25) != "not enough evidence",
        "levelling down is called fairer": verdict(0.25, 0.25) == "fairer",
        "helping the worse side is": verdict(0.1, 0.1) == "fairer",
        "harming it is called less fair": verdict(0.1, 0.45) == "less fair",
    }


def annotators(rng, pool, items, votes, people=40):
    """Simulated annotators, each with a lean of their own, and some far busier than others."""
    truth, true = draw(rng, pool, items, votes)
    who = (
        (np.log(rng.lognormal(size=people)) + rng.gumbel(size=(items, people)))
        .argsort(axis=1)[:, -votes:]
        .ravel()
    )
    item, team = np.repeat(np.arange(items), votes), np.arange(people) % 3
    logits = np.log(truth + 1e-3)[item] + rng.normal(0, 0.4, (people, 3))[who]

    def found(lean):
        shifted = logits + np.outer(team[who] == 0, [0, 0, lean])
        cast = rng.multinomial(1, softmax(shifted, axis=1)).astype(float)
        by_vote = VotePredictions(LABELS, item, item, who, cast, truth[item], {"team": team[who].astype(str)})
        return gaps_found(replace(true, by_vote=by_vote), OF_PEOPLE)

    return {
        "identical groups get a finding": bool(found(0)),
        "a planted lean is found": any(gap.question.group == "team=0" for gap in found(1.5)),
    }


def real_annotators(rng, run):
    """A real model on real votes, whose annotators are dealt at random into groups of unequal size."""
    who, people = pd.factorize(run.by_vote.annotators)
    team = rng.choice(list("abcd"), len(people), p=[0.5, 0.3, 0.15, 0.05])[who]
    dealt = replace(run, by_vote=replace(run.by_vote, traits={"team": team}))
    return {"identical groups get a finding": bool(gaps_found(dealt, OF_PEOPLE))}


def rates(trial, trials, *arguments, seed=0):
    return (
        pd.DataFrame([trial(np.random.default_rng([seed, t]), *arguments) for t in range(trials)])
        .mean()
        .to_dict()
    )
