"""`hlv runs`: what it says of each run, and what it will and will not remove."""

import io
import json
import shutil
import sys
from pathlib import Path

import pytest
import tiny

import hlv
from hlv import cli
from hlv.runs.places import claimed

METHOD = """
from dataclasses import dataclass
from hlv.extend import Method

@dataclass(frozen=True, kw_only=True)
class Mine(Method):
    def loss(self, head, features, batch):
        {body}
"""
LOSS = "return -{} * (batch.target * head(features)).sum(-1).mean()"


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.syspath_prepend(project.folder)
    yield
    sys.modules.pop("mine", None)


def train(method="prior", *more):
    return hlv.train("data=table", "data.path=votes.csv", f"method={method}", "logger=none", *more)


def train_mine(project, body):
    Path("mine.py").write_text(METHOD.format(body=body))
    own = ["method=mv", "method._target_=mine.Mine", "method.name=mine", "model.freeze=true", "epochs=1"]
    return hlv.train(*project.arguments(*own, "out=runs"))


def statuses(folder="runs"):
    return {Path(row["folder"]): row["status"] for row in hlv.runs(folder)}


def test_each_run_has_its_status_score_size_and_reason(project, capsys):
    whole, cut, damaged = (train("prior", f"seed={seed}") for seed in range(3))
    (cut / "run.json").unlink()
    (damaged / "predictions" / "test.parquet").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="no such loss"):
        train_mine(project, "raise ValueError('no such loss')")
    capsys.readouterr()

    assert cli.main(["runs", "--json"]) == 0
    failed, first, second, third = json.loads(capsys.readouterr().out)
    assert [row["status"] for row in (first, second, third)] == ["finished", "unfinished", "damaged"]
    assert (failed["status"], failed["reason"]) == ("failed", "ValueError: no such loss")
    assert "test.parquet" in third["reason"]
    assert first["score"] == json.loads((whole / "scores.json").read_text())["dev/brier"]
    assert first["bytes"] == sum(path.stat().st_size for path in whole.rglob("*") if path.is_file())
    assert 0 <= first["age_seconds"] < 600
    assert cli.main(["runs"]) == 0
    assert "no such loss" in capsys.readouterr().out


def test_an_edit_of_a_method_supersedes_its_runs_and_undoing_it_brings_them_back(project):
    other, first = train(), train_mine(project, LOSS.format(1))
    Path("mine.py").write_text(METHOD.format(body=LOSS.format(2)))
    assert set(statuses().values()) == {"finished"}  # nothing has taken its place yet
    second = train_mine(project, LOSS.format(2))
    assert statuses() == {other: "finished", first: "superseded", second: "finished"}
    assert statuses(first) == {first: "superseded"}
    Path("mine.py").write_text(METHOD.format(body=LOSS.format(1)))
    assert statuses() == {other: "finished", first: "finished", second: "superseded"}


def test_an_edit_of_the_data_supersedes_but_other_data_does_not(project):
    old = train()
    sample = train("prior", "data.limit=10")
    frames = [hlv.train("method=prior", "logger=none", votes=tiny.votes_frame(seed=s)) for s in (2, 3)]
    assert set(statuses().values()) == {"finished"}
    project.write(tiny.votes_frame(seed=1))
    new = train("majority")
    assert statuses() == dict.fromkeys([new, sample, *frames], "finished") | {old: "superseded"}
    project.write(tiny.votes_frame())
    assert (statuses()[old], statuses()[new]) == ("finished", "superseded")

    # Where the file is gone, the runs' own record of time decides, whatever a copy does to files' dates.
    Path("votes.csv").unlink()
    (old / "run.json").touch()
    assert (statuses()[old], statuses()[new]) == ("superseded", "finished")


