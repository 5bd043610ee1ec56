"""Promises, judged on a population in which a score is the true probability, so that every rate is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import Evidence, best_promise, threshold
from hlv.core.labels import LabelSpace

# With scores uniform on 0 to 1, the mistakes at a threshold t.
TRUE_RATE = {"precision": lambda t: (1 - t) / 2, "recall": lambda t: t**2, "max_error": lambda t: (1 - t) / 2}


def sample(rng, promise, clusters, size=1):
    """The items of a cluster are copies of one."""
    scores = rng.random(clusters)
    hits = rng.random(clusters) < scores
    each = np.arange(clusters).repeat(size)
    return Evidence(promise, scores[each], hits[each], each if size > 1 else None)


@pytest.mark.parametrize("size", [1, 6])
@pytest.mark.parametrize("promise", [Promise("precision", 0.8), Promise("recall", 0.9)], ids=str)
def test_a_promise_is_rarely_broken_and_not_needlessly_cautious(promise, size):
    rng = np.random.default_rng(0)
    cuts = [threshold(sample(rng, promise, 600, size)) for _ in range(120 if size == 1 else 60)]
    mistakes = np.array([TRUE_RATE[promise.kind](cut) for cut in cuts if cut is not None])
    assert (mistakes > promise.tolerated).sum() <= binom.ppf(0.99, len(cuts), 0.05)
    assert len(mistakes) > 0.9 * len(cuts) and np.median(mistakes) > 0.6 * promise.tolerated


def test_recall_misses_as_many_items_as_the_binomial_allows():
    evidence = sample(np.random.default_rng(1), Promise("recall", 0.9), 400)
    positives = evidence.scores[evidence.hits]
    allowed = max(k for k in range(len(positives)) if binom.cdf(k, len(positives), 0.1) <= 0.05)
    assert (positives < threshold(evidence)).sum() == allowed


def test_with_folds_recall_survives_a_saved_model_that_is_surer_by_its_share_of_the_items():
    evidence = replace(sample(np.random.default_rng(2), Promise("recall", 0.9), 3000), folds=5)
    odds = (evidence.scores / (1 - evidence.scores)) ** 1.25
    found = (odds / (1 + odds))[evidence.hits]
    assert (
        (found >= threshold(replace(evidence, folds=None))).mean()
        < 0.9
        < (found >= threshold(evidence)).mean()
    )


@pytest.mark.parametrize(("items", "shown"), [(28, False), (29, True)])
def test_a_perfect_record_must_be_long_enough(items, shown):
    """0.9 ** 29 is the first power below 0.05."""
    evidence = Evidence(Promise("precision", 0.9), np.linspace(0.1, 1, items), np.ones(items, bool), None)
    assert (threshold(evidence) is not None) == shown
    if not shown:
        assert best_promise(evidence)[0] == Promise("precision", 0.89)


def test_one_sure_mistake_does_not_end_the_search():
    scores = np.linspace(1, 0, 2000)
    hits = scores > 0.5
    hits[:6] = False
    assert threshold(Evidence(Promise("precision", 0.9), scores, hits, None)) < 0.5


def test_no_threshold_parts_one_answers_scores_in_different_folds():
    rng = np.random.default_rng(0)
    fold, is_good = np.arange(1000) % 5, rng.random(1000) < 0.5
    scores = np.where(is_good, 0.95, 0.7) + fold / 200  # a machine with two labels
    hits = rng.random(1000) < np.where(is_good, 0.95, 0.7)
    # Keeping both labels errs on 17.5%. One fold's share of the worse label would stay under 14%.
    cut = threshold(Evidence(Promise("max_error", 0.14), scores, hits, None, 5, fold))
    assert 0.72 < cut < 0.95


def test_no_threshold_parts_scores_that_differ_by_rounding():
    scores = 0.5 + 1e-9 * np.linspace(0, 1, 400)
    assert threshold(Evidence(Promise("precision", 0.8), scores, np.arange(400) > 200, None)) is None


@pytest.mark.parametrize(("count", "of"), [(0, 10), (3, 40), (17, 17)])
def test_bounds_are_the_exact_binomials(count, of):
    assert Rate(count, of).interval() == pytest.approx(tuple(binomtest(count, of).proportion_ci()))
    assert Rate(count, of).p_below(0.2) == pytest.approx(binom.cdf(count, of, 0.2))


def test_copies_of_an_item_count_as_one_and_lone_items_in_full():
    events, everything = np.arange(40) < 7, np.ones(200, bool)
    copies = Rate.among(events.repeat(5), everything, np.arange(40).repeat(5))
    assert copies.interval() == pytest.approx(tuple(binomtest(7, 40).proportion_ci()))
    assert Rate.among(events, everything[:40], np.arange(40)) == Rate(7, 40)


@pytest.mark.parametrize(
    ("multilabel", "kind", "flag", "expected"),
    [
        (False, "precision", (0, 1), ["flag", "pass", "flag"]),
        (True, "precision", (0, 1), ["flag", "pass", "pass"]),
        (False, "max_error", (), ["a", "c", "defer"]),
        (False, "max_error", (0, 1), ["flag", "pass", "flag"]),
        (True, "max_error", (), ["a", "defer", "defer"]),
    ],
)
def test_decisions(multilabel, kind, flag, expected):
    probabilities = np.array([[0.9, 0.05, 0.05], [0.15, 0.1, 0.75], [0.4, 0.4, 0.2]])
    rule = Rule(LabelSpace(("a", "b", "c"), multilabel), Promise(kind, 0.1), flag)
    assert rule.decide(probabilities, 0.7).tolist() == expected
