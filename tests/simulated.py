"""Synthetic votes and simulated models, for the report's tests and benchmarks."""

import json
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import softmax

from hlv.analysis.bootstrap import Bootstrap
from hlv.analysis.fairness.groups import measure_fairness
from hlv.analysis.performance import measure_performance
from hlv.analysis.results import Row, compare
from hlv.analysis.variants import Variant
from hlv.core.assemble import VoteTable, assemble
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions
from hlv.runs import identity, writing
from hlv.runs.kinds import Kind
from hlv.scores.fairness import Weighting
from hlv.scores.summary import summarise

# Items inside and outside each group, from Table 2 of Kurniawan et al.
SBIC_GROUPS = [(n, 4698 - n) for n in (58, 495, 112, 503, 819, 104, 215)]
TAG_GROUPS = [(35, 317), (154, 64), (29, 8), (135, 148), (19, 109), (164, 90)]
KINDS = {name: Kind(f"is {name}", place=i) for i, name in enumerate(["mv", "rel", "sl", "jsd", "smf1"])}
KINDS |= {"majority": Kind(trivial=True), "prior": Kind(trivial=True, prior=True)}
FAIRNESS = {"group_p": 1.0, "class_p": 1.0, "group_weights": None, "class_weights": None}


def draw_votes(rng, items, labels, votes):
    """[items, votes, V]. Classes are ever rarer, and annotators often agree."""
    k = len(labels.classes)
    rates = 1 / np.arange(1, k + 1) ** 0.7
    chances = rng.dirichlet(rates / rates.sum() * 1.2, items)
    if labels.multilabel:
        return (rng.random((items, votes, k)) < np.minimum(1.5 * chances, 1)[:, None]).astype(int)
    return np.minimum(
        (rng.random((items, votes, 1)) > chances.cumsum(1)[:, None]).sum(-1, keepdims=True), k - 1
    )


def draw_membership(rng, items, groups):
    """Items that `groups` puts on neither side are unknown."""
    columns = [rng.permutation(np.repeat([1, 0, -1], [i, o, items - i - o])) for i, o in groups]
    return np.array(columns, np.int8).reshape(len(groups), items).T


def label_space(classes, multilabel=False):
    names = [f"class {k}" for k in range(classes)] if isinstance(classes, int) else classes
    return LabelSpace(tuple(names), multilabel)


def draw_items(rng, items=400, classes=3, groups=(), multilabel=False, votes=3):
    """A test split whose predictions are its gold values."""
    labels = label_space(classes, multilabel)
    gold = labels.by_class(labels.one_hot(draw_votes(rng, items, labels, votes)).mean(axis=1))
    names, ids = tuple(f"group {g}" for g in range(len(groups))), [f"i{i}" for i in range(items)]
    return Predictions(
        labels, ids, gold, labels.harden(gold), gold, names, draw_membership(rng, items, groups)
    )


@dataclass(frozen=True)
class Model:
    """Sees the gold values through noise: some its method's own, some the seed's."""

    skill: float = 3.0
    sharpness: float = 1.0
    seed_spread: float = 0.05  # of the skill; about 0.5 points of soft F1
    own_noise: float = 0.8  # errors that all its seeds share, and no other method
    harm: float = 0.0  # the share of its skill that it loses inside the first group

    def predict(self, rng, labels, gold, membership, seeds=3):
        own = rng.normal(size=gold.shape)
        kept = 1 - self.harm * (membership[:, :1] == 1) if self.harm else 1
        for _ in range(seeds):
            skill = (self.skill + self.seed_spread * rng.normal()) * kept
            logits = skill * gold + self.own_noise * own + 0.3 * rng.normal(size=gold.shape)
            logits = 2 * logits - 5 if labels.multilabel else logits
            yield labels.by_class(softmax(labels.logits(self.sharpness * logits), axis=-1))

    def runs(self, rng, items, seeds=3):
        preds = self.predict(rng, items.labels, items.gold, items.membership, seeds)
        return [Predictions(**vars(items) | {"pred": pred}) for pred in preds]


def contest(method, baseline, resamples=1000):
    """Two variants' runs through the report's own analysis: their rows, and the comparisons by metric."""
    items = method[0]
    bootstrap = Bootstrap.of(items, resamples)
    weighting = Weighting.named(items.labels.classes, items.groups)
    fair = measure_fairness([method, baseline], weighting, bootstrap) if items.groups else [None, None]
    rows = []
    for name, runs, f in zip(["method", "baseline"], [method, baseline], fair, strict=True):
        scores = measure_performance(runs, bootstrap) | (
            {"fairness": f.score, "fairness_gap": f.gap} if f else {}
        )
        rows.append(Row(Variant(name, name, None, {}, ()), scores, f))
    return rows, {c.metric: c for c in compare(rows[:1], rows[1], bootstrap.units)}


@dataclass(frozen=True)
class Scenario:
    """Two methods with three seeds each, on a test split that is drawn anew for every trial."""

    split: dict
    method: Model = Model()
    baseline: Model = Model()


