from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit

from hlv.analysis.against_annotator import against_annotator
from hlv.analysis.two_way import two_way_mean
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions, VotePredictions


def voted(labels, choices):
    """From each annotator's class on each item, [items, annotators]."""
    (count, people), cast = choices.shape, np.eye(len(labels.classes))[choices]
    gold, item = cast.mean(axis=1), np.repeat(np.arange(count), people)
    who = np.tile(np.arange(people), count)
    by_vote = VotePredictions(labels, item, item, who, cast.reshape(len(item), -1), gold[item], {})
    ids, nobody = list(map(str, range(count))), np.zeros((count, 0), np.int8)
    return Predictions(
        labels,
        ids,
        gold,
        labels.harden(gold),
        gold,
        (),
        nobody,
        votes=np.full(count, people),
        by_vote=by_vote,
    )


def test_matches_and_steps_equal_a_count_over_every_pair_of_votes():
    rng = np.random.default_rng(0)
    choices, answers = rng.integers(4, size=(30, 3)), rng.integers(4, size=30)
    items = voted(LabelSpace(tuple("1234"), ordered=True), choices)
    found = against_annotator(items, np.eye(4)[answers], [0.1, 0.2, 0.6, 0.1])
    pairs = np.array([pair for row in choices for pair in permutations(row, 2)])
    apart = {"model": choices - answers[:, None], "annotator": np.diff(pairs), "constant": choices - 2}
    assert vars(found.matches) == pytest.approx({k: (d == 0).mean() for k, d in apart.items()})
    assert vars(found.steps) == pytest.approx({k: abs(d).mean() for k, d in apart.items()})


def test_one_vote_an_item_leaves_the_annotator_unknown():
    items = voted(LabelSpace(("no", "yes")), np.array([[0], [0], [0], [1]] * 5))
    found = against_annotator(items, items.gold, [0.7, 0.3]).as_json()
    assert (found["model"], found["constant"]) == (1, 0.75)
    assert (found["annotator"], found["low"], found["verdict"]) == (None, None, "not enough evidence")


def test_a_small_panels_interval_holds_the_crowds_share_only_if_it_allows_for_who_voted():
    held = []
    for trial in range(150):
        rng = np.random.default_rng(trial)
        chances = expit(rng.normal(size=(200, 1)) + rng.normal(0, 0.8, 6))  # the crowd's share is a half
        items = voted(LabelSpace(("no", "yes")), (rng.random((200, 6)) < chances).astype(int))
        tests = [two_way_mean(items, items.gold[:, 1], votes) for votes in (items.by_vote.vote[:, 1], None)]
        held.append([test.ends[0] < 0.5 < test.ends[1] for test in tests])
    two_way, over_items = np.mean(held, axis=0)
    assert two_way > 0.9 and over_items < 0.6
