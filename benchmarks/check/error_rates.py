"""How often `hlv check` raises a false alarm, and how often it finds a real change, on real texts and votes.

Usage: python benchmarks/check/error_rates.py [TRIALS]
"""

import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import softmax

from hlv.analysis.check.drift import text_drift
from hlv.analysis.check.outcome import FAILING, WORKING, Checked, Counts
from hlv.analysis.check.promise import BROKEN, check_promise
from hlv.analysis.check.quality import measure_quality
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.stored import Policy
from hlv.analysis.policies.thresholds import Evidence
from hlv.config.data import open_votes
from hlv.core.console import messages
from hlv.core.files import data_dir
from hlv.core.folds import tested
from hlv.models.linear import joined, regress, tf_idf

SETS = {
    "HateXplain": ["data=table", f"data.path={data_dir()}/hatexplain/dataset.json"],
    "MD-Agreement": ["data=md_agreement", "data.limit=4000"],
    "SBIC": ["data=sbic", f"data.path={data_dir()}/sbic-small"],
    "HS-Brexit": ["data=hs_brexit"],
    "DICES-990": ["data=table", f"data.path={data_dir()}/dices/dices_990.json"],
    "DICES-350": ["data=table", f"data.path={data_dir()}/dices/dices_350_crowdsourced.json"],
}
FLAGGED = {"HateXplain": "hatespeech", "MD-Agreement": "1", "DICES-990": "Yes"}
REPORTED, NEW = 600, 300  # items


def drift(corpora, trials, rng):
    texts = {name: sorted(set(corpus.train.texts.rows())) for name, corpus in corpora.items()}

    def drawn(name, count):
        return [texts[name][row] for row in rng.permutation(len(texts[name]))[:count]]

    halves = []
    for name in texts:
        for trial in range(trials // 10):
            both = drawn(name, (200, 1000, 4000)[trial % 3])
            halves.append(text_drift(both[::2], both[1::2]))
    print(
        f"Random halves, {len(halves)} trials: drift in {np.mean([one.found for one in halves]):.1%}, "
        f"p under .05 in {np.mean([one.p < 0.05 for one in halves]):.1%}"
    )
    for new in (50, 300):
        pairs = [text_drift(drawn(old, 600), drawn(other, new)) for old, other in permutations(texts, 2)]
        found, least = sum(one.found for one in pairs), min(one.auc for one in pairs)
        print(f"Two sets, {new} new texts: drift in {found} of {len(pairs)}; least AUC {least:.2f}")
    for share in (0.05, 0.1, 0.2, 0.3):
        found = []
        for _ in range(5):
            own, foreign = drawn("MD-Agreement", 4000), round(2000 * share)
            found.append(text_drift(own[:2000], own[2000 + foreign :] + drawn("HateXplain", foreign)).found)
        print(f"MD-Agreement with {share:.0%} from HateXplain, 2,000 a side: drift in {sum(found)} of 5")


def out_of_fold(corpus):
    """From a logistic regression on words."""
    items, fold = corpus.train, corpus.folds.fold
    features = tf_idf(characters=False).set_params(min_df=2).fit_transform(joined(items.texts))
    pred = np.empty(items.gold.shape)
    for held in range(corpus.folds.count):
        slopes, bias = regress(features[fold != held], items.gold[fold != held], 3)
        pred[fold == held] = softmax(features[fold == held] @ slopes + bias, axis=1)
    return replace(tested(corpus, pred), by_vote=None)


def sample(population, count, rng, votes=None, redrawn=False):
    """Drawn with replacement. `votes` keeps that many of each item's, or with `redrawn` draws them anew."""
    rows = rng.integers(len(population.ids), size=count)
    arrays = {name: value[rows] for name, value in vars(population).items() if isinstance(value, np.ndarray)}
    items = replace(population, ids=list(map(str, range(count))), **arrays)
    if votes is None:
        return items
    if redrawn:
        counts = rng.multinomial(votes, items.gold / items.gold.sum(axis=1, keepdims=True))
    else:
        cast = np.rint(items.gold * items.votes[:, None]).astype(int)
        counts = np.array([rng.multivariate_hypergeometric(row, votes) for row in cast])
    hard = items.labels.harden(counts + rng.random(counts.shape) / 10)
    return replace(items, gold=counts / votes, hard=hard, votes=np.full(count, votes))


def barely_kept(population, kind, flagged):
    """A policy whose promise is exactly what it does on the whole population: the hardest case."""
    rule = Rule(population.labels, Promise(kind, 0.5), (population.labels.classes.index(flagged),))
    threshold = float(np.quantile(rule.scores(population.pred), 0.4 if kind == "max_error" else 0.7))
    mistakes = Evidence.of(rule, population).mistakes(threshold).share
    promise = Promise(kind, mistakes if kind == "max_error" else 1 - mistakes)
    return Policy(replace(rule, promise=promise), threshold, {})


def verdicts(name, population, trials, rng):
    prior = population.gold.mean(axis=0)
    policies = [barely_kept(population, kind, FLAGGED[name]) for kind in ("precision", "recall", "max_error")]
    perfect = replace(population, pred=population.gold)
    constant = np.tile(prior, (NEW, 1))

    def half_lost():
        new = sample(population, NEW, rng)
        return replace(new, pred=np.where(np.arange(NEW)[:, None] % 2, new.pred, rng.permutation(new.pred)))

    cases = {
        "unchanged": (population, lambda: sample(population, NEW, rng)),
        "unchanged, one vote": (population, lambda: sample(population, NEW, rng, votes=1)),
        "perfect": (None, lambda: sample(perfect, NEW, rng, votes=3, redrawn=True)),
        "a constant answer": (population, lambda: replace(sample(population, NEW, rng), pred=constant)),
        "half shuffled": (population, half_lost),
    }
    for case, (source, draw) in cases.items():
        outcomes = []
        for trial in range(trials):
            reported = sample(source or perfect, REPORTED, rng, *([] if source else [5, True]))
            new, found = draw(), Checked(None, None, Counts(NEW, NEW, 0, NEW, 0), True)
            found.quality = measure_quality(new, reported, prior)
            if source:
                found.promise = check_promise(policies[trial % 3], new, reported)
            is_broken = found.promise and found.promise.overall.verdict == BROKEN
            outcomes.append(
                (found.verdict == FAILING, found.verdict == WORKING, np.nan if not source else is_broken)
            )
        yield (name, case), pd.DataFrame(outcomes, columns=["failing", "working", "broken"]).mean()


if __name__ == "__main__":
    messages.quiet, trials, rng = True, int(sys.argv[1]) if sys.argv[1:] else 300, np.random.default_rng(0)
    corpora = {name: open_votes([*words, "folds=5"], None)[1].corpus for name, words in SETS.items()}
    drift(corpora, trials, rng)
    rows = dict(row for name in FLAGGED for row in verdicts(name, out_of_fold(corpora[name]), trials, rng))
    print(pd.DataFrame(rows).T.round(3).to_string())
