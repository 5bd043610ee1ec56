"""A trained stack. Torch loads only if an encoder earned a weight."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hlv.core.votes import Texts
from hlv.models.base import Model, Saved
from hlv.models.stack_scores import MACHINE, Encode, Heads

if TYPE_CHECKING:
    from hlv.models.views import Viewer

_AT_ONCE = 8192  # items whose vectors are in memory together


@dataclass(frozen=True, eq=False)
class StackModel(Model):
    heads: Heads
    viewers: Mapping[str, Viewer]  # by source, such as `encoder-0`
    facts: Mapping[str, Any] = field(default_factory=dict)  # of its training, for run.json

    kind = "stack"

    @property
    def machines(self) -> tuple[str, ...]:
        return tuple(self.heads.parts_of(MACHINE))

    @property
    def reads_text(self) -> bool:
        return not self.machines or len(self.machines) < len(self.heads.weights)

    def predict(self, texts: Texts) -> np.ndarray:
        rows, parts = texts.rows(), []
        encoders = {source: _encoding_with(viewer) for source, viewer in self.viewers.items()}
        for start in range(0, max(len(rows), 1), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            machines = {name: texts.machines[name][some] for name in self.machines}
            parts.append(self.heads.probabilities(rows[some], encoders, machines))
        return np.concatenate(parts)

    def record(self) -> dict[str, Any]:
        return {**self.facts, "machines": list(self.machines)}

    def save(self, folder: Path) -> dict[str, Any]:
        encoders = {source: viewer.describe() for source, viewer in self.viewers.items()}
        return {**self.heads.write(folder), "encoders": encoders, "machines": list(self.machines)}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        viewers = {}
        for source, description in saved.description["encoders"].items():
            from hlv.models.views import Viewer

            viewers[source] = Viewer.load(description, saved)
        return cls(Heads.read(saved.folder, saved.description), viewers)

    def export(self, folder: Path, temperature: float) -> dict[str, Any]:
        weights = {view: weight / temperature for view, weight in self.heads.weights.items()}
        heads = replace(self.heads, bias=self.heads.bias / temperature, weights=weights)
        parts = []
        for source, viewer in self.viewers.items():
            (folder / source).mkdir()
            parts.append({"source": source, **viewer.export(folder / source)})
        terms = sum(len(own.vocabulary) for own in heads.terms.values())
        settings = {"kind": "stack", "parts": parts, "terms": terms, "characters": True}
        return settings | heads.write(folder) | {"machines": list(self.machines)}


def _encoding_with(viewer: Viewer) -> Encode:
    return lambda rows, wanted: viewer.views(Texts(*map(list, zip(*rows, strict=True))), wanted)
