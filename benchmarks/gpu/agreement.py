"""Whether a device computes what the CPU does. Each check gives a relative error and the most it may be."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch.utils._pytree import tree_map_only

import hlv
from hlv.core.votes import Texts
from hlv.models.base import Saved
from hlv.models.encoder import Encoder
from hlv.models.hardware import Hardware
from hlv.models.predictor import Predictor
from hlv.models.pretrained import Pretrained
from hlv.runs.folder import Run

NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
# The second is for bf16, and for 4 bits, to which two devices may round a weight differently.
EXACT, ROUNDED = 1e-3, 5e-2


def error(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def limit(case, hardware):
    return ROUNDED if hardware.bf16 or case.quantize != "null" else EXACT


def one_step(spec, hardware, texts):
    """The texts' vectors, and the gradient of a fixed projection of them, from the same weights anywhere."""
    encoder, rng = Encoder(spec, Pretrained.find(spec.name), hardware), torch.Generator().manual_seed(0)
    trained = [weight for weight in encoder.parameters() if weight.requires_grad]
    if spec.lora:  # half of an adapter starts at zero, which leaves the other half no gradient
        for weight in trained:
            weight.data.copy_(0.02 * torch.randn(weight.shape, generator=rng))
    batch = encoder.prepare(Texts(texts)).collate(np.arange(len(texts)))
    with hardware.autocast():
        vectors = encoder(tree_map_only(torch.Tensor, lambda tensor: tensor.to(hardware.device), batch)).cpu()
    (vectors * torch.randn(vectors.shape, generator=rng)).sum().backward()
    return vectors.detach().numpy(), torch.cat([weight.grad.flatten().cpu() for weight in trained]).numpy()


def steps(case, model, texts, hardwares):
    """hlv's fast path on the device, against transformers' own forward pass on the CPU in fp32."""
    spec = case.spec(model)
    expected = one_step(replace(spec, fast=False), Hardware(torch.device("cpu"), False), texts)
    for hardware in hardwares:
        for name, *pair in zip(
            ("vectors", "gradients"), one_step(spec, hardware, texts), expected, strict=True
        ):
            yield f"{name} in {'bf16' if hardware.bf16 else 'fp32'}", error(*pair), limit(case, hardware)


def saved_run(case, model, texts, hardware, out):
    """A whole job on the device, against what its saved model predicts on the CPU in fp32."""
    votes = pd.DataFrame({"id": range(len(texts)), "text": texts, "label": np.resize(["a", "b"], len(texts))})
    votes["split"] = np.resize(["train", "train", "dev", "dev", "test", "test"], len(texts))
    run = Run.open(hlv.train(*case.settings(model, hardware), "epochs=2", f"out={out}", votes=votes))
    stored = pd.read_parquet(run.folder / "predictions/test.parquet")
    on_cpu = Predictor.load(replace(Saved.of(run), trainer={"accelerator": "cpu", "precision": "32-true"}))
    expected, _ = on_cpu.predict(Texts([texts[int(item)] for item in stored["id"]]))
    return "a saved run", error(stored.filter(like="pred:").to_numpy(), expected), limit(case, hardware)
