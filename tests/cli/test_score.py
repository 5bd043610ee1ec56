import json

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv.cli import main
from hlv.jobs.report import examine
from hlv.runs.folder import Run

VOTES = tiny.votes_frame()
TEST = VOTES[VOTES["split"] == "test"]
GOLD = pd.crosstab(TEST["id"], TEST["label"], normalize="index")


@pytest.fixture
def score(tmp_path):
    VOTES.to_csv(tmp_path / "votes.csv", index=False)

    def run(frame, *more):
        frame.to_csv(tmp_path / "llm.csv")
        data = ["data=table", f"data.path='{tmp_path / 'votes.csv'}'", f"out='{tmp_path / 'runs'}'"]
        return main(["score", str(tmp_path / "llm.csv"), "--name", "my llm", *data, *more])

    return run


def runs_in(tmp_path):
    return [Run.open(file.parent) for file in sorted(tmp_path.rglob("run.json"))]


def test_predictions_become_a_run_folder_whatever_their_order(score, tmp_path):
    assert score((0.7 * GOLD + 0.1).iloc[::-1, ::-1]) == 0
    (run,) = runs_in(tmp_path)
    assert run.scores["test/soft_micro_f1"] == pytest.approx(
        np.minimum(GOLD, 0.7 * GOLD + 0.1).sum(axis=1).mean()
    )
    assert len(run.predictions().by_vote.ids) == len(TEST)
    assert set(run.config) == {"data", "method", "seed", "objective", "fairness", "out", "folds"}


def test_files_with_different_seeds_are_one_variant(score, tmp_path):
    assert score(GOLD, "seed=0") == score(0.7 * GOLD + 0.1, "seed=1") == 0
    (findings,), _ = examine([tmp_path / "runs"])
    assert [(variant.label, len(variant.runs)) for variant in findings.study.variants] == [("my llm", 2)]


def test_other_predictions_replace_a_run_only_when_asked(score, tmp_path, capsys):
    assert score(GOLD) == score(GOLD) == 0
    assert "scored already" in capsys.readouterr().err
    assert score(0.7 * GOLD + 0.1) == 2
    assert "overwrite=true" in capsys.readouterr().err
    assert [run.scores["test/soft_micro_f1"] for run in runs_in(tmp_path)] == pytest.approx([1])
    assert score(0.7 * GOLD + 0.1, "overwrite=true") == 0
    assert runs_in(tmp_path)[0].scores["test/soft_micro_f1"] < 0.99


@pytest.mark.parametrize(
    ("frame", "named"),
    [
        (GOLD[1:], GOLD.index[0]),
        (pd.concat([GOLD, GOLD[:1]]), GOLD.index[0]),
        (GOLD.assign(purple=0.25), "purple"),
        (GOLD.drop(columns="red"), "red"),
        (GOLD.assign(red=-0.5), "not a probability"),
        (GOLD / 2, "sum to 0.5"),
    ],
)
def test_faulty_predictions_are_refused_by_name_and_leave_nothing(score, tmp_path, capsys, frame, named):
    assert score(frame) == 2
    assert named in capsys.readouterr().err
    assert not (tmp_path / "runs").exists()


def test_a_training_setting_is_said_to_have_no_effect(score, capsys):
    assert score(GOLD, "lr=0.1") == 0
    assert "no effect: lr=0.1" in capsys.readouterr().err


def test_on_sbic_the_score_is_the_papers_codes_and_nearly_all_base_rates(data_dir, tmp_path):
    reference = data_dir.parent / "reference"
    if not reference.is_dir():
        pytest.skip("the reference predictions are not beside HLV_DATA_DIR")
    data = ["data=sbic", f"data.path={data_dir / 'sbic-small'}", f"out={tmp_path}"]
    assert main(["score", str(reference / "sbic-small-predictions.csv"), "--name", "tfidf", *data]) == 0
    expected = json.loads((reference / "sbic-small-expected.json").read_text())["test"]
    (row,) = examine([tmp_path])[0][0].rows
    assert row.scores["soft_micro_f1"].mean == pytest.approx(expected["soft_micro_f1"], abs=1e-6)
    assert row.fairness.score.mean == pytest.approx(expected["fairness"], abs=1e-6)
    assert row.fairness.reference == pytest.approx(0.442, abs=0.004)
    for configuration in expected["fairness_configurations"]:
        published = configuration.pop("fairness")
        (row,) = examine([tmp_path], fairness=configuration)[0][0].rows
        assert row.fairness.score.mean == pytest.approx(published, abs=1e-6)


EVERY = pd.crosstab(VOTES["id"], VOTES["label"], normalize="index")
DEV = EVERY.loc[VOTES.query("split == 'dev'")["id"].unique()]


def test_a_whole_file_is_scored_on_the_datas_own_dev_and_test_splits(score, tmp_path):
    assert score(EVERY) == 0
    (run,) = runs_in(tmp_path)
    assert (run.scores["dev/brier"], run.scores["test/brier"]) == pytest.approx((0, 0))
    assert (set(run.predictions().ids), set(run.predictions("dev").ids)) == (set(GOLD.index), set(DEV.index))


def test_dev_rows_alone_are_never_compared_with_test_rows(score, tmp_path):
    assert score(DEV) == score(GOLD) == 0
    found, _ = examine([tmp_path / "runs"])
    assert {frozenset(one.study.items.ids) for one in found} == {frozenset(DEV.index), frozenset(GOLD.index)}


def test_a_whole_file_without_splits_or_texts_is_scored_whole(tmp_path):
    votes = VOTES.drop(columns=["split", "text"])
    folder = hlv.score(EVERY.reset_index(), "data.text=none", f"out={tmp_path}", name="llm", votes=votes)
    items = Run.open(folder).predictions()
    assert set(items.ids) == set(EVERY.index)
    assert items.pred == pytest.approx(items.gold)


def test_a_whole_file_joins_the_runs_that_were_tested_on_a_drawn_split(tmp_path):
    votes = VOTES.drop(columns="split")
    trained = hlv.train("method=prior", "logger=none", f"out={tmp_path}", votes=votes)
    scored = hlv.score(EVERY.reset_index(), f"out={tmp_path}", name="llm", votes=votes)
    assert Run.open(scored).predictions().ids == Run.open(trained).predictions().ids
