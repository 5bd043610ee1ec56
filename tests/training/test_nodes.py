"""How a process finds its place among nodes, and one short fit on two. `make cluster` has longer ones."""

import os
import subprocess
import sys

import numpy as np
import pytest
from lightning.fabric.plugins.environments.lightning import find_free_network_port
from lightning.pytorch.utilities import rank_zero_only
from project import ROOT

from hlv.core.errors import InputError
from hlv.training.distributed import nodes
from hlv.training.distributed.ranks import Rank

SRUN = {"STEP_NODELIST": "gpu[07-08],cpu1", "JOB_ID": "1230042", "STEP_NUM_NODES": "3", "NODEID": "2"}
LOUD_METHOD = """
import os
from dataclasses import dataclass
import torch
from hlv.extend import Method

@dataclass(frozen=True, kw_only=True)
class Loud(Method):
    def loss(self, head, features, batch):
        if torch.distributed.is_initialized() and torch.distributed.get_rank() == 1:
            os.write(1, b"~" * 2**20)  # as NCCL logs, past Python's own streams
        return super().loss(head, features, batch)
"""


def srun(**more):
    return {f"SLURM_{name}": value for name, value in (SRUN | more).items()}


def test_a_task_of_srun_finds_its_rank_and_the_first_node():
    rank = nodes._of_srun(srun(STEP_NUM_TASKS="12", LOCALID="1"))
    assert rank == Rank(9, 12, 3, "gpu07", 15042)
    assert (rank.environment().node_rank(), rank.environment().local_rank()) == (2, 1)
    with pytest.raises(InputError, match="--ntasks-per-node"):
        nodes._of_srun(srun(STEP_NUM_TASKS="4", LOCALID="0"))


def test_tasks_of_srun_are_separate_jobs_unless_nodes_are_asked_for(monkeypatch):
    for name, value in srun(STEP_NUM_TASKS="3", LOCALID="0", STEP_NODELIST="localhost").items():
        monkeypatch.setenv(name, value)
    assert nodes.on_all_nodes({"num_nodes": 1}, os.getpid) == os.getpid()


def test_slurms_tasks_are_refused_where_each_would_run_the_same_job(project, capsys):
    assert project.train("launcher=slurm", "hydra.launcher.nodes=2") == 2
    assert "Set trainer.num_nodes" in capsys.readouterr().err


def test_more_devices_than_slurm_would_give_are_refused_before_queueing(project, capsys):
    assert project.train("launcher=slurm", "trainer.devices=4") == 2
    assert "hydra.launcher.gpus_per_node=4" in capsys.readouterr().err


def test_a_later_task_of_srun_keeps_its_curves(project, monkeypatch):
    monkeypatch.setattr(rank_zero_only, "rank", 1)  # as Lightning sets it from SLURM_PROCID
    run = project.job("logger=csv", "model.freeze=true").run()
    assert "train/loss" in next(run.folder.rglob("metrics.csv")).read_text()


def test_nodes_that_nobody_started_are_refused(project, capsys):
    assert project.train("trainer.num_nodes=2") == 2
    assert "by torchrun, srun or launcher=slurm" in capsys.readouterr().err
    assert project.job("trainer.num_nodes=2").folder == project.job().folder


def test_two_nodes_train_what_one_would_and_a_follower_may_print_without_end(project, monkeypatch, tmp_path):
    """This process is the first node, and the second is a command of its own, as srun would start them."""
    (tmp_path / "loud.py").write_text(LOUD_METHOD)
    monkeypatch.syspath_prepend(tmp_path)
    words = ["method=mv", "method._target_=loud.Loud", "model.freeze=true", "trainer.accelerator=cpu"]
    alone = project.job(*words, f"out={tmp_path / 'alone'}").run()

    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
    place = srun(STEP_NUM_TASKS="2", STEP_NUM_NODES="2", NODEID="0", LOCALID="0")
    for name, value in (meeting | place | {"GLOO_SOCKET_IFNAME": "lo"}).items():
        monkeypatch.setenv(name, value)
    words.append("trainer.num_nodes=2")
    command = [sys.executable, ROOT / "train.py", *project.arguments(*words)]
    environment = os.environ | {"SLURM_NODEID": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    with (tmp_path / "second.log").open("wb") as log:
        second = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        assert project.train(*words) == 0
        assert second.wait(120) == 0
    finally:
        second.kill()
        nodes._join.cache_clear()

    [shared], printed = project.runs(), (tmp_path / "second.log").read_text()
    assert shared.record["devices"] == 2
    np.testing.assert_allclose(shared.predictions().pred, alone.predictions().pred, atol=1e-5)
    assert printed.count("~") >= 2 * 2**20 and "Warning" not in printed, printed.replace("~", "")
    assert {name: os.environ.get(name) for name in meeting} == meeting
