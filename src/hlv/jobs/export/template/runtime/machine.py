"""Machine annotators' answers, mapped to how people vote. It reads no text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


class Member:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.weight, self.bias = np.array(settings["weight"]), np.array(settings["bias"])

    def __call__(self, rows: list[tuple[str, ...]], machines: Mapping[str, np.ndarray]) -> np.ndarray:
        settings = self.settings
        answers = np.hstack([machines[name] for name in settings["machines"]])
        fitted = np.hstack([answers**power for power in settings["powers"]]) @ self.weight + self.bias
        shares = fitted.clip(settings["floor"], 1 - settings["floor"])
        if settings["multilabel"]:
            return 1 / (1 + (1 / shares - 1) ** (1 / settings["temperature"]))
        odds = (shares / shares.max(axis=1, keepdims=True)) ** (1 / settings["temperature"])
        return odds / odds.sum(axis=1, keepdims=True)
