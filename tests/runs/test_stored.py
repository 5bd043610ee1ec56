"""Run folders in every released format must keep opening. Those in `stored/` hold synthetic votes."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv import cli
from hlv.config import settings
from hlv.jobs.train.job import Job
from hlv.runs.identity import flatten

STORED = Path(__file__).parents[1] / "stored" / "format-1"
PROJECT = STORED.with_name("format-1-project")
COMMANDS = {name: line.split() for name, line in json.loads((PROJECT / "commands.json").read_text()).items()}
FOLDERS = {
    "frozen": "sl-tiny-bert-frozen-5287a306",
    "lora": "jsd-tiny-bert-c738ef89",
    "annotators": "annotator_embedding-tiny-bert-frozen-75bcbba2",
    "prior": "prior-b5b223c6",
    "ensemble": "ensemble-3836ec96",
    "imported": "majority-af480023",
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A working folder as format 1 left it: votes, a base model, and runs made by `COMMANDS`."""
    monkeypatch.chdir(shutil.copytree(PROJECT, tmp_path / "project"))
    return {name: Path("runs", "table", folder, "seed-0") for name, folder in FOLDERS.items()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("name", ["frozen", "lora", "annotators", "prior", "ensemble"])
def test_each_kind_of_stored_run_predicts_the_same_numbers(stored, name):
    then = pd.read_parquet(stored[name] / "predictions" / "test.parquet")
    texts = pd.read_csv("votes.csv").groupby("id")["text"].first()[then["id"]].tolist()
    np.testing.assert_allclose(hlv.predict(stored[name], texts)["red"], then["pred:red"], atol=1e-4)


def test_a_stored_model_of_annotators_gives_each_ones_view(stored):
    then = pd.read_parquet(stored["annotators"] / "predictions" / "test_votes.parquet").query(
        "annotator == 'a0'"
    )
    texts = pd.read_csv("votes.csv").groupby("id")["text"].first()[then["id"]].tolist()
    now = hlv.predict(stored["annotators"], texts, annotator="a0")
    np.testing.assert_allclose(now["red"], then["pred:red"], atol=1e-4)


def test_each_stored_run_is_skipped_by_the_command_that_made_it(stored):
    before = contents(Path("runs"))
    assert [cli.main(COMMANDS[name]) for name in FOLDERS] == [0] * len(FOLDERS)
    assert contents(Path("runs")) == before


def test_a_stored_checkpoint_is_resumed_to_the_unbroken_result(stored, capsys):
    assert cli.main(COMMANDS["unfinished"]) == 0
    assert "Resuming after epoch 2" in capsys.readouterr().err
    [file] = Path("runs").glob("table/mv-*/seed-0/predictions/test.parquet")
    np.testing.assert_allclose(
        pd.read_parquet(file)["pred:red"], pd.read_csv("unbroken.csv")["pred:red"], atol=1e-4
    )


def test_every_kind_of_stored_run_is_reported_with_its_own_scores(stored):
    report = hlv.compare("runs")
    found = {row["method"]: row["scores"]["cross_entropy"] for row in report["studies"][0]["variants"]}
    for name, folder in stored.items():
        then = json.loads((folder / "scores.json").read_text())["test/cross_entropy"]
        assert found[FOLDERS[name].partition("-")[0]] == pytest.approx(then)
    assert len(report["skipped"]) == 1 and "unfinished" in report["skipped"][0]


@pytest.mark.parametrize(
    ("words", "data_hash", "variant"),
    [
        ("", "f9621f10b629382f", "sl-all-MiniLM-L6-v2-67457659"),
        ("method=mv model=roberta", "f9621f10b629382f", "mv-roberta-base-54f4dd78"),
        ("method=multitask model=olmo seed=2", "f9621f10b629382f", "multitask-OLMo-2-1124-7B-79e44eea"),
        ("method=svm", "f9621f10b629382f", "svm-1907a163"),
    ],
)
def test_released_commands_keep_their_data_hash_and_run_id(project, words, data_hash, variant):
    job = Job.prepare(settings.compose([*words.split(), "objective=soft_micro_f1"]))
    assert (job.data.corpus.hash, job.folder.parent.name) == (data_hash, variant)


@pytest.mark.parametrize(
    ("words", "data_hash", "variant"),
    [
        ("data=hs_brexit method=ngrams", "504b8c4acc6e8f9c", "ngrams-4334f5d2"),
        ("data=csc model.freeze=true", "f63f0a837b596eda", "sl-all-MiniLM-L6-v2-frozen-c4b18a4f"),
        ("data=varierr", "a158b8d84e8673a7", "sl-all-MiniLM-L6-v2-d4694aba"),
        ("data=paraphrase method=ngrams folds=5", "61ec0bc1f7c67112", "ngrams-12f4d96d"),
        (
            "data=hatexplain method=ngrams reweigh=0.5 data.limit=600 folds=5",
            "5dd2bcaa812c85cf",
            "ngrams-9c7b9e6f",
        ),
        (
            "data=convabuse method=annotator_history model.freeze=true",
            "66fd7c4cb18fa91d",
            "annotator_history-all-MiniLM-L6-v2-frozen-b8f375f4",
        ),
        ("experiment=ilab data=armis", "f70402b3437bac76", "multitask-bert-base-uncased-557b3bbb"),
        (
            "experiment=hlv_fairness method=rel data.path={}/sbic-small",
            "084bc223334fad5b",
            "rel-roberta-base-776aca31",
        ),
    ],
)
def test_released_commands_on_public_data_keep_their_data_hash_and_run_id(
    data_dir, words, data_hash, variant
):
    job = Job.prepare(settings.compose(words.format(data_dir).split()))
    assert (job.data.corpus.hash, job.folder.parent.name) == (data_hash, variant)


@pytest.mark.parametrize("name", ["multitask", "svm"])
def test_a_stored_model_predicts_what_it_did_when_it_was_trained(name):
    then = pd.read_parquet(STORED / name / "predictions" / "test.parquet")
    texts = pd.read_csv(STORED / "texts.csv", index_col="id").loc[then["id"], "text"].tolist()
    now = hlv.predict(STORED / name, texts)
    for colour in tiny.WORDS[:3]:
        np.testing.assert_allclose(now[colour], then[f"pred:{colour}"], atol=1e-4)


def test_stored_runs_can_be_compared(tmp_path):
    rows = hlv.compare(STORED, out=tmp_path, baseline="svm")["comparisons"]
    ours, theirs = (json.loads((STORED / name / "scores.json").read_text()) for name in ("multitask", "svm"))
    [row] = [row for row in rows if row["metric"] == "soft_micro_f1"]
    assert row["difference"] == pytest.approx(ours["test/soft_micro_f1"] - theirs["test/soft_micro_f1"])


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    folder = shutil.copytree(STORED / "svm", tmp_path / "run")
    (folder / "run.json").write_text('{"format_version": 999}')
    with pytest.raises(hlv.InputError, match="Upgrade hlv"):
        hlv.predict(folder, ["red"])


@pytest.mark.parametrize("name", ["multitask", "svm"])
def test_the_command_that_made_a_stored_run_still_finds_it(project, name):
    """A new setting must stay out of a run's id while it has its default, or old runs would train again."""
    record = json.loads((STORED / name / "run.json").read_text())
    job = project.job(f"method={name}", "epochs=4", "objective=soft_micro_f1")
    if "model" in job.config:
        job.config["model"] |= {"name": "tiny-bert", "revision": "e861d2a42d23fe6b"}
    assert job.folder.parent.name.endswith(record["variant"])


def test_every_released_preset_and_setting_still_exists():
    for choice, names in json.loads((STORED.parent / "settings.json").read_text()).items():
        words = [choice, "data.path=any"] if choice else []
        assert set(names.split()) <= set(flatten(settings.compose(words))), choice


def test_a_stored_study_goes_on_where_it_stopped(project, monkeypatch):
    import optuna

    monkeypatch.chdir(project.folder)
    project.out.mkdir()
    with closing(sqlite3.connect(project.out / "optuna.db")) as database:
        database.executescript((STORED.parent / "study.sql").read_text())
    sweep = ["-m", "method=svm", "method.c=interval(0.1,2)", "hydra.sweeper.n_trials=3"]
    assert project.train(*sweep, "data.path=votes.csv", "objective=soft_micro_f1") == 0
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{project.out / 'optuna.db'}")
    assert [trial.datetime_start.year == 2000 for trial in study.trials] == [True, True, False]
