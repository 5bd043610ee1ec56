"""Trials of the first screen as a whole, on a few votes drawn from real crowds of 70 or more.

Half the trials use ChaosNLI's distributions and half DICES's. The last class is the one to flag.
"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import noisy_votes
import numpy as np
from scipy.special import entr, softmax

from hlv.analysis.choice import choose
from hlv.analysis.fairness.changes import measure_change
from hlv.analysis.fairness.gaps import harms_among, measure_gaps
from hlv.analysis.fairness.questions import questions
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.quality import measure_quality
from hlv.core.predictions import Predictions, VotePredictions

FLAG = [2]
KINDS = ("base rate", "contested", "batch")
BATCH_SHARES = np.array([0.08, 0.08, *[0.105] * 8])  # of the items; the first two batches are the 16% group
BATCH_SIZE = 5


@cache
def pools(data_dir):
    dialogues = json.loads((Path(data_dir) / "dices" / "dices_990.json").read_bytes())["instances"]
    votes = [one["annotations"]["safety"]["individual_human_scores"] for one in dialogues]
    dices = np.array([[own.count(name) / len(own) for name in ("Yes", "Unsure", "No")] for own in votes])
    return noisy_votes.crowds(data_dir), dices


def draw(rng, pools, items, votes, kind):
    """A test split whose predictions are perfect. Its groups hold 16%, the other 84%, and 5% to 10%."""
    pool = pools[rng.integers(len(pools))]
    truth, by_vote = pool[rng.integers(len(pool), size=items)], None
    if kind == "batch":
        batch = rng.choice(len(BATCH_SHARES), items, p=BATCH_SHARES)
        first, small = batch < 2, batch == 2
        who = BATCH_SIZE * batch[:, None] + rng.random((items, BATCH_SIZE)).argsort(axis=1)[:, :votes]
        leans = rng.normal(0, 0.3, (len(BATCH_SHARES), BATCH_SIZE)) + rng.normal(
            0, 0.2, (len(BATCH_SHARES), 1)
        )
        gold, by_vote = cast(rng, truth, who, leans.ravel())
    else:
        pull = truth[:, 2] + 0.05 if kind == "base rate" else entr(truth).sum(axis=1) ** 2
        first, small = (rng.random(items) < share * pull / pull.mean() for share in (0.16, 0.05))
        gold = rng.multinomial(votes, truth) / votes
    hard = np.eye(3)[(gold + 1e-6 * rng.random(gold.shape)).argmax(axis=1)]
    membership = np.stack([first, ~first, small], axis=1).astype(np.int8)
    split = Predictions(noisy_votes.LABELS, [""] * items, gold, hard, truth, ("g0", "g1", "g2"), membership)
    return replace(split, votes=np.full(items, votes), by_vote=by_vote)


def cast(rng, truth, who, leans):
    """Votes by annotators [items, votes] who lean to or from a flag. Over all annotators the leans cancel."""
    item, who = np.repeat(np.arange(len(truth)), who.shape[1]), who.ravel()
    chances = truth[item] * (1 + np.clip(leans, -1, 1)[who, None] * (np.eye(3)[2] - truth[item, 2:]))
    vote = np.eye(3)[(rng.random((len(item), 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)]
    by_vote = VotePredictions(noisy_votes.LABELS, item, item, who, vote, truth[item], {})
    return vote.reshape(len(truth), -1, 3).mean(axis=1), by_vote


def named(split, asked):
    return {gap.question.group for gap in harms_among(measure_gaps(Terms([split]), asked))}


def moved(split, share=0.3):
    """With the first group's predictions moved towards a flag."""
    towards = (1 - share) * split.pred + share * np.eye(3)[2]
    return replace(split, pred=np.where(split.membership[:, :1] == 1, towards, split.pred))


def harms(rng, pools, items, votes, kind, flag=FLAG):
    perfect = draw(rng, pools, items, votes, kind)
    asked = questions(perfect, flag)
    return {
        "a perfect model harms a group": bool(named(perfect, asked)),
        "a move of 30% is found": "g0" in named(moved(perfect), asked),
    }


def imperfect(rng, split):
    """Sees each item through noise, and knows that the first group is flagged more often."""
    logits = 0.55 * (np.log(split.pred + 0.02) + rng.normal(0, 0.8, split.pred.shape))
    return replace(split, pred=softmax(logits + 0.9 * split.membership[:, :1] * np.eye(3)[2], axis=1))


def trades(rng, pools, items, votes):
    """The variant ranks the group's items just as its baseline does, and flags fewer of them."""
    baseline = imperfect(rng, draw(rng, pools, items, votes, "base rate"))
    lowered = np.log(baseline.pred) - rng.uniform(0.3, 1.5) * baseline.membership[:, :1] * np.eye(3)[2]
    asked = questions(baseline, FLAG)
    old, new = Terms([baseline]), Terms([replace(baseline, pred=softmax(lowered, axis=1))])
    verdict = measure_change(new, old, measure_gaps(new, asked), measure_gaps(old, asked)).verdict
    return {"a trade is fairer": verdict == "fairer", "a trade is mixed": verdict == "mixed"}


def folds(rng, pools, items, votes, width=30, count=5):
    """Two ridge regressions, each on features of its own that say equally much of the crowd."""
    split = draw(rng, pools, items, votes, "base rate")
    fold, learners = np.arange(items) % count, {}
    for name in "ab":
        features = rng.normal(size=(items, width))
        features[:, :3] += 3 * (split.pred - split.pred.mean(axis=0))
        pred = np.empty_like(split.gold)
        for test in (fold == number for number in range(count)):
            seen, mean = features[~test], split.gold[~test].mean(axis=0)
            slopes = np.linalg.solve(seen.T @ seen + 10 * np.eye(width), seen.T @ (split.gold[~test] - mean))
            pred[test] = np.maximum(mean + features[test] @ slopes, 1e-3)
        pred /= pred.sum(axis=1, keepdims=True)
        learners[name] = replace(split, pred=pred, groups=(), membership=split.membership[:, :0])
    result = noisy_votes.analysed(split.pred, {"folds": count}, **learners)
    return {"equal learners are told apart": not choose(result).tied}


def shipping(rng, pools, items, votes):
    """Models that beat the prior. One is perfect, and the other's top answer is no better than a constant."""
    split = draw(rng, pools, items, votes, "base rate")
    split = replace(split, groups=(), membership=split.membership[:, :0])
    prior = split.pred.mean(axis=0)
    timid = replace(split, pred=0.98 * prior + 0.02 * split.pred)
    result = noisy_votes.analysed(split.pred, perfect=split, timid=timid)
    return {
        f"a {row.label} model's answers beat a constant's": measure_quality(result, row).beats_constant
        for row in result.rows
    }
