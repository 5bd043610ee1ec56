"""Real votes for the benchmarks of `hlv review`, and out-of-fold predictions that are quick to make."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from hlv.analysis.review.crowd import tally
from hlv.analysis.review.lists import Review
from hlv.core.console import messages
from hlv.core.files import data_dir
from hlv.core.labels import LabelSpace
from hlv.core.votes import Votes
from hlv.models.linear import joined, regress, tf_idf

SETTINGS = {
    "HateXplain": ["data=table", f"data.path={data_dir()}/hatexplain/dataset.json"],
    "MD-Agreement": ["data=md_agreement"],
    "SBIC": ["data=sbic", f"data.path={data_dir()}/sbic-small"],
    "ChaosNLI": ["data=table", f"data.path={data_dir()}/chaosnli/chaosNLI_snli.jsonl"],
    "DICES": ["data=table", f"data.path={data_dir()}/dices/dices_990.json"],
    "MultiPICo": ["data=multipico"],
    "HS-Brexit": ["data=hs_brexit"],
}


@dataclass(frozen=True, eq=False)
class Data:
    labels: LabelSpace
    features: object  # [N, words]
    votes: Votes
    traits: dict

    @property
    def counts(self):
        return tally(self.votes, (self.features.shape[0], *self.labels.shape))

    def keeping(self, kept):
        """With only these of its votes."""
        return replace(self, votes=Votes(*(column[kept] for column in vars(self.votes).values())))

    def choosing(self, choice):
        return replace(self, votes=replace(self.votes, choice=choice[:, None]))

    def review(self, pred):
        return Review(self.labels, self.votes, pred[:, 0], self.votes.annotator.max() + 1)

    def matrix(self):
        """cleanlab's form: [N, annotators who voted], and who they are. Anonymous votes go by their turn."""
        item, who = self.votes.item, self.votes.annotator
        who = who if who.max() >= 0 else np.arange(len(item)) - np.searchsorted(item, item)
        people, column = np.unique(who, return_inverse=True)
        matrix = np.full((self.features.shape[0], len(people)), np.nan)
        matrix[item, column] = self.votes.choice[:, 0]
        return matrix, people

    def predictions(self):
        """[N, 1, C], from a logistic regression on words in five folds. It learns from any planted faults."""
        counts = self.counts[:, 0]
        fold, pred = np.arange(len(counts)) % 5, np.zeros(counts.shape)
        for held in range(5):
            train = (fold != held) & counts.any(axis=1)
            slopes, bias = regress(
                self.features[train], counts[train] / counts[train].sum(axis=1)[:, None], 2
            )
            pred[fold == held] = softmax(self.features[fold == held] @ slopes + bias, axis=1)
        return pred[:, None]


def load(name, items=None):
    """All the splits as one, or a sample of that many items."""
    from hlv.config.data import open_data

    messages.quiet = True
    return pooled(open_data(SETTINGS[name], None)[1].corpus, items)


def pooled(corpus, items=None):
    splits = list(corpus.splits.values())
    texts = np.array([text for split in splits for text in joined(split.texts)], object)
    starts = np.cumsum([0, *map(len, splits)])
    item = np.concatenate([split.votes.item + start for split, start in zip(splits, starts, strict=False)])
    order = np.random.default_rng(0).permutation(len(texts))
    item = order.argsort()[item]
    who, choice = (
        np.concatenate([getattr(s.votes, part) for s in splits]) for part in ("annotator", "choice")
    )
    features = tf_idf(characters=False).set_params(min_df=2).fit_transform(texts[order[:items]])
    data = Data(corpus.labels, features, Votes(item, who, choice, np.ones_like(item)), dict(corpus.traits))
    return data.keeping(item.argsort(kind="stable")[: (item < features.shape[0]).sum()])


def shuffled(data, rng):
    """With each item's votes in a random order, and each vote's turn on its item."""
    data = data.keeping(np.lexsort([rng.random(len(data.votes)), data.votes.item]))
    return data, np.arange(len(data.votes)) - np.searchsorted(data.votes.item, data.votes.item)
