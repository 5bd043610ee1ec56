"""One model, trained on a corpus's training split. Folds, sweeps and jobs are all made of such fits."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hlv.config import settings
from hlv.config.data import unread_data
from hlv.core.errors import InputError
from hlv.core.predictions import Predictions
from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.methods.reweighing import reweighed
from hlv.models.base import Model
from hlv.models.out_of_memory import memory_advice
from hlv.models.predictor import Predictor
from hlv.models.spec import ModelSpec
from hlv.reading.sets.base import DataSet
from hlv.scores.fairness import Weighting

if TYPE_CHECKING:  # a baseline trains without torch
    from lightning import Callback
    from lightning.pytorch.loggers import Logger

    from hlv.methods.base import Method

MITIGATIONS = ("reweigh", "fairness_penalty")


@dataclass(frozen=True, eq=False)
class SingleFit:
    config: settings.Config
    data: DataSet
    method: Method | Baseline
    spec: ModelSpec | None  # None for a baseline that has no encoder
    weighting: Weighting
    keeps_checkpoints: bool = True  # False where a frozen head is quicker to train again than to save

    def checked(self) -> Self:
        """Raise InputError for whatever in the data would stop the training."""
        corpus = self.data.corpus
        needs_texts = not isinstance(self.method, Baseline) or self.method.reads_text
        if needs_texts and not corpus.has_texts:
            raise InputError(
                f"method={self.method.name} learns from texts, and {corpus.name!r} has none. Name their "
                "column with data.text. Votes without texts are enough for audit, score, vet and report."
            )
        self.method.check(corpus)
        if corpus.folds or "dev" in corpus.splits:
            settings.check_objective(self.config, corpus, "test" if corpus.folds else "dev")
        for key in MITIGATIONS:
            if self.config.get(key) and not corpus.folds and not corpus.measurable_groups("train"):
                raise InputError(
                    f"{key} needs a group with training items inside and outside it. See data.groups."
                )
        return self

    def on_part(self, config: settings.Config, part: Corpus) -> Self:
        """The same fit on a part of its data, perhaps with other values for its settings."""
        method, spec = self.method, self.spec
        if config["method"] != self.config["method"]:
            config["method"].pop("code", None)
            method = settings.build(config, "method")
        if config.get("model") != self.config.get("model"):
            config["model"].pop("revision", None)
            spec = settings.build(config, "model")
        data = self.data.holding(part)
        return replace(
            self, config=config, data=data, method=method, spec=spec, keeps_checkpoints=False
        ).checked()

    def train(
        self,
        scratch: Path,
        logger: Logger | None,
        callbacks: Sequence[Callback] = (),
        prefix: str = "",
        stop_after: int | None = None,
    ) -> tuple[Predictor, dict[str, Any]]:
        """Train the model. The test split plays no part.

        Args:
            scratch: A folder for checkpoints. Training resumes from one that is already there.
            logger: Where the curves go.
            callbacks: More of Lightning's callbacks, such as a sweep's pruning.
            prefix: Goes before the name of each curve.
            stop_after: The last epoch to train. The learning rate still follows the whole schedule.

        Returns:
            The model, and what `run.json` records of its training.
        """
        corpus = self.data.corpus
        if strength := self.config.get("reweigh"):
            corpus = reweighed(corpus, strength)
        model: Model
        with memory_advice():
            if isinstance(self.method, Baseline):
                started = time.perf_counter()
                method = self.method.with_trainer(self.config.get("trainer", {}))
                model = method.fit(corpus, self.config["seed"])
                record = {"steps": 0, "examples": len(corpus.train), "seconds": time.perf_counter() - started}
                record |= method.record(corpus) | model.record()
            else:
                from hlv.models.randomness import own_randomness
                from hlv.training.fit import Fit

                assert self.spec
                datamodule = unread_data(self.config).holding(corpus)
                parts = self.config, datamodule, self.method, self.spec, self.weighting, scratch
                fit = Fit(*parts, prefix=prefix, stop_after=stop_after, in_fold=not self.keeps_checkpoints)
                with own_randomness():
                    model, record = fit.run(logger, callbacks)
        predictor = Predictor.of(model, corpus)
        if self.config["calibrate"] and "dev" in corpus.splits:
            predictor = predictor.calibrated(corpus.splits["dev"], self.config["objective"])
            record["temperature"] = predictor.temperature
        return predictor, record

    def judge(self, predictor: Predictor, split: str) -> Predictions:
        """The model's predictions for one split, beside that split's votes."""
        items = self.data.corpus.splits[split]
        with memory_advice():
            return Predictions.of(self.data.corpus, split, *predictor.predict(items.texts, items.votes))
