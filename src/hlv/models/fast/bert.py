"""The layers of BERT and RoBERTa on a packed batch, computed from the weights of transformers' own model.

Those stay float32 masters. Under mixed precision a layer makes a bfloat16 working copy of them once a pass,
with Q, K and V as one matrix, and in training it keeps its activations in bfloat16 between the layers too.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hlv.models.fast import attention, kernels
from hlv.models.fast.attention import Layout
from hlv.models.fast.packing import Packed

# A CPU compiles and keeps a bfloat16 kernel for each shape of product, so batches are filled to a multiple.
_ROWS = 64


def run(
    model: Any, packed: Packed, wanted: Tensor | None, recompute: bool, inner: int | None
) -> list[Tensor]:
    """The last hidden states of one wanted token a sequence, [B, H], or of all.

    With `inner`, the states of all tokens after that many layers follow them.
    """
    hidden = model.embeddings(**packed.tokens)[0]  # [T, H]
    device = hidden.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
    hidden = hidden.to(dtype if model.training else torch.float32)
    tokens = len(hidden)
    if hidden.is_cpu and dtype == torch.bfloat16:
        hidden = _filled(hidden, tokens + -tokens % _ROWS)
    layout, layers = Layout.of(packed, model.config.num_attention_heads), model.encoder.layer
    kept = []
    for depth, layer in enumerate(layers, start=1):
        arguments = layer, hidden, layout, wanted if layer is layers[-1] else None, dtype
        hidden = checkpoint(_layer, *arguments, use_reentrant=False) if recompute else _layer(*arguments)
        if depth == inner:
            kept.append(hidden[:tokens])
    return [hidden[:tokens], *kept]


def _filled(rows: Tensor, count: int) -> Tensor:
    return nn.functional.pad(rows, (0, 0, 0, count - len(rows))) if count > len(rows) else rows


def _layer(layer: Any, hidden: Tensor, layout: Layout, wanted: Tensor | None, dtype: torch.dtype) -> Tensor:
    own = layer.attention.self
    p = own.dropout.p * own.training
    if wanted is not None and _plain(own.key, own.value):
        query = _linear(hidden[wanted], dtype, own.query)
        context = attention.of_one(query, hidden, own.key, own.value, layout, p)
    else:
        states = _linear(hidden, dtype, own.query, own.key, own.value)
        context = attention.of_all(states[: len(layout.packed.sequence)], layout, p)
        context = _filled(context, len(hidden)) if wanted is None else context[wanted]
    if wanted is not None:  # tokens affect each other no more, so those that nobody reads can go
        hidden = hidden[wanted]
    hidden = _add_and_norm(layer.attention.output, context, hidden, dtype)
    inner = layer.intermediate.intermediate_act_fn(_linear(hidden, dtype, layer.intermediate.dense))
    return _add_and_norm(layer.output, inner, hidden, dtype)


def _plain(*layers: Any) -> bool:
    """False if LoRA or quantisation has replaced any, whose weight is then not all there is to it."""
    return all(type(layer) is nn.Linear for layer in layers)


def _linear(inputs: Tensor, dtype: torch.dtype, *layers: Any) -> Tensor:
    """The layers' outputs side by side, from one product if they are plain."""
    if not _plain(*layers):
        return _joined([layer(inputs).to(dtype) for layer in layers], 1)
    weight = _joined([layer.weight.to(dtype) for layer in layers], 0)
    bias = _joined([layer.bias for layer in layers], 0).to(dtype)
    return nn.functional.linear(inputs.to(dtype), weight, bias)


def _joined(parts: list[Tensor], dim: int) -> Tensor:
    return torch.cat(parts, dim) if len(parts) > 1 else parts[0]


def _add_and_norm(block: Any, inputs: Tensor, residual: Tensor, dtype: torch.dtype) -> Tensor:
    total = kernels.dropout(_linear(inputs, dtype, block.dense), block.dropout.p * block.training, residual)
    norm = block.LayerNorm  # in float32: a CPU would add up its weights' gradients in bfloat16, 4% off
    weight, bias = norm.weight.float(), norm.bias.float()
    normed = nn.functional.layer_norm(total.float(), norm.normalized_shape, weight, bias, norm.eps)
    return normed.to(total.dtype)
