"""A study with a user's own loss, after its project has moved."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny

import hlv
from hlv import cli
from hlv.runs.folder import Run

FOCAL = """
from dataclasses import dataclass
from hlv.extend import Method

@dataclass(frozen=True, kw_only=True)
class Focal(Method):
    gamma: float

    def loss(self, head, features, batch):
        log_q = head(features)
        return -(batch.target * (1 - log_q.exp()) ** self.gamma * log_q).sum(-1).mean()
"""
PRESET = "# focal loss\n_target_: portable_focal.Focal\nname: focal\ngamma: 2\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory, tiny_model):
    """Its paths are absolute, and so lead nowhere once it has moved."""
    folder = tmp_path_factory.mktemp("projects") / "it's mine"
    (folder / "my_conf/method").mkdir(parents=True)
    (folder / "my_conf/method/focal.yaml").write_text(PRESET)
    (folder / "portable_focal.py").write_text(FOCAL)
    tiny.votes_frame().to_csv(folder / "votes.csv", index=False)
    words = [
        *("-m", "method=mv,focal,ensemble", "seed=0,1", "method.gamma=interval(0.5,1.5)", "logger=none"),
        *("hydra.sweeper.n_trials=2", "data=table", f"data.path={folder / 'votes.csv'}"),
        *(f"model.name={tiny_model}", "model.freeze=true", "epochs=2", f"out={folder / 'runs'}"),
    ]
    assert cli.main(["train", "--config-dir", str(folder / "my_conf"), *words]) == 0
    return folder.rename(folder.with_name("away"))


@pytest.fixture
def run(original, tmp_path, monkeypatch):
    """The tuned run, seen from inside a copy of the project."""
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "moved"))
    sys.modules.pop("portable_focal", None)
    yield next(Path("runs").glob("table/focal-*/seed-1"))
    sys.modules.pop("portable_focal", None)


def scores(folder):
    return {name: score for name, score in Run.open(folder).scores.items() if not name.startswith("train/")}


@pytest.mark.parametrize("way", ["run", "run and method", "best.yaml", "best.yaml alone", "copy"])
def test_it_trains_again_to_the_same_scores(run, way):
    best = str(next(Path("runs/studies").glob("*/best.yaml")))
    words = {
        "run": [str(run), "--config-dir", "my_conf"],
        "run and method": [str(run), "method=focal", "--config-dir", "my_conf"],
        "best.yaml": [best, "seed=1", "--config-dir", "my_conf"],
        "best.yaml alone": [best, "seed=1"],
        "copy": [str(run), "--config-dir", str(run / "source")],
    }[way]
    if way == "copy":
        Path("portable_focal.py").unlink()
    before = scores(run), Run.open(run).record["finished"]
    assert cli.main(["train", *words, "overwrite=true"]) == 0
    assert scores(run) == before[0] and Run.open(run).record["finished"] > before[1]


def test_python_finds_the_method_beside_its_yaml_too_and_leaves_the_path_as_it_was(run):
    path = list(sys.path)
    assert scores(hlv.train(str(run), "--config-dir", "my_conf", "out=again")) == scores(run)
    assert sys.path == path


def test_a_sweeps_progress_names_its_method(run, capsys):
    more = ["-m", "hydra.sweeper.n_trials=1", "lr=interval(0.01,0.1)", "--config-dir", "my_conf"]
    assert cli.main(["train", str(run), *more]) == 0
    [line] = [line for line in capsys.readouterr().err.splitlines() if "trial 0" in line]
    assert "focal" in line


def test_a_run_keeps_its_methods_source_and_never_runs_it_unasked(run, capsys):
    assert (run / "source/portable_focal.py").read_text() == FOCAL
    assert (run / "source/method/focal.yaml").read_text() == PRESET
    assert cli.main(["train", str(run)]) == 2
    assert "--config-dir" in capsys.readouterr().err
    assert hlv.runs() and len(hlv.predict(run, ["red"])) == 1
    assert "portable_focal" not in sys.modules


def test_the_reports_commands_make_it_again_even_after_an_edit(run, original, monkeypatch):
    report = hlv.compare("runs", scores="brier")
    assert {row["method"]: row["trials"] for row in report["paper"]["tuning"]}["focal"] == 2
    Path("portable_focal.py").write_text(FOCAL.replace("return -", "return -9 * "))
    for command in hlv.compare("runs", scores="brier")["reproduce"]["commands"]:
        words = shlex.split(command)
        if words[0].startswith("PYTHONPATH="):
            monkeypatch.syspath_prepend(Path(words.pop(0).partition("=")[2].partition("$")[0]).resolve())
        assert words[0] == "hlv" and cli.main(words[1:]) == 0
    again = json.loads(Path("reproduced/report/report.json").read_text())
    assert len(list(Path("reproduced").glob("table/*/seed-*"))) == 5
    assert again["paper"] == report["paper"]


def test_the_script_says_whether_the_scores_came_out_the_same(run):
    hlv.compare(run)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = ["sh", str(run / "report/report_files/reproduce.sh")]
    assert (
        subprocess.check_output(script, env=os.environ | {"PATH": path}).splitlines()[-1][:10]
        == b"Reproduced"
    )
    shutil.rmtree("reproduced")
    Path("portable_focal.py").write_text(FOCAL.replace("** self.gamma", "** 9"))
    assert subprocess.check_output(script, env=os.environ | {"PATH": path}).splitlines()[-1][:7] == b"Not the"


@pytest.mark.parametrize("source", ["run", "best.yaml"])
def test_a_report_elsewhere_says_where_the_tuned_settings_came_from(run, source):
    stored = str(run if source == "run" else next(Path("runs/studies").glob("*/best.yaml")))

    def paper(out, *more):
        hlv.train(stored, "--config-dir", "my_conf", f"out={out}", *more)
        return hlv.compare(out)["paper"]

    def search(report):
        return [(row["trials"], row["borrowed"]) for row in report["tuning"]]

    same = paper("same")
    assert search(same) == [(2, False)]
    assert "2 trials of random search" in same["method"]  # TPE makes no informed trial before its fifth
    assert search(paper("by_hand", "method.gamma=1")) == [(None, None)]
    Path("portable_focal.py").write_text(FOCAL.replace("return -", "return -9 * "))
    edited = paper("edited")
    assert search(edited) == [(2, True)] and "other code" in edited["method"]


def test_a_report_leaves_superseded_runs_out_unless_asked(run, capsys):
    def methods(report):
        return sorted(variant["method"] for variant in report["studies"][0]["variants"])

    Path("portable_focal.py").write_text(FOCAL.replace("return -", "return -9 * "))
    assert cli.main(["train", str(run), "--config-dir", "my_conf"]) == 0
    assert "edited" in capsys.readouterr().err
    report = hlv.compare("runs")
    assert methods(report) == ["focal", "mv"]  # the ensemble averages the earlier code's runs
    assert report["skipped"][0].startswith("3 superseded runs")
    report = hlv.compare("runs", superseded=True)
    assert methods(report) == ["ensemble", "focal", "focal", "mv"] and len(report["superseded"]) == 3


def test_of_two_versions_of_a_file_the_current_one_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hashes = []
    for seed, method in enumerate(["majority", "prior"]):
        tiny.votes_frame(seed=seed).to_csv("votes.csv", index=False)
        folder = hlv.train("data=table", "data.path=votes.csv", f"method={method}", "logger=none")
        hashes.insert(0, Run.open(folder).record["data_hash"])
    studies = hlv.compare("runs", superseded=True)["studies"]
    assert [study["data_hash"] for study in studies] == hashes
    assert ["superseded" in study["data"] for study in studies] == [False, True]
