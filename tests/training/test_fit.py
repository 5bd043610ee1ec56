import gc
import shutil
import signal
import subprocess
import weakref
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
import tiny
import torch
from lightning import Callback, Trainer
from project import wait_until
from stopping import Stop, StopIn, trained
from transformers import AutoModel

from hlv.core.errors import HlvError
from hlv.jobs.train.job import Job
from hlv.scores.summary import summarise


def test_dropout_is_on_for_every_step_and_off_for_validation(project):
    seen = set()

    class Modes(Callback):
        def on_train_batch_start(self, trainer, module, *_):
            seen.update(("train", part.training) for part in module.modules())

        def on_validation_batch_start(self, trainer, module, batch, *_):
            seen.add(("repeats", torch.equal(module(batch), module(batch))))

    trained(project.job(), project.folder, Modes())
    assert seen == {("train", True), ("repeats", True)}


def test_a_tiny_step_changes_weights_that_were_saved_in_bfloat16(project, tmp_path):
    folder = shutil.copytree(project.model, tmp_path / "half")
    AutoModel.from_pretrained(project.model).bfloat16().save_pretrained(folder)
    before = AutoModel.from_pretrained(folder).encoder.layer[0].output.dense.weight
    job = project.job(f"model.name={folder}", "lr=5e-7", "epochs=1", "trainer.precision=bf16-mixed")
    after = trained(job, tmp_path).encoder.transformer.encoder.layer[0].output.dense.weight
    assert after.dtype == torch.float32
    assert (after != before).float().mean() > 0.9


@pytest.mark.parametrize("checkpointing", ["true", "false"])
def test_every_lora_matrix_trains(project, tiny_models, checkpointing):
    options = [
        "model=olmo",
        f"model.name={tiny_models('olmo2')}",
        f"model.gradient_checkpointing={checkpointing}",
    ]
    model = trained(project.job(*options, "epochs=1", "+trainer.limit_train_batches=2"), project.folder)
    matrices = [p for name, p in model.named_parameters() if "lora_B" in name]
    assert len(matrices) == 14
    assert all(matrix.abs().sum() > 0 for matrix in matrices)


@pytest.mark.parametrize("kind", ["tuned", "lora", "frozen"])
def test_a_resumed_fit_equals_an_unbroken_one(project, tiny_models, capsys, kind):
    options = {"lora": ["model=olmo", f"model.name={tiny_models('olmo2')}"], "frozen": ["model.freeze=true"]}
    job = project.job("epochs=4", *options.get(kind, []))
    unbroken = trained(job, project.folder / "unbroken")
    with pytest.raises(Stop):
        trained(job, project.folder / "broken", StopIn(3))
    saved = torch.load(project.folder / "broken" / "latest.ckpt", weights_only=True)["state_dict"]
    if kind != "tuned":
        assert all("lora_" in name or "transformer" not in name for name in saved)
    resumed = trained(job, project.folder / "broken")
    assert "Resuming after epoch 2" in capsys.readouterr().err
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)
    saved.popitem()
    with pytest.raises(KeyError):
        resumed.restore(saved)


@pytest.mark.parametrize("options", [[], ["model.freeze=true", "patience=1", "lr=1"]])
def test_a_job_stopped_while_scoring_trains_no_epoch_again(project, monkeypatch, options):
    unbroken = project.job("epochs=3", *options, f"out={project.folder / 'other'}").run()
    with monkeypatch.context() as patch, pytest.raises(Stop):
        patch.setattr(Job, "judge", Mock(side_effect=Stop))
        project.job("epochs=3", *options).run()
    monkeypatch.setattr(Trainer, "fit", lambda *_, **__: pytest.fail("trained again"))
    resumed = project.job("epochs=3", *options).run()
    np.testing.assert_array_equal(resumed.predictions().pred, unbroken.predictions().pred)
    assert resumed.record["steps"] == unbroken.record["steps"]


def test_a_damaged_checkpoint_means_a_fresh_start(project, capsys):
    job = project.job("epochs=3")
    unbroken = trained(job, project.folder)
    for path in (project.folder / "latest.ckpt", project.folder / "outcome.pt"):
        raw = bytearray(path.read_bytes())
        raw[len(raw) // 2 : len(raw) // 2 + 400] = b"\xff" * 400
        path.write_bytes(raw)
    torch.testing.assert_close(
        trained(job, project.folder).state_dict(), unbroken.state_dict(), atol=0, rtol=0
    )
    assert "damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)]
)
def test_the_same_command_resumes_after_a_signal(project, capsys, sent, status):
    options = ["epochs=8", "method=rel"]
    process = project.start(
        *options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    )
    wait_until(lambda: any(project.out.rglob("latest.ckpt")), process)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, project.runs()) == (status, [])
    assert project.train(*options) == 0
    assert "Resuming" in capsys.readouterr().err
    [run] = project.runs()
    assert not (run.folder / "checkpoint").exists()
    unbroken = project.job(*options, f"out={project.folder / 'other'}").run()
    np.testing.assert_array_equal(run.predictions().pred, unbroken.predictions().pred)


