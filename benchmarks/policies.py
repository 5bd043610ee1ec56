"""How often a policy's promise holds, over 200 resamples of real votes.

Usage: python benchmarks/policies.py [resampled] [retrained] [end_to_end]     all three by default
HLV_DATA_DIR must name a folder that has hatecheck/ and hatexplain/.
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml
from scipy.special import softmax

import hlv
from hlv.analysis.policies.costs import Costs, rates
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import Evidence, threshold
from hlv.config.data import open_data
from hlv.core.console import messages
from hlv.core.files import data_dir
from hlv.core.predictions import Predictions
from hlv.models.base import Saved
from hlv.models.linear import regress, tf_idf
from hlv.models.predictor import Predictor
from hlv.runs.folder import Run
from hlv.scores.decisions import flagged_classes

TRIALS = 200
NGRAMS_C = yaml.safe_load((Path(__file__).parents[1] / "conf/method/ngrams.yaml").read_bytes())["c"]
HATECHECK = data_dir() / "hatecheck"
CASES = {  # the settings, the classes to flag, the items in a resample, and precision, recall and error
    "MD-Agreement, MiniLM": (["data=md_agreement", "model.freeze=true"], ["1"], 1000, (0.6, 0.9, 0.2)),
    "MD-Agreement, ngrams": (["data=md_agreement", "method=ngrams"], ["1"], 1000, (0.7, 0.9, 0.15)),
    "HateXplain, ngrams": (
        ["data=table", f"data.path={data_dir() / 'hatexplain' / 'dataset.json'}", "method=ngrams", "folds=5"],
        ["hatespeech", "offensive"],
        400,
        (0.8, 0.9, 0.3),
    ),
    "HateCheck in clusters, ngrams": (
        [
            *("data=table", f"data.path={HATECHECK / 'test_suite_annotations.csv'}", "data.cluster=templ_id"),
            *(f"data.item_file={HATECHECK / 'test_suite_cases.csv'}", "method=ngrams", "folds=5"),
        ],
        ["hateful"],
        2000,
        (0.8, 0.9, 0.2),
    ),
}


def rules(labels, names, values):
    flag = tuple(flagged_classes(labels, names))
    promises = map(Promise, ("precision", "recall", "max_error"), values)
    return [Rule(labels, promise, () if promise.defers else flag) for promise in promises]


def resample(rng, population, size):
    """Items, or whole clusters, drawn with replacement."""
    if population.clusters is None:
        rows, clusters = rng.integers(len(population.hits), size=size), None
    else:
        sizes = np.bincount(population.clusters)
        members = np.split(np.argsort(population.clusters), sizes.cumsum()[:-1])
        drawn = rng.integers(len(sizes), size=round(size / sizes.mean()))
        rows, clusters = (
            np.concatenate([members[c] for c in drawn]),
            np.arange(len(drawn)).repeat(sizes[drawn]),
        )
    return replace(population, scores=population.scores[rows], hits=population.hits[rows], clusters=clusters)


def trial(sample, population):
    """The true share of mistakes under the policy, and at the threshold that just meets the promise."""
    tolerated = sample.promise.tolerated
    meeting = [cut for cut, rate in sample.candidates.items() if rate.share <= tolerated]
    cuts = threshold(sample), meeting[-1] if meeting else None
    return [np.nan if cut is None else np.nan_to_num(population.mistakes(cut).share) for cut in cuts]


def report(name, promise, trials):
    ours, plain = (column[~np.isnan(column)] for column in np.array(trials).T)
    held, plainly = (int((column <= promise.tolerated).sum()) for column in (ours, plain))
    reached = np.median(ours) if promise.defers else 1 - np.median(ours)
    print(
        f"{name:32}{promise.kind:>10} {promise.value:.2f}  written {len(ours):3}  held {held:3} "
        f"({held / max(len(ours), 1):4.0%})  median {reached:.3f}  with no bound {plainly / len(plain):4.0%}",
        flush=True,
    )


def resampled(out):
    """A run's held-out items stand for all new texts. A policy sees a resample, and is judged on them all."""
    claims = []
    for name, (settings, names, size, values) in CASES.items():
        items = Run.open(hlv.train(*settings, "logger=none", f"out={out}")).predictions()
        for rule in rules(items.labels, names, values):
            rng, population = np.random.default_rng(0), Evidence.of(rule, items)
            samples = [resample(rng, population, size) for _ in range(TRIALS)]
            report(name, rule.promise, [trial(sample, population) for sample in samples])
            for sample in samples:
                if (cut := threshold(sample)) is not None:
                    claims.append(checked_claims(rng, sample, population, cut))
    covered, accused = np.mean(claims, axis=0)
    print(
        f"Intervals that cover the truth: {covered:.1%}. Policies that accuse a random group: {accused:.1%}"
    )


