import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers
import yaml
from project import ROOT
from safetensors.torch import load_file, save_file

import hlv
from hlv.jobs.train.job import Job

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
needs_mounts = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], check=False).returncode != 0,
    reason="needs Linux's user namespaces",
)


def under(scenario, project, *prefix):
    program = [sys.executable, ROOT / "tests" / "faults.py", scenario, project.folder]
    done = subprocess.run(
        [*prefix, *program, *project.arguments("out=DEFAULT")], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_recovered(outcomes):
    *broken, unbroken = outcomes
    assert unbroken["status"] == 0 and len(unbroken["before"]) == 1
    for outcome in broken:
        assert outcome["before"] in ([], unbroken["before"])
        assert (outcome["again"], outcome["after"], outcome["litter"]) == (0, unbroken["before"], [])


def test_a_kill_at_any_write_loses_nothing(project):
    outcomes = under("kills", project)
    assert len(outcomes) > 12
    assert_recovered(outcomes)


@needs_mounts
def test_a_disk_that_fills_at_any_point_is_explained_and_the_job_resumes(project):
    outcomes = under("disks", project, *OWN_MOUNTS)
    assert len(outcomes) > 8
    for outcome in outcomes[:-1]:
        assert (outcome["status"], outcome["before"]) == (1, [])
        assert "Free some disk space" in outcome["errors"]
    assert_recovered(outcomes)


@needs_mounts
def test_a_read_only_out_is_refused_before_training_and_its_runs_still_open(project):
    *refused, elsewhere = under("read_only", project, *OWN_MOUNTS)
    for outcome in refused:
        assert outcome["status"] == 2
        assert "Read-only file system. Choose another place" in outcome["errors"]
    assert (elsewhere["status"], len(elsewhere["after"])) == (0, 1)


def test_two_processes_on_one_run_and_one_cache_train_it_once(project, monkeypatch):
    monkeypatch.setenv("HLV_CACHE_DIR", str(project.folder / "cache"))
    words = ["model.freeze=true", "epochs=30"]
    processes = [project.start(*words, f"seed={seed}") for seed in (0, 0, 1)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], errors
    assert sum("Already finished" in text for text in errors) == 1
    assert len(list((project.folder / "cache").rglob("*.safetensors"))) == 3  # a shard for each split
    monkeypatch.setenv("HLV_CACHE_DIR", str(project.folder / "other-cache"))
    alone = project.job(*words, f"out={project.folder / 'alone'}").run()
    np.testing.assert_array_equal(project.runs()[0].predictions().pred, alone.predictions().pred)


def test_a_job_that_runs_out_of_memory_gets_advice_and_the_others_go_on(project, capsys):
    assert project.train("-m", "method=multitask", f"method.hidden={2**50},4") == 1
    assert "Memory ran out. With an encoder, lower model.micro_batch_tokens" in capsys.readouterr().err
    assert [run.config["method"]["hidden"] for run in project.runs()] == [4]


def test_overwrite_keeps_the_finished_run_until_its_replacement_is_whole(project, monkeypatch):
    run = project.job().run()
    written = (run.folder / "run.json").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(Job, "judge", Mock(side_effect=KeyboardInterrupt))
        assert project.train("overwrite=true") == 130
    assert (run.folder / "run.json").read_bytes() == written
    assert hlv.compare(project.out)["skipped"] == []

    rename = Path.rename
    with monkeypatch.context() as patch:  # stopped between the swap's two steps
        patch.setattr(Path, "rename", lambda path, target: (rename(path, target), sys.exit()))
        with pytest.raises(SystemExit):
            project.job("overwrite=true").run()
    monkeypatch.setattr(Job, "train", Mock(side_effect=AssertionError))
    weights = "model/weights.safetensors"
    assert project.job().run().record["crc32"][weights] == run.record["crc32"][weights]
    assert [path.name for path in run.folder.parent.iterdir() if path.is_dir()] == ["seed-0"]


@pytest.mark.parametrize(
    "name", ["predictions/test.parquet", "predictions/test_votes.parquet", "model/weights.safetensors"]
)
def test_one_changed_bit_in_a_run_is_noticed(project, name):
    folder = project.job("method=svm").run().folder
    raw = bytearray((folder / name).read_bytes())
    raw[-1 if name.startswith("model") else 100] ^= 1
    (folder / name).write_bytes(raw)
    use = (
        (lambda: hlv.predict(folder, ["red"])) if name.startswith("model") else (lambda: hlv.compare(folder))
    )
    for attempt in (use, project.job("method=svm").run):
        with pytest.raises(hlv.InputError, match="checksum differs"):
            attempt()
    assert project.train("method=svm", "overwrite=true") == 0
    use()


def test_a_copy_of_another_seed_is_not_taken_for_finished(project):
    shutil.copytree(project.job("method=svm").run().folder, project.job("method=svm", "seed=1").folder)
    with pytest.raises(hlv.InputError, match="holds another run"):
        project.job("method=svm", "seed=1").run()


def test_following_the_advice_on_memory_resumes_the_same_run(project):
    thrifty = project.job("model.micro_batch_tokens=64", "model.gradient_checkpointing=true")
    assert thrifty.folder == project.job().folder


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def foreign(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/format-1/multitask", tmp_path / "theirs")


def test_opening_a_run_takes_no_class_code_or_kernel_from_it(foreign, tmp_path, monkeypatch):
    expected, sprung, encoder = hlv.predict(foreign, ["red"]), tmp_path / "sprung", foreign / "model/encoder"
    for folder in (foreign, encoder):
        (folder / "trap.py").write_text(f"open({str(sprung)!r}, 'w')\nclass Trap: ...")
    monkeypatch.syspath_prepend(foreign)
    config = yaml.safe_load((foreign / "config.yaml").read_text())
    for section in ("data", "method", "model", "logger"):
        config[section]["_target_"] = "trap.Trap"
    (foreign / "config.yaml").write_text(yaml.safe_dump(config))
    auto_map = dict.fromkeys(["AutoConfig", "AutoModel"], "trap.Trap")
    edit(encoder / "config.json", auto_map=auto_map, attn_implementation="no-one/no-kernel")
    edit(encoder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["trap.Trap", "trap.Trap"]})
    for name in ("kernelize", "lazy_import_flash_attention"):
        monkeypatch.setattr(transformers.modeling_utils, name, lambda *_, **__: pytest.fail("a kernel"))

    assert hlv.predict(foreign, ["red"]).equals(expected)
    assert len(hlv.compare(foreign, out=tmp_path / "report")["studies"]) == 1
    assert not sprung.exists()


def test_a_pickle_or_a_yaml_tag_in_a_run_is_refused(foreign, tmp_path):
    sprung = tmp_path / "sprung"
    edit(foreign / "run.json", crc32={})
    (foreign / "model/encoder/model.safetensors").unlink()
    torch.save(Trap(sprung), foreign / "model/encoder/pytorch_model.bin")
    with pytest.raises(hlv.InputError, match="pickle"):
        hlv.predict(foreign, ["red"])

    # The same file, passed off as the base of a run that trained only a head.
    saved = json.loads((foreign / "model/model.json").read_text())["model"]
    saved["spec"]["freeze"], saved["pretrained"]["name"] = True, str(foreign / "model/encoder")
    edit(foreign / "model/model.json", model=saved)
    tensors = {"encoder.mean": torch.zeros(16), "encoder.scale": torch.ones(16)}
    save_file(
        load_file(foreign / "model/weights.safetensors") | tensors, foreign / "model/weights.safetensors"
    )
    with pytest.raises(hlv.InputError, match="Could not fetch or read"):
        hlv.predict(foreign, ["red"])

    (foreign / "config.yaml").write_text(f"a: !!python/object/apply:os.mkdir [{sprung}]")
    with pytest.raises(hlv.InputError, match="damaged"):
        hlv.compare(foreign, out=tmp_path / "report")
    assert not sprung.exists()


def test_a_run_whose_base_model_is_gone_says_where_it_looked(project):
    base = shutil.copytree(project.model, project.folder / "base")
    run = project.job(f"model.name={base}", "model.freeze=true").run()
    shutil.rmtree(base)
    with pytest.raises(hlv.InputError, match="base, which is not on this machine"):
        hlv.predict(run.folder, ["red"])
