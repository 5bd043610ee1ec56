"""`model.quantize=4bit`, through the real bitsandbytes."""

import sys

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer

import hlv
from hlv.config import settings
from hlv.core.votes import Texts
from hlv.models.hardware import Hardware
from hlv.models.neural import make_encoder
from hlv.models.pretrained import Pretrained

TEXTS = Texts(["red", "my job is the court", "a green rent " * 6, "blue job"])
QLORA = ("model=olmo", "model.quantize=4bit")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Wide enough for bitsandbytes' blocks of 64 weights."""
    root, shape = tmp_path_factory.mktemp("wide"), {"hidden_size": 64, "initializer_range": 0.1}
    kinds = ("olmo2", "bert", "gpt2")
    return {kind: tiny.save_model(kind, root / kind, intermediate_size=128, **shape) for kind in kinds}


def encoder_of(folder, *words, bf16=False):
    spec = settings.build(settings.compose([*words, f"model.name={folder}"]), "model")
    return make_encoder(spec, Pretrained.find(spec.name), Hardware(torch.device("cpu"), bf16), fields=1)


@pytest.mark.parametrize("kind", ["olmo2", "bert", "gpt2"])
def test_vectors_are_those_of_a_plain_model_with_the_rounded_weights(models, kind):
    from bitsandbytes.functional import dequantize_4bit

    encoder = encoder_of(models[kind], *QLORA, "model.base_dtype=float32")
    plain, tokenizer = AutoModel.from_pretrained(models[kind]), AutoTokenizer.from_pretrained(models[kind])
    packed = {name: p for name, p in encoder.transformer.named_parameters() if p.dtype == torch.uint8}
    assert len(packed) == 2 * {"olmo2": 7, "bert": 6, "gpt2": 4}[kind]
    for name, weight in packed.items():
        full = plain.get_parameter(name.replace("base_layer.", ""))
        assert 2 * weight.numel() == full.numel()
        rounded = dequantize_4bit(weight.data, weight.quant_state)
        rounded = rounded.T if kind == "gpt2" else rounded
        assert (rounded - full).norm() < 0.12 * full.norm()
        full.data = rounded
    states = [plain(**tokenizer(text, return_tensors="pt")).last_hidden_state[0, -1] for text in TEXTS.first]
    torch.testing.assert_close(encoder.embed(TEXTS), torch.stack(states), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("bf16", [False, True])
def test_an_evaluation_leaves_the_gradients_as_they_were(models, bf16):
    encoder = encoder_of(models["olmo2"], *QLORA, bf16=bf16)
    trained = [p for p in encoder.parameters() if p.requires_grad]
    assert {p.dtype for p in trained} == {torch.float32}

    def gradients():
        with encoder.train().hardware.autocast():
            vectors = encoder(encoder.prepare(TEXTS).collate(np.arange(4)))
        return torch.autograd.grad(vectors[:, 0].sum(), trained)

    before = gradients()
    assert sum(bool(gradient.any()) for gradient in before) == 14  # every lora_B; lora_A's wait for them
    encoder.embed(TEXTS)
    torch.testing.assert_close(gradients(), before, atol=0, rtol=0)


@pytest.mark.parametrize("kind", ["olmo2", "bert", "gpt2"])
def test_vectors_in_bfloat16_are_near_those_in_float32(models, kind):
    rounded, exact = (encoder_of(models[kind], *QLORA, bf16=bf16).embed(TEXTS) for bf16 in (True, False))
    assert (rounded - exact).norm() < 0.05 * exact.norm()


def test_frozen_vectors_have_a_cache_of_their_own(models):
    full, small = (
        encoder_of(models["bert"], "model.freeze=true", f"model.quantize={value}").prepare(TEXTS).values
        for value in ("null", "4bit")
    )
    assert 0.01 < (small - full).norm() / full.norm() < 0.3


def test_a_run_learns_reloads_and_is_refused_for_export(project, models, tmp_path):
    assert project.train(*QLORA, f"model.name={models['olmo2']}", "method=sl", "epochs=3") == 0
    [run] = project.runs()
    stored = pd.read_parquet(run.folder / "predictions/test.parquet").set_index("id")
    assert (
        stored.filter(like="pred:").values.argmax(1) == stored.filter(like="gold:").values.argmax(1)
    ).mean() > 0.7
    texts = tiny.votes_frame().groupby("id")["text"].first()[stored.index].tolist()
    again = hlv.predict(run.folder, texts)[list(run.labels.classes)]
    np.testing.assert_allclose(again, stored.filter(like="pred:"), atol=1e-5)
    with pytest.raises(hlv.InputError, match=r"4-bit weights.*model\.quantize=null"):
        hlv.export(run.folder, tmp_path / "export")


def test_fine_tuning_and_a_missing_extra_are_refused_before_any_work(project, monkeypatch):
    with pytest.raises(hlv.InputError, match=r"cannot be fine-tuned.*model\.freeze=true"):
        project.job("model.quantize=4bit")
    monkeypatch.setitem(sys.modules, "bitsandbytes", None)
    with pytest.raises(hlv.InputError, match=r"pip install '\.\[quantize\]'"):
        project.job(*QLORA)
