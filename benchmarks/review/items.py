"""Finding misleading votes, and telling them from real disagreement, beside cleanlab.

Usage: python benchmarks/review/items.py, after `pip install cleanlab`.
"""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from real import load, shuffled

from hlv.analysis.review.errors import ItemErrors

SEEDS = range(5)


def worst_first(data, pred):
    """Each system's items. cleanlab scores the majority's label, as that is the one in doubt."""
    listed, cast = data.review(pred).items(), data.counts[:, 0].sum(axis=1)
    misleading = listed.index[listed["kind"] == "misleading"]
    errors = ItemErrors(data.labels, data.counts[:, 0] / cast[:, None], pred[:, 0], cast)
    found = get_label_quality_multiannotator(
        data.matrix()[0],
        pred[:, 0],
        consensus_method="majority_vote",
        return_annotator_stats=False,
        verbose=False,
    )
    quality = found["label_quality"]["consensus_quality_score"].to_numpy()
    counts = data.counts[:, 0]
    tied = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) > 1
    quality = np.where(tied, np.inf, quality)  # no planted fault is a tie, and ties would fill its list
    return {
        "hlv, misleading": misleading,
        "hlv, errors": errors.clearest(misleading),
        "cleanlab": quality.argsort(kind="stable"),
    }


def against_the_crowd(name, seen):
    """A few of each item's votes are seen, and all of them, 70 or more, say what the crowd thinks."""
    data, stated = load(name), []
    crowd = data.counts[:, 0]
    for seed in SEEDS:
        mixed, turn = shuffled(data, np.random.default_rng(seed))
        few = mixed.keeping(turn < seen)
        listed = few.review(few.predictions()).items()
        share = crowd[listed.index, listed["leader"]]
        share /= np.maximum(share + crowd[listed.index, listed["rival"]], 1)
        misleads = (share < 1 / 3) * np.where(listed["tied"], 0.5, 1)
        true = np.where(listed["kind"] == "misleading", misleads, (share >= 1 / 3) & (share <= 2 / 3))
        stated.append(listed.assign(true=true))
    kinds = pd.concat(stated).groupby("kind")
    table = kinds.agg(rows=("true", "size"), stated=("chance", "mean"), true=("true", "mean"))
    print(f"{name}, {seen} seen. The chance stated, and how often it came true:", table.round(3), sep="\n")


def with_planted_faults(name):
    """On a twentieth of the items, all with a clear majority, votes are changed to one wrong class."""
    data = load(name)
    votes, classes, items = data.votes, len(data.labels.classes), len(data.counts)
    majority = data.counts[:, 0].argmax(axis=1)
    clear = np.flatnonzero(data.counts[:, 0].max(axis=1) > 2 / 3 * data.counts[:, 0].sum(axis=1))
    for fault, share in (("most votes", 0.6), ("every vote", 1.0)):
        found = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            mixed, turn = shuffled(data, rng)
            chosen = rng.choice(clear, items // 20, replace=False)
            wrong = (majority + rng.integers(1, classes, items)) % classes
            changed = np.isin(votes.item, chosen) & (turn < share * np.bincount(votes.item)[votes.item])
            faulty = mixed.choosing(np.where(changed, wrong[votes.item], mixed.votes.choice[:, 0]))
            ranked = worst_first(faulty, faulty.predictions())
            found.append({k: np.isin(chosen, order[: len(chosen)]).mean() for k, order in ranked.items()})
        print(
            f"{name}, {fault} changed. Found among as many items:",
            pd.DataFrame(found).mean().round(3).to_dict(),
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for data_set, number in product(("ChaosNLI", "DICES"), (1, 3, 5, 10)):
        against_the_crowd(data_set, number)
    for data_set in ("HateXplain", "SBIC"):
        with_planted_faults(data_set)
