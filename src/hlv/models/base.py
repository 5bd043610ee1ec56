"""What every trained model can do, and the folder from which it is loaded again. No torch."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from hlv.core.errors import InputError
from hlv.core.labels import LabelSpace
from hlv.core.people import People
from hlv.core.votes import Texts, Votes
from hlv.runs.folder import Run, reading


@dataclass(frozen=True)
class Saved:
    """A model on disk: a run's `model/` folder, or that of an ensemble's member."""

    folder: Path
    labels: LabelSpace
    trainer: Mapping[str, Any] = field(default_factory=dict)  # the settings that it was trained with
    resident: bool = False  # whether it will be asked many times, so that all its parts should stay loaded

    @staticmethod
    def folder_of(run: Run) -> Path:
        if not (run.folder / "model").is_dir():
            raise InputError(f"{run.folder} has no model/ folder, so it can be compared but cannot predict.")
        return run.folder / "model"

    @classmethod
    def of(cls, run: Run) -> Self:
        run.verify("model/")
        return cls(cls.folder_of(run), run.labels, run.config.get("trainer", {}))

    @cached_property
    def document(self) -> dict[str, Any]:
        """All of `model.json`."""
        with reading(self.folder / "model.json") as path:
            return dict(json.loads(path.read_bytes()))

    @property
    def description(self) -> dict[str, Any]:
        """What the model's `save` returned."""
        return self.document["model"]


class Model(ABC):
    """A trained model, as the `fit` of a `Baseline` returns it. A subclass needs only `predict`.

    A subclass whose constructor takes arguments also overrides `save`, to return them.

    Example:
        >>> import numpy as np
        >>> from hlv.extend import Model
        >>> class Coin(Model):
        ...     def predict(self, texts):
        ...         return np.full((len(texts), 2), 0.5)
        >>> Coin().predict(["heads or tails?"]).tolist()
        [[0.5, 0.5]]
    """

    kind: ClassVar[str]
    """Its name in `model.json`, which is the class's name by default. Each of hlv's own models is in the
    module `hlv.models.<kind>`, so that opening a run imports no more than that run needs."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.kind = vars(cls).get("kind", cls.__name__)

    @abstractmethod
    def predict(self, texts: Texts) -> np.ndarray:
        """Predict how the crowd would vote.

        Args:
            texts: The items. `texts.rows()` lists each item's text fields, and `texts.first` its first.

        Returns:
            A row for each item, with a probability for each class in the order of `corpus.labels.classes`.
        """

    def save(self, folder: Path) -> dict[str, Any]:
        """Store what the model has learned.

        Args:
            folder: An empty folder for any files, such as weights.

        Returns:
            Values that suit JSON, which `load` gets back as `saved.description`.
        """
        return {}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        """Make the model again. By default, the values that `save` returned are the class's arguments.

        Args:
            saved: Has the `folder` that `save` wrote to, and the `description` that it returned.

        Returns:
            A model that predicts what the saved one did.
        """
        return cls(**saved.description)

    def export(self, folder: Path, temperature: float) -> dict[str, Any]:
        """Write the files that an export's runtime reads, with the calibration folded into the weights.

        Returns the runtime's settings, whose `kind` names its module.
        """
        raise InputError(f"A {self.kind} model cannot run without hlv. Use `hlv predict`, or hlv.load.")

    def record(self) -> dict[str, Any]:
        """What this model adds to `run.json`."""
        return {}

    @property
    def machines(self) -> tuple[str, ...]:
        """The machine annotators whose answers `predict` reads from `texts.machines`."""
        return ()

    @property
    def reads_text(self) -> bool:
        """False for a model that needs only machines' answers."""
        return True

    # The rest is for models of individual annotators.

    @property
    def modelled(self) -> np.ndarray | None:
        """Whether each annotator has a view of their own; None if the model has one view for everyone."""
        return None

    @property
    def takes_people(self) -> bool:
        """Whether it can give the view of a person who was not in training."""
        return False

    def predict_votes(self, texts: Texts, votes: Votes | None) -> tuple[np.ndarray, np.ndarray]:
        """The crowd's probabilities, [N, K], and those for each vote's annotator, [M, K]."""
        crowd = np.asarray(self.predict(texts), np.float64)
        return crowd, crowd[:0] if votes is None else crowd[votes.item]

    def predict_jury(self, texts: Texts, weights: np.ndarray) -> np.ndarray:
        """The weighted mean of annotators' probabilities, [N, K], if annotators are `modelled`."""
        raise NotImplementedError

    def predict_people(
        self, texts: Texts, item: np.ndarray, person: np.ndarray, people: People
    ) -> np.ndarray:
        """The probabilities for each pair of a text and a person, [M, K], if the model `takes_people`."""
        raise NotImplementedError


def model_class(kind: str) -> type[Model]:
    """One of hlv's models, else the latest of the user's classes. A user's code is never imported here."""
    own_module = f"hlv.models.{kind}"
    if kind.isidentifier() and find_spec(own_module):
        import_module(own_module)
    classes: list[Any] = [Model]
    for known in classes:
        classes += known.__subclasses__()
    matching = [known for known in classes[1:] if known.kind == kind]
    if not matching:
        raise InputError(
            f"This model, {kind}, is not one of hlv's own. Import the module that defines it first, "
            "or give it to `hlv predict` as --import MODULE."
        )
    return next((known for known in matching if known.__module__.startswith("hlv.")), matching[-1])
