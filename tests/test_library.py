"""hlv as a guest in a user's program."""

import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv.extend import Baseline, Model

HOST = """
import gc, json, logging, os, sys
import hydra, lightning, optuna, pandas, sklearn.linear_model, torch, torch._dynamo, transformers, wandb
from hydra.core.hydra_config import HydraConfig

def state():
    levels = {name: logging.getLogger(name).level for name in ("", "lightning", "optuna", "transformers")}
    own = hydra.compose("mine")["colour"], HydraConfig.get().job.name
    random = torch.get_rng_state().sum().item()
    return [dict(os.environ), levels, gc.get_freeze_count(), gc.get_threshold(), own, random]

@hydra.main(config_path=".", config_name="mine", version_base="1.3")
def main(config):
    before = state()
    import hlv

    words = json.loads(os.environ["WORDS"])
    hlv.predict(hlv.train(*words), ["red"])
    hlv.multirun(*words, "sweeps=lr_batch", "hydra.sweeper.n_trials=1", "model.freeze=true")
    try:
        hlv.train("epohcs=1")
    except hlv.InputError:
        json.dump([before, state()], open("states.json", "w"))

main()
"""


def test_inside_a_users_hydra_program_it_works_and_leaves_the_process_as_it_was(project, monkeypatch):
    (project.folder / "host.py").write_text(HOST)
    (project.folder / "mine.yaml").write_text("colour: green")
    monkeypatch.setenv("WORDS", json.dumps(project.arguments("epochs=1", "logger=wandb")))
    monkeypatch.delenv("THP_MEM_ALLOC_ENABLE", raising=False)
    subprocess.run([sys.executable, "host.py"], cwd=project.folder, check=True)
    before, after = json.loads((project.folder / "states.json").read_text())
    assert after == before


def test_two_threads_train_what_one_does(project):
    def scores(out, seed):
        folder = hlv.train(*project.arguments(f"out={project.folder / out}", f"seed={seed}"))
        return json.loads((folder / "scores.json").read_text())["test/brier"]

    in_turn = [scores("one", seed) for seed in (0, 1)]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(scores, ["two", "two"], (0, 1))) == in_turn


def test_a_loaded_ensemble_predicts_the_same_from_memory_alone(project):
    encoder = shutil.copytree(project.model, project.folder / "encoder")
    hlv.multirun(*project.arguments("method=sl,ngrams,blend", "model.freeze=true", f"model.name={encoder}"))
    [folder] = project.out.glob("*/blend-*/seed-0")
    texts = ["red red", "blue and green"]
    expected, model = hlv.predict(folder, texts), hlv.load(folder)
    assert hlv.predict(pickle.loads(pickle.dumps(model)), texts).equals(expected)
    shutil.rmtree(project.out)
    shutil.rmtree(encoder)
    assert model.classes == ["blue", "green", "red"]
    with ThreadPoolExecutor(2) as threads:
        for table in threads.map(model.predict, [texts] * 4):
            pd.testing.assert_frame_equal(table, expected)


def test_a_multirun_on_a_dataframe_makes_the_runs_that_train_does(tmp_path):
    votes, words = tiny.votes_frame(), [f"out={tmp_path}", "logger=none", "method=ngrams"]
    report = hlv.multirun(*words, "method.c=1,10", votes=votes)
    assert report == json.loads((tmp_path / "report" / "report.json").read_text())
    made = set(tmp_path.glob("*/ngrams-*/seed-0"))
    assert made == {hlv.train(*words, f"method.c={c}", votes=votes) for c in (1, 10)}
    assert not list(tmp_path.glob("*.parquet"))  # the texts stay in memory


def test_auto_keeps_the_order_of_a_loaded_frames_classes(project):
    order = ["red", "blue", "green"]
    votes = hlv.load_votes(*project.arguments("data.classes=[red,blue,green]", "data.ordered=true"))
    hlv.auto(votes, "method=ngrams", "seed=0", "logger=none", f"out={project.out}")
    assert {(run.labels.classes, run.labels.ordered) for run in project.runs()} == {(tuple(order), True)}


class Fixed(Model):
    def __init__(self, row):
        self.row = row

    def predict(self, texts):
        return np.array([self.row] * len(texts))


@dataclass(frozen=True, kw_only=True)
class Given(Baseline):
    row: list[float]

    def fit(self, corpus, seed):
        return Fixed(self.row)


def given(row, project, monkeypatch):
    monkeypatch.setitem(sys.modules, "given", sys.modules[__name__])
    return project.arguments("method=prior", "method._target_=given.Given", f"+method.row={row}")


@pytest.mark.parametrize(
    ("row", "fault"), [("[0.5,0.5]", "shape"), ("[2,-1,0]", "outside 0 to 1"), ("[1,1,1]", "add up to 1")]
)
def test_a_users_model_that_gives_no_probabilities_is_refused(row, fault, project, monkeypatch):
    with pytest.raises(hlv.InputError, match=fault):
        hlv.train(*given(row, project, monkeypatch))


def test_a_users_model_that_cannot_be_loaded_again_says_so_when_it_is_saved(project, monkeypatch, capsys):
    hlv.train(*given("[0.2,0.3,0.5]", project, monkeypatch))
    assert "cannot be loaded again" in capsys.readouterr().err
