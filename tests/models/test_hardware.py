"""Machines that cannot do the job. With no GPU to test on, torch's own messages stand in for its faults."""

import hashlib
import http.server
import json
import shutil
import threading
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
from transformers import Olmo2Config

import hlv
from hlv.config import settings
from hlv.core.errors import HlvError, InputError
from hlv.models import resource_checks
from hlv.models.hardware import Hardware, host_memory
from hlv.models.out_of_memory import memory_advice
from hlv.models.pretrained import Pretrained
from hlv.training.trainer import find_hardware

TOO_OLD = (
    "The NVIDIA driver on your system is too old (found version {}). Please update your GPU driver by "
    "downloading and installing a new version from the URL: http://www.nvidia.com/Download/index.aspx"
)
OLMO = Olmo2Config(vocab_size=100352)  # the other defaults are the 7B model's
SHARDS = [f"model-0000{n}-of-00006.safetensors" for n in range(1, 7)]
COMMIT = "c" * 40


@pytest.mark.parametrize(
    ("accelerator", "complaint", "remedy"),
    [
        ("auto", TOO_OLD.format(12040), r"supports CUDA 13, or install .*torch==[\d.]+\+cu126 --index-url"),
        ("cpu", TOO_OLD.format(11040), r"supports CUDA 11\. Install one that supports CUDA 13\. To"),
        (
            "cuda:1",
            "CUDA error: no kernel image is available for execution on the device\nFor",
            "V100.*cu126",
        ),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_an_error_that_says_what_to_install(
    monkeypatch, accelerator, complaint, remedy
):
    def fail(*_, **__):
        raise RuntimeError(complaint)

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(torch.cuda, "init", fail)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: accelerator != "auto")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(InputError, match=rf"{remedy}.*CUDA_VISIBLE_DEVICES=-1"):
        Hardware.detect(accelerator)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert Hardware.detect("cpu").device.type == "cpu"


@pytest.mark.parametrize(
    "complaint",
    [
        "MPS backend out of memory (MPS allocated: 5.56 GB, other allocations: 1.10 GB, max allowed: ...)",
        "Invalid buffer size: 9.75 GB",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 1024 bytes.",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_each_devices_lack_of_memory_gets_advice(complaint):
    with pytest.raises(HlvError, match="Memory ran out"), memory_advice():
        raise RuntimeError(complaint)
    with pytest.raises(RuntimeError, match="illegal"), memory_advice():
        raise RuntimeError("CUDA error: an illegal memory access was encountered")


@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/", {"memory.max": 1000}),
        ("0::/slurm/job_7/step_0", {"slurm/job_7/memory.max": 1000, "slurm/job_7/step_0/memory.max": "max"}),
        (
            "5:cpuset:/other\n4:memory:/job_7",
            {"memory/job_7/memory.limit_in_bytes": 1000, "memory/other/memory.limit_in_bytes": 1},
        ),
    ],
)
def test_the_hosts_memory_is_what_a_container_or_a_slurm_job_was_given(tmp_path, own, limits):
    files = {"proc/self/cgroup": own} | {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert host_memory(tmp_path) == 1000


@pytest.fixture
def olmo(tmp_path, monkeypatch):
    """Loads a 7B model from a local hub, which lists 29 GB of weights and notes any request for them."""
    index = {"metadata": {}, "weight_map": {shard: shard for shard in SHARDS}}
    small = {"config.json": OLMO.to_json_string(), "model.safetensors.index.json": json.dumps(index)}
    fetched = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = self.path.rpartition("/")[2]
            known = file in small or file in SHARDS
            self.send_response(200 if known else 404)
            size = len(small[file]) if file in small else known * 4_865_000_000
            tag = hashlib.sha1(small.get(file, file).encode()).hexdigest()
            for header in {"X-Repo-Commit": COMMIT, "ETag": tag, "Content-Length": size}.items():
                self.send_header(*header)
            self.send_header("X-Error-Code", "" if known else "EntryNotFound")
            self.end_headers()
            return file

        def do_GET(self):
            fetched.append(file := self.do_HEAD())
            self.wfile.write(small.get(file, "").encode())

        def log_message(self, *_):
            pass

    def load(*words, gpu, host, disk):
        monkeypatch.setattr(Hardware, "memory", lambda _: gpu * 1e9)
        monkeypatch.setattr(resource_checks, "host_memory", lambda: host * 1e9)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=disk * 1e9))
        spec = settings.build(settings.compose(["model=olmo", *words]), "model")
        Pretrained.find(spec.name).load(spec, Hardware(torch.device("cuda"), True), to_train=True)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield load
        server.shutdown()
    assert not set(fetched) & set(SHARDS)


def test_a_7b_model_is_refused_before_its_download_for_want_of_memory_or_disk(olmo, tmp_path):
    small = ("model.lora.targets=[q_proj]", "model.lora.rank=1")
    # 6.89 billion weights at 2 bytes; or 6.48 billion at a little over 4 bits, and the embeddings at 2 bytes.
    with pytest.raises(InputError, match=r"needs over 13\.8 GB.*has 12\.0.*quantize=4bit it needs 4\.2 GB"):
        olmo(*small, gpu=12, host=64, disk=100)
    with pytest.raises(InputError, match=r"of the host's memory too, and there is 4\.0 GB"):
        olmo(*small, gpu=24, host=4, disk=100)
    with pytest.raises(InputError, match=r"has 29\.2 GB still to download.*20\.0 GB free.*HF_HUB_CACHE"):
        olmo(*small, "model.quantize=4bit", gpu=12, host=12, disk=20)
    [snapshot] = tmp_path.glob("*/snapshots/*")
    (snapshot / SHARDS[0]).touch()
    with pytest.raises(InputError, match=r"has 24\.3 GB still to download"):
        olmo(*small, gpu=24, host=12, disk=20)
    with pytest.raises(InputError, match=r"model\.lora\.targets does not suit"):
        olmo("model.lora.targets=[query]", gpu=24, host=64, disk=1)


def test_a_machine_too_small_to_train_a_model_still_predicts_with_it(project, monkeypatch):
    run = project.job().run()
    size = (run.folder / "model/encoder/model.safetensors").stat().st_size
    monkeypatch.setattr(Hardware, "memory", lambda _: 1.5 * size)
    assert len(hlv.predict(run.folder, ["my rent"])) == 1
    with pytest.raises(InputError, match="will not fit"):
        project.job("seed=1").run()


def test_a_mac_uses_its_cpu_unless_asked(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    chosen = {asked: Hardware.detect(asked).device.type for asked in ("auto", "mps", "gpu")}
    assert chosen == {"auto": "cpu", "mps": "mps", "gpu": "mps"}
    assert Hardware.for_predicting({"accelerator": "auto"}).device.type == "cpu"
    assert find_hardware({"accelerator": "auto", "devices": 1})[0].device.type == "cpu"
