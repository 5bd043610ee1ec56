"""Where `hlv review` says that a model fails, and groups that are given after training."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv.core.errors import InputError

COLOURS = tiny.WORDS[:3]
FAULTY = [f"i{item}" for item in range(0, 300, 10)]


def votes_frame():
    """A tenth of the texts mention a landlord."""
    votes = tiny.votes_frame(items=300, annotators=5)[["id", "text", "annotator", "label"]]
    return votes.assign(text=votes["text"].mask(votes["id"].isin(FAULTY), "landlord " + votes["text"]))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("failures")


@pytest.fixture(scope="module")
def run(home):
    """A system that knows each text's colour, but is sure of the next one where a landlord is mentioned."""
    votes_frame().to_csv(home / "votes.csv", index=False)
    ids = [f"i{item}" for item in range(300)]
    colour = (np.arange(300) + np.isin(ids, FAULTY)) % 3
    guesses = pd.DataFrame(0.1 + 0.7 * np.eye(3)[colour], columns=COLOURS).assign(id=ids)
    data = "data=table", f"data.path={home}/votes.csv", "folds=2"
    return hlv.score(guesses, *data, f"out={home}/runs", name="theirs")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hlv.jobs.review.slices.is_downloaded", lambda name: Path(name).is_dir())


def test_the_slice_is_described_with_its_texts_and_its_votes_are_not_blamed(run, capsys):
    lists = hlv.review(run)
    [found] = lists["slices"].to_dict("records")
    assert (found["slice"], found["items"]) == ("texts with 'landlord'", 30) and found["p"] < 0.01
    assert "finds 1 slice " in " ".join(capsys.readouterr().out.split())
    assert set(lists["findings"]["id"]) == set(FAULTY)
    assert lists["errors"]["text"][:15].str.startswith("landlord").all()
    assert not set(lists["items"].query("kind == 'misleading'")["id"]) & set(FAULTY)


def test_a_report_counts_the_slices_and_names_no_word(run):
    assert [one["slices"] for one in hlv.compare(run, out="report")["slices"]] == [1]
    assert "finds 1 slice " in Path("report/report.html").read_text()
    assert not any(b"landlord" in path.read_bytes() for path in Path("report").rglob("*") if path.is_file())


@pytest.mark.parametrize("given_as", ["keywords", "file", "item_file", "column"])
def test_new_groups_get_findings_with_no_training(run, given_as):
    votes = votes_frame()
    votes["tenants"] = votes["id"].isin(FAULTY).astype(int)
    votes.to_csv("with_column.csv", index=False)
    votes[["id", "tenants"]].drop_duplicates().to_csv("groups.csv", index=False)
    words = {
        "keywords": ["data.groups={tenants:[Landlord]}"],
        "file": ["data.groups=groups.csv"],
        "item_file": ["data.item_file=groups.csv", "data.groups=tenants"],
        "column": ["data.path=with_column.csv", "data.groups=tenants"],
    }[given_as]
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    behind = hlv.review(run, *words)["findings"].query("about == 'tenants'")
    assert {"avoidable_error", "misses"} <= set(behind["kind"]) and set(behind["id"]) <= set(FAULTY)
    if given_as in ("keywords", "column"):
        summary = hlv.compare(run, *words, out="report")["studies"][0]["summary"]
        assert summary["harmed"] == ["tenants"] and words[-1] in json.dumps(summary)  # in the next steps
    assert before == {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def test_new_groups_do_not_excuse_changed_votes(run):
    votes = votes_frame()
    votes.assign(label=np.roll(votes["label"], 7), tenants=1).to_csv("changed.csv", index=False)
    with pytest.raises(InputError, match="has changed"):
        hlv.review(run, "data.path=changed.csv", "data.groups=tenants")


@pytest.mark.parametrize(
    "data",
    [
        ["data=demo", "data.items=100"],
        ["data=table", "data.path=own.csv", "data.label=answer", "data.label_map={red:warm}", "data.limit=9"],
    ],
)
def test_a_frame_from_load_votes_stands_in_for_the_data(data):
    votes = tiny.votes_frame().rename(columns={"label": "answer"})
    pd.concat([votes, votes[:5]]).to_csv("own.csv", index=False)
    run, frame = hlv.train(*data, "method=prior", "logger=none"), hlv.load_votes(*data)
    assert hlv.review(run, votes=frame)["next"].equals(
        hlv.review(run, out="from_file")["next"].query("votes > 0")
    )
    frame["label"] = np.roll(frame["label"], 1)
    with pytest.raises(InputError, match="has changed"):
        hlv.review(run, votes=frame, out="changed")


def test_any_number_of_fields_and_named_columns_of_new_texts():
    votes = tiny.votes_frame().iloc[:, :4].assign(asked="which colour", said="my job")
    run = hlv.train("data.text=[asked,text,said]", "method=ngrams", "folds=2", "logger=none", votes=votes)
    new = pd.DataFrame({"key": ["n1"], "a": ["which"], "b": ["red blue"], "c": ["the rent"]})
    wanted = hlv.review(run, votes=votes, texts=new, text=["a", "b", "c"], id="key")["next"]
    task = {"id": "n1", "text": "which", "pair": "red blue", "text_3": "the rent"}
    assert wanted.query("votes == 0")[list(task)].to_dict("records") == [task]
    assert {"data": task} in json.loads(Path("review/label_studio.json").read_bytes())


def test_a_run_with_an_encoder_is_searched_by_its_vectors_and_can_be_checked(tiny_model, capsys):
    votes = votes_frame()
    model = f"model.name={tiny_model}", "model.freeze=true", "epochs=2", "folds=2", "logger=none"
    run = hlv.train(*model, votes=votes[:600])
    hlv.review(run, votes=votes[:600])
    assert f"the topics that {tiny_model.name} sees" in " ".join(capsys.readouterr().out.split())
    assert hlv.check(run, votes[600:900], votes=votes[:600])["retraining"]["items"] == 60


def test_a_review_that_was_killed_while_writing_does_not_block_the_next(run):
    Path("review").mkdir()
    program = "import os, pathlib; from hlv.core.files import new_folder\n"
    program += "with new_folder(pathlib.Path('review'), 'review') as draft: "
    program += "(draft / 'items.csv').touch(); os._exit(9)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert any(Path("review").iterdir())
    assert len(hlv.review(run)["next"]) == 300
    assert not list(Path().rglob(".partial-*"))
