"""A frozen encoder's views of each item: several vectors from a single pass, for each field and for all.

A view is named PART.KIND. The part is `all` (the fields together) or `field1`, `field2` and so on. The kind
is `mean` (over the last layer's tokens), `inner` (the same at two thirds of the depth), and `first` or `last`
(that one token of the last layer).
"""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pydantic

from hlv.core.console import note
from hlv.core.hashing import text_id
from hlv.core.votes import Texts
from hlv.models.base import Saved
from hlv.models.encoder import Encoder
from hlv.models.hardware import Hardware
from hlv.models.presets import frozen_spec
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec
from hlv.models.tokens import token_limit
from hlv.models.vector_cache import Columns, VectorCache

_CUT = "cut"  # the column, beside the vectors, that says whether a text lost tokens
_loading = threading.Lock()


class Viewer:
    """Loads its weights when it first meets a text that the cache lacks, and then keeps them."""

    def __init__(
        self, spec: ModelSpec, pretrained: Pretrained, hardware: Hardware, caches: bool = True
    ) -> None:
        self.spec, self.pretrained, self.hardware = spec, pretrained, hardware
        self.caches = caches  # whether vectors are looked up and kept on disk
        self.width: int = pretrained.config.hidden_size
        reads_last = spec.pooling == "last" or (spec.pooling != "first" and pretrained.is_decoder)
        self.kinds = ("mean", "inner", "last" if reads_last else "first")
        self._loaded: Encoder | None = None

    @classmethod
    def named(
        cls, name: str, max_tokens: int = 128, long: str = "head", trainer: Mapping[str, Any] | None = None
    ) -> Self:
        """`name` is a preset of `conf/model`, a hub name or a folder. `trainer` is a run's `trainer.*`."""
        spec = frozen_spec(name, max_tokens, long)
        return cls(spec, Pretrained.find(spec.name), Hardware.for_predicting(trainer or {}))

    def describe(self) -> dict[str, Any]:
        """What `load` needs, for a model's `model.json`."""
        return {"spec": asdict(self.spec), "pretrained": asdict(self.pretrained)}

    @classmethod
    def load(cls, description: dict[str, Any], saved: Saved) -> Self:
        """The viewer that `describe` described, as a part of the model in `saved`."""
        spec = pydantic.TypeAdapter(ModelSpec).validate_python(description["spec"])
        pretrained = Pretrained(**description["pretrained"]).found_again(saved.folder)
        viewer = cls(spec, pretrained, Hardware.for_predicting(saved.trainer))
        viewer.serve(saved.resident)
        return viewer

    def serve(self, load_now: bool) -> None:
        """From here on, do without the cache: new texts are seen once, and may be confidential."""
        self.caches = False
        if load_now:
            self._encoder()

    def export(self, folder: Path) -> dict[str, Any]:
        """Write the files that the runtime's `encoder.Views` reads, and return its settings."""
        from hlv.models.exporting.neural import write_viewer

        return write_viewer(self, folder)

    @property
    def limit(self) -> int:
        """The most tokens that the encoder reads at once."""
        return token_limit(self.spec, self.pretrained)

    def names(self, fields: int) -> list[str]:
        """All the views of items with that many fields."""
        parts = ["all"] if fields == 1 else ["all", *(f"field{n}" for n in range(1, fields + 1))]
        return [f"{part}.{kind}" for part in parts for kind in self.kinds]

    def views(self, texts: Texts, wanted: Collection[str] | None = None) -> dict[str, np.ndarray]:
        """The wanted views, or all, each [N, H] in float32. Only their parts are encoded."""
        names = self.names(len(texts.fields)) if wanted is None else wanted
        views: dict[str, np.ndarray] = {}
        for part, kinds in _by_part(names).items():
            columns = self._columns(_part_of(texts, part), kinds)
            views |= {f"{part}.{kind}": columns[kind] for kind in kinds}
        return {name: views[name] for name in names}

    def cut(self, texts: Texts, wanted: Collection[str] | None = None) -> np.ndarray:
        """Whether each item lost tokens in any of the wanted views, [N]."""
        parts = _by_part(["all.mean"] if wanted is None else wanted)
        cut = np.zeros(len(texts), bool)
        for part in parts:
            own = _part_of(texts, part)
            cut |= self._columns(own, [_CUT])[_CUT] if self.caches else self._encoder().prepare(own).cut
        return cut

    def _columns(self, texts: Texts, names: Sequence[str]) -> Columns:
        """Equal texts are encoded once."""
        if not len(texts):
            empty = np.zeros((0, self.width), np.float32)
            return {name: np.zeros(0, bool) if name == _CUT else empty for name in names}
        hashes = np.array([int(text_id(repr(row)), 16) for row in texts.rows()], np.uint64).view(np.int64)
        keys, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)

        def compute(positions: np.ndarray) -> Columns:
            encoder = self._encoder()
            tokens = encoder.prepare(texts.take(first[positions].tolist()))
            vectors = encoder.embed_views(tokens, self.kinds[-1]).numpy()
            return {_CUT: tokens.cut} | {kind: vectors[:, n].copy() for n, kind in enumerate(self.kinds)}

        distinct = self._cache().get(keys, names, compute) if self.caches else compute(np.arange(len(keys)))
        return {name: distinct[name][inverse] for name in names}

    def _cache(self) -> VectorCache:
        spec = self.spec
        reading = [spec.max_tokens, spec.long, spec.prompt, spec.normalise]
        arithmetic = [spec.base_dtype, spec.quantize, self.hardware.bf16]
        return VectorCache(self.pretrained.name, self.pretrained.revision, [self.kinds, reading, arithmetic])

    def _encoder(self) -> Encoder:
        with _loading:
            if self._loaded is None:
                if self.caches:
                    note(f"Encoding texts with {self.spec.name}. Later jobs reuse the vectors.")
                self._loaded = Encoder(replace(self.spec, own_layers=False), self.pretrained, self.hardware)
                self._loaded.mentions_cuts = not self.caches
            return self._loaded


def _by_part(names: Collection[str]) -> dict[str, list[str]]:
    """The kinds that are wanted of each part."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        part, _, kind = name.partition(".")
        kinds.setdefault(part, []).append(kind)
    return kinds


def _part_of(texts: Texts, part: str) -> Texts:
    return Texts(*texts.fields) if part == "all" else Texts(texts.fields[int(part.removeprefix("field")) - 1])
