import itertools
from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame
from simulated import Model, contest, draw_items

from hlv.analysis.bootstrap import Bootstrap
from hlv.analysis.fairness.groups import group_sizes, stacked_terms, support, thin
from hlv.analysis.fairness.permutation_baseline import shuffled_cells, strata
from hlv.scores.fairness import Weighting, aggregate, cells, side_totals


def fairness_of(runs):
    return contest(runs, runs[:1])[0][0].fairness


def test_the_reference_and_p_value_are_those_of_every_possible_shuffle():
    gold = np.array([0, 0, 0, 0, 1, 1, 1, 1.0])[:, None]
    pred = np.array([0.1, 0.5, 0.2, 0.0, 0.3, 0.9, 0.8, 0.6])[:, None]
    membership = np.array([1, 0, 0, -1, 1, 0, 0, 0], np.int8)[:, None]
    rng = np.random.default_rng(0)
    run = replace(
        draw_items(rng, 8, 1, [(2, 5)], multilabel=True), gold=gold, pred=pred, membership=membership
    )

    def cell(q):
        f1 = [
            2 * np.minimum(gold, q)[membership == s].sum() / (gold + q)[membership == s].sum() for s in (0, 1)
        ]
        return min(f1) / max(f1)

    orders = itertools.product(itertools.permutations(range(4)), itertools.permutations(range(4, 8)))
    every = np.array([cell(pred[[*zeros, *ones]]) for zeros, ones in orders])
    fair = fairness_of([run])
    assert fair.score.mean == pytest.approx(cell(pred))
    assert fair.reference == pytest.approx(every.mean(), abs=0.015)
    assert fair.cell_p[0, 0] == pytest.approx((every <= cell(pred) + 1e-9).mean(), abs=0.025)


def test_the_reference_on_many_items_is_the_mean_of_plain_shuffles():
    rng = np.random.default_rng(0)
    (run,) = Model(sharpness=3).runs(rng, draw_items(rng, 2500, groups=[(30, 2000), (300, 900)]), 1)
    plain = []
    for _ in range(300):
        pred = run.pred.copy()
        for k in range(3):
            for value in np.unique(run.gold[:, k]):
                rows = np.flatnonzero(run.gold[:, k] == value)
                pred[rows, k] = rng.permutation(pred[rows, k])
        plain.append(cells(*side_totals(run.gold, pred, run.membership)))
    error = 4 * np.std(plain, axis=0) / np.sqrt(300)
    assert (abs(fairness_of([run]).cell_reference - np.mean(plain, axis=0)) < error).all()


def test_every_run_gets_the_same_shuffles_and_at_least_20_per_cell():
    rng = np.random.default_rng(0)
    (run,) = Model().runs(rng, draw_items(rng, 60, 33, [(20, 30)] * 6, multilabel=True), 1)
    shuffled = next(shuffled_cells(run.gold, stacked_terms([run, run]), run.membership))
    assert len(shuffled) >= 20 * 33 * 6
    assert shuffled[:, 0] == pytest.approx(shuffled[:, 1], abs=1e-5)
    assert shuffled.std() > 0


def test_a_model_whose_predictions_follow_from_the_gold_values_has_no_gap():
    items = draw_items(np.random.default_rng(0), 200, groups=[(20, 180)])
    fair = fairness_of([replace(items, pred=0.5 * items.gold + 0.5 / 3)])
    assert fair.score.mean < 0.999
    assert fair.gap.mean == pytest.approx(0, abs=1e-6)
    assert not fair.flagged.any()


def test_many_gold_values_are_binned_with_0_and_1_apart():
    codes = strata(np.arange(101) / 100)
    assert np.bincount(codes).tolist() == [1, *[5] * 19, 4, 1]
    assert strata(np.array([0.5, 1 / 3, 1 - 2 / 3])).tolist() == [2, 1, 1]


@pytest.mark.parametrize("inside", [True, False])
def test_a_harmed_side_is_flagged_and_named(inside):
    rng = np.random.default_rng(0)
    items = draw_items(rng, 1000, groups=[(200, 800), (300, 700)])
    runs = Model(harm=0.6).runs(rng, items)
    flipped = items.membership if inside else 1 - items.membership
    fair = fairness_of([replace(run, membership=flipped) for run in runs])
    assert fair.flagged[:, 0].all()
    assert (fair.worse_inside[:, 0] == inside).all()


def test_a_group_with_an_empty_side_is_left_out():
    rng = np.random.default_rng(0)
    runs = Model().runs(rng, draw_items(rng, 100, groups=[(30, 70), (0, 90)]))
    alone = [replace(run, groups=run.groups[:1], membership=run.membership[:, :1]) for run in runs]
    fair = fairness_of(runs)
    assert np.isnan(fair.cell_p[:, 1]).all()
    assert fair.gap.seeds == pytest.approx(fairness_of(alone).gap.seeds, abs=1e-6)


def test_a_resamples_fairness_is_that_of_its_items_written_out():
    rng = np.random.default_rng(0)
    runs = Model().runs(rng, draw_items(rng, 200, groups=[(8, 150), (60, 140)]))
    rows = np.repeat(np.arange(200), Bootstrap.of(runs[0]).counts[:, 5])
    written = [cells(*side_totals(run.gold[rows], run.pred[rows], run.membership[rows])) for run in runs]
    expected = aggregate(np.array(written), Weighting(np.ones(3), np.ones(2))).mean()
    assert fairness_of(runs).score.resampled[5] == pytest.approx(expected, abs=1e-6)


def test_group_intervals_agree_with_fairlearns():
    rng = np.random.default_rng(0)
    (run,) = Model().runs(rng, draw_items(rng, 300, groups=[(100, 200)]), 1)
    frame = MetricFrame(
        metrics=lambda overlap, mass: 2 * overlap.sum() / mass.sum(),
        y_true=np.minimum(run.gold, run.pred).sum(axis=1),
        y_pred=(run.gold + run.pred).sum(axis=1),
        sensitive_features=1 - run.membership[:, 0],
        n_boot=200,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    ours = fairness_of([run]).group_f1[:, :, 0]
    assert ours[0] == pytest.approx(frame.by_group.to_numpy())
    assert ours[1:] == pytest.approx(np.array(frame.by_group_ci), abs=0.006)


def test_support_is_the_gold_mass_on_each_side_and_unknown_is_on_neither():
    items = draw_items(np.random.default_rng(0), 30, 2, [(10, 15)])
    items = replace(items, gold=np.tile([0.6, 0.4], (30, 1)))
    assert group_sizes(items).tolist() == [[10], [15]]
    assert support(items)[..., 0] == pytest.approx(np.array([[6, 4], [9, 6]]))
    assert thin(items).tolist() == [[False], [True]]
