import numpy as np
import pytest
from machine_trials import YES_OR_NO, one_vote_each, voted_items

from hlv.analysis.machines.buying import Design, advise, items_for_margin
from hlv.analysis.machines.sampling import find_imbalance
from hlv.analysis.machines.shares import PANEL, PEOPLE_LIKE_THEM, corrected_shares

ONE_HOT = np.eye(2)


def share_of_yes(votes, labels, clusters=None):
    voted = voted_items(
        YES_OR_NO, np.arange(len(votes)), votes, ONE_HOT[labels[: len(votes)]], None, clusters
    )
    return corrected_shares(voted, ONE_HOT[labels[len(votes) :]])["yes"]


def panel_share(rng, people, items=200, votes=3, leaning=0.15):
    """Synthetic people who each lean their own way. Over all such people, the share of yes is 0.4."""
    signal = rng.random(5 * items) < 0.5
    item = np.repeat(np.arange(items), votes)
    who = (rng.integers(people, size=items)[item] + np.tile(np.arange(votes), items)) % people
    chance = 0.2 + 0.4 * signal[item] + rng.uniform(-leaning, leaning, people)[who]
    answers = ONE_HOT[signal.astype(int)]
    voted = voted_items(YES_OR_NO, item, (rng.random(len(item)) < chance).astype(int), answers[:items], who)
    return corrected_shares(voted, answers[items:])["yes"]


@pytest.mark.parametrize(
    ("seed", "sizes", "expected"),
    [  # from ppi_mean_pointestimate and ppi_mean_ci(alpha=0.05) of ppi-python 0.2.3
        (0, (300, 3000, 0.3), (0.27370029, 0.23151275, 0.31588783)),
        (1, (1000, 500, 0.5), (0.50529334, 0.47720853, 0.53337816)),
        (2, (500, 20000, 0.12), (0.12633522, 0.10140171, 0.15126873)),
    ],
)
def test_independent_votes_give_what_ppi_python_gives(seed, sizes, expected):
    votes, labels = one_vote_each(np.random.default_rng(seed), *sizes)
    share = share_of_yes(votes, labels)
    assert share.estimate == pytest.approx(expected[0], abs=1e-7)
    assert (share.low, share.high) == pytest.approx(expected[1:], abs=3e-4)  # Student's t, and n - 1
    assert (share.naive, share.speaks_for) == (pytest.approx(labels.mean()), PANEL)


def test_only_the_interval_for_people_like_them_holds_the_crowds_share():
    rng = np.random.default_rng(0)
    shares = [panel_share(rng, people=6, items=600) for _ in range(200)]
    assert {share.speaks_for for share in shares} == {PEOPLE_LIKE_THEM}
    assert np.mean([share.low < 0.4 < share.high for share in shares]) > 0.92
    assert np.mean([share.panel_low < 0.4 < share.panel_high for share in shares]) < 0.7


def test_a_rare_class_is_covered_though_samples_often_lack_it():
    rng = np.random.default_rng(0)
    shares = [share_of_yes(*one_vote_each(rng, 80, 800, 0.02, accuracy=0.98)) for _ in range(300)]
    assert np.mean([share.low <= 0.02 <= share.high for share in shares]) > 0.93


def test_copies_of_an_item_in_one_cluster_add_nothing():
    votes, labels = one_vote_each(np.random.default_rng(0), 200, 0)
    once = share_of_yes(votes, labels)
    copied = share_of_yes(votes.repeat(5), labels.repeat(5), np.arange(200).repeat(5))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_sample_chosen_by_the_machines_label_is_not_taken_for_random():
    rng = np.random.default_rng(0)
    flagged = rng.random(3000) < 0.01
    random_samples = [rng.permutation(3000) < 50 for _ in range(500)]
    assert sum(bool(find_imbalance({"flagged": flagged}, voted)) for voted in random_samples) <= 2
    found = find_imbalance({"noise": rng.random(3000), "flagged": flagged}, random_samples[0] | flagged)
    assert (found.feature, found.unvoted) == ("flagged", 0)


def test_a_pollsters_margin_takes_a_pollsters_sample():
    assert (items_for_margin(0.05), items_for_margin(0.03)) == (385, 1068)


@pytest.mark.parametrize(("people", "leaning", "best"), [(6, 0.2, "people"), (300, 0.0, "items")])
def test_the_advised_purchase_gives_the_margin_that_it_promises(people, leaning, best):
    rng = np.random.default_rng(0)
    advised, ratios = [], []
    for _ in range(40):
        pilot = panel_share(rng, people, leaning=leaning).variance
        advice = advise(pilot, Design(people, 200, 3), 1000, wanted=0.6 * pilot.margin())
        bought = panel_share(rng, advice.plan.people, advice.plan.items, leaning=leaning).variance
        advised.append(advice.best)
        ratios.append(bought.margin() / advice.wanted)
    assert advised.count(best) >= 30
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
