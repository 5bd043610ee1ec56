import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import Model, edit_predictions, make_corpus, write_runs

from hlv.jobs.report import examine
from hlv.report.prose.summary import summarise
from hlv.report.render.document import document

CORPUS = make_corpus(400, groups=[(80, 320), (8, 392)])
WEAK, STRONG = Model(1.5, own_noise=0.3), Model(3.5, own_noise=0.3)


def suggests(said, command):
    return any(step["command"].startswith(f"hlv {command}") for step in said["next"])


def mentions(text, *facts):
    return all(re.search(rf"(?<!\w){re.escape(str(fact))}(?!\w)", text) for fact in facts)


@pytest.fixture
def write(tmp_path):
    return lambda name, model, seeds=2, corpus=CORPUS, votes=False, **more: write_runs(
        tmp_path, corpus, name, model, seeds, votes=votes, **more
    )


@pytest.fixture
def report(tmp_path):
    def made(**options):
        found, _ = examine([tmp_path], **options)
        whole = document(found, [summarise(found[0])], [])
        said = {
            key: " ".join(whole["studies"][0]["summary"][key])
            for key in ("warnings", "method", "quality", "fairness", "limits")
        }
        return whole | whole["studies"][0] | whole["studies"][0]["summary"] | said

    return made


def test_the_pick_has_a_run_folder_and_those_that_cannot_be_told_from_it(write, report):
    write("mv", WEAK), write("rel", STRONG, dev=WEAK)
    folders, said = write("sl", STRONG), report()
    assert (said["pick"], said["tied_with"], said["ready"], said["harmed"]) == ("sl", ["rel"], True, [])
    assert said["run"] in map(str, folders)
    against = {rival["method"]: rival for rival in said["against_best"]}
    assert against["mv"]["verdict"] == "worse"
    assert f"{(against['rel']['high'] - against['rel']['low']) / 2:.3f}" in said["method"]
    assert "group 1" in said["limits"] and "group 0" not in said["limits"]


def test_the_best_on_test_is_not_picked_if_dev_chose_another(write, report):
    write("sl", Model(2.5), dev=STRONG), write("rel", STRONG, dev=WEAK)
    said = report()
    assert (said["pick"], said["chosen_on"], said["against_best"][0]["verdict"]) == ("sl", "dev", "better")
    assert mentions(said["method"], "rel", "dev", "test")


def test_without_dev_scores_the_pick_is_made_on_test_and_corrected_over_all_pairs(write, report):
    write("mv", WEAK), write("sl", Model(2.5)), write("llm", STRONG, dev=False, encoder=None)
    said = report(baseline="llm")
    [against_baseline] = [c for c in said["comparisons"] if (c["method"], c["metric"]) == ("mv", "brier")]
    assert (said["pick"], said["chosen_on"]) == ("llm", "test")
    assert said["against_best"][0]["p"] >= 1.49 * against_baseline["p"]  # three pairs, not two


def test_the_judge_and_not_the_runs_objective_decides(write, report):
    write("smf1", Model(3.5, sharpness=30, own_noise=0.3), objective="micro_f1")
    write("sl", Model(3), objective="micro_f1")
    said = report(judge="micro_f1")
    assert said["pick"] == "smf1" and "overconfident" in said["limits"]
    assert (report()["pick"], report(judge="cross_entropy")["pick"]) == ("sl", "sl")


def test_nothing_is_picked_that_does_not_beat_the_prior(write, report):
    write("mv", Model(-3)), write("sl", Model(0))
    said = report()
    assert (said["pick"], said["run"], said["tied_with"]) == (None, None, [])
    assert not said["ready"] and "prior" in said["headline"] and not suggests(said, "export")


