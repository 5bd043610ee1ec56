"""Linear heads on several views: those of encoders in ONNX, n-grams, lengths and machines' answers."""

from pathlib import Path
from typing import Any

import numpy as np

from .stack_scores import Heads  # a copy of hlv.models.stack_scores


class Member:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.heads, self.encoders = Heads.read(folder, settings), {}
        for part in settings["parts"]:
            from .encoder import Views  # a stack without an encoder needs no ONNX Runtime

            self.encoders[part["source"]] = Views(folder / part["source"], part)

    def __call__(self, rows: list[tuple[str, ...]], machines: dict[str, Any] | None = None) -> np.ndarray:
        return self.heads.probabilities(rows, self.encoders, machines or {})
