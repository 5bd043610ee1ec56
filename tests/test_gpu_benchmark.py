"""`make bench-gpu`, in its tiny form on the CPU."""

import re
import runpy

import pytest
import torch
from project import ROOT

from hlv.models.fast import kernels

FOLDER = ROOT / "benchmarks" / "gpu"
TRIAL = ["--device", "cpu", "--tiny", "--batches", "1"]


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    names = runpy.run_path(str(FOLDER / "__main__.py"))
    # A process for each system would take a minute to import its libraries.
    monkeypatch.setattr(names["systems"], "measure_alone", names["systems"].measure)
    return names


def test_every_case_is_checked_and_timed_beside_the_trainer(benchmark, capsys):
    assert benchmark["main"](TRIAL) == 0
    shown = capsys.readouterr().out
    assert "no GPU is tested" in shown
    assert re.findall(r"^(\w+) against the CPU", shown, re.M) == ["roberta", "lora", "qlora"]
    assert re.findall(r"^  (\w+) +[\d.]+ +[\d.]+x", shown, re.M) == ["hlv", "Trainer"] * 3


def test_a_kernel_that_ignores_its_mask_fails_the_check(benchmark, monkeypatch, capsys):
    monkeypatch.setattr(
        kernels, "attend", lambda *args: torch.nn.functional.scaled_dot_product_attention(*args[:3])
    )
    assert benchmark["main"]([*TRIAL, "--only", "check", "--cases", "roberta", "lora"]) == 1
    assert len(re.findall(r"gradients in fp32.*FAILED", capsys.readouterr().out)) == 2


def test_without_a_gpu_nothing_is_timed(benchmark, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert benchmark["main"]([]) == 2
    assert "Nothing was checked or timed" in capsys.readouterr().err


def test_the_shapes_have_the_published_models_sizes(benchmark):
    def weights(preset):
        return sum(
            tensor.numel() for tensor in benchmark["tensors_of"](benchmark["config_of"](preset)).values()
        )

    assert weights("roberta") == 124_645_632
    assert weights("olmo") + 100_352 * 4096 == 7_298_617_344  # with the language-modelling head
