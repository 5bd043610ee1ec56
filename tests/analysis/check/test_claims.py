"""What a check claims, on synthetic crowds. benchmarks/check/error_rates.py tries it on real votes."""

from dataclasses import replace

import numpy as np
import pytest

from hlv.analysis.check.drift import prediction_drift, text_drift
from hlv.analysis.check.promise import check_promise
from hlv.analysis.check.quality import measure_quality
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.stored import Policy
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions

LABELS, PRIOR = LabelSpace(("fine", "bad")), [0.5, 0.5]


def texts(rng, count, changed=0.0):
    rows = [" ".join(f"w{word}" for word in rng.zipf(1.5, 8) % 300) for _ in range(count)]
    return [[text + " eviction notice" * int(row < changed * count)] for row, text in enumerate(rows)]


def judged(rng, count=2000, votes=9):
    """A perfect model's predictions. The first fifth of the items are a group."""
    truth = rng.dirichlet([0.5, 0.5], count)
    gold = rng.multinomial(votes, truth) / votes
    inside = (np.arange(count) < count / 5).astype(np.int8)[:, None]
    ids, cast = list(map(str, range(count))), np.full(count, votes)
    return Predictions(LABELS, ids, gold, LABELS.harden(gold), truth, ("first",), inside, votes=cast)


def test_a_change_is_measured_and_named_and_a_slight_one_is_no_alarm():
    rng = np.random.default_rng(0)
    old = texts(rng, 2000)
    large, slight = (text_drift(old, texts(rng, 2000, changed)) for changed in (0.5, 0.05))
    assert large.found and large.changed_share == pytest.approx(0.5, abs=0.06)
    assert {(one.word, one.before, one.now) for one in large.new_words} == {
        ("eviction", 0, 0.5),
        ("notice", 0, 0.5),
    }
    assert not slight.found
    assert not any(text_drift(old[:200], texts(rng, 40)).found for _ in range(10))
    assert text_drift(old, texts(rng, 9)) is None


def test_new_threads_of_the_same_kind_are_no_change():
    rng, thread = np.random.default_rng(0), np.arange(300) // 6
    old, new = (
        [[f"{side}{n} {text}"] for n, [text] in zip(thread, texts(rng, 300), strict=True)] for side in "ab"
    )
    assert text_drift(old, new).found and not text_drift(old, new, thread, thread).found


def test_predictions_that_lose_their_confidence_show_a_change():
    rng = np.random.default_rng(0)
    sure, again, unsure = (rng.dirichlet([spread] * 2, 300) for spread in (0.5, 0.5, 20))
    assert prediction_drift(sure, unsure).found and not prediction_drift(sure, again).found


@pytest.mark.parametrize("votes", [1, 2, 9])
def test_fewer_votes_do_not_make_a_model_look_worse_but_a_fault_does(votes):
    rng = np.random.default_rng(votes)
    reported, new = judged(rng), judged(rng, votes=votes)
    same = measure_quality(new, reported, PRIOR)
    assert (same.verdict, same.decline.verdict) == ("better", "as good")
    assert same.brier == pytest.approx(((new.gold - new.pred) ** 2).sum(axis=1).mean())
    half_lost = np.where(np.arange(2000)[:, None] % 2, new.pred, 0.5)
    declined = measure_quality(replace(new, pred=half_lost), reported, PRIOR)
    assert (declined.verdict, declined.decline.verdict) == ("better", "worse")
    assert measure_quality(replace(new, pred=new.pred[:, ::-1]), reported, PRIOR).verdict == "worse"


def test_a_promise_is_broken_by_a_fault_and_not_by_fewer_votes():
    rng = np.random.default_rng(0)
    policy, reported = Policy(Rule(LABELS, Promise("precision", 0.9), (1,)), 0.55, {}), judged(rng)
    assert check_promise(policy, judged(rng), reported).overall.verdict == "holds"

    single = judged(rng, votes=1)
    found = check_promise(policy, single, reported)
    assert single.hard[single.pred[:, 1] >= 0.55, 1].mean() < 0.87  # by these votes alone it would be broken
    assert found.overall.verdict == "not enough evidence" and found.allowance > 0.05

    faulty = judged(rng)
    faulty.pred[:400] = faulty.pred[:400, ::-1].copy()
    found = check_promise(policy, faulty, reported)
    assert (found.overall.verdict, found.groups["first"].verdict) == ("broken", "broken")
