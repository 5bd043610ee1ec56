"""Votes and machines' answers, made for tests and benchmarks of `hlv vet`."""

import json

import numpy as np
import pandas as pd

from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions, VotePredictions

YES_OR_NO = LabelSpace(("no", "yes"))


def voted_items(labels, item, choice, answers, annotator=None, clusters=None):
    """Predictions from each vote's item and class. `answers`, [N, K], are the machine's."""
    vote = np.eye(len(labels.classes))[choice]
    counts = np.zeros(answers.shape)
    np.add.at(counts, item, vote)
    votes = counts.sum(axis=1).astype(int)
    ids = np.arange(len(answers)).astype(str).astype(object)
    by_vote = None
    if annotator is not None:
        by_vote = VotePredictions(labels, ids[item], item, np.asarray(annotator), vote, answers[item], {})
    hard, no_groups = np.eye(counts.shape[1])[counts.argmax(axis=1)], np.zeros((len(ids), 0), np.int8)
    gold = counts / votes[:, None]
    return Predictions(
        labels, list(ids), gold, hard, answers, (), no_groups, clusters, votes, by_vote=by_vote
    )


def one_vote_each(rng, voted, unvoted, share=0.3, accuracy=0.85):
    """Synthetic: the true labels of the voted items, and a machine's labels for all the items."""
    truth = rng.random(voted + unvoted) < share
    return truth[:voted].astype(int), (truth ^ (rng.random(len(truth)) > accuracy)).astype(int)


def long_table(path):
    """One of the alternative annotator test's files, as a row for each label."""
    labels = json.loads(path.read_bytes())
    rows = [(item, who, label) for who, own in labels.items() for item, label in own.items()]
    return pd.DataFrame(rows, columns=["id", "annotator", "label"])


def panel_and_machines(rng, voted=400, items=2000):
    """Synthetic: five people's votes on a sample, four machines' labels, and the `crowd`'s share of yes."""
    topic = rng.choice(["news", "sport"], items)
    crowd = rng.beta(np.where(topic == "news", 0.5, 0.2), 0.7)
    answers = {
        "good": crowd + rng.normal(0, 0.1, items) > 0.5,
        "strict": crowd + rng.normal(0, 0.03, items) > 0.03,
        "constant": np.zeros(items, bool),
        "random": rng.random(items) < 0.3,
        **{name: rng.random(items) < crowd for name in ("ann", "bo", "cy", "di", "ed")},
    }
    frame = pd.DataFrame({name: np.where(yes, "yes", "no") for name, yes in answers.items()})
    frame.loc[voted:, "ann":] = None
    frame.loc[rng.random(items) < 0.01, "good"] = "I cannot say"
    words = np.where(crowd > 0.5, "red", "blue")
    texts = [f"{word} item {number}" for number, word in enumerate(words)]
    return frame.assign(id=[f"i{n}" for n in range(items)], text=texts, topic=topic, crowd=crowd)
