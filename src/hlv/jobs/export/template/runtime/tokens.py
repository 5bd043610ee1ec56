"""Texts to batches of token ids. Texts of like length go together, so there is next to no padding."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from .truncation import Truncation  # a copy of hlv.models.truncation

Batch = dict[str, np.ndarray]
Rows = list[tuple[str, ...]]  # each item's fields
_CHUNK = 2048  # items whose tokens are in memory at once


class Batches:
    """Runs `model` on batches of about `tokens` tokens. `each` maps it over batches, as `map` does."""

    def __init__(self, folder: Path, settings: dict[str, Any], tokens: int) -> None:
        self.tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
        self.tokenizer.no_truncation()
        self.truncation = Truncation(**settings["truncation"])
        self.settings, self.tokens = settings, tokens

    def apply(self, model: Callable[[Batch], np.ndarray], rows: Rows, each: Any = map) -> np.ndarray:
        """The model's output for each row, in their order: the mean over its windows, if it has several."""
        if name := self.settings["normaliser"]:
            rows = [tuple(map(import_module(f".{name}", __package__).normalise, row)) for row in rows]
        parts = []
        for start in range(0, len(rows), _CHUNK):
            items = list(self.truncation.apply(rows[start : start + _CHUNK], self._encode))
            windows = [window for item in items for window in item.windows]
            order = sorted(range(len(windows)), key=lambda i: -len(windows[i].ids))
            outputs = np.concatenate(list(each(model, self._padded([windows[i] for i in order]))))
            counts = np.array([len(item.windows) for item in items])
            totals = np.add.reduceat(outputs[np.argsort(order)], counts.cumsum() - counts)
            parts.append(totals / counts.astype(totals.dtype).reshape(-1, *[1] * (totals.ndim - 1)))
        return np.concatenate(parts)

    def views(
        self, model: Callable[[Batch], np.ndarray], rows: Rows, wanted: Sequence[str], each: Any = map
    ) -> dict[str, np.ndarray]:
        """Views by name, such as `all.mean` or `field2.first`, from a model that gives [B, kinds, H]."""
        by_part: dict[str, np.ndarray] = {}
        views = {}
        for name in wanted:
            part, _, kind = name.partition(".")
            if part not in by_part:
                by_part[part] = self.apply(model, _part_of(rows, part), each)
            views[name] = by_part[part][:, self.settings["kinds"].index(kind)]
        return views

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoded.ids for encoded in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def _padded(self, longest_first: list[tuple[list[int], list[int]]]) -> Iterable[Batch]:
        start = 0
        while start < len(longest_first):
            width = len(longest_first[start][0])
            group = longest_first[start : start + max(1, self.tokens // width)]
            start += len(group)
            values = {
                "input_ids": [ids + [self.settings["pad_id"]] * (width - len(ids)) for ids, _ in group],
                "attention_mask": [[1] * len(ids) + [0] * (width - len(ids)) for ids, _ in group],
                "token_type_ids": [types + [0] * (width - len(types)) for _, types in group],
            }
            yield {name: np.array(values[name], np.int64) for name in self.settings["inputs"]}


def _part_of(rows: Rows, part: str) -> Rows:
    """All the fields, or the one that a name such as `field2` gives."""
    if part == "all":
        return rows
    field = int(part.removeprefix("field")) - 1
    return [(row[field],) for row in rows]
