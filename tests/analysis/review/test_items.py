from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from hlv.analysis.review.crowd import as_questions, as_votes, likelihood
from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.review.items import settledness
from hlv.analysis.review.lists import Review
from hlv.core.labels import LabelSpace
from hlv.core.votes import ANONYMOUS, Votes


def test_the_likelihood_is_scipys_without_the_orderings():
    counts, prior = np.array([2, 0, 1]), np.array([0.5, 2, 1])
    assert likelihood(counts, prior) + np.log(3) == pytest.approx(
        stats.dirichlet_multinomial.logpmf(counts, prior, 3)
    )


@pytest.mark.parametrize("worth", [0.5, 2, 8])
def test_a_models_worth_in_votes_is_recovered_though_it_is_overconfident(worth):
    rng = np.random.default_rng(0)
    mean = rng.dirichlet([2, 2, 2], 3000)
    counts = rng.multinomial(6, [rng.dirichlet(worth * row) for row in mean])
    sharp = mean**1.5 / (mean**1.5).sum(axis=1, keepdims=True)
    prior = as_votes(sharp[:, None], counts[:, None].astype(float))[:, 0]
    assert prior.sum(axis=1) == pytest.approx(worth, rel=0.15)
    assert np.abs(prior / prior.sum(axis=1, keepdims=True) - mean).mean() < 0.02


def test_a_useless_model_becomes_the_classes_shares():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(3, [0.8, 0.2], (2000, 1)).astype(float)
    prior = as_votes(np.eye(2)[rng.integers(2, size=(2000, 1))], counts)
    assert prior[..., 0] / prior.sum(axis=-1) == pytest.approx(0.8, abs=0.03)


def test_a_scale_is_asked_about_step_by_step():
    asked = as_questions(LabelSpace(tuple("1234"), ordered=True), np.array([[[1, 0, 2, 4]]]))
    assert asked.tolist() == [[[1, 6], [1, 6], [3, 4]]]


def test_a_votes_gain_is_as_worked_out_by_hand():
    # With no knowledge, the first vote is the crowd's majority three times in four.
    sure, gain = settledness(np.array([[[1.0, 1]], [[2, 1]], [[50, 50]], [[9, 1]]]))
    assert sure[:, 0] == pytest.approx([0.5, 0.75, 0.5, 1 - 0.5**9])
    assert gain[0] == pytest.approx(0.25)
    # From 2:1, two votes against (1/3 × 1/2) leave 2:3, where the other side wins 11 times in 16.
    assert gain[1] == pytest.approx(1 / 6 * (2 * 11 / 16 - 1) / 2)
    assert gain[2] < 0.05 and gain[3] == 0


def test_stated_chances_come_true_about_as_often(crowd):
    review, truth = crowd(LabelSpace(("no", "yes")), items=20_000, each=3)
    listed = review.items()
    share = truth[listed.index, 0, listed["leader"]]
    listed["true"] = np.where(listed["kind"] == "misleading", share < 1 / 3, abs(share - 0.5) < 1 / 6)
    for kind in ("misleading", "contested"):
        rows = listed[listed["kind"] == kind]
        assert len(rows) > 100
        assert rows["true"].mean() == pytest.approx(rows["chance"].mean(), abs=0.06)


@pytest.mark.parametrize("labels", [LabelSpace(("no", "yes")), LabelSpace(("yes",), multilabel=True)])
def test_where_people_agree_and_the_model_objects_it_is_the_models_error(labels):
    yes = np.tile([0.03, 0.97], 150)
    yes[:20] = 0.5
    choice = np.tile(yes[:, None] > 0.5, 6).astype(int)
    choice[:20, :3], choice[20:30] = 1, 1 - choice[20:30]
    item = np.repeat(np.arange(300), 6)
    votes = Votes(item, np.full(1800, ANONYMOUS), choice.reshape(-1, 1), np.ones(1800))
    pred = labels.by_class(np.stack([1 - yes, yes], axis=-1)[:, None])
    listed = Review(labels, votes, pred, 0).items()
    assert listed["kind"].tolist() == ["contested"] * 20 and sorted(listed.index) == list(range(20))
    errors = ItemErrors(
        labels, labels.by_class(labels.one_hot(choice.T[..., None]).mean(axis=0)), pred, np.full(300, 6)
    )
    assert np.flatnonzero(errors.wrong).tolist() == list(range(20, 30))


def test_votes_are_not_called_misleading_on_the_word_of_a_model_that_fails_there(crowd):
    review, _ = crowd(LabelSpace(("no", "yes")), items=3000, each=1)
    fails = np.arange(3000) < 300
    reversed_there = replace(review, pred=np.where(fails[:, None], review.pred[:, ::-1], review.pred))

    def doubted(review):
        listed = review.items()
        return listed.index[listed["kind"] == "misleading"]

    assert fails[doubted(reversed_there)].sum() > 50
    knowing = doubted(replace(reversed_there, model_fails=fails))
    assert not fails[knowing].any() and len(knowing) > 50


def test_a_model_that_knows_nothing_does_not_doubt_votes_for_a_rare_class():
    rng = np.random.default_rng(0)
    choice = (rng.random((2000, 1)) < 0.1).astype(int)
    votes = Votes(np.arange(2000), np.full(2000, ANONYMOUS), choice, np.ones(2000))
    assert Review(LabelSpace(("no", "yes")), votes, rng.dirichlet([9, 1], 2000), 0).items().empty


def test_a_majority_of_random_voters_does_not_settle_an_item(crowd):
    review, _ = crowd(each=3, **{f"p{n}": lambda choice, rng: rng.permutation(choice) for n in range(3)})
    unnamed = replace(review, votes=replace(review.votes, annotator=np.full(1200, ANONYMOUS)))
    careless = np.bincount(review.votes.item, review.votes.annotator < 3) >= 2
    careless &= review.counts.max(axis=(1, 2)) == 3
    gains = [one.next_votes()["gain"].sort_index()[careless].mean() for one in (review, unnamed)]
    assert gains[0] > 1.5 * gains[1]


def test_votes_bought_from_the_top_beat_an_even_spread(crowd):
    review, truth = crowd(items=1500, people=12, each=12)
    turn, anonymous = np.tile(np.arange(12), 1500), np.full(18000, ANONYMOUS)

    def after(bought):
        kept = turn < bought[review.votes.item]
        votes = Votes(review.votes.item[kept], anonymous[kept], review.votes.choice[kept], turn[kept])
        return replace(review, votes=votes)

    def right(bought):
        return ((after(bought).counts[:, 0] + review.pred / 2).argmax(1) == truth[:, 0].argmax(1)).mean()

    bought = np.ones(1500, int)
    for _ in range(8):
        bought[after(bought).next_votes().index[:375]] += 1
    assert right(bought) > right(np.full(1500, 4))
