"""Trials of verdicts about people, on real annotators' votes. The models are simulated, not trained.

A data set's training items are halved. One half gives each annotator's lean. The other is the population from
which test items are drawn with replacement, so a model's true score is its score on that half.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from noisy_votes import analysed, gaps_found
from scipy.optimize import brentq
from scipy.special import softmax

from hlv.analysis.choice import choose
from hlv.analysis.fairness.questions import OF_PEOPLE
from hlv.config.data import open_votes
from hlv.core.predictions import Predictions
from hlv.core.traits import grouped
from hlv.scores.individual import INDIVIDUAL_SCORES

SETS = {"judges": ("md_agreement", "csc"), "traits": ("csc",)}
ITEMS = 500


@dataclass(frozen=True)
class Panel:
    crowd: Predictions  # one prediction for everyone
    equal: dict  # by score: the same with each annotator's lean, and noise on each item that undoes the gain
    better: dict  # with less noise, which leaves a third of the gain
    people: pd.DataFrame  # traits by annotator
    leans: pd.DataFrame  # by annotator and class, from the half of the items that is not tested


@cache
def panel(data):
    corpus, rng = open_votes([f"data={data}"], None)[1].corpus, np.random.default_rng(0)
    train = corpus.train
    blurred = np.log((train.gold + train.gold.mean(axis=0)) / 2) + rng.normal(size=train.gold.shape)
    items = replace(Predictions.of(corpus, "train", softmax(blurred, axis=1)), groups=(), clusters=None)
    items = replace(items, membership=items.membership[:, :0], by_vote=replace(items.by_vote, traits={}))
    half = rng.random(len(train)) < 0.5
    seen, crowd = items.take(half).by_vote, items.take(~half)
    given, expected = (pd.DataFrame(side).groupby(seen.annotators).sum() for side in (seen.vote, seen.pred))
    leans = np.log((given + 5) / (expected + 5))
    lean = leans.reindex(crowd.by_vote.annotators, fill_value=0).to_numpy()
    noise = rng.normal(size=crowd.pred.shape)[crowd.by_vote.item]

    def views(spread):
        pred = softmax(np.log(crowd.by_vote.pred) + lean + spread * noise, axis=1)
        return replace(crowd, by_vote=replace(crowd.by_vote, pred=pred))

    def keeping(share, score):
        target = share * score(views(0)) + (1 - share) * score(crowd)
        return views(brentq(lambda spread: score(views(spread)) - target, 0, 5))

    equal, better = ({k: keeping(share, s) for k, s in INDIVIDUAL_SCORES.items()} for share in (0, 1 / 3))
    return Panel(crowd, equal, better, pd.DataFrame(corpus.traits, corpus.annotators, dtype=object), leans)


def drawn(rng, *models):
    """The same new test split for each."""
    rows, of = rng.integers(len(models[0].ids), size=ITEMS), models[0].by_vote.item
    first, last = (np.searchsorted(of, rows, side) for side in ("left", "right"))
    votes = np.concatenate([np.arange(*ends) for ends in zip(first, last, strict=True)])

    def take(whole, at, **more):
        return replace(
            whole, **{k: v[at] for k, v in vars(whole).items() if isinstance(v, np.ndarray)} | more
        )

    item, ids = np.repeat(np.arange(ITEMS), last - first), list(map(str, range(ITEMS)))
    return [take(one, rows, ids=ids, by_vote=take(one.by_vote, votes, item=item)) for one in models]


def gains(panel):
    """How much better the better model is, in truth."""
    return {name: score(panel.crowd) - score(panel.better[name]) for name, score in INDIVIDUAL_SCORES.items()}


def judges(rng, panel):
    """A model of annotators against one of the crowd: an equal one, and then a better one."""
    models = {"crowd": panel.crowd, **panel.equal, **{f"better {k}": v for k, v in panel.better.items()}}
    result = analysed(panel.crowd.gold, **dict(zip(models, drawn(rng, *models.values()), strict=True)))
    rows, said = {row.label: row for row in result.rows}, {}
    for judge in INDIVIDUAL_SCORES:
        equal, better = (
            choose(replace(result, rows=[rows["crowd"], rows[name]], judge=judge))
            for name in (judge, f"better {judge}")
        )
        said[f"{judge}: equal models are told apart"] = not equal.tied
        said[f"{judge}: the better is picked, with no tie"] = (
            better.picked and better.best.label != "crowd" and not better.tied
        )
    return said


def traits(rng, panel):
    """Real ages and genders, dealt at random, with their cross."""
    [run] = drawn(rng, panel.crowd)
    dealt = panel.people.set_axis(rng.permutation(panel.people.index)).loc[run.by_vote.annotators]
    crossed = grouped({name: tuple(dealt[name]) for name in ("gender", "age")}, crosses=["gender", "age"])
    run = replace(run, by_vote=replace(run.by_vote, traits={k: np.array(v) for k, v in crossed.items()}))
    return {"a group of annotators gets a finding": bool(gaps_found(run, OF_PEOPLE))}
