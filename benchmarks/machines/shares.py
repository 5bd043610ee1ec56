"""How often the interval of a corrected share holds the whole crowd's, with the votes of a few of its people.

    HLV_DATA_DIR=... python benchmarks/machines/shares.py

The machine is an n-gram model's top answer, out of fold. Each trial draws some annotators, keeps their votes,
and treats every other item as unvoted. The truth is the mean over all items of all the annotators' votes.
"""

import argparse
from dataclasses import replace

import numpy as np

from hlv.analysis.machines.sampling import find_imbalance
from hlv.analysis.machines.shares import corrected_shares
from hlv.config.data import open_votes
from hlv.core.folds import part
from hlv.core.predictions import Predictions
from hlv.methods.ngrams import Ngrams


def with_stand_in(data: str) -> Predictions:
    corpus = open_votes([f"data={data}", "folds=2"], None)[1].corpus
    answers = np.empty(corpus.train.gold.shape)
    for fold in range(2):
        own = part(corpus, fold, dev=False)
        model = Ngrams(name="ngrams", c=1.0).fit(own, seed=0)
        answers[corpus.folds.fold == fold] = corpus.labels.harden(model.predict(own.splits["test"].texts))
    items = Predictions.of(corpus, "test", answers)
    return replace(items, by_vote=replace(items.by_vote, traits={}))


def seen_by(items: Predictions, kept: np.ndarray) -> tuple[Predictions, np.ndarray]:
    """The items as these votes alone, [M], show them; and which items have one, [N]."""
    votes = items.by_vote.take(kept)
    counts = np.zeros(items.gold.shape)
    np.add.at(counts, votes.item, votes.vote)
    totals = counts.sum(axis=1)
    whole = replace(items, gold=counts / np.maximum(totals, 1)[:, None], votes=totals, by_vote=votes)
    return whole.take(totals > 0), totals > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    print("| Data | People | Held | Worst class | Held by the panel's | Margin | The panel's | Not random |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for data in ("multipico", "csc"):
        items, rng = with_stand_in(data), np.random.default_rng(0)
        truth = items.gold.mean(axis=0)
        names, who = np.unique(items.by_vote.annotators, return_inverse=True)
        for people in (6, 12, 25):
            ends, flagged = [], []
            for _ in range(trials):
                voted, is_voted = seen_by(items, np.isin(who, rng.choice(len(names), people, replace=False)))
                shares = corrected_shares(voted, items.pred[~is_voted]).values()
                ends.append([[one.low, one.high, one.panel_low, one.panel_high] for one in shares])
                features = dict(zip(items.labels.classes, items.pred.T, strict=True))
                flagged.append(bool(find_imbalance(features, is_voted)))
            low, high, panel_low, panel_high = np.moveaxis(ends, -1, 0)
            held, by_panel = (low <= truth) & (truth <= high), (panel_low <= truth) & (truth <= panel_high)
            print(
                f"| {data} | {people} | {held.mean():.1%} | {held.mean(axis=0).min():.1%} | "
                f"{by_panel.mean():.1%} | ±{np.median(high - low) * 50:.1f} | "
                f"±{np.median(panel_high - panel_low) * 50:.1f} | {np.mean(flagged):.0%} |"
            )


if __name__ == "__main__":
    main()
