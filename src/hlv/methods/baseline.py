"""A method that needs no training loop, and so no torch. A subclass's fields are its `method.*` settings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.votes import Corpus
from hlv.models.base import Model
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Baseline(ABC):
    """A method that needs no training loop. A subclass is a dataclass with one method, `fit`.

    Args:
        name: The method's name in run folders and reports. This and a subclass's own fields are the keys
            of its YAML file.

    Example:
        >>> from dataclasses import dataclass
        >>> import numpy as np
        >>> from hlv.extend import Baseline, Model
        >>> class Coin(Model):
        ...     def predict(self, texts):
        ...         return np.full((len(texts), 2), 0.5)
        >>> @dataclass(frozen=True, kw_only=True)
        ... class Guess(Baseline):
        ...     def fit(self, corpus, seed):
        ...         return Coin()
        >>> Guess(name="guess").fit(corpus=None, seed=0).predict(["heads or tails?"]).tolist()
        [[0.5, 0.5]]
    """

    name: str

    kind: ClassVar[Kind] = Kind()
    weighs_items: ClassVar[bool] = False  # whether `fit` heeds the training split's `weight`
    reads_text: ClassVar[bool] = True  # False lets it run on data without texts
    runs_encoders: ClassVar[bool] = False  # whether `with_trainer` makes a difference to it

    @abstractmethod
    def fit(self, corpus: Corpus, seed: int) -> Model:
        """Learn from the training items. With folds, this is called for each fold, and then for all items.

        Args:
            corpus: The data. `corpus.labels.classes` names the classes, `corpus.train.texts` holds the
                texts, and `corpus.train.gold` each item's share of votes for each class.
            seed: For any random choice.

        Returns:
            The trained model.
        """

    def check(self, corpus: Corpus) -> None:  # noqa: B027
        """Raise InputError if the method cannot use this data. It is called before any job trains."""

    def cost(self, corpus: Corpus) -> tuple[float, float]:
        """For `hlv auto`'s plan: the rough seconds of one fit on the training split, and its peak bytes."""
        return 0, 0

    def with_trainer(self, trainer: Mapping[str, Any]) -> Self:
        """The same method, whose encoders use the device and precision of these `trainer.*` settings."""
        return self

    def identify(self, config: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
        """The settings that make its run what it is."""
        return config

    def out_of_fold(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, AnnotatorProbes | None] | None:
        """For a method made of other runs: its predictions for a pooled corpus's items, votes and people."""
        return None

    def record(self, corpus: Corpus) -> dict[str, Any]:
        """What it adds to `run.json`."""
        return {}

    def write(self, folder: Path, corpus: Corpus) -> None:  # noqa: B027
        """Add files of its own to the run folder's `predictions/`, for analysis to read."""
