"""What the release at 4c17430 stored with folds, a blend, `annotator_history`, `reweigh` and a policy.

All of `stored/folds-project` was written by that release's code, on synthetic votes. `runs.json` has the
commands, and `predicted.json` what its `hlv.predict` gave. Only the base model's path was made relative.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import hlv
from hlv import cli

PROJECT = Path(__file__).parents[1] / "stored" / "folds-project"
RUNS = json.loads((PROJECT / "runs.json").read_text())
PREDICTED = json.loads((PROJECT / "predicted.json").read_text())


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROJECT, tmp_path / "project"))
    shutil.copytree(PROJECT.with_name("format-1-project") / "tiny-bert", "tiny-bert")


def scores(folder):
    return json.loads(Path(folder, "scores.json").read_text())


def contents():
    return {path: path.read_bytes() for path in Path("runs").rglob("[!.]*") if path.is_file()}


def dotted_keys(value, prefix=""):
    if isinstance(value, list):
        return {key for entry in value for key in dotted_keys(entry, prefix)}
    if not isinstance(value, dict):
        return set()
    inner = {key for name, entry in value.items() for key in dotted_keys(entry, f"{prefix}{name}.")}
    return inner | {prefix + name for name in value}


@pytest.mark.parametrize(
    "case", PREDICTED["cases"], ids=lambda case: "-".join([case["run"], *case["options"]])
)
def test_a_stored_model_gives_the_releases_predictions_views_and_decisions(case):
    options = dict(case["options"])
    if "votes" in options:
        options["votes"] = pd.DataFrame(options["votes"])
    texts = PREDICTED["pairs" if case["run"] == "pairs" else "texts"]
    now = hlv.predict(RUNS[case["run"]]["folder"], texts, **options)
    now = now.drop(columns=["text", "pair"], errors="ignore")
    pd.testing.assert_frame_equal(now, pd.DataFrame(case["table"]), atol=1e-4)


def test_each_stored_run_is_skipped_by_the_command_that_made_it():
    before = contents()
    assert [cli.main(run["command"].split()) for run in RUNS.values()] == [0] * len(RUNS)
    assert contents() == before


def test_training_again_gives_the_releases_ids_and_scores():
    shutil.rmtree("runs")
    for name in ("sl", "ngrams", "blend", "reweigh", "pairs"):
        assert cli.main(RUNS[name]["command"].split()) == 0
        then, now = scores(PROJECT / RUNS[name]["folder"]), scores(RUNS[name]["folder"])
        for score in ("test/brier", "test/cross_entropy", "test/soft_micro_f1"):
            assert now[score] == pytest.approx(then[score], abs=1e-3), name


def test_a_report_on_them_has_their_scores_and_every_key_that_the_releases_had():
    report = hlv.compare("runs/table")
    found = {row["method"]: row["scores"]["brier"] for row in report["studies"][0]["variants"]}
    for folder in Path("runs/table").glob("*/seed-0"):
        assert found[folder.parent.name.partition("-")[0]] == pytest.approx(scores(folder)["test/brier"])
    now = dotted_keys(report)
    filled = {key.rpartition(".")[0] for key in now}  # a list of findings, say, may have become empty
    then = [
        key for key in Path("report_keys.txt").read_text().splitlines() if key.rpartition(".")[0] in filled
    ]
    assert len(then) > 200 and set(then) - now == set()


def test_a_stored_blend_is_reviewed_and_exported_with_its_stored_policy():
    blend = RUNS["blend"]["folder"]
    assert len(hlv.review(blend)["annotators"]) == 5
    export = hlv.export(
        blend, "export", policy="policy.json"
    )  # which compares it with the run and the policy
    assert json.loads((export / "policy.json").read_text()) == json.loads(Path("policy.json").read_text())
