"""A linear model on the TF-IDF of words, or of runs of characters within words."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .terms import Terms  # a copy of hlv.models.terms


class Member:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.multilabel = settings["multilabel"]
        vocabulary = json.loads((folder / "vocabulary.json").read_bytes())
        with np.load(folder / "weights.npz") as arrays:
            self.terms = Terms(vocabulary, arrays["idf"], settings["characters"])
            self.weight, self.bias = arrays["weight"], arrays["bias"]

    def __call__(self, rows: list[tuple[str, ...]]) -> np.ndarray:
        scores = self.terms.scores(map(" ".join, rows), self.weight)
        logits = scores.reshape(len(rows), *self.bias.shape) + self.bias  # [texts, variables, outcomes]
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        probabilities = odds / odds.sum(-1, keepdims=True)
        return probabilities[:, :, 1] if self.multilabel else probabilities[:, 0]
