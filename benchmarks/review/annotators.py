"""Finding random voters without accusing strict ones, beside cleanlab and crowd-kit.

Of the annotators with 20 votes or more, a tenth are made random and a tenth strict. Each system names
as many as there are random voters, and then twice as many. hlv names no more than it ranks.

Usage: python benchmarks/review/annotators.py [SEEDS], after `pip install cleanlab crowd-kit`.
"""

import sys
import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from crowdkit.aggregation import MACE, DawidSkene
from real import load

from hlv.analysis.review.traits import shared_traits

MILD_TO_GRAVE = {
    "HateXplain": ["normal", "offensive", "hatespeech"],
    "MD-Agreement": ["0", "1"],
    "SBIC": ["no", "maybe", "yes"],
}


def planted(data, order, rng):
    """Half the random voters draw evenly, and half by the classes' shares.

    The strict give the gravest class that anyone gave the item or, half of them where there are three
    classes, go one step above their own real vote.
    """
    votes, scale = data.votes, np.array([data.labels.classes.index(name) for name in order])
    judged = rng.permutation(np.flatnonzero(np.bincount(votes.annotator) >= 20))
    groups = judged[: len(judged) // 20 * 4].reshape(4, -1)
    step = scale.argsort()[votes.choice[:, 0]]
    gravest = pd.Series(step).groupby(votes.item).transform("max").to_numpy()
    above = np.minimum(step + 1, 2) if len(scale) == 3 else gravest
    faults = [rng.integers(len(scale), size=len(step)), rng.choice(step, len(step)), gravest, above]
    step = np.select([np.isin(votes.annotator, group) for group in groups], faults, step)
    return data.choosing(scale[step]), judged, groups[:2].ravel(), groups[2:].ravel()


def peers(data, pred, seed):
    """Each system's score for each annotator, lowest worst."""
    matrix, people = data.matrix()
    stats = get_label_quality_multiannotator(matrix, pred[:, 0], verbose=False)[
        "annotator_stats"
    ].sort_index()
    yield "cleanlab", stats["annotator_quality"].set_axis(people)
    votes = data.votes
    long = pd.DataFrame({"task": votes.item, "worker": votes.annotator, "label": votes.choice[:, 0]})
    spamming = MACE(n_restarts=2, random_state=seed).fit(long).spamming_
    yield "MACE", pd.Series(spamming[:, 1] / spamming.sum(axis=1), long["worker"].unique())
    fitted, classes = (
        DawidSkene(n_iter=50).fit(long),
        range(matrix.max(initial=0, where=matrix > 0).astype(int) + 1),
    )
    errors = fitted.errors_.reindex(
        pd.MultiIndex.from_product([people, classes]), columns=classes, fill_value=0
    )
    said_by_true = errors.to_numpy().reshape(len(people), len(classes), -1)
    yield "Dawid-Skene, accuracy", pd.Series(said_by_true.diagonal(0, 1, 2) @ fitted.priors_[classes], people)
    # A random voter says the same whatever the true class.
    yield "Dawid-Skene, spread", pd.Series(said_by_true.var(axis=2).sum(axis=1), people)


def compare(name, seeds):
    data, counts, flags = load(name), defaultdict(list), []
    for seed in range(seeds):
        faulty, judged, random, strict = planted(data, MILD_TO_GRAVE[name], np.random.default_rng(seed))
        pred = faulty.predictions()
        people = faulty.review(pred).annotators
        untouched = np.setdiff1d(judged, [*random, *strict])
        flags.append([people.suspect[group].mean() for group in (random, strict, untouched)])
        orders = {"hlv": pd.Index(people.ranked[np.isin(people.ranked, judged)])}
        for system, scores in peers(faulty, pred, seed):
            orders[system] = scores[judged].sort_values(kind="stable").index
        for system, lowest in orders.items():
            named = lowest[: len(random)], lowest[: 2 * len(random)]
            counts[system].append([some.isin(group).sum() for some in named for group in (random, strict)])
    print(f"{name}: {seeds * len(random)} random and as many strict voters over {seeds} seeds")
    columns = ["random found", "strict accused", "of twice as many: found", "accused"]
    print(pd.DataFrame([np.sum(rows, axis=0) for rows in counts.values()], list(counts), columns).to_string())
    print(
        "Said to vote at random: {:.1%} of random, {:.1%} of strict, {:.1%} of the rest\n".format(
            *np.mean(flags, 0)
        ),
        flush=True,
    )


def real_views():
    data = load("HS-Brexit")
    people = data.review(data.predictions()).annotators
    print("HS-Brexit, as it is:")
    print(pd.DataFrame({**data.traits, "signal": people.signal, "random": people.random}).round(2))
    data, rng = load("MultiPICo"), np.random.default_rng(0)
    people = data.review(data.predictions()).annotators
    lowest = people.signal < np.quantile(people.signal, 0.2)
    listed = pd.DataFrame({"lowest fifth by signal": lowest, "ranked": people.suspect})
    by_country = listed.groupby(np.array(data.traits["nationality"], object))
    print("MultiPICo, by nationality:", by_country.mean().assign(people=by_country.size()).round(2), sep="\n")
    orders = (rng.permutation(len(people.votes)) for _ in range(400))
    traits = (
        {name: np.array(values, object)[order] for name, values in data.traits.items()} for order in orders
    )
    warned = np.mean([bool(shared_traits(people, shuffle)) for shuffle in traits])
    print(f"MultiPICo, with the traits shuffled 400 times: a warning in {warned:.1%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for data_set in MILD_TO_GRAVE:
        compare(data_set, int(sys.argv[1]) if sys.argv[1:] else 5)
    real_views()
