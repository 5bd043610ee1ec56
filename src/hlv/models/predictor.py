"""A trained model of any kind, and its `model/` folder: safetensors and JSON, nothing that runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from hlv.core.console import warn
from hlv.core.errors import InputError, listing
from hlv.core.files import write_json
from hlv.core.labels import LabelSpace, tempered
from hlv.core.people import People
from hlv.core.votes import ANONYMOUS, Corpus, Split, Texts, Votes
from hlv.models.annotators.juries import Pool
from hlv.models.base import Model, Saved, model_class
from hlv.runs.folder import reading
from hlv.scores.individual import INDIVIDUAL_SCORES, PER_VOTE
from hlv.scores.soft import SCORES, Items
from hlv.scores.summary import MEANINGS

_ROUNDING = 1e-3  # by which probabilities may miss a sum of 1


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model, with its calibration and what it must remember of its training data."""

    model: Model
    labels: LabelSpace
    fields: int  # of text, in each item
    annotators: tuple[str, ...]
    traits: Mapping[str, tuple[str | None, ...]]
    temperature: float = 1.0

    @classmethod
    def of(cls, model: Model, corpus: Corpus) -> "Predictor":
        fields = len(corpus.train.texts.fields)
        if model.modelled is not None:
            return cls(model, corpus.labels, fields, corpus.annotators, corpus.traits)
        return cls(model, corpus.labels, fields, (), {})

    @classmethod
    def load(cls, saved: Saved) -> "Predictor":
        with reading(saved.folder, SafetensorError, RuntimeError):
            stored = saved.document
            model = model_class(stored["kind"]).load(saved)
            fields = stored.get("fields", 2 if stored["paired"] else 1)
            annotators = tuple(stored["annotators"])
            return cls(model, saved.labels, fields, annotators, stored["traits"], stored["temperature"])

    @property
    def paired(self) -> bool:
        return self.fields > 1

    def predict(self, texts: Texts, votes: Votes | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The crowd's probabilities, [N, K], and those for each vote's annotator, [M, K]."""
        crowd, views = self.model.predict_votes(texts, votes)
        if self._is_users:
            self._check_probabilities(crowd, len(texts))
        return self._temper(crowd, self.temperature), self._temper(views, self.temperature)

    def predict_jury(self, texts: Texts, weights: np.ndarray) -> np.ndarray:
        """The weighted mean of annotators' probabilities, [N, K]."""
        return self._temper(self.model.predict_jury(texts, weights), self.temperature)

    def predict_people(
        self, texts: Texts, item: np.ndarray, person: np.ndarray, people: People
    ) -> np.ndarray:
        """The probabilities for each pair of a text and a person, [M, K], if the model `takes_people`."""
        return self._temper(self.model.predict_people(texts, item, person, people), self.temperature)

    @property
    def _is_users(self) -> bool:
        return not type(self.model).__module__.startswith("hlv.")

    def _check_probabilities(self, crowd: np.ndarray, items: int) -> None:
        """A user's own model may return anything, and a wrong shape or scale would spoil every score."""
        shape = items, len(self.labels.classes)
        if crowd.shape != shape:
            fault = f"has the shape {crowd.shape}, and not {shape}"
        elif not ((crowd >= 0) & (crowd <= 1)).all():
            fault = "has values that are missing, or outside 0 to 1"
        elif not self.labels.multilabel and not np.allclose(crowd.sum(axis=1), 1, atol=_ROUNDING):
            fault = "has rows that do not add up to 1"
        else:
            return
        raise InputError(
            f"What {self.model.kind}.predict returned {fault}. It must give a row for each text, with a "
            f"probability for each class, in this order: {listing(self.labels.classes)}."
        )

    def _temper(self, probabilities: np.ndarray, temperature: float) -> np.ndarray:
        if temperature == 1:
            return probabilities
        return self.labels.by_class(tempered(self.labels.by_variable(probabilities), temperature))

    def calibrated(self, dev: Split, objective: str) -> "Predictor":
        """With the best temperature on dev: by the objective if that is proper, else by cross-entropy.

        An objective that scores each vote has the annotators' views fitted to their votes.
        """
        from scipy.optimize import minimize_scalar  # slow to import, and of no use in predicting

        crowd, views = self.model.predict_votes(dev.texts, dev.votes)
        score = SCORES[PER_VOTE.get(objective, objective) if MEANINGS[objective].proper else "cross_entropy"]
        items = Items(self.labels, dev.gold, crowd, votes=dev.votes_per_item)
        if objective in INDIVIDUAL_SCORES:
            named = dev.votes.annotator != ANONYMOUS
            given = self.labels.by_class(self.labels.one_hot(dev.votes.choice[named]))
            items = Items(self.labels, given, views[named])

        def loss(log_temperature: float) -> float:
            return float(score(replace(items, pred=self._temper(items.pred, np.exp(log_temperature)))))

        return replace(self, temperature=float(np.exp(minimize_scalar(loss, bounds=(-3, 3)).x)))

    def pool(self) -> Pool:
        if (modelled := self.model.modelled) is None:
            raise InputError(
                "This model makes one prediction for everyone. For annotators' views, "
                "train with method=annotator_history, multitask or annotator_embedding."
            )
        return Pool(self.annotators, self.traits, modelled)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        names = ("paired", "fields", "annotators", "traits", "temperature")
        known = {name: getattr(self, name) for name in names}
        write_json(
            folder / "model.json", {"kind": self.model.kind, **known, "model": self.model.save(folder)}
        )
        if self._is_users:
            self._check_loading(folder)

    def _check_loading(self, folder: Path) -> None:
        """Say now, and not when the model is needed, that a user's `save` and `load` do not match."""
        try:
            type(self.model).load(Saved(folder, self.labels))
        except Exception as error:
            warn(
                f"{self.model.kind} cannot be loaded again ({error}), so this run can be compared but cannot "
                "predict. Give the class a `save` that returns its arguments, as in the manual."
            )
