"""Bounding the shapes of bfloat16 products on a CPU, which compiles and keeps a kernel for each shape.

Batches of texts hardly repeat a shape, so the kernels would fragment the heap: over a gigabyte for RoBERTa.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from hlv.models.hardware import Hardware
from hlv.models.spec import ModelSpec

_ROWS = 64
_PLACE_OF_INPUTS: dict[Any, int] = {nn.functional.linear: 0, torch.addmm: 1}  # among a layer's arguments
_ATTENTION = (
    *(torch.matmul, Tensor.matmul, torch.bmm, torch.baddbmm, Tensor.baddbmm, torch.einsum),
    nn.functional.scaled_dot_product_attention,
)


def filled(rows: Tensor, count: int | None = None) -> Tensor:
    """The rows, and rows of zeros after them up to `count`, or else up to a round number."""
    count = count or math.ceil(len(rows) / _ROWS) * _ROWS
    return nn.functional.pad(rows, (0, 0, 0, count - len(rows))) if count > len(rows) else rows


def few_shapes(spec: ModelSpec, hardware: Hardware) -> AbstractContextManager[Any]:
    """The context for transformers' own forward pass. `bert` bounds its shapes by itself."""
    return _FewShapes() if spec.fast and hardware.bf16 and hardware.device.type == "cpu" else nullcontext()


class _FewShapes(TorchFunctionMode):
    """Linear layers get a round number of rows, and attention's products are float32."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function in _PLACE_OF_INPUTS:
            place = _PLACE_OF_INPUTS[function]
            inputs = args[place]
            rows = inputs.reshape(-1, inputs.shape[-1])
            outputs = function(*args[:place], filled(rows), *args[place + 1 :], **kwargs)
            return outputs[: len(rows)].view(*inputs.shape[:-1], -1)
        if function in _ATTENTION and torch.is_autocast_enabled("cpu"):
            with torch.autocast("cpu", enabled=False):
                outputs = function(*map(widened, args), **{key: widened(one) for key, one in kwargs.items()})
            return outputs.bfloat16()  # as autocast would give, and as a 4-bit layer after it expects
        return function(*args, **kwargs)


def widened(values: Any) -> Any:
    return values.float() if isinstance(values, Tensor) and values.dtype == torch.bfloat16 else values
