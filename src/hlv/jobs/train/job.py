"""One job: from settings, to objects, to a finished run folder."""

import shutil
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lightning import Callback
from lightning.pytorch.loggers import Logger

from hlv.config import old_default, own_code, settings
from hlv.config.data import data_of
from hlv.core.console import note, warn
from hlv.core.errors import InputError, listing
from hlv.core.files import write_text
from hlv.core.predictions import Predictions
from hlv.data.module import VotesDataModule
from hlv.jobs.train.annotator_probes import probe_annotators
from hlv.jobs.train.folds import check_folds, cross_validate
from hlv.methods.base import Method
from hlv.methods.baseline import Baseline
from hlv.methods.reweighing import reweighed
from hlv.models.base import Model
from hlv.models.hardware import memory_advice
from hlv.models.language import check_language
from hlv.models.predictor import Predictor
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec
from hlv.reading.output import write_table
from hlv.runs import writing
from hlv.runs.folder import Run, is_finished
from hlv.runs.identity import model_label, run_folder
from hlv.runs.places import claimed, making
from hlv.scores.fairness import Weighting
from hlv.scores.individual import scores_by
from hlv.scores.summary import Scores, apart, summarise
from hlv.tracking.trackers import Subject, Tracking
from hlv.training.fit import Fit
from hlv.training.trainer import check_trainer

_SCRATCH = "checkpoint"
_MITIGATIONS = ("reweigh", "fairness_penalty")
_BASELINE_SETTINGS = (
    "data",
    "method",
    "seed",
    "folds",
    "fold_settings",
    "objective",
    "calibrate",
    "fairness",
    "out",
    "overwrite",
    "logger",
)


