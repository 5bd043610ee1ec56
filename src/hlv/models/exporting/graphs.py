"""A neural model, or its head alone, as an ONNX graph."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from hlv.core.errors import HlvError
from hlv.models.frozen import FrozenEncoder
from hlv.models.neural import NeuralModel

_ONE_FILE = 2**30  # bytes; ONNX holds at most twice this in one file


class Probabilities(nn.Module):
    """Vectors, [B, H], to the crowd's calibrated probabilities, [B, K]."""

    def __init__(self, model: NeuralModel, temperature: float) -> None:
        super().__init__()
        self.standardise = model.encoder if isinstance(model.encoder, FrozenEncoder) else nn.Identity()
        self.head, self.temperature = model.head, temperature

    def forward(self, vectors: Tensor) -> Tensor:
        nobody = torch.zeros(0, dtype=torch.long)
        distribution = self.head.crowd(self.standardise(vectors), nobody, nobody).double()
        powers = distribution ** (1 / self.temperature)
        return self.head.labels.by_class(powers / powers.sum(-1, keepdim=True))


class Whole(nn.Module):
    """Padded tokens, each [B, L], to probabilities."""

    def __init__(self, transformer: nn.Module, inputs: list[str], pooling: str, head: Probabilities) -> None:
        super().__init__()
        self.transformer, self.inputs, self.pooling, self.head = transformer, inputs, pooling, head

    def forward(self, *values: Tensor) -> Tensor:
        tokens = dict(zip(self.inputs, values, strict=True))
        hidden, mask = self.transformer(**tokens).last_hidden_state, tokens["attention_mask"]
        if self.pooling == "first":
            return self.head(hidden[:, 0])
        if self.pooling == "last":
            mask = mask * (mask.cumsum(1) == mask.sum(1, keepdim=True))
        return self.head((hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def plain(transformer: Any) -> nn.Module:
    """In float32, with any LoRA folded into its weights, and with attention that ONNX Runtime can fuse."""
    transformer.float().set_attn_implementation("eager")
    for name, layer in list(transformer.named_modules()):
        if hasattr(layer, "lora_A"):
            layer.merge()
            transformer.set_submodule(name, layer.get_base_layer())
    return transformer.get_encoder() if transformer.config.is_encoder_decoder else transformer


def trace(
    module: nn.Module,
    example: Mapping[str, Tensor],
    axes: Mapping[int, str],
    path: Path,
    outputs: Sequence[str] = ("probabilities",),
) -> None:
    """By the tracer, which is far faster than `torch.export`. The export's check answers its warnings."""
    scratch = path.parent / ".trace"  # a large model leaves a file for each weight
    scratch.mkdir(parents=True)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                module.eval(),
                tuple(example.values()),
                str(scratch / path.name),
                input_names=list(example),
                output_names=list(outputs),
                dynamic_axes=dict.fromkeys(example, axes) | {name: {0: axes[0]} for name in outputs},
                opset_version=18,
                dynamo=False,
            )
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise HlvError(f"This model has no ONNX form ({cause}). `hlv predict` still runs it.") from error
    graph = onnx.load(scratch / path.name)
    large = sum(file.stat().st_size for file in scratch.iterdir()) > _ONE_FILE
    onnx.save(graph, path, save_as_external_data=large, location=f"{path.name}.data")
    for file in scratch.iterdir():
        file.unlink()
    scratch.rmdir()
