"""The closed forms against scikit-learn's regressions, fitted anew without each unit."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from hlv.methods.stack import ridge
from hlv.methods.stack.views import character_tf_idf
from hlv.models.terms import Terms


def problem(items, width, units, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(items, width)) * rng.uniform(0.1, 3, width) + 20 * rng.normal(size=width)
    target = features[:, :2] / features[:, :2].std(axis=0) + rng.normal(size=(items, 2))
    unit = np.arange(items) if units is None else rng.integers(units, size=items)
    return features.astype(np.float32), target, ridge.Rows(rng.uniform(0.5, 2, items), unit, unit >= 0)


def refitted(features, target, rows, penalty, seen):
    """The predictions for all items of a fit to some, less the mean of the targets that it saw."""
    fitted = Ridge(alpha=penalty).fit(features[seen], target[seen], rows.weight[seen])
    return fitted.predict(features) - np.average(target[seen], axis=0, weights=rows.weight[seen])


def held_out(features, target, rows, penalty, groups):
    expected = np.empty_like(target)
    for group in np.unique(groups):
        expected[groups == group] = refitted(features, target, rows, penalty, groups != group)[
            groups == group
        ]
    return expected


@pytest.mark.parametrize("width", [4, 60], ids=["tall", "wide"])
@pytest.mark.parametrize("units", [None, 15, 3], ids=["items", "small clusters", "huge clusters"])
def test_a_head_equals_a_regression_refitted_without_each_unit(width, units):
    features, target, rows = problem(40, width, units)
    [head] = ridge.fit_heads(features, [target], rows)
    scaled = features.astype(float) / features.std(axis=0) / np.sqrt(width)
    assert head.held_out == pytest.approx(held_out(scaled, target, rows, head.penalty, rows.unit), abs=2e-3)
    everything = refitted(scaled, target, rows, head.penalty, rows.judged)
    assert features @ head.slopes + head.intercept == pytest.approx(everything, abs=2e-3)


def test_a_noisier_target_gets_a_heavier_penalty_in_the_same_view():
    features, _, rows = problem(80, 60, None)
    clean = (features - features.mean(axis=0)) / features.std(axis=0) @ np.ones((60, 1))
    noisy = clean + 10 * np.random.default_rng(1).normal(size=clean.shape)
    of_clean, of_noisy = ridge.fit_heads(features, [clean, noisy], rows)
    assert of_clean.penalty == ridge.PENALTIES[0] < of_noisy.penalty / 10


@pytest.mark.parametrize("iterated", [False, True])
def test_a_sparse_view_is_solved_alike_by_eigenvectors_and_by_iteration(monkeypatch, iterated):
    features, target, rows = problem(60, 30, 20)
    features = np.maximum((features - features.mean(axis=0)) / features.std(axis=0), 0) / 4
    monkeypatch.setattr(ridge, "MOST_FOR_EIGENVECTORS", 40 if iterated else 60)
    [head] = ridge.fit_heads(sparse.csr_array(features), [target], rows)
    groups = np.unique(rows.unit, return_inverse=True)[1] % 5 if iterated else rows.unit
    assert head.held_out == pytest.approx(held_out(features, target, rows, head.penalty, groups), abs=0.02)
    everything = refitted(features, target, rows, head.penalty, rows.judged)
    assert features @ head.slopes + head.intercept == pytest.approx(everything, abs=0.02)


def test_a_view_that_never_varies_predicts_nothing():
    _, target, rows = problem(20, 3, None)
    [head] = ridge.fit_heads(np.full((20, 3), 0.1, np.float32), [target], rows)
    assert not head.slopes.any()
    assert head.held_out == pytest.approx(0, abs=1e-5)


def test_character_vectors_are_those_of_scikit_learn_in_training_and_in_prediction():
    texts = ["A cat, a CAT and a dog", "", "Ünïcode\tword\nword", "ΟΔΟΣ x", "a"]
    oracle = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    expected = oracle.fit_transform(texts).toarray()
    features, vocabulary, idf = character_tf_idf(texts, 1000)
    assert sorted(vocabulary) == list(oracle.get_feature_names_out())
    columns = [oracle.vocabulary_[term] for term in vocabulary]
    assert features.toarray() == pytest.approx(expected[:, columns], abs=1e-6)
    new = ["a dogged word", "zzz"]
    vectors = Terms(vocabulary, idf).scores(new, np.eye(len(idf)))
    assert vectors == pytest.approx(oracle.transform(new).toarray()[:, columns])