def test_a_finding_gives_the_counts_that_the_predictions_have(write, report):
    [folder] = write("sl", STRONG, 1)
    planted = {
        f"pred:class {k}": lambda f, k=k, p=p: f[f"pred:class {k}"].mask(f["group:group 0"], p)
        for k, p in enumerate([0.3, 0.3, 0.4])
    }
    edit_predictions(folder, **planted)
    frame, said = (
        pd.read_parquet(folder / "predictions/test.parquet"),
        report(fairness={"flag": ["class 1", "class 2"]}),
    )
    harmless = frame[frame["gold:class 0"] > 0.5]
    inside, outside = (side["pred:class 0"] < 0.5 for _, side in harmless.groupby(~harmless["group:group 0"]))
    [finding] = [one for one in said["findings"] if (one["kind"], one["group"]) == ("false_flags", "group 0")]
    assert finding["against_votes"] == pytest.approx({"inside": 1, "outside": outside.mean()})
    assert (finding["class"], finding["served_worse"]) == ("class 1+class 2", "inside") and finding["low"] > 0
    counts = [f"{side.sum()} of {len(side)}" for side in (inside, outside)]
    assert mentions(said["fairness"], *counts, f"{finding['outside']:.0%}")
    assert said["harmed"] == ["group 0"] and "group 0" in said["headline"]


def test_a_group_that_is_served_better_is_not_said_to_be_harmed(write, report):
    [folder] = write("sl", WEAK, 1)
    perfect = {
        f"pred:class {k}": lambda f, k=k: f[f"pred:class {k}"].mask(f["group:group 0"], f[f"gold:class {k}"])
        for k in range(3)
    }
    edit_predictions(folder, **perfect)
    said = report()
    assert {one["served_worse"] for one in said["findings"]} == {"outside"}
    assert said["harmed"] == [] and "group 0" in said["fairness"] and "group 0" not in said["headline"]


def test_a_fault_of_a_variant_that_is_not_the_pick_reaches_the_summary(write, report):
    write("mv", STRONG), write("llm", replace(STRONG, harm=1.3), encoder=None)
    said = report()
    assert [variant["fairer"] for variant in said["variants"]] == [None, "less fair"]
    assert re.search(r"llm [^.]*group 0", said["fairness"]) and said["harmed"] == []


def test_fairer_means_that_the_worse_side_improved(write, report):
    write("mv", replace(STRONG, harm=1)), write("sl", STRONG), write("jsd", Model(0, own_noise=0.3))
    write("prior", Model(0, sharpness=0), encoder=None)
    assert [variant["fairer"] for variant in report()["variants"]] == [
        None,
        "fairer",
        *["not enough evidence"] * 2,
    ]


def test_a_model_that_sides_with_some_annotators_is_said_to(write, report):
    corpus = make_corpus(400, 2, groups=[])
    votes = corpus.splits["test"].votes
    votes.choice[np.isin(votes.annotator, [4, 5]) & (votes.item % 4 > 0)] = 1
    write("sl", Model(0, sharpness=0), 1, corpus, votes=True)
    said = report()
    assert {(one["kind"], one["group"]) for one in said["findings"]} >= {("annotator_lean", "team=night")}
    assert "team=night" in said["harmed"] and "team=night" in said["fairness"]


def test_test_texts_from_train_are_named_at_the_top_and_left_out(write, report):
    [folder] = write("sl", STRONG, 1, make_corpus(100, groups=[], leaked=40), votes=True)
    frame, said = pd.read_parquet(folder / "predictions/test.parquet").iloc[40:], report()
    brier = (
        ((frame.filter(like="pred:").to_numpy() - frame.filter(like="gold:").to_numpy()) ** 2)
        .sum(axis=1)
        .mean()
    )
    assert mentions(said["warnings"], 40, 100) and said["items_left_out"] == 40
    assert (said["items"], said["variants"][0]["scores"]["brier"]) == (60, pytest.approx(brier))


def test_a_benchmark_keeps_the_items_whose_texts_repeat(write, report):
    write("sl", STRONG, 1, replace(make_corpus(100, groups=[], leaked=40), repeats_by_design=True))
    said = report()
    assert (said["items"], said["warnings"]) == (100, "") and mentions(said["limits"], 40, "train")


