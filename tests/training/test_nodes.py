"""How a process finds its place among nodes. `make cluster` starts real ones."""

import os

import pytest
from lightning.pytorch.utilities import rank_zero_only

from hlv.core.errors import InputError
from hlv.training.distributed import nodes
from hlv.training.distributed.ranks import Rank

SRUN = {"STEP_NODELIST": "gpu[07-08],cpu1", "JOB_ID": "1230042", "STEP_NUM_NODES": "3", "NODEID": "2"}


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
