"""Quick forms of `benchmarks/verdicts.py`. A limit is its target plus two standard errors of these trials."""

import first_screen
import noisy_votes
import pytest
import real_people
import real_votes
from noisy_votes import rates


@pytest.fixture
def pool(data_dir):
    return noisy_votes.crowds(data_dir)


def test_the_true_distribution_is_picked_where_soft_f1_prefers_a_sharpened_copy(pool):
    found = rates(noisy_votes.picks, 10, pool, 1500, 2)
    assert found["the truth is picked"] >= 0.9 and found["soft F1 would pick it"] == 0


def test_a_perfect_model_is_rarely_accused_and_planted_faults_are_found(pool):
    found = rates(noisy_votes.groups, 50, pool, 4000, 3)
    assert (
        max(found["a perfect model is at fault"], found["random groups differ in false flags or misses"])
        <= 0.14
    )
    assert min(found["0.2 against 0.1 is found"], found["planted false flags are found"]) >= 0.9


@pytest.mark.parametrize(("kind", "votes"), [("base rate", 3), ("contested", 2), ("batch", 5)])
def test_the_first_screen_spares_a_perfect_model_and_names_a_planted_harm(data_dir, kind, votes):
    found = rates(first_screen.harms, 20, first_screen.pools(data_dir), 4000, votes, kind)
    assert found["a perfect model harms a group"] <= 0.18 and found["a move of 30% is found"] >= 0.8


def test_a_trade_of_one_mistake_for_another_is_mixed(data_dir):
    found = rates(first_screen.trades, 20, first_screen.pools(data_dir), 4000, 3)
    assert found["a trade is fairer"] <= 0.15 and found["a trade is mixed"] >= 0.8


def test_only_helping_the_worse_side_is_called_fairer(pool):
    found = rates(noisy_votes.fairer, 15, pool, 4000, 3)
    assert max(found["an equal model gets a verdict"], found["levelling down is called fairer"]) <= 0.14
    assert min(found["helping the worse side is"], found["harming it is called less fair"]) >= 0.8


def test_identical_groups_of_annotators_rarely_get_a_finding(pool):
    found = rates(noisy_votes.annotators, 100, pool, 1500, 3)
    assert found["identical groups get a finding"] <= 0.07 and found["a planted lean is found"] >= 0.75


@pytest.mark.usefixtures("data_dir")
def test_a_model_that_knows_the_annotators_wins_only_if_it_is_better():
    found = rates(real_votes.judges, 20, real_votes.panel("csc"))
    assert found["individual_cross_entropy: equal models are told apart"] <= 0.15
    assert found["individual_cross_entropy: the better is picked, with no tie"] >= 0.6


@pytest.mark.usefixtures("data_dir")
def test_knowing_the_person_is_said_to_help_only_if_it_does():
    found = rates(real_people.persons, 30, real_votes.panel("csc"))
    assert max(rate for claim, rate in found.items() if claim.startswith("no gain")) <= 0.14
    assert found["a gain: knowing the person helps"] >= 0.4
