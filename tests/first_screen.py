"""Trials of the first screen as a whole, on a few votes drawn from real crowds of 70 or more.

Half the trials use ChaosNLI's distributions and half DICES's. The last class is the one to flag:
contradiction, and DICES's rarer answer.
"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import noisy_votes
import numpy as np
from scipy.special import entr, softmax

from hlv.analysis.against_annotator import against_annotator
from hlv.analysis.bootstrap import Bootstrap
from hlv.analysis.fairness.changes import measure_change
from hlv.analysis.fairness.gaps import harms_among, measure_gaps
from hlv.analysis.fairness.questions import questions
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.quality import measure_flagged, measure_quality
from hlv.analysis.significance import Estimate, default_test, fold_factor
from hlv.analysis.worth import worth_interval
from hlv.core.predictions import Predictions, VotePredictions
from hlv.scores.decisions import Decision
from hlv.scores.soft import SCORES

FLAG = [2]
KINDS = ("base rate", "contested", "batch")
BATCH_SHARES = np.array([0.08, 0.08, *[0.105] * 8])  # of the items; the first two batches are the 16% group
BATCH_SIZE = 5
_bootstraps = {}  # by the number of items, on which alone a report's resamples depend


@cache
def pools(data_dir):
    dialogues = json.loads((Path(data_dir) / "dices" / "dices_990.json").read_bytes())["instances"]
    votes = [one["annotations"]["safety"]["individual_human_scores"] for one in dialogues]
    dices = np.array([[own.count(name) / len(own) for name in ("No", "Unsure", "Yes")] for own in votes])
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


def harms(rng, pools, items, votes, kind):
    perfect = draw(rng, pools, items, votes, kind)
    asked = questions(perfect, FLAG)
    return {
        "a perfect model harms a group": bool(named(perfect, asked)),
        "a move of 30% is found": "g0" in named(moved(perfect), asked),
    }


def unflagged(rng, pools, items, votes, kind):
    """Without `fairness.flag`, so that each of the three classes is a decision."""
    perfect = draw(rng, pools, items, votes, kind)
    return {"a perfect model harms a group": bool(named(perfect, questions(perfect, None)))}


def catches(rng, pools, items, votes):
    """The headline's other warning. The shy model flags just the top quarter of what it should."""
    split = draw(rng, pools, items, votes, "base rate")
    chance, decision = split.pred[:, 2], Decision(tuple(FLAG), merged=True)
    odds = 1 / np.quantile(chance[chance > 0.5], 0.75) - 1
    shy = split.pred * [1, 1, odds]
    models = {"perfect": split.pred, "shy": shy / shy.sum(axis=1, keepdims=True)}
    return {
        f"a {name} model catches few": measure_flagged(split, [pred], decision).catches_few
        for name, pred in models.items()
    }


def imperfect(rng, split, suspicion=0.9):
    """Sees each item through noise, and knows that the first group is flagged more often."""
    logits = 0.55 * (np.log(split.pred + 0.02) + rng.normal(0, 0.8, split.pred.shape))
    return replace(split, pred=softmax(logits + suspicion * split.membership[:, :1] * np.eye(3)[2], axis=1))


def even(rng, pools, items, votes, kind):
    """An imperfect model, and groups that have nothing to do with the items' distributions."""
    split = draw(rng, pools, items, votes, kind)
    if kind != "batch":
        split = replace(split, membership=rng.permutation(split.membership))
    return {"an even model harms a group": bool(named(imperfect(rng, split, 0), questions(split, FLAG)))}