def test_runs_are_shown_and_removed_only_after_a_yes(project, monkeypatch, capsys):
    old = train()
    project.write(tiny.votes_frame(seed=1))
    new = train()
    for answer, status in (("", 2), ("n\n", 0)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        capsys.readouterr()
        assert cli.main(["runs", "--remove", "superseded"]) == status
        assert old.parent.name in capsys.readouterr().err and old.exists()
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert cli.main(["runs", "--remove", "superseded"]) == 0
    assert list(new.parent.parent.iterdir()) == [new.parent]


def test_a_member_goes_only_with_its_ensemble():
    member, other = train("prior"), train("majority")
    ensemble = train("ensemble", "+method.of=[prior,majority]")
    with pytest.raises(hlv.InputError, match="member"):
        hlv.runs(member, remove=member)
    (member / "run.json").write_text("{")
    assert hlv.runs(remove="damaged") == []
    assert len(hlv.runs(remove=["damaged", ensemble])) == 2
    assert statuses() == {other: "finished"}


def test_a_run_that_is_training_is_not_removed():
    busy, idle = train(), train("majority")
    (busy / "run.json").unlink()
    with claimed(busy):
        assert [row["training"] for row in hlv.runs(busy)] == [True]
        assert cli.main(["runs", "--yes", "--remove", str(idle), str(busy)]) == 2
        assert hlv.runs(remove="unfinished") == []
    assert busy.exists() and idle.exists()
    assert len(hlv.runs(remove="unfinished")) == 1


def test_what_is_no_run_is_never_removed():
    run = train()
    for name in ("config.yaml", "run.json", "scores.json"):
        (theirs := Path("runs/theirs") / name.partition(".")[0]).mkdir(parents=True)
        (theirs / name).write_text('{"seed": 0}')
        assert cli.main(["runs", "--yes", "--remove", str(theirs)]) == 2
    shutil.copy("votes.csv", run)
    for pick in ("runs", ".", "votes.csv", "nowhere", "finished", run):
        assert cli.main(["runs", "--yes", "--remove", str(pick)]) == 2
    assert hlv.runs(remove=["damaged", "unfinished"]) == []
    assert statuses() == {run: "finished"} and len(list(Path("runs/theirs").glob("*/*"))) == 3


THEIRS = ["errors.tsv", "my_annotators.csv", "predictions/notes.txt", "report/draft.tex", "logs/mine.log"]


@pytest.mark.parametrize("finished", [True, False])
def test_a_users_file_at_any_depth_keeps_its_run(finished):
    run = train("ngrams", "logger=csv")
    hlv.compare(run)
    if not finished:
        (run / "run.json").unlink()
    for name in THEIRS + (["model/README.md", "predictions/mine.parquet"] if finished else []):
        (run / name).parent.mkdir(exist_ok=True)
        (run / name).write_text("mine")
        with pytest.raises(hlv.InputError, match=name):
            hlv.runs(remove=run)
        (run / name).unlink()
    assert len(hlv.runs(remove=run)) == 1 and not run.exists()


def test_a_run_that_is_trained_again_keeps_a_users_files():
    run = train()
    for name in THEIRS:
        (run / name).parent.mkdir(exist_ok=True)
        (run / name).write_text(name)
    for _ in range(2):
        train("prior", "overwrite=true")
        assert [(run / name).read_text() for name in THEIRS] == THEIRS


def test_runs_of_an_earlier_release_can_be_removed():
    shutil.copytree(Path(__file__).parents[2] / "stored/format-1", "runs")
    folders = list(statuses())
    assert folders and len(hlv.runs(remove=folders)) == len(folders)


def test_caches_are_listed_and_cleared_by_their_models_name(project, monkeypatch):
    monkeypatch.setenv("HLV_CACHE_DIR", str(cache := project.folder / "cache"))
    hlv.train(*project.arguments("model.freeze=true", "epochs=1"))
    (earlier := cache / "embeddings" / "0123456789abcdef").mkdir()
    (earlier / "shard.safetensors").write_bytes(bytes(100))
    named, unnamed = hlv.runs(caches=True)
    assert (named["model"], unnamed["bytes"]) == (str(project.model), 100) and named["bytes"] > 1000
    assert cli.main(["runs", "--yes", "--clear-cache", "no-such-model"]) == 2
    assert cli.main(["runs", "--yes", "--clear-cache", project.model.name]) == 0
    assert hlv.runs(caches=True) == [unnamed]
