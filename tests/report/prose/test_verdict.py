"""What the first screen claims about predictions whose faults are known."""

from dataclasses import replace

import numpy as np
import pytest
from first_screen import imperfect
from noisy_votes import analysed
from scipy.special import softmax
from sklearn.metrics import (
    confusion_matrix,
    precision_recall_curve,
    precision_score,
    recall_score,
    roc_auc_score,
)

from hlv.analysis.curves import calibration, precision_recall
from hlv.analysis.results import analyse
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions
from hlv.report.prose import card
from hlv.report.prose.summary import summarise
from hlv.report.render.decisions import confusion_table
from hlv.report.render.document import document
from hlv.report.section import Section

THREE = LabelSpace(("safe", "unsure", "unsafe"))


def perfect(weights, items=1200, votes=5, labels=THREE, inside=None):
    """Synthetic votes, with the distributions that they are drawn from as the predictions."""
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(weights, items)
    gold = rng.multinomial(votes, truth) / votes
    member = np.zeros((items, 0)) if inside is None else rng.random((items, 1)) < inside * truth[:, 2:]
    groups = () if inside is None else ("g",)
    split = Predictions(
        labels, [""] * items, gold, labels.harden(gold), truth, groups, member.astype(np.int8)
    )
    return replace(split, votes=np.full(items, votes))


def report(recorded=None, flag=None, sections=(), **models):
    first = next(iter(models.values()))
    result = analysed(first.gold, {"data_hash": "", "steps": 1, **(recorded or {})}, **models)
    result = analyse(result.study, fairness={"flag": flag}) if flag else result
    summary = summarise(result, sections)
    whole = document([result], [summary], [])
    return whole["studies"][0]["summary"] | {"variants": whole["studies"][0]["variants"]}, summary, result


def ships(said):
    return any(step["command"].startswith("hlv export") for step in said["next"])


def test_a_model_that_beats_the_prior_but_always_gives_one_answer_is_not_shipped():
    items = perfect([3, 0.01, 1])
    said, summary, _ = report(timid=replace(items, pred=0.3 * items.pred + 0.7 * items.gold.mean(axis=0)))
    assert (said["pick"], said["ready"], ships(said)) == ("timid", False, False)
    compared = said["against_annotator"]
    assert compared["model"] == compared["constant"] == pytest.approx(items.gold[:, 0].mean())
    assert (said["flagged"]["classes"], said["flagged"]["recall"], said["flagged"]["precision"]) == (
        ["unsafe"],
        0,
        None,
    )
    assert "unsure" in " ".join(said["quality"])  # it never wins
    assert said["headline"] in card.verdict(summary) and said["headline"] in card.export_warning(summary)


def test_a_perfect_model_is_shipped_and_its_flags_are_counted_as_scikit_learn_does():
    items = perfect([1.5, 0.01, 0.5])
    said, summary, result = report(true=items)
    assert said["ready"] and ships(said) and card.export_warning(summary) is None
    wanted, taken = items.hard[:, 2] > 0, items.pred.argmax(axis=1) == 2
    expected = [
        wanted.mean(),
        precision_score(wanted, taken),
        recall_score(wanted, taken),
        roc_auc_score(wanted, items.pred[:, 2]),
    ]
    assert [said["flagged"][key] for key in ("share", "precision", "recall", "auc")] == pytest.approx(
        expected
    )
    shown = [
        [int(cell.text.replace(",", "")) for cell in row[1:4]]
        for row in confusion_table(result, result.rows[0]).rows
    ]
    assert (
        shown
        == confusion_matrix(items.hard.argmax(axis=1), items.pred.argmax(axis=1), labels=range(3)).tolist()
    )


def test_the_headline_warns_of_a_low_recall_by_the_crowd_and_not_by_a_noisy_majority():
    items = perfect([4, 0.01, 2], 3000, 3)
    true, *_ = report(true=items)
    assert true["flagged"]["recall"] < 0.5 < 0.8 < true["flagged"]["against_crowd"]["recall"]
    assert true["ready"] and "%" not in true["headline"]
    shy = replace(items, pred=softmax(np.log(items.pred + 1e-9) - 0.6 * np.eye(3)[2], axis=1))
    said, *_ = report(shy=shy)
    recall = said["flagged"]["against_crowd"]["recall"]
    assert recall == pytest.approx((shy.pred[items.pred[:, 2] > 0.5, 2] > 0.5).mean(), abs=0.06)
    assert f"{recall:.0%}" in said["headline"]