@dataclass(frozen=True, eq=False)
class Job:
    """Checked settings and data. Making one loads no weights and writes no result."""

    config: settings.Config
    data: VotesDataModule
    method: Method | Baseline
    spec: ModelSpec | None
    weighting: Weighting
    tracking: Tracking
    in_fold: bool = False  # whether this is one of the fits of a cross-validation

    @classmethod
    def prepare(cls, config: settings.Config, data: VotesDataModule | None = None) -> "Job":
        config = deepcopy(config)
        method, spec = settings.build(config, "method"), settings.build(config, "model")
        tracking, data = settings.build(config, "logger"), data or data_of(config)
        check_trainer(config["trainer"])
        corpus = data.corpus
        if code := own_code.fingerprint(method):
            config["method"]["code"] = code
        if isinstance(method, Baseline):
            kept = (*_BASELINE_SETTINGS, *["reweigh"] * method.weighs_items)
            for idle in (key for key in _MITIGATIONS if config[key] and key not in kept):
                warn(f"{idle} has no effect on method={method.name}, which has no training loop.")
            config, spec = method.identify({key: config[key] for key in kept}, corpus), None
        else:
            check_language(spec.name, corpus)
            if Path(spec.name).expanduser().is_dir():  # other weights in the same folder make another run
                config["model"]["revision"] = Pretrained.find(spec.name).revision
        job = cls(config, data, method, spec, settings.weighting(config, corpus), tracking)._checked()
        check_folds(job)
        return job

    def varied(self, config: settings.Config, data: VotesDataModule) -> "Job":
        """The same job on a part of its data, perhaps with other values for its settings."""
        method, spec = self.method, self.spec
        if config["method"] != self.config["method"]:
            config["method"].pop("code", None)
            method = settings.build(config, "method")
        if config.get("model") != self.config.get("model"):
            config["model"].pop("revision", None)
            spec = settings.build(config, "model")
        return replace(self, config=config, data=data, method=method, spec=spec, in_fold=True)._checked()

    def _checked(self) -> "Job":
        corpus = self.data.corpus
        self.method.check(corpus)
        if corpus.folds or "dev" in corpus.splits:
            settings.check_objective(self.config, corpus, "test" if corpus.folds else "dev")
        for key in _MITIGATIONS:
            if self.config.get(key) and not corpus.folds and not corpus.measurable_groups("train"):
                raise InputError(
                    f"{key} needs a group with training items inside and outside it. See data.groups."
                )
        return self

    @property
    def folder(self) -> Path:
        return run_folder(self.config, self.data.corpus)

    @property
    def label(self) -> str:
        parts = [self.method.name, model_label(self.config), f"seed {self.config['seed']}"]
        return ", ".join(part for part in parts if part)

    def run(self) -> Run:
        """Train and score, or pick up whatever the same job did before."""
        folder = self.folder
        old_default.mention_runs(self.config, self.data.corpus)
        with claimed(folder):
            if is_finished(folder) and not self.config["overwrite"]:
                return self._finished()
            group = f"{folder.parent.parent.name}/{folder.parent.name}"
            with making(folder) as place:
                writing.write_config(place, self.config, self.data.corpus)
                subject = Subject(self.config, place, self.label, group, "train", self.data.synthetic)
                with self.tracking.open(subject) as logger:
                    self._complete(place, logger)
            return Run.open(folder)

    def _finished(self) -> Run:
        run = Run.open(self.folder)
        run.verify()
        if (run.record["seed"], run.record["data_hash"]) != (self.config["seed"], self.data.corpus.hash):
            raise InputError(f"{run.folder} holds another run. Move it, or replace it with overwrite=true.")
        note(f"Already finished: {run.folder} (overwrite=true trains it again)")
        shutil.rmtree(run.folder / _SCRATCH, ignore_errors=True)  # left by a kill at the very end
        return run

    def train(
        self,
        scratch: Path,
        logger: Logger | None,
        callbacks: Sequence[Callback] = (),
        prefix: str = "",
        stop_after: int | None = None,
    ) -> tuple[Predictor, dict[str, Any]]:
        """The model and a record of its training. Test plays no part. `Fit` explains the last two."""
        corpus = self.data.corpus
        if strength := self.config.get("reweigh"):
            corpus = reweighed(corpus, strength)
        model: Model
        record: dict[str, Any]
        if isinstance(self.method, Baseline):
            started = time.perf_counter()
            with memory_advice():
                model = self.method.fit(corpus, self.config["seed"])
            record = {"steps": 0, "examples": len(corpus.train), "seconds": time.perf_counter() - started}
            record |= self.method.record(corpus)
        else:
            assert self.spec
            with memory_advice():
                fit = Fit(
                    self.config, self.data.holding(corpus), self.method, self.spec, self.weighting, scratch
                )
                model, record = replace(fit, prefix=prefix, stop_after=stop_after, in_fold=self.in_fold).run(
                    logger, callbacks
                )
        predictor = Predictor.of(model, corpus)
        if self.config["calibrate"] and "dev" in corpus.splits:
            predictor = predictor.calibrated(corpus.splits["dev"], self.config["objective"])
            record["temperature"] = predictor.temperature
        return predictor, record

    def judge(self, predictor: Predictor, split: str) -> Predictions:
        items = self.data.corpus.splits[split]
        with memory_advice():
            return Predictions.of(self.data.corpus, split, *predictor.predict(items.texts, items.votes))

    def _complete(self, folder: Path, logger: Logger | None) -> None:
        corpus, scratch = self.data.corpus, folder / _SCRATCH
        if corpus.folds:
            predictor, out_of_fold, probes, record = cross_validate(self, scratch, logger)
            judged = {"test": out_of_fold}
        else:
            predictor, record = self.train(scratch, logger)
            judged = {split: self.judge(predictor, split) for split in ("dev", "test")}
            with memory_advice():
                probes = probe_annotators(predictor, corpus, judged["test"].pred)
        scores: Scores = {"train/examples_per_second": record["examples"] / record["seconds"]}
        for split, items in judged.items():
            scores |= summarise(split, items, self.weighting)
            writing.write_predictions(folder, split, items)
            if votes := items.by_vote:
                by_annotator = scores_by(votes, votes.annotators).reset_index(names="annotator")
                write_table(by_annotator, folder / f"{split}_annotators.csv")
        if probes:
            scores |= apart(items, probes)
            writing.write_annotator_probes(folder, probes)
        if isinstance(self.method, Baseline):
            self.method.write(folder, corpus)
        if self.data.limit is None and not corpus.folds:
            for name, content in self.data.submissions(items, items.by_vote).items():
                write_text(folder / name, content)
        shutil.rmtree(folder / "model", ignore_errors=True)
        predictor.save(folder / "model")
        for leftover in folder.rglob(".partial-*"):
            leftover.unlink()
        writing.finish(folder, self.config, corpus, scores, self.method.kind, record)
        shutil.rmtree(scratch, ignore_errors=True)
        self.tracking.conclude(logger, corpus, scores)
        if left_out := sorted(set(corpus.groups) - set(corpus.measurable_groups("test"))):
            warn(
                f"Fairness leaves out {listing(left_out)}: no test item is inside the group, or none outside."
            )
