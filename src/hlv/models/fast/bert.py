"""The layers of BERT and RoBERTa on a packed batch, computed from the weights of transformers' own model.

The model's weights stay in float32. In training under mixed precision, the states that pass between the
layers are bfloat16. Below, T is the number of tokens, B that of sequences and H the model's width.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hlv.models.fast import attention, kernels
from hlv.models.fast.attention import Layout
from hlv.models.fast.few_shapes import filled
from hlv.models.fast.packing import Packed


def run(
    model: Any, packed: Packed, wanted: Tensor | None, recompute: bool, also_after: int | None
) -> list[Tensor]:
    """The forward pass: a list of the last layer's states, then any that `also_after` asks for.

    Args:
        model: transformers' own BERT or RoBERTa.
        packed: The batch.
        wanted: The position of one token in each sequence, for states of shape [B, H]. None gives [T, H].
        recompute: Whether to compute each layer again in the backward pass, which saves memory.
        also_after: A number of layers, after which all the tokens' states are kept too.
    """
    hidden = model.embeddings(**packed.tokens)[0]  # [T, H]
    device = hidden.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
    hidden = hidden.to(dtype if model.training else torch.float32)
    tokens = len(hidden)
    if hidden.is_cpu and dtype == torch.bfloat16:
        hidden = filled(hidden)
    layout, layers = Layout.of(packed, model.config.num_attention_heads), model.encoder.layer
    kept = []
    for depth, layer in enumerate(layers, start=1):
        arguments = layer, hidden, layout, wanted if layer is layers[-1] else None, dtype
        hidden = checkpoint(_layer, *arguments, use_reentrant=False) if recompute else _layer(*arguments)
        if depth == also_after:
            kept.append(hidden[:tokens])
    return [hidden[:tokens], *kept]


def _layer(layer: Any, hidden: Tensor, layout: Layout, wanted: Tensor | None, dtype: torch.dtype) -> Tensor:
    """One transformer layer. With `wanted`, it computes only those tokens' outputs."""
    own = layer.attention.self
    p = _dropout_rate(own)
    if wanted is not None and _plain(own.key, own.value):
        query = own.query(hidden[wanted])
        context = attention.for_one_token(query, hidden, own.key, own.value, layout, p)
    else:
        tokens = len(layout.packed.sequence)
        states = [linear(hidden)[:tokens].to(dtype) for linear in (own.query, own.key, own.value)]
        context = attention.for_all_tokens(states, layout, p)
        context = filled(context, len(hidden)) if wanted is None else context[wanted]
    if wanted is not None:  # tokens affect each other no more, so those that nobody reads can go
        hidden = hidden[wanted]
    hidden = _add_and_norm(layer.attention.output, context, hidden, dtype)
    inner = layer.intermediate.intermediate_act_fn(layer.intermediate.dense(hidden).to(dtype))
    return _add_and_norm(layer.output, inner, hidden, dtype)


def _dropout_rate(block: Any) -> float:
    return block.dropout.p if block.training else 0.0


def _plain(*layers: Any) -> bool:
    """False if LoRA or quantisation has replaced any, whose weight is then not all there is to it."""
    return all(type(layer) is nn.Linear for layer in layers)


def _add_and_norm(block: Any, inputs: Tensor, residual: Tensor, dtype: torch.dtype) -> Tensor:
    total = kernels.dropout(block.dense(inputs).to(dtype), _dropout_rate(block), residual)
    norm = block.LayerNorm  # in float32: a CPU would add up its weights' gradients in bfloat16, 4% off
    weight, bias = norm.weight.float(), norm.bias.float()
    normed = nn.functional.layer_norm(total.float(), norm.normalized_shape, weight, bias, norm.eps)
    return normed.to(total.dtype)