@pytest.mark.parametrize(("objective", "best"), [("soft_micro_f1", max), ("cross_entropy", min)])
def test_the_kept_model_is_the_best_epoch_on_dev(project, objective, best):
    curve = []

    class Curve(Callback):
        def on_train_epoch_end(self, trainer, module):
            curve.append(module.dev_scores[f"dev/{objective}"])

    noisy = ["lr=0.03", "epochs=30", "optimizer.schedule=constant", "patience=2", f"objective={objective}"]
    job = project.job(*noisy)
    predictor, record = job.train(project.folder, None, [Curve()])
    assert record["best_epoch"] == curve.index(best(curve)) + 1 == len(curve) - 2
    rescored = summarise("dev", job.judge(predictor, "dev"), job.weighting)[f"dev/{objective}"]
    assert rescored == pytest.approx(best(curve), abs=1e-5)


def test_a_diverging_fit_fails_with_advice(project):
    with pytest.raises(HlvError, match=r"diverged.*lower lr"):
        trained(project.job("lr=1e30"), project.folder)


def test_models_are_freed_after_finished_and_failed_jobs(project, monkeypatch):
    models, alive, train = [], [], Job.train

    class Watch(Callback):
        def on_train_start(self, trainer, module):
            alive.append(sum(model() is not None for model in models))
            models.append(weakref.ref(module.model.encoder))

    monkeypatch.setattr(Job, "train", lambda job, scratch, logger: train(job, scratch, logger, [Watch()]))
    gc.disable()
    try:
        assert project.train("-m", "lr=0.01,1e30,0.02") == 1
    finally:
        gc.enable()
    assert alive == [0, 0, 0]


def test_two_ranks_train_and_score_as_one_inside_a_multirun(project, tmp_path, monkeypatch):
    """Batches of 7 leave the ranks uneven shares, and smf1 is no mean over examples."""
    still = tiny.save_model("bert", tmp_path / "still", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    project.write(tiny.votes_frame(multilabel=True, items=58))
    # A clip this small puts gradients near Adam's epsilon, where their scale shows in the step.
    common = ["-m", "method=smf1,multitask", f"model.name={still}", "batch_size=7", "optimizer.clip=1e-6"]
    endings, communicate = [], subprocess.Popen.communicate

    def watched(process, *args, **options):
        in_group, output = torch.distributed.is_initialized(), communicate(process, *args, **options)
        if "_follow" in str(process.args):
            endings.append((in_group, process.returncode))
        return output

    monkeypatch.setattr(subprocess.Popen, "communicate", watched)
    before = set(psutil.Process().children(recursive=True))
    assert project.train(*common, "fairness_penalty=1", "trainer=ddp", "trainer.accelerator=cpu") == 0
    assert endings == [(False, 0)] * 2  # rank 1 was not killed, and was let go once the group was gone
    assert set(psutil.Process().children(recursive=True)) <= before
    two, project.out = project.runs(), tmp_path / "one"
    assert project.train(*common, "fairness_penalty=1", "trainer.accelerator=cpu") == 0
    assert [run.record["devices"] for run in two] == [2, 2]
    for shared, alone in zip(two, project.runs(), strict=True):
        assert shared.predictions().ids == alone.predictions().ids
        np.testing.assert_allclose(shared.predictions().pred, alone.predictions().pred, atol=1e-4)
        assert shared.scores["dev/fairness"] == pytest.approx(alone.scores["dev/fairness"], abs=1e-4)


def test_a_rank_that_is_killed_ends_the_fit_with_a_message(project):
    class Kill(Callback):
        def on_train_batch_end(self, *_):
            for child in psutil.Process().children():
                if child.status() != psutil.STATUS_ZOMBIE and "_follow" in str(child.cmdline()):
                    child.kill()

    job = project.job("trainer=ddp", "trainer.accelerator=cpu")
    with pytest.raises(HlvError, match="another device stopped in training"):
        job.train(project.folder / "scratch", None, [Kill()])
    assert not torch.distributed.is_initialized()


def test_a_fit_leaves_the_callers_random_numbers_alone(project):
    before = torch.get_rng_state()
    project.job("model.freeze=true", "epochs=1").run()
    assert torch.equal(torch.get_rng_state(), before)
