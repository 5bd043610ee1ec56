"""`hlv auto` from end to end, on synthetic votes and a tiny model."""

import json
import shlex
import shutil

import pandas as pd
import pytest
import tiny

import hlv
from hlv import cli
from hlv.jobs.auto import make_plan


@pytest.fixture
def small(tmp_path, monkeypatch, tiny_model):
    monkeypatch.chdir(tmp_path)
    return [f"model.name={tiny_model}", "epochs=3", "folds=2", "seed=0", "logger=none"]


def votes(items=120):
    return tiny.votes_frame(items)[["id", "text", "annotator", "label"]]


def test_a_file_goes_to_a_verdict_and_the_printed_command_finds_the_same_runs(small, tmp_path, capsys):
    votes().to_csv("Jo's votes, n=1.csv", index=False)
    assert cli.main(["auto", "Jo's votes, n=1.csv", *small]) == 0
    shown = capsys.readouterr().out
    report = json.loads((tmp_path / "runs" / "report" / "report.json").read_text())
    [study] = report["studies"]
    assert {row["method"] for row in study["variants"]} == {"mv", "sl", "multitask", "stack"}
    assert study["summary"]["pick"] == "stack"  # its n-grams see the label that a text names
    assert (
        shown.index("Audit") < shown.index("Plan") < shown.index("What to use") < shown.index("more labels")
    )
    assert report["more_labels"]["items"] == 120 and (tmp_path / "runs/report/more_labels.png").is_file()

    command = next(line for line in shown.splitlines() if "hlv train -m" in line)
    assert cli.main(shlex.split(command)[1:]) == 0
    assert capsys.readouterr().err.count("Already finished") == 4
    assert hlv.compare("runs")["more_labels"] == report["more_labels"]  # a later report keeps it
    assert (tmp_path / "runs/report/more_labels.png").is_file()


def test_the_learning_curve_is_of_any_method_with_an_encoder(small):
    assert hlv.auto(votes(), *small, "method=ngrams,stack")["more_labels"]["items"] == 120


def test_a_finished_command_plans_nothing_until_its_data_or_runs_change(small, tmp_path, monkeypatch):
    plans = []
    monkeypatch.setattr("hlv.jobs.auto.make_plan", lambda request: plans.append(1) or make_plan(request))
    words = ["votes.csv", *small, "method=ngrams"]
    votes(30).to_csv("votes.csv", index=False)
    first = hlv.auto(*words)
    assert hlv.auto(*words)["studies"] == first["studies"]
    assert len(plans) == 1

    [folder] = tmp_path.glob("runs/table/*/seed-0")
    shutil.rmtree(folder)
    hlv.auto(*words)
    assert folder.is_dir()
    votes(33).to_csv("votes.csv", index=False)
    assert hlv.auto(*words)["studies"][0]["items"] == 33


def test_with_machines_it_trains_a_model_that_needs_them_and_one_that_does_not(small, tmp_path):
    frame = votes(60).replace({"annotator": {"a3": "oracle"}})
    hlv.auto(frame, *small, "data.machines=[oracle]")
    needs = {
        record["method"]: record.get("machines")
        for record in (json.loads(path.read_text()) for path in tmp_path.glob("runs/table/*/*/run.json"))
    }
    assert (needs["machine"], needs["text_stack"]) == (["oracle"], [])
    assert "stack" in needs


def test_a_dataframe_is_read_as_training_reads_it(small, tmp_path, capsys):
    frame = tiny.votes_frame(30, multilabel=True).drop(columns=["split", "region", "team"])
    frame["label"] = frame["label"].str.split("|")
    report = hlv.auto(frame, *small, "method=ngrams")
    assert report == json.loads((tmp_path / "runs" / "report" / "report.json").read_text())
    assert report["more_labels"] is None and "Encoder:" not in capsys.readouterr().out
    [folder] = tmp_path.glob("runs/table/*/seed-0")
    assert hlv.train(*small, "method=ngrams", votes=frame).resolve() == folder


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["votes.csv", "time=soon"], "time=soon is not a length of time"),
        (["votes.csv", "time=0"], "not a length of time"),
        (["votes.csv", "folds=9"], "has only 8 items"),
        (["votes.csv", "epoks=1"], "Unknown setting 'epoks'"),
        (["votes.csv", "method=sll"], "Unknown method 'sll'"),
        (["votes.csv", "method=mv,blend"], "two or more of this command's other runs of sl, ngrams"),
        (["votes.csv", "data.path=other.csv"], "Both votes.csv and data.path"),
        (["votes.csv", "other.csv"], "only one can be the file of votes"),
        (["missing.csv"], "missing.csv"),
        (["unclear.csv"], "data.text="),
        ([], "Name a file of votes"),
    ],
)
def test_bad_input_gets_a_message_before_training(small, tmp_path, capsys, words, message):
    votes(8).to_csv("votes.csv", index=False)
    wordy = votes(8).drop(columns="text").assign(left=votes(8)["text"], right=votes(8)["text"].str.upper())
    wordy.to_csv("unclear.csv", index=False)
    assert cli.main(["auto", *small, *words]) == 2
    assert message in " ".join(capsys.readouterr().err.split())
    assert not list(tmp_path.rglob("config.yaml"))


def test_votes_are_given_once():
    with pytest.raises(hlv.InputError, match="Give the votes once"):
        hlv.auto("votes.csv", votes=pd.DataFrame())


def test_an_audit_takes_a_file(small, capsys):
    votes(30).to_csv("votes.csv", index=False)
    assert cli.main(["audit", "votes.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == hlv.audit("data=table", "data.path=votes.csv")
    assert cli.main(["audit", "folds=5", "votes.csv"]) == 0
    assert "30 items, 120 votes" in capsys.readouterr().out
