"""Texts to token ids, and token ids to micro-batches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hlv.core.console import note
from hlv.core.hashing import digest
from hlv.core.votes import Texts
from hlv.models import arabic
from hlv.models.fast import packing
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec


class Padded(NamedTuple):
    """Sequences padded on the right, whatever the tokenizer prefers, so that positions start at 0."""

    tokens: dict[str, Tensor]  # the transformer's arguments, each [B, L]
    lengths: Tensor  # [B]


class MicroBatches(NamedTuple):
    parts: list[Padded | packing.Packed]
    restore: Tensor  # [B], each example's place among the parts' sequences
    recompute: bool  # whether the parts' activations are too large to keep together


@dataclass(frozen=True, eq=False)
class Tokens:
    sequences: dict[str, list[np.ndarray]]  # input_ids, and token_type_ids where the model has them
    lengths: np.ndarray
    spec: ModelSpec
    pretrained: Pretrained

    def collate(self, items: np.ndarray) -> MicroBatches:
        order = np.argsort(self.lengths[items], kind="stable")
        lengths, budget = self.lengths[items[order]], self.spec.micro_batch_tokens
        packed = self.spec.fast and packing.supports(self.pretrained.config)
        if packed:
            cuts = np.flatnonzero(np.diff((lengths.cumsum() - 1) // budget)) + 1
        else:
            cuts = packing.length_cuts(lengths, 0.15 if self.spec.fast else 1.0, budget)
        groups = np.split(items[order], cuts)
        parts = [self._pack(group) if packed else self._pad(group) for group in groups]
        size = sum(part.tokens["input_ids"].numel() for part in parts)
        return MicroBatches(parts, torch.from_numpy(order.argsort()), size > budget)

    def _pack(self, items: np.ndarray) -> Padded | packing.Packed:
        chosen = {name: [values[i] for i in items] for name, values in self.sequences.items()}
        return packing.pack(chosen, self.pretrained.config)

    def _pad(self, items: np.ndarray) -> Padded:
        lengths = self.lengths[items]
        real = np.arange(lengths.max()) < lengths[:, None]
        tokens = {"attention_mask": torch.from_numpy(real).long()}
        for name, values in self.sequences.items():
            filler = self.pretrained.tokenizer.pad_token_id if name == "input_ids" else 0
            padded = np.full(real.shape, filler or 0)
            padded[real] = np.concatenate([values[i] for i in items])
            tokens[name] = torch.from_numpy(padded)
        return Padded(tokens, torch.from_numpy(lengths))


_recent: dict[str, dict[str, list[np.ndarray]]] = {}


def tokenise(texts: Texts, spec: ModelSpec, pretrained: Pretrained) -> Tokens:
    """The jobs of one process share the result."""
    key = digest([repr(pretrained), spec.max_tokens, spec.normalise, texts.first, texts.second])
    if key not in _recent:
        if len(_recent) >= 12:
            del _recent[next(iter(_recent))]
        _recent[key] = _sequences(texts, spec, pretrained)
    return Tokens(_recent[key], np.array([len(ids) for ids in _recent[key]["input_ids"]]), spec, pretrained)


def token_limit(spec: ModelSpec, pretrained: Pretrained) -> int:
    tokenizer, config = pretrained.tokenizer, pretrained.config
    positions = getattr(config, "max_position_embeddings", spec.max_tokens + 2)
    return min(spec.max_tokens, tokenizer.model_max_length, positions - packing.first_position(config))


def before_pair(pretrained: Pretrained) -> str:
    """What marks where the first text ends, for a tokenizer that adds no token of its own there."""
    return "" if pretrained.tokenizer.num_special_tokens_to_add(pair=True) else "\n"


def _sequences(texts: Texts, spec: ModelSpec, pretrained: Pretrained) -> dict[str, list[np.ndarray]]:
    tokenizer, limit = pretrained.tokenizer, token_limit(spec, pretrained)
    sides = [side for side in (texts.first, texts.second) if side is not None]
    if spec.normalise:
        sides = [[arabic.normalise(text) for text in side] for side in sides]
    if len(sides) == 2 and (mark := before_pair(pretrained)):
        sides[1] = [mark + text for text in sides[1]]

    sequences: dict[str, list[np.ndarray]] = {}
    cut = 0
    for start in range(0, len(texts), 4096):
        chunk = [side[start : start + 4096] for side in sides]
        encoded = tokenizer(*chunk, truncation=True, max_length=limit, return_attention_mask=False)
        cut += sum(bool(encoding.overflowing) for encoding in encoded.encodings or ())
        for name, rows in encoded.items():
            # A decoder makes no token of an empty text, and pooling needs one.
            filler = (tokenizer.eos_token_id or 0) if name == "input_ids" else 0
            sequences.setdefault(name, []).extend(np.array(row or [filler], np.int32) for row in rows)
    if cut:
        note(f"{cut:,} of {len(texts):,} texts are cut to {limit} tokens (see model.max_tokens).")
    return sequences