_SMALL = {"items": 400, "groups": [(8, 392), (29, 8), (120, 200)]}
_TAG = {"items": 400, "classes": 33, "multilabel": True, "votes": 5, "groups": TAG_GROUPS}
SCENARIOS = {
    "equal": Scenario(_SMALL),
    "equal-but-for-seeds": Scenario(_SMALL, Model(own_noise=0), Model(own_noise=0)),
    "equal-one-group-of-8": Scenario({"items": 400, "groups": [(8, 392)]}),
    "equal-33-classes": Scenario(_TAG),
    "sharper": Scenario(_SMALL, Model(sharpness=6)),
    "sharper-33-classes": Scenario(_TAG, Model(sharpness=6)),
    "gain": Scenario(
        {"items": 1000}, Model(skill=1.746, seed_spread=0.036), Model(skill=1.5, seed_spread=0.036)
    ),
    "disparity": Scenario({"items": 1000, "groups": [(100, 900), (300, 700)]}, Model(harm=0.6)),
}


def rates(scenario, trials, resamples=1000):
    """The share of trials in which each test finds a difference, and the mean of what was planted."""
    outcomes = []
    for trial in range(trials):
        rng = np.random.default_rng([7, trial])
        items = draw_items(rng, **scenario.split)
        rows, by_metric = contest(
            scenario.method.runs(rng, items), scenario.baseline.runs(rng, items), resamples
        )
        outcome = {
            "soft F1 gain": by_metric["soft_micro_f1"].difference,
            "seed variance": np.mean([row.scores["soft_micro_f1"].seeds.var(ddof=1) for row in rows]),
        }
        for metric in (name for name in ("soft_micro_f1", "fairness", "fairness_gap") if name in by_metric):
            outcome[f"default {metric}"] = by_metric[metric].verdict != "not enough evidence"
            outcome[f"paper {metric}"] = by_metric[metric].paper_p < 0.05
        if items.groups:
            outcome["any cell flagged"] = rows[0].fairness.flagged.any()
            outcome["any group flagged"] = rows[0].fairness.disparity.flagged.any()
        outcomes.append(outcome)
    means = pd.DataFrame(outcomes).mean().to_dict()
    return {"seed deviation": means.pop("seed variance") ** 0.5, **means}


def make_corpus(
    items=300,
    classes=3,
    groups=((60, 240), (100, 150)),
    names=None,
    multilabel=False,
    seed=0,
    votes=3,
    leaked=0,
):
    """`items` test items, of which `leaked` have a text from train, with 100 each for train and dev.

    The annotators of an item are drawn from six.
    """
    rng = np.random.default_rng(seed)
    labels, total = label_space(classes, multilabel), items + 200
    frame = pd.DataFrame(
        {"id": [f"i{i:06}" for i in range(total)], "text": [f"secret text {i}" for i in range(total)]}
    )
    frame.loc[: leaked - 1, "text"] = frame["text"].iloc[-1]
    frame["split"] = np.repeat(["test", "dev", "train"], [items, 100, 100])
    for g, column in enumerate(draw_membership(rng, items, groups).T):
        column = np.concatenate([column, rng.choice(column, 200)])
        frame[f"group:{names[g] if names else f'group {g}'}"] = pd.arrays.BooleanArray(column > 0, column < 0)
    who = np.array([f"worker{a}" for a in range(6)])
    table = VoteTable(
        labels,
        frame,
        item=np.repeat(np.arange(total), votes),
        choice=draw_votes(rng, total, labels, votes).reshape(votes * total, -1),
        annotator=pd.Series(who[rng.random((total, 6)).argsort(axis=1)[:, :votes].ravel()]),
        traits=pd.DataFrame({"team": ["day", "day", "day", "day", "night", "night"]}, index=who),
    )
    return assemble(table, "simulated", synthetic=True)


def edit_predictions(folder, drop=(), **columns):
    """Give a run other test columns, each a function of the frame, as if it had been written so."""
    file, record = folder / "predictions" / "test.parquet", folder / "run.json"
    pd.read_parquet(file).assign(**columns).drop(columns=list(drop)).to_parquet(file)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"crc32": {}}))


@patch.object(metadata, "version", cache(metadata.version))  # a third of the time of a small run
def write_runs(
    out, corpus, name, model=None, seeds=3, encoder="encoder", dev=None, method=None, votes=True, **settings
):
    """Run folders of one variant. `dev` is the model that predicts the dev split, or False for none.

    Without `votes` they have no predictions for single votes, which makes them quicker to write and read.
    """
    config = {"data": {"name": corpus.name}, "method": {"name": name, **(method or {})}, "out": str(out)}
    config |= {"objective": "brier", "fairness": FAIRNESS, **settings}
    config |= {"model": {"name": encoder, "freeze": False}} if encoder else {}
    rng = np.random.default_rng(int(identity.variant_id(config, corpus.hash), 16))
    model = model or Model()
    models = {"test": model} | ({} if dev is False else {"dev": dev or model})
    preds = {
        split: list(
            m.predict(rng, corpus.labels, corpus.splits[split].gold, corpus.splits[split].membership, seeds)
        )
        for split, m in models.items()
    }
    folders = []
    for seed in range(seeds):
        config["seed"] = seed
        folders.append(folder := identity.run_folder(config, corpus))
        writing.write_config(folder, config, corpus)
        scores = {}
        for split, pred in preds.items():
            items = Predictions.of(corpus, split, pred[seed])
            items = items if votes and split == "test" else replace(items, by_vote=None)
            writing.write_predictions(folder, split, items)
            scores |= summarise(split, items, Weighting.named(corpus.labels.classes, corpus.groups))
        cost = 3 if name == "rel" else 1
        training = {"steps": 100 * cost, "seconds": 2.0 * cost} if encoder else {}
        writing.finish(folder, config, corpus, scores, KINDS.get(name, Kind()), training)
    return folders
