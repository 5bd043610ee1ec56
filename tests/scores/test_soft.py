import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn.metrics import f1_score

from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions, VotePredictions
from hlv.scores.individual import INDIVIDUAL_SCORES, by_trait
from hlv.scores.soft import SCORES, Items


def individual_scores(labels, ids, *columns):
    names, item = np.unique(ids, return_inverse=True)
    votes = VotePredictions(labels, ids, item, *columns)
    items = Predictions(labels, list(names), None, None, None, (), None, by_vote=votes)
    return {name: score(items) for name, score in INDIVIDUAL_SCORES.items()} | by_trait(votes)


def random_items(seed, multilabel):
    rng = np.random.default_rng(seed)
    labels = LabelSpace(tuple("abcd"), multilabel)
    if multilabel:
        gold, pred = rng.integers(0, 6, (40, 4)) / 5, rng.random((40, 4))
        return Items(labels, gold, pred, (gold > 0.5) * 1.0)
    gold, pred = rng.multinomial(5, [0.5, 0.3, 0.1, 0.1], 40) / 5, rng.dirichlet(np.ones(4), 40)
    return Items(labels, gold, pred, np.eye(4)[gold.argmax(1)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("multilabel", [False, True])
def test_scores_agree_with_scipy_and_scikit_learn(seed, multilabel):
    items = random_items(seed, multilabel)
    gold, pred = items.gold, items.pred
    if multilabel:
        pairs = [(np.c_[1 - gold[:, k], gold[:, k]], np.c_[1 - pred[:, k], pred[:, k]]) for k in range(4)]
        hard = items.hard, pred > 0.5
    else:
        pairs, hard = [(gold, pred)], (gold.argmax(1), pred.argmax(1))
    expected = {
        "soft_micro_f1": 1 - distance.braycurtis(gold.ravel(), pred.ravel()),
        "soft_macro_f1": np.mean([1 - distance.braycurtis(gold[:, k], pred[:, k]) for k in range(4)]),
        "po_jsd": 1 - np.mean([distance.jensenshannon(p, q, 2, axis=1) ** 2 for p, q in pairs]),
        "cross_entropy": np.mean([stats.entropy(p, axis=1) + stats.entropy(p, q, axis=1) for p, q in pairs]),
        "entropy_correlation": np.mean(
            [stats.pearsonr(stats.entropy(p, axis=1), stats.entropy(q, axis=1))[0] for p, q in pairs]
        ),
        "manhattan": np.mean([distance.cityblock(a, b) for p, q in pairs for a, b in zip(p, q, strict=True)]),
        "micro_f1": f1_score(*hard, average="micro"),
        "macro_f1": f1_score(*hard, labels=range(4), average="macro", zero_division=0),
    }
    if not multilabel:
        moved = [
            stats.wasserstein_distance(range(4), range(4), p, q) for p, q in zip(gold, pred, strict=True)
        ]
        expected["wasserstein"] = np.mean(moved)
        at_most = [(gold[:, : k + 1].sum(axis=1) - pred[:, : k + 1].sum(axis=1)) ** 2 for k in range(3)]
        expected["ranked_probability"] = np.mean(at_most)
    assert {name: SCORES[name](items) for name in expected} == pytest.approx(expected, abs=1e-6)


def test_a_multilabel_model_that_predicts_nothing_scores_zero():
    items = random_items(0, multilabel=True)
    assert SCORES["soft_micro_f1"](Items(items.labels, items.gold, items.pred * 0)) == 0


def test_a_constant_prediction_has_no_entropy_correlation():
    items = random_items(0, multilabel=False)
    constant = np.tile([0.1, 0.2, 0.3, 0.4], (40, 1))
    assert np.isnan(SCORES["entropy_correlation"](Items(items.labels, items.gold, constant)))


def test_annotator_error_averages_within_items_and_cross_entropy_over_votes():
    # Twenty items where x and y disagree and the model sides with x, and twenty that only x saw.
    ids = np.array([f"i{i}" for i in [*range(20), *range(40)]], object)
    who = np.array(["y"] * 20 + ["x"] * 40, object)
    vote, pred = np.eye(2)[(who == "y") * 1], np.tile([0.8, 0.2], (60, 1))
    scores = individual_scores(LabelSpace(("a", "b")), ids, who, vote, pred, {"team": who})
    assert scores["annotator_error"] == pytest.approx(0.25)
    assert scores["individual_cross_entropy"] == pytest.approx(-(np.log(0.2) + 2 * np.log(0.8)) / 3)
    assert (scores["annotator_error/team=x"], scores["annotator_error/team=y"]) == (0, 1)
    assert scores["individual_cross_entropy_ratio/team"] == pytest.approx(np.log(0.2) / np.log(0.8))


def test_on_a_scale_the_error_is_the_distance_over_the_number_of_points():
    labels, one = LabelSpace(tuple("123456"), ordered=True), np.array(["i"], object)
    scores = individual_scores(labels, one, one, np.eye(6)[[4]], np.eye(6)[[1]], {})
    assert scores["annotator_error"] == pytest.approx(3 / 6)


def test_on_a_scale_an_annotators_label_is_the_median_and_not_the_mode():
    pred = np.array([[0.4, 0.3, 0.3]])
    assert LabelSpace(("1", "2", "3"), ordered=True).best_guess(pred).tolist() == [[1]]
    assert LabelSpace(("a", "b", "c")).best_guess(pred).tolist() == [[0]]