def test_worth_is_off_the_first_screen_and_beside_the_priors():
    items = perfect([1, 1, 1])
    said, _, result = report(blurred=replace(items, pred=(items.pred + 1 / 3) / 2))
    assert said["flagged"] is None and "worth" not in " ".join([said["headline"], *said["quality"]])
    assert all(
        f"{row.scores['annotators_worth'].mean:.1f}" in said["worth"] for row in (*result.rows, result.prior)
    )


def test_the_curves_are_those_of_their_definitions():
    rng = np.random.default_rng(0)
    scores = rng.random(5000).round(1)
    wanted = rng.random(5000) < scores
    precision, recall, _ = precision_recall_curve(wanted, scores)
    np.testing.assert_allclose(precision_recall(scores, wanted), [recall[-2::-1], precision[-2::-1]])
    np.testing.assert_allclose(*calibration(scores, wanted.astype(float)), atol=0.05)


def test_a_scale_is_judged_by_how_far_a_miss_is():
    labels, truth = LabelSpace(tuple("12345"), ordered=True), np.eye(5)[np.resize([0, 4], 200)]
    items = Predictions(
        labels, [""] * 200, truth, truth, truth, (), np.zeros((200, 0), np.int8), votes=np.full(200, 3)
    )
    near = 0.6 * truth + 0.4 * np.eye(5)[np.resize([1, 3], 200)]
    said, _, result = report(
        far=replace(items, pred=0.7 * truth + 0.3 * truth[:, ::-1]), near=replace(items, pred=near)
    )
    assert (result.judge, said["pick"], said["against_annotator"]["steps"]["constant"]) == (
        "ranked_probability",
        "near",
        2,
    )
    assert summarise(analyse(result.study, judge="brier")).choice.best.label == "far"


def test_a_trade_is_mixed_and_has_both_counts_beside_a_moved_threshold():
    items = imperfect(np.random.default_rng(1), perfect([1, 0.3, 0.7], 4000, 3, inside=0.6))
    lowered = replace(items, pred=softmax(np.log(items.pred) - 1.5 * items.membership * np.eye(3)[2], axis=1))
    said, *_ = report(flag=["unsafe"], mv=items, other=lowered)
    trade, inside, wanted = said["variants"][1]["trade"], items.membership[:, 0] == 1, items.gold[:, 2] > 0.5
    assert said["variants"][1]["fairer"] == "mixed"
    cases = {"before": (items, 0.5), "after": (lowered, 0.5), "at_threshold": (items, trade["threshold"])}
    for key, (model, threshold) in cases.items():
        wrong = (model.pred[:, 2] > threshold) != wanted
        counts = [(wrong & inside & ~wanted).sum(), (wrong & inside & wanted).sum(), wrong.sum()]
        assert list(trade[key].values()) == counts
        assert all(f"{n:,}" in " ".join(said["fairness"]) for n in counts)
    assert trade["at_threshold"]["false_flags"] == trade["after"]["false_flags"]


def test_folds_widen_the_test_between_methods_and_not_that_against_the_prior():
    items = perfect([1, 1, 1], 300)
    models = {"a": items, "b": replace(items, pred=(items.pred + 1 / 3) / 2)}
    plain, folded = (report(recorded, **models)[1].choice for recorded in ({}, {"folds": 5}))
    [before], [after] = plain.rivals.values(), folded.rivals.values()
    assert after.error == pytest.approx(1.5 * before.error)
    assert folded.against_prior.error == plain.against_prior.error


def test_imported_predictions_are_not_said_to_come_from_the_folds_models():
    items = perfect([1, 1, 1], 100)
    trained, imported = (
        " ".join(report({"folds": 7, "steps": n}, llm=items)[0]["limits"]) for n in (1, None)
    )
    assert "7 models" in trained and "7 models" not in imported and "imported" in imported


def test_what_other_parts_record_is_shown():
    recorded = {
        "made_of": "two encoders",
        "cut_texts": 37,
        "cut_at": 128,
        "doubts": ["Is it the right column?"],
    }
    added = Section(None, None, "", first_screen={"chaosnli": "Three slices."})
    said, *_ = report(recorded, sections=[added], stack=perfect([1, 1, 1], 100))
    assert said["warnings"] == recorded["doubts"] and "Three slices." in said["fairness"]
    assert "two encoders" in " ".join(said["method"]) and "37 texts" in said["limits"][0]
