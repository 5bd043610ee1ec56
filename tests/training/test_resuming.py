"""Stopping within an epoch. The tiny models have dropout, so a wrong random stream shows too."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from lightning import Callback

from hlv.jobs.train.job import Job


class Killed(Exception):
    pass


class During(Callback):
    """Notes the steps that run, and sends a signal or dies in the midst of some."""

    def __init__(self, steps=(), sent=signal.SIGTERM):
        self.steps, self.sent, self.seen = steps, sent, []

    def on_after_backward(self, trainer, _module):
        self.seen.append(trainer.global_step + 1)
        if self.seen[-1] in self.steps:
            if not self.sent:
                raise Killed
            signal.raise_signal(self.sent)


def assert_same(resumed, unbroken):
    torch.testing.assert_close(resumed[0].model.state_dict(), unbroken[0].model.state_dict(), atol=0, rtol=0)
    assert resumed[1] | {"seconds": 0} == unbroken[1] | {"seconds": 0}


@pytest.mark.parametrize(
    "options",
    [
        "epochs=2 batch_size=16 model.micro_batch_tokens=64",
        "epochs=2 batch_size=24 trainer.precision=bf16-mixed model.pooling=first optimizer.weight_decay=2",
        "epochs=2 batch_size=8 +trainer.limit_train_batches=3 model=olmo",
        "epochs=9 batch_size=24 model.freeze=true lr=1 patience=2",
        "epochs=2 batch_size=16 method=annotator_history",
    ],
)
def test_sigterm_in_every_step_repeats_none_and_changes_nothing(project, tiny_models, options):
    decoder = [f"model.name={tiny_models('olmo2')}"] * ("olmo" in options)
    job, during = project.job(*options.split(), *decoder), During(range(100))
    unbroken = job.train(project.folder / "unbroken", None)
    assert "patience" not in options or unbroken[1]["best_epoch"] < unbroken[1]["epochs"] < 9
    for _ in range(unbroken[1]["steps"]):
        with pytest.raises(SystemExit, match="143"):
            job.train(project.folder / "broken", None, [during])
    assert_same(job.train(project.folder / "broken", None, [during]), unbroken)
    assert during.seen == list(range(1, unbroken[1]["steps"] + 1))
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(("minutes", "first", "said"), [(0, 8, "step 7, in epoch 2"), (10, 5, "epoch 1")])
def test_a_kill_costs_the_steps_since_the_last_checkpoint_by_time(project, capsys, minutes, first, said):
    words = ["epochs=3", "batch_size=8", "+trainer.limit_train_batches=4"]
    job, during = project.job(*words, f"checkpoint_minutes={minutes}"), During()
    assert job.folder == project.job(*words).folder
    with pytest.raises(Killed):
        job.train(project.folder / "broken", None, [During([8], sent=None)])
    resumed = job.train(project.folder / "broken", None, [during])
    assert f"Resuming after {said}." in capsys.readouterr().err
    assert during.seen == list(range(first, 13))
    assert_same(resumed, job.train(project.folder / "unbroken", None))


def test_folds_resume_at_the_step_of_each_model(project, monkeypatch):
    words = ["folds=2", "epochs=1", "batch_size=8"]
    unbroken, train, during = (
        project.job(*words, f"out={project.folder / 'other'}").run(),
        Job.train,
        During([2]),
    )
    monkeypatch.setattr(Job, "train", lambda *args, **kwargs: train(*args, [during], **kwargs))
    for _ in ("fold-0", "fold-1", "all"):
        with pytest.raises(SystemExit):
            project.train(*words)
    resumed = project.job(*words).run()
    assert during.seen.count(1) == 3
    np.testing.assert_array_equal(resumed.predictions().pred, unbroken.predictions().pred)
    weights = "model/encoder/model.safetensors"
    assert resumed.record["crc32"][weights] == unbroken.record["crc32"][weights]


def test_slurms_warning_reaches_its_handler_once_the_checkpoint_is_whole(project, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    saved, latest = [], project.folder / "latest.ckpt"
    before = signal.signal(signal.SIGUSR2, lambda *_: saved.append(torch.load(latest)["global_step"]))
    try:
        with pytest.raises(SystemExit):
            project.job("batch_size=8").train(project.folder, None, [During([2], signal.SIGUSR2)])
    finally:
        signal.signal(signal.SIGUSR2, before)
    assert saved == [2]


def test_a_job_trains_outside_the_main_thread(project):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(project.job("epochs=1").train, project.folder, None).result()[1]["epochs"] == 1