def panel(rng, pools, items, votes, spread=0.4):
    """The same few annotators judge every item. Do the intervals hold what the whole crowd would give?"""
    split = draw(rng, pools, items, votes, "base rate")
    truth, who = split.pred, np.tile(np.arange(votes), (items, 1))
    gold, by_vote = cast(rng, truth, who, rng.normal(0, spread, votes))
    hard = np.eye(3)[(gold + 1e-6 * rng.random(gold.shape)).argmax(axis=1)]
    perfect = replace(split, gold=gold, hard=hard, by_vote=by_vote)
    model = replace(perfect, pred=imperfect(rng, split, 0).pred)
    answers, agreement = model.labels.harden(model.pred), (truth**2).sum(axis=1).mean()
    lead, worth = (
        (answers * truth).sum() / items - agreement,
        (1 - agreement) / ((model.pred - truth) ** 2).sum() * items,
    )
    ends = against_annotator(model, answers, truth.mean(axis=0)).test.ends, worth_interval([model])
    return {
        "a perfect model harms a group": bool(named(perfect, questions(perfect, FLAG))),
        "the interval against one annotator holds": ends[0][0] < lead < ends[0][1],
        "that of annotators' worth holds": ends[1][0] < worth < ends[1][1],
    }


def trades(rng, pools, items, votes):
    """The variant ranks the group's items just as its baseline does, and flags fewer of them."""
    baseline = imperfect(rng, draw(rng, pools, items, votes, "base rate"))
    lowered = np.log(baseline.pred) - rng.uniform(0.3, 1.5) * baseline.membership[:, :1] * np.eye(3)[2]
    asked = questions(baseline, FLAG)
    old, new = Terms([baseline]), Terms([replace(baseline, pred=softmax(lowered, axis=1))])
    verdict = measure_change(new, old, measure_gaps(new, asked), measure_gaps(old, asked)).verdict
    return {"a trade is fairer": verdict == "fairer", "a trade is mixed": verdict == "mixed"}


def folds(rng, pools, items, votes, width=30, count=5):
    """Two ridge regressions, each on features of its own that say equally much of the crowd.

    They learn little, and are shrunk hard. That is when resampling the items leaves out the most noise.
    """
    split = draw(rng, pools, items, votes, "base rate")
    fold, learners, signal = np.arange(items) % count, {}, rng.uniform(0, 1)
    for name in "ab":
        features = rng.normal(size=(items, width))
        features[:, :3] += signal * (split.pred - split.pred.mean(axis=0))
        pred = np.empty_like(split.gold)
        for test in (fold == number for number in range(count)):
            seen, mean = features[~test], split.gold[~test].mean(axis=0)
            slopes = np.linalg.solve(
                seen.T @ seen + 5 * items * np.eye(width), seen.T @ (split.gold[~test] - mean)
            )
            pred[test] = np.maximum(mean + features[test] @ slopes, 1e-3)
        pred /= pred.sum(axis=1, keepdims=True)
        learners[name] = replace(split, pred=pred, groups=(), membership=split.membership[:, :0])
    bootstrap = _bootstraps.get(items) or _bootstraps.setdefault(items, Bootstrap.of(split))
    terms = [SCORES["brier"].terms(learner) for learner in learners.values()]
    scores = [
        Estimate(*(SCORES["brier"].final(t) for t in (own.sum(axis=0)[None], bootstrap.totals(own))))
        for own in terms
    ]
    factors = {"": fold_factor(count), " with twice the variance": 2, " with no correction": 1}
    return {
        f"equal learners are told apart{how}": default_test(*scores, items, factor).significant
        for how, factor in factors.items()
    }


def shipping(rng, pools, items, votes):
    """One model is perfect. The other's answers differ from the constant's, and are right just as often."""
    split = draw(rng, pools, items, votes, "base rate")
    split, prior = replace(split, groups=(), membership=split.membership[:, :0]), split.pred.mean(axis=0)
    usual, other = np.argsort(-prior)[:2]
    gain = split.pred[:, other] - split.pred[:, usual]
    order = np.argsort(-gain)
    answers = np.full(items, usual)
    answers[order[np.cumsum(gain[order]) > 0]] = other
    level = replace(split, pred=0.4 * split.pred + 0.6 * np.eye(3)[answers])
    result = noisy_votes.analysed(split.pred, perfect=split, level=level)
    return {
        f"a {row.label} model beats a constant": measure_quality(result, row).beats_constant
        for row in result.rows
    }
