"""The search for slices, on synthetic texts whose crowd is known. A benchmark has real ones."""

from dataclasses import replace

import numpy as np
import pytest

from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.review.slices import Candidates, find_slices
from hlv.analysis.words import Words, words_of
from hlv.core.labels import LabelSpace

ITEMS, BINARY = 600, LabelSpace(("no", "yes"))
LANDLORD, TOPIC = np.arange(0, 40), np.arange(100, 140)


@pytest.fixture(scope="module")
def candidates():
    """Forty texts have "landlord", and most of them "deposit". Forty others have close vectors."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(150, size=8)) for _ in range(ITEMS)]
    for row in LANDLORD:
        texts[row] += " Landlord" + " deposit" * int(row < 32)
    vectors = rng.normal(size=(ITEMS, 16))
    vectors[TOPIC] += 2 * rng.normal(size=16)
    return Candidates.of(Words.of([text] for text in texts), [vectors])


def voted(rng, labels=BINARY, votes=3, contested=()):
    """A perfect model, and votes from its crowd."""
    truth = rng.dirichlet(np.full(labels.shape[1], 0.3), (ITEMS, labels.shape[0]))
    truth[list(contested)] = 1 / labels.shape[1]
    gold = rng.multinomial(votes, truth) / votes
    return ItemErrors(labels, labels.by_class(gold), labels.by_class(truth), np.full(ITEMS, votes))


def reversed_on(errors, rows):
    pred = errors.pred.copy()
    pred[rows] = 1 - pred[rows] if errors.labels.multilabel else pred[rows, ::-1]
    return replace(errors, pred=pred)


@pytest.mark.parametrize(
    "labels", [BINARY, LabelSpace(tuple("1234"), ordered=True), LabelSpace(tuple("abc"), multilabel=True)]
)
def test_a_word_and_a_topic_are_each_found_once(candidates, labels):
    errors = reversed_on(voted(np.random.default_rng(1), labels), np.r_[LANDLORD, TOPIC])
    by_word, by_topic = sorted(find_slices(errors, candidates), key=lambda found: found.rows.mean())
    assert "landlord" in (by_word.word, *by_word.typical_words) and by_word.merged > 0
    assert "deposit" in (by_word.word, *by_word.typical_words)
    assert by_topic.word is None and np.isin(by_topic.rows, TOPIC).mean() > 0.8
    assert by_word.p < 0.01 and by_word.error > 5 * by_word.error_elsewhere


def test_a_perfect_model_seldom_has_a_slice_even_where_people_disagree_most(candidates):
    rng = np.random.default_rng(2)
    trials = [voted(rng, votes=2, contested=np.r_[LANDLORD, TOPIC]) for _ in range(25)]
    assert all(errors.distance[LANDLORD].mean() > 1.2 * errors.distance.mean() for errors in trials)
    assert sum(bool(find_slices(errors, candidates)) for errors in trials) <= 2


def test_one_bad_cluster_is_one_piece_of_evidence(candidates):
    errors = reversed_on(voted(np.random.default_rng(3)), LANDLORD)
    assert find_slices(errors, candidates, clusters=np.arange(ITEMS))
    assert not find_slices(errors, candidates, clusters=np.arange(ITEMS) // 40)


def test_single_votes_allow_no_search(candidates):
    errors = reversed_on(voted(np.random.default_rng(4), votes=1), LANDLORD)
    assert find_slices(errors, candidates) == []


def test_avoidable_error_and_its_variance_match_a_simulation():
    rng, truth = np.random.default_rng(5), np.tile([0.6, 0.3, 0.1], (40_000, 1))
    errors = ItemErrors(LabelSpace(tuple("abc")), rng.multinomial(4, truth) / 4, truth, np.full(40_000, 4))
    assert errors.avoidable.mean() == pytest.approx(0, abs=0.003)
    assert errors.avoidable.var() == pytest.approx(errors.chance_variance[0], rel=0.05)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t PAY, don't!", {"don't", "pay"}),
        ("किराया दो", {"किराया", "दो"}),
        ("房东 ok 押金退", {"房东", "ok", "押金", "金退"}),
        ("❤\ufe0fhome 🤷\u200d♀\ufe0f __", {"❤", "home", "🤷", "♀"}),
        ("rent😡\\nB", {"rent", "😡", "b"}),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert words_of(text) == words