@pytest.mark.parametrize(
    "corpus", [make_corpus(100, groups=[(50, 50)], leaked=100), make_corpus(1, groups=[])]
)
def test_with_no_items_to_test_on_there_is_no_verdict_and_no_interval(write, report, corpus):
    write("mv", WEAK, 1, corpus), write("sl", STRONG, 1, corpus)
    said = report()
    assert (said["pick"], said["findings"]) == (None, [])
    assert {(c["verdict"], c["low"], c["high"]) for c in said["comparisons"]} == {
        ("not enough evidence", None, None)
    }


@pytest.mark.parametrize(
    ("options", "part", "cause"),
    [
        ({"groups": []}, "fairness", "data.groups"),
        ({"groups": [(0, 50)]}, "fairness", "too few"),
        ({"groups": [(25, 25)], "votes": 1}, "quality", "two votes"),
        ({"groups": [(25, 25)], "votes": 1}, "fairness", "two votes"),
        ({"groups": [], "votes": 6}, "limits", "panel"),
    ],
)
def test_what_cannot_be_judged_is_said_with_its_cause(write, report, options, part, cause):
    write("sl", STRONG, 1, make_corpus(50, **options), votes=True)
    assert cause in report()[part]


def test_runs_without_a_count_of_votes_get_what_can_be_worked_out(write, report):
    counted, [named], [anonymous] = (
        write("sl", STRONG, 1),
        write("mv", WEAK, 1, votes=True),
        write("rel", WEAK, 1),
    )
    expected = [variant["scores"]["avoidable_error"] for variant in report()["variants"]]
    for folder in (named, anonymous, *counted):
        edit_predictions(folder, drop=["votes", "in_train"])
    assert [variant["scores"]["avoidable_error"] for variant in report()["variants"]] == pytest.approx(
        expected
    )
    (named / "run.json").unlink()
    said = report()
    assert said["variants"][0]["scores"]["annotators_worth"] is None and said["pick"] == "sl"
    assert "number of votes" in said["quality"] and said["against_annotator"]["annotator"] is None


@pytest.mark.parametrize(
    ("name", "settings", "limit"),
    [
        ("rel", {}, ["3.0", "steps"]),
        ("sl", {"encoder": "larger"}, ["baseline", "model"]),
        ("sl", {"lr": 0.2}, ["baseline", "lr"]),
        ("sl", {"seeds": 1}, ["seed", "sl"]),
    ],
)
def test_other_possible_causes_of_a_win_are_named(write, report, name, settings, limit):
    write("mv", WEAK), write(name, STRONG, **settings)
    assert mentions(report()["limits"], *limit)


def test_a_weighting_under_which_every_run_scores_0_is_said_to_decide_nothing(write, report):
    (folder,) = write("sl", STRONG, 1)
    edit_predictions(folder, **{"group:group 1": lambda frame: frame["gold:class 0"] == 0})
    assert mentions(report(fairness={"class_p": -1, "group_p": -1})["limits"], "fairness", 0)


def test_a_gap_that_closes_mostly_by_the_better_sides_loss_is_not_fairer(write, report):
    write("mv", replace(STRONG, harm=1.1)), write("sl", Model(0.1, own_noise=0.3))
    assert report()["variants"][1]["fairer"] != "fairer"


def test_a_variant_that_knows_the_dev_texts_from_train_is_not_chosen_for_that(write, report):
    corpus = make_corpus(200, groups=[])
    corpus.splits["dev"].texts.first[:] = corpus.train.texts.first
    write("mv", WEAK, 1, corpus, dev=Model(9)), write("sl", STRONG, 1, corpus, dev=WEAK)
    said = report()
    assert said["pick"] == "sl" and mentions(said["warnings"], 100, "dev")