def checked_claims(rng, sample, population, cut):
    """The share of the intervals that are right, and whether any of ten random groups is said to fail."""
    groups = SimpleNamespace(groups=range(10), membership=rng.random((len(sample.hits), 10)) < 0.15)
    costs, truth = Costs.of(sample, groups, cut), rates(population, cut)
    ends = {name: rate.interval() for name, rate in costs.overall.items()}
    return np.mean([low <= truth[name].share <= high for name, (low, high) in ends.items()]), bool(
        costs.broken_in
    )


def retrained(size=600, folds=5, values=(0.5, 0.9, 0.25)):
    """With folds, other models than the saved one vouch for it. So train them all anew in each trial.

    The policy is judged with the model of all `size` items, on the items outside the trial. For speed, the
    model is that of `method=ngrams` on 5,000 n-grams that are counted once.
    """
    corpus = open_data(["data=md_agreement", f"folds={folds}"], None)[1].corpus
    features = tf_idf(characters=True).set_params(max_features=5000).fit_transform(corpus.train.texts.first)
    everything, rng = Predictions.of(corpus, "test", corpus.train.gold), np.random.default_rng(0)
    fold = np.arange(size) % folds

    def predict(seen, unseen):
        slopes, intercepts = regress(features[seen], everything.gold[seen], NGRAMS_C)
        return softmax(features[unseen] @ slopes + intercepts, axis=1)

    trials = {rule: [] for rule in rules(corpus.labels, ["1"], values)}
    for _ in range(TRIALS):
        inside, outside = np.split(rng.permutation(len(everything.ids)), [size])
        pred = np.empty_like(everything.gold)
        for k in range(folds):
            pred[inside[fold == k]] = predict(inside[fold != k], inside[fold == k])
        pred[outside] = predict(inside, outside)
        items, chosen = replace(everything, pred=pred, by_vote=None), np.isin(np.arange(len(pred)), inside)
        for rule, own in trials.items():
            own.append(trial(*(Evidence.of(rule, items.take(kept), folds) for kept in (chosen, ~chosen))))
    for rule, own in trials.items():
        report("MD-Agreement, trained anew", rule.promise, own)


def end_to_end(out, trials=30, size=1000, values=(0.5, 0.9, 0.25)):
    """As `retrained`, in fewer trials, but with whole runs on a frozen MiniLM and their saved models."""
    votes, rng, found = hlv.load_votes("data=md_agreement"), np.random.default_rng(0), {}
    votes = votes.assign(id=votes["split"].astype(str) + votes["id"].astype(str))[["id", "text", "label"]]
    corpus = open_data(["folds=5"], votes)[1].corpus
    for _ in range(trials):
        inside = votes["id"].isin(rng.choice(votes["id"].unique(), size, replace=False))
        run = Run.open(
            hlv.train("model.freeze=true", "folds=5", "logger=none", f"out={out}", votes=votes[inside])
        )
        pred, _ = Predictor.load(Saved.of(run)).predict(corpus.train.texts)
        unseen = ~pd.Series(corpus.train.texts.first).isin(votes.loc[inside, "text"]).to_numpy()
        others = Predictions.of(corpus, "test", pred).take(unseen)
        for rule in rules(run.labels, ["1"], values):
            found.setdefault(rule, []).append(
                trial(Evidence.of(rule, run.predictions(), 5), Evidence.of(rule, others))
            )
    for rule, own in found.items():
        report(f"MD-Agreement, MiniLM, {trials} runs", rule.promise, own)


if __name__ == "__main__":
    messages.quiet = True
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "resampled": partial(resampled, folder),
            "retrained": retrained,
            "end_to_end": partial(end_to_end, folder),
        }
        for name in sys.argv[1:] or parts:
            parts[name]()
