"""How often the search for slices accuses a perfect model, and how often it finds a planted fault.

Each data set gives real texts and a real distribution of votes for each. Votes are drawn anew from it in each
trial. The search sees MiniLM's vectors. Topics are planted by e5-small-v2's, which the search never sees.

Usage: python benchmarks/review/slices.py [TRIALS]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from real import SETTINGS
from sklearn.preprocessing import normalize

from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.review.slices import Candidates, find_slices
from hlv.analysis.words import Words
from hlv.config.data import open_votes
from hlv.core.console import messages
from hlv.core.labels import LabelSpace
from hlv.models.views import Viewer

ITEMS, PLANTED = 1500, 75
DATA = ("ChaosNLI", "MD-Agreement", "HateXplain")


@dataclass(frozen=True, eq=False)
class Crowd:
    labels: LabelSpace
    truth: np.ndarray  # [N, K]
    candidates: Candidates
    vectors: np.ndarray  # [N, D] of length 1, for planting

    def word(self, rng):
        """The texts with one of the ten words whose share is nearest to 5%."""
        words = self.candidates.words
        chosen = rng.choice(np.argsort(abs(words.text_counts - PLANTED), kind="stable")[:10])
        return np.flatnonzero(words.present[:, [chosen]].toarray())

    def topic(self, rng):
        """The texts nearest to the centre of a random text's neighbours."""
        near = np.argsort(-self.vectors @ self.vectors[rng.integers(ITEMS)])[:PLANTED]
        return np.argsort(-self.vectors @ self.vectors[near].mean(axis=0))[:PLANTED]

    def search(self, rng, votes, pred=None, truth=None):
        truth = self.truth if truth is None else truth
        gold, cast = rng.multinomial(votes, truth) / votes, np.full(ITEMS, votes)
        return find_slices(
            ItemErrors(self.labels, gold, truth if pred is None else pred, cast), self.candidates
        )


def load(name):
    """An item with few votes gets half a vote more, spread by the classes' shares, so that none is sure."""
    everything = open_votes([*SETTINGS[name], "folds=2", f"data.limit={ITEMS}"], None)[1].corpus.train
    counts = everything.counts[:, 0] + 0.5 * everything.gold.mean(axis=0)
    searched, planted = (
        Viewer.named(encoder).views(everything.texts, ["all.mean"])["all.mean"]
        for encoder in ("minilm", "e5_small")
    )
    candidates = Candidates.of(Words.of(everything.texts.rows()), [searched])
    truth = counts / counts.sum(axis=1, keepdims=True)
    return Crowd(everything.labels, truth, candidates, normalize(planted - planted.mean(axis=0)))


def reversed_on(pred, rows):
    """The likeliest class gets the least likely one's probability, and so on."""
    pred, order = pred.copy(), pred[rows].argsort(axis=1)
    pred[rows[:, None], order] = np.take_along_axis(pred[rows], order[:, ::-1], axis=1)
    return pred


def trial(crowd, votes, rng):
    contested = crowd.truth.copy()
    contested[crowd.topic(rng)] = 1 / contested.shape[1]
    outcome = {
        "perfect": bool(crowd.search(rng, votes)),
        "perfect, contested topic": bool(crowd.search(rng, votes, truth=contested)),
    }
    for kind in ("word", "topic"):
        rows = getattr(crowd, kind)(rng)
        slices = crowd.search(rng, votes, pred=reversed_on(crowd.truth, rows))
        # A slice counts if the planted texts are at least five times as common in it as overall.
        outcome[f"{kind} found"] = any(np.isin(one.rows, rows).mean() >= 0.25 for one in slices)
        outcome[f"{kind}: slices"] = len(slices)
    return outcome


if __name__ == "__main__":
    messages.quiet, trials, rows = True, int(sys.argv[1]) if sys.argv[1:] else 40, {}
    for name in DATA:
        crowd = load(name)
        for votes in (2, 3, 5):
            rng = np.random.default_rng(votes)
            rows[name, votes] = pd.DataFrame([trial(crowd, votes, rng) for _ in range(trials)]).mean()
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string(), "\nAll:", table.mean().round(3).to_dict())
