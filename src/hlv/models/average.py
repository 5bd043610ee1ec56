"""The mean of several saved models' probabilities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from hlv.core.files import copy_folder
from hlv.core.people import People
from hlv.core.votes import Texts, Votes
from hlv.models.base import Model, Saved
from hlv.models.predictor import Predictor

_HEADS_FOR_NEW_PEOPLE = ("annotator_offsets", "annotator_history")  # as `model.json` names them


@dataclass(frozen=True, eq=False)
class Average(Model):
    members: Sequence[Saved]
    loaded: Sequence[Predictor] | None = None  # None loads the members in turn, so memory holds only one

    kind = "average"

    def predictors(self) -> Iterable[Predictor]:
        return self.loaded or map(Predictor.load, self.members)

    @cached_property
    def modelled(self) -> np.ndarray | None:
        """Read from the members' descriptions, with no weights loaded. All of them must give views."""
        descriptions = [member.description for member in self.members]
        each: list[Any] = [
            (own["head"]["options"] if "head" in own else own).get("modelled") for own in descriptions
        ]
        return None if None in each else np.asarray(np.any(each, axis=0))

    @property
    def machines(self) -> tuple[str, ...]:
        """A model that reads machines' answers lists them in its description."""
        names = {name for member in self.members for name in member.description.get("machines", ())}
        return tuple(sorted(names))

    @property
    def takes_people(self) -> bool:
        heads = [member.description.get("head", {}) for member in self.members]
        return all(head.get("kind") in _HEADS_FOR_NEW_PEOPLE for head in heads)

    def predict(self, texts: Texts) -> np.ndarray:
        return self.predict_votes(texts, None)[0]

    def predict_votes(self, texts: Texts, votes: Votes | None) -> tuple[np.ndarray, np.ndarray]:
        crowds, views = zip(*(member.predict(texts, votes) for member in self.predictors()), strict=True)
        return np.mean(crowds, axis=0), np.mean(views, axis=0)

    def predict_jury(self, texts: Texts, weights: np.ndarray) -> np.ndarray:
        return np.mean([member.predict_jury(texts, weights) for member in self.predictors()], axis=0)

    def predict_people(
        self, texts: Texts, item: np.ndarray, person: np.ndarray, people: People
    ) -> np.ndarray:
        each = [member.predict_people(texts, item, person, people) for member in self.predictors()]
        return np.mean(each, axis=0)

    def save(self, folder: Path) -> dict[str, Any]:
        """With a copy of each member, so that their runs can be deleted."""
        for number, member in enumerate(self.members):
            copy_folder(member.folder, folder / f"member-{number}")
        modelled = None if self.modelled is None else self.modelled.tolist()
        return {"trainers": [member.trainer for member in self.members], "modelled": modelled}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        members = [
            replace(saved, folder=saved.folder / f"member-{number}", trainer=trainer)
            for number, trainer in enumerate(saved.description["trainers"])
        ]
        return cls(members, [Predictor.load(member) for member in members] if saved.resident else None)
