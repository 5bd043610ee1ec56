"""How a stack turns its views into probabilities. An export has a copy, so NumPy only.

Every head is linear, so a stack is a bias and one matrix for each view that earned a weight, [features, K].
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .terms import Terms

Rows = Sequence[tuple[str, ...]]  # each item's fields
Encode = Callable[[Rows, list[str]], Mapping[str, np.ndarray]]  # from items to the views of these names

ENCODER, NGRAMS, LENGTHS, MACHINE = "encoder", "ngrams", "lengths", "machine"
"""The kinds of source. A view is named SOURCE/PART: `encoder-0/all.mean`, `ngrams/field2`, `machine/gpt`."""


def part_of(rows: Rows, part: str) -> list[str]:
    """Each item's text in `field1`, `field2` and so on, or in `all` of them."""
    return [" ".join(row) if part == "all" else row[int(part.removeprefix("field")) - 1] for row in rows]


def lengths(rows: Rows) -> np.ndarray:
    """The logarithm of each field's number of characters, [N, fields]."""
    return np.log1p([[len(text) for text in row] for row in rows])


@dataclass(frozen=True, eq=False)
class Heads:
    bias: np.ndarray  # [K]
    weights: Mapping[str, np.ndarray]  # by view
    terms: Mapping[str, Terms]  # by part, for the views of n-grams
    multilabel: bool

    def parts_of(self, source: str) -> list[str]:
        return [view.partition("/")[2] for view in self.weights if view.partition("/")[0] == source]

    def probabilities(
        self, rows: Rows, encoders: Mapping[str, Encode], machines: Mapping[str, np.ndarray]
    ) -> np.ndarray:
        """[N, K]. `encoders` are by source, and `machines` holds each one's answers, [N, K + 1]."""
        scores = np.tile(self.bias, (len(rows), 1))
        if not rows:
            return scores
        for source, encode in encoders.items():
            for part, vectors in encode(rows, self.parts_of(source)).items():
                scores += vectors @ self.weights[f"{source}/{part}"]
        for part in self.parts_of(NGRAMS):
            scores += self.terms[part].scores(part_of(rows, part), self.weights[f"{NGRAMS}/{part}"])
        for part in self.parts_of(LENGTHS):
            scores += lengths(rows) @ self.weights[f"{LENGTHS}/{part}"]
        for name in self.parts_of(MACHINE):
            scores += machines[name] @ self.weights[f"{MACHINE}/{name}"]
        if self.multilabel:
            return np.exp(-np.logaddexp(0, -scores))
        return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def write(self, folder: Path) -> dict[str, Any]:
        """Store the arrays and vocabularies, and return the rest of what `read` needs."""
        idf = {f"idf-{part}": own.idf for part, own in self.terms.items()}
        np.savez(folder / "weights.npz", *self.weights.values(), bias=self.bias, allow_pickle=False, **idf)
        for part, own in self.terms.items():
            (folder / f"{NGRAMS}-{part}").mkdir(exist_ok=True)
            (folder / f"{NGRAMS}-{part}" / "vocabulary.json").write_text(json.dumps(own.vocabulary), "ascii")
        return {"views": list(self.weights), "ngrams": list(self.terms), "multilabel": self.multilabel}

    @classmethod
    def read(cls, folder: Path, settings: Mapping[str, Any]) -> "Heads":
        with np.load(folder / "weights.npz") as arrays:
            weights = {view: arrays[f"arr_{number}"] for number, view in enumerate(settings["views"])}
            terms = {}
            for part in settings["ngrams"]:
                vocabulary = json.loads((folder / f"{NGRAMS}-{part}" / "vocabulary.json").read_bytes())
                terms[part] = Terms(vocabulary, arrays[f"idf-{part}"])
            return cls(arrays["bias"], weights, terms, settings["multilabel"])
