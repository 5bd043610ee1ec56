from dataclasses import replace

import numpy as np
import pytest
from first_screen import cast
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import betabinom

from hlv.analysis.fairness.beta_binomial import Cells, fit
from hlv.analysis.fairness.crowd import Crowd
from hlv.analysis.fairness.gaps import harms_among, measure_gaps, unsettled_among
from hlv.analysis.fairness.questions import questions
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.voters import Voters
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions
from hlv.scores.decisions import Decision


def split(labels, gold, pred, votes, inside=None):
    membership = np.zeros((len(gold), 0), np.int8) if inside is None else inside[:, None].astype(np.int8)
    groups = () if inside is None else ("g",)
    hard = labels.harden(gold + 1e-6 * np.random.default_rng(0).random(gold.shape))
    return Predictions(
        labels, [""] * len(gold), gold, hard, pred, groups, membership, votes=np.full(len(gold), votes)
    )


def rate(items, decision, misses=False):
    crowd = Crowd.of(items, items.pred, decision, [np.arange(len(items.ids))])
    return crowd.rate(0, decision.taken(items, items.pred)[None], misses)


def test_the_fit_is_the_maximum_of_scipys_beta_binomial_likelihood():
    rng = np.random.default_rng(0)
    x, votes = rng.normal(size=400), rng.integers(2, 9, 400)
    flags = rng.binomial(votes, rng.beta(4 * expit(x - 0.5), 4 * expit(0.5 - x)))

    def loss(p):
        mean, size = expit(p[0] + p[1] * x), np.exp(-p[2])
        return -betabinom.logpmf(flags, votes, mean * size, (1 - mean) * size).sum()

    found = fit(Cells(x, flags, votes), np.ones((1, 400)), np.zeros(3), np.full(3, 1e3))
    assert found.parameters[0] == pytest.approx(minimize(loss, np.zeros(3)).x, abs=0.01)


def test_three_votes_give_the_true_rate_of_false_flags_and_an_interval_that_holds_it():
    labels, errors, scaled, raw = LabelSpace(("pass", "flag")), [], [], []
    for trial in range(40):
        rng = np.random.default_rng(trial)
        chance = expit(rng.normal(0.3, 1.2, 1500))
        truth = rng.beta(8 * chance, 8 * (1 - chance))
        share = rng.binomial(3, truth) / 3
        gold, pred = (np.stack([1 - p, p], axis=1) for p in (share, chance))
        found = rate(split(labels, gold, pred, 3), Decision((1,), merged=True))
        true = (chance[truth < 0.5] > 0.5).mean()
        errors.append(found.share - true)
        raw.append((chance[share < 0.5] > 0.5).mean() - true)
        scaled.append(errors[-1] / (found.values.var() / 1500 + found.from_prior) ** 0.5)
    assert abs(np.mean(errors)) < 0.015 and np.mean(raw) > 0.06
    assert np.mean(np.abs(scaled) < 1.96) >= 0.88


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_perfect_model_makes_few_mistakes_against_the_crowd_whatever_the_classes(multilabel):
    rng, labels = np.random.default_rng(0), LabelSpace(tuple("abcd"), multilabel)
    truth = rng.beta(2, 3, (8000, 4)) if multilabel else rng.dirichlet([2] * 4, 8000)
    gold = (rng.binomial(3, truth) if multilabel else rng.multinomial(3, truth)) / 3
    items, decision = split(labels, gold, truth, 3), Decision((0, 1) if multilabel else (0,), multilabel)
    by_majority = 1 - decision.taken(items, truth)[decision.deserved(items)].mean()
    assert by_majority > 0.25 and rate(items, decision, misses=True).share < by_majority / 2


def test_a_group_with_its_own_strict_annotators_is_not_said_to_be_harmed():
    rng, labels = np.random.default_rng(0), LabelSpace(tuple("abc"))
    truth, inside = rng.dirichlet([2, 1, 2], 3000), np.arange(3000) < 1000
    gold, by_vote = cast(rng, truth, np.arange(3) + 3 * inside[:, None], np.repeat([0, -0.9], 3))
    anonymous = split(labels, gold, truth, 3, inside)
    named = replace(anonymous, by_vote=by_vote)
    without_ids, with_ids = (measure_gaps(Terms([one]), questions(one, [2])) for one in (anonymous, named))
    assert harms_among(without_ids) and not harms_among(with_ids) and unsettled_among(with_ids)
    voters = Voters.of(named)
    assert voters.batches == 2 and not voters.line_up_with(np.arange(3000) % 2)
