"""Texts to token ids, and token ids to micro-batches."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.hashing import digest
from hlv.core.votes import Texts
from hlv.models import arabic
from hlv.models.fast import packing
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec
from hlv.models.truncation import FIELD, MOST_WINDOWS, Layout, Truncation

_PADDING = 0.15  # the share of a padded micro-batch that may be padding
_REMEMBERED = 12  # sets of texts whose tokens the jobs of one process share


class Padded(NamedTuple):
    """Sequences padded on the right, whatever the tokenizer prefers, so that positions start at 0."""

    tokens: dict[str, Tensor]  # the transformer's arguments, each [S, L]
    lengths: Tensor  # [S]


class MicroBatches(NamedTuple):
    """B items, as S sequences. An item has one sequence, or one for each of its windows."""

    parts: list[Padded | packing.Packed]
    item: Tensor  # [S], the item of each of the parts' sequences
    windows: Tensor  # [B], each item's number of sequences
    recompute: bool  # whether the parts' activations are too large to keep together

    def to(self, device: torch.device) -> Self:
        return self if device.type == "cpu" else _moved(self, device)

    def by_item(self, vectors: Tensor) -> Tensor:
        """The sequences' vectors, [S, ...], to the mean of each item's, [B, ...]."""
        total = vectors.new_zeros(len(self.windows), *vectors.shape[1:]).index_add(0, self.item, vectors)
        return total / self.windows.view(-1, *[1] * (vectors.ndim - 1))


def _moved(value: Any, device: torch.device) -> Any:
    """The same dicts, lists and named tuples, with their tensors on the device."""
    if isinstance(value, Tensor):
        return value.to(device)
    if isinstance(value, dict):
        return {name: _moved(inner, device) for name, inner in value.items()}
    if isinstance(value, list):
        return [_moved(inner, device) for inner in value]
    if isinstance(value, tuple):
        return type(value)(*(_moved(inner, device) for inner in value))
    return value


@dataclass(frozen=True, eq=False)
class Tokens:
    """N items, as S sequences in the items' order."""

    sequences: dict[str, list[np.ndarray]]  # input_ids, and token_type_ids where the model has them
    lengths: np.ndarray  # [S]
    starts: np.ndarray  # [N + 1], where each item's sequences begin
    cut: np.ndarray  # [N], whether the item lost tokens
    spec: ModelSpec
    pretrained: Pretrained

    def collate(self, items: np.ndarray) -> MicroBatches:
        windows = self.starts[items + 1] - self.starts[items]
        item = np.repeat(np.arange(len(items)), windows)
        chosen = (self.starts[items] - windows.cumsum() + windows)[item] + np.arange(len(item))
        order = np.argsort(self.lengths[chosen], kind="stable")
        lengths, budget = self.lengths[chosen[order]], self.spec.micro_batch_tokens
        packed = self.spec.fast and packing.supports(self.pretrained.config)
        if packed:
            cuts = np.flatnonzero(np.diff((lengths.cumsum() - 1) // budget)) + 1
        else:
            cuts = packing.length_cuts(lengths, _PADDING if self.spec.fast else 1.0, budget)
        parts = [self._pack(group) if packed else self._pad(group) for group in np.split(chosen[order], cuts)]
        size = sum(part.tokens["input_ids"].numel() for part in parts)
        return MicroBatches(parts, torch.from_numpy(item[order]), torch.from_numpy(windows), size > budget)

    def of_similar_length(self) -> list[np.ndarray]:
        """All the items, in groups that fill a micro-batch."""
        if not len(self.cut):
            return []
        sizes = np.add.reduceat(self.lengths, self.starts[:-1])
        order = np.argsort(sizes, kind="stable")
        return np.split(order, packing.length_cuts(sizes[order], 1.0, self.spec.micro_batch_tokens))

    def _pack(self, chosen: np.ndarray) -> Padded | packing.Packed:
        sequences = {name: [values[i] for i in chosen] for name, values in self.sequences.items()}
        return packing.pack(sequences, self.pretrained.config)

    def _pad(self, chosen: np.ndarray) -> Padded:
        lengths = self.lengths[chosen]
        real = np.arange(lengths.max()) < lengths[:, None]
        tokens = {"attention_mask": torch.from_numpy(real).long()}
        for name, values in self.sequences.items():
            filler = self.pretrained.tokenizer.pad_token_id if name == "input_ids" else 0
            padded = np.full(real.shape, filler or 0)
            padded[real] = np.concatenate([values[i] for i in chosen])
            tokens[name] = torch.from_numpy(padded)
        return Padded(tokens, torch.from_numpy(lengths))


_Sequences = tuple[dict[str, list[np.ndarray]], np.ndarray, np.ndarray, np.ndarray]  # as `Tokens` begins
_recent: dict[str, _Sequences] = {}
_tokenising = threading.Lock()  # a tokenizer changes its own state when it is called


def tokenise(texts: Texts, spec: ModelSpec, pretrained: Pretrained) -> Tokens:
    """The jobs of one process share the result. A frozen encoder's jobs share its vectors instead."""
    with _tokenising:
        if spec.freeze:
            return Tokens(*_sequences(texts, spec, pretrained), spec, pretrained)
        key = digest(
            [repr(pretrained), spec.max_tokens, spec.long, spec.prompt, spec.normalise, texts.fields]
        )
        if key not in _recent:
            if len(_recent) >= _REMEMBERED:
                del _recent[next(iter(_recent))]
            _recent[key] = _sequences(texts, spec, pretrained)
        return Tokens(*_recent[key], spec, pretrained)


@lru_cache(maxsize=8)  # every fold asks, and loading a large tokenizer takes longer than fitting a head
def token_limit(spec: ModelSpec, pretrained: Pretrained) -> int:
    tokenizer, config = pretrained.tokenizer, pretrained.config
    positions = getattr(config, "max_position_embeddings", spec.max_tokens + 2)
    return min(spec.max_tokens, tokenizer.model_max_length, positions - packing.first_position(config))


def mention_cuts(cut: int, texts: int, spec: ModelSpec, pretrained: Pretrained) -> None:
    if cut:
        limit = token_limit(spec, pretrained)
        kept = f"{MOST_WINDOWS} windows of {limit}" if spec.long == "windows" else limit
        note(f"{cut:,} of {texts:,} texts are cut to {kept} tokens (see model.max_tokens and model.long).")


def has_token_types(pretrained: Pretrained) -> bool:
    return "token_type_ids" in pretrained.tokenizer.model_input_names


@lru_cache(maxsize=8)
def truncation_of(spec: ModelSpec, pretrained: Pretrained) -> Truncation:
    tokenizer = pretrained.tokenizer
    return Truncation(
        limit=token_limit(spec, pretrained),
        # A tokenizer can ask for the ends of long texts itself.
        long="tail" if spec.long == "head" and tokenizer.truncation_side == "left" else spec.long,
        single=_layout(tokenizer, fields=1),
        pair=_layout(tokenizer, fields=2),
        prompt=spec.prompt,
        prompt_tokens=len(_ids(tokenizer, [spec.prompt.rstrip()])[0]),
        # A decoder's tokenizer puts no token of its own between two texts.
        separator="" if tokenizer.num_special_tokens_to_add(pair=True) else "\n",
        empty_id=tokenizer.eos_token_id or 0,
    )


def _ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    bare = {"add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": False}
    return tokenizer(texts, **bare, verbose=False)["input_ids"]


def _layout(tokenizer: Any, fields: int) -> Layout:
    """Where the tokenizer puts its special tokens, as seen on an item of one word a field."""
    word = "a"
    seen = tokenizer(*[word] * fields, return_special_tokens_mask=True, return_token_type_ids=True)
    length, place, layout = len(_ids(tokenizer, [word])[0]), 0, []
    while place < len(seen["input_ids"]):
        special = seen["special_tokens_mask"][place]
        layout.append((seen["input_ids"][place] if special else FIELD, seen["token_type_ids"][place]))
        place += 1 if special else length
    return layout


def _sequences(texts: Texts, spec: ModelSpec, pretrained: Pretrained) -> _Sequences:
    truncation, fields = truncation_of(spec, pretrained), len(texts.fields)
    if truncation.room(fields) < fields:
        raise InputError(
            f"{truncation.limit} tokens leave no room for {fields} fields beside the special tokens and any "
            "prompt. Raise model.max_tokens, or name fewer fields in data.text."
        )
    rows = texts.rows()
    if spec.normalise:
        rows = [tuple(map(arabic.normalise, row)) for row in rows]
    ids, types, starts, cut = [], [], [0], []
    for item in truncation.apply(rows, lambda batch: _ids(pretrained.tokenizer, batch)):
        ids += [np.array(window.ids, np.int32) for window in item.windows]
        types += [np.array(window.types, np.int32) for window in item.windows]
        starts.append(len(ids))
        cut.append(item.cut)
    sequences = (
        {"input_ids": ids, "token_type_ids": types} if has_token_types(pretrained) else {"input_ids": ids}
    )
    return sequences, np.array([len(row) for row in ids], int), np.array(starts), np.array(cut, bool)
