"""The fast path: the same maths as a padded forward pass, without the padding.

A batch's sequences are laid end to end as one, each with its own positions, so every linear layer sees real
tokens only. Attention regroups them by length: for a decoder through transformers' attention interface, and
for an encoder in `bert`.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from hlv.models.fast import kernels

ENCODERS = ("bert", "roberta", "xlm-roberta")
_DECODERS = ("olmo2", "llama")
_ATTENTION = "hlv_packed"
_ATTENTION_PADDING = 0.15


class Packed(NamedTuple):
    """B sequences of T tokens in all. Attention pads them into buckets, of P slots in all."""

    tokens: dict[str, Tensor]  # the transformer's arguments, each [1, T]
    lengths: Tensor  # [B]
    sequence: Tensor  # [T], the sequence that each token belongs to
    slot_token: Tensor  # [P], the token in each slot; padding repeats the sequence's last
    token_slot: Tensor  # [T]
    masks: list[Tensor]  # per bucket [sequences, 1, 1, length], true for real tokens


def supports(config: Any) -> bool:
    if config.model_type in ENCODERS:
        return not getattr(config, "is_decoder", False)
    # With these, a token's rotation depends on the longest sequence beside it.
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    return config.model_type in _DECODERS and rope not in ("dynamic", "longrope")


def first_position(config: Any) -> int:
    """RoBERTa and its kin count positions from after the padding token's id."""
    counts_from_padding = "roberta" in config.model_type or config.model_type in ("camembert", "mpnet")
    return config.pad_token_id + 1 if counts_from_padding else 0


def length_cuts(lengths: np.ndarray, padding: float, most_slots: float = np.inf) -> np.ndarray:
    """Where to cut ascending lengths so that no group, once padded, has more than that share of padding."""
    cuts, longest, count, tokens = [], 0, 0, 0
    for i, length in reversed(list(enumerate(lengths.tolist()))):
        slots = (count + 1) * longest
        if count and (slots > most_slots or tokens + length < (1 - padding) * slots):
            cuts.append(i + 1)
            count = tokens = 0
        longest, count, tokens = longest if count else length, count + 1, tokens + length
    return np.array(cuts[::-1], dtype=int)


def pack(sequences: dict[str, list[np.ndarray]], config: Any) -> Packed:
    """`sequences` are in ascending order of length."""
    ids = sequences["input_ids"]
    lengths = np.array([len(row) for row in ids])
    starts = lengths.cumsum() - lengths
    tokens = {name: np.concatenate(rows) for name, rows in sequences.items()}
    if first := first_position(config):
        positions = [(row != first - 1).cumsum() * (row != first - 1) + first - 1 for row in ids]
    else:
        positions = [np.arange(length) for length in lengths]
    tokens["position_ids"] = np.concatenate(positions)

    slots, masks = [], []
    for bucket in np.split(np.arange(len(ids)), length_cuts(lengths, _ATTENTION_PADDING)):
        offsets, length = np.arange(lengths[bucket[-1]]), lengths[bucket, None]
        slots.append((starts[bucket, None] + np.minimum(offsets, length - 1)).ravel())
        masks.append(offsets < length)
    return Packed(
        {name: torch.from_numpy(values).long()[None] for name, values in tokens.items()},
        torch.from_numpy(lengths),
        torch.from_numpy(np.repeat(np.arange(len(ids)), lengths)),
        torch.from_numpy(np.concatenate(slots)),
        torch.from_numpy(np.flatnonzero(np.concatenate([mask.ravel() for mask in masks]))),
        [torch.from_numpy(mask)[:, None, None] for mask in masks],
    )


def install(model: Any) -> None:
    """Make a supported model ready for `Packed` batches."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, kernels.Dropout(child.p))
    if model.config.model_type in _DECODERS:
        AttentionInterface.register(_ATTENTION, _attention)
        model.set_attn_implementation(_ATTENTION)


def _attention(
    _module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    packed: Packed,
    scaling: float,
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    """[1, heads, T, D] each, to [1, T, heads, D]."""
    sizes, heads = [mask.numel() for mask in packed.masks], query.shape[1]

    def buckets(states: Tensor) -> list[Tensor]:
        slots = states.squeeze(0).transpose(0, 1).index_select(0, packed.slot_token)  # [P, heads, D]
        if slots.shape[1] != heads:  # several query heads share a key
            slots = slots.repeat_interleave(heads // slots.shape[1], dim=1)
        parts = zip(slots.split(sizes), packed.masks, strict=True)
        return [part.unflatten(0, (len(mask), -1)).transpose(1, 2) for part, mask in parts]

    # Padding comes last, so a causal mask already hides it from real tokens.
    outputs = [
        kernels.attend(q, k, v, None, scaling, dropout).transpose(1, 2).flatten(0, 1)
        for q, k, v in zip(buckets(query), buckets(key), buckets(value), strict=True)
    ]
    return torch.cat(outputs).index_select(0, packed.token_slot)[None], None
