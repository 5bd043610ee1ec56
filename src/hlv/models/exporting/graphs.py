"""A neural model, or its head alone, as an ONNX graph."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from hlv.core.errors import HlvError

_ONE_FILE = 2**30  # bytes; ONNX holds at most twice this in one file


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
