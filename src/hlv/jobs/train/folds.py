"""Cross-validation: a model for each fold predicts it, and a last one, which is kept, learns from all."""

from __future__ import annotations

import io
import json
import shutil
import zipfile
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean, median_high
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from lightning.pytorch.loggers import Logger

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.core.files import replacing
from hlv.core.folds import part, tested
from hlv.core.predictions import Predictions
from hlv.jobs.multirun.failures import free_memory
from hlv.jobs.train.annotator_probes import probe_annotators
from hlv.methods.baseline import Baseline
from hlv.models.hardware import memory_advice
from hlv.models.predictor import Predictor
from hlv.runs.identity import flatten

if TYPE_CHECKING:
    from hlv.jobs.train.job import Job

_SUMMED = ("examples", "seconds")
_KEPT = ("steps", "epochs", "best_epoch", "temperature")


@dataclass(frozen=True, eq=False)
class _Outcome:
    """All that is kept of one fold's model."""

    crowd: np.ndarray  # [N, K], for the fold's items
    views: np.ndarray  # [M, K], for their votes
    record: dict[str, Any]
    retests: AnnotatorProbes | None

    def save(self, path: Path) -> None:
        table = np.frombuffer(self.retests.frame.to_parquet() if self.retests else b"", np.uint8)
        with replacing(path) as partial:
            np.savez(
                partial, crowd=self.crowd, views=self.views, record=json.dumps(self.record), retests=table
            )

    @classmethod
    def load(cls, path: Path) -> _Outcome | None:
        if not path.exists():
            return None
        try:
            with path.open("rb") as file, np.load(file) as saved:
                table = bytes(saved.get("retests", b""))
                retests = AnnotatorProbes(pd.read_parquet(io.BytesIO(table))) if table else None
                return cls(saved["crowd"], saved["views"], json.loads(saved["record"].item()), retests)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            warn(f"{path} is damaged, so that fold is trained again.")
            return None


def check_folds(job: Job) -> None:
    """Whatever would stop a fold stops the job before any has trained."""
    config, folds = job.config, job.data.corpus.folds
    if own := config["fold_settings"]:
        known = {key for key in flatten(config) if not key.startswith(("data.", "fold"))}
        if not folds or len(own) != folds.count or not all(one.keys() <= known for one in own):
            raise InputError(
                "fold_settings needs a mapping of this job's own training settings for each of its `folds`. "
                "A sweep with folds writes it; otherwise leave it out."
            )
    if folds and not job.method.kind.members:
        for fold in range(folds.count):
            of_fold(job, fold)


def of_fold(job: Job, fold: int | None, dev: bool | None = None) -> Job:
    """The ordinary job that is tested on this fold, or with None on nothing. By default it has a dev split
    only if it has something to choose."""
    config = deepcopy(job.config) | {"folds": None, "fold_settings": None}
    if fold is not None and job.config["fold_settings"]:
        for key, value in job.config["fold_settings"][fold].items():
            *sections, name = key.split(".")
            section: Any = config
            for inner in sections:
                section = section[inner]
            section[name] = value
    if dev is None:
        picks_epoch = config.get("keep_epoch") == "best" or config.get("patience") is not None
        dev = config["calibrate"] or picks_epoch
    return job.varied(config, job.data.holding(part(job.data.corpus, fold, dev)))


def cross_validate(
    job: Job, scratch: Path, logger: Logger | None
) -> tuple[Predictor, Predictions, AnnotatorProbes | None, dict[str, Any]]:
    """The model of all the items, each item's prediction by a model that never saw it, and their record."""
    corpus = job.data.corpus
    assert corpus.folds
    if isinstance(job.method, Baseline) and (known := job.method.out_of_fold(corpus)):
        predictor, record = job.train(scratch, logger)
        return predictor, tested(corpus, *known[:2]), known[2], record

    everything, outcomes = corpus.train, []
    crowd = np.empty((len(everything), len(corpus.labels.classes)))
    views = np.empty((len(everything.votes), len(corpus.labels.classes)))
    for fold in range(corpus.folds.count):
        outcomes.append(outcome := _predict(job, fold, scratch, logger))
        inside = corpus.folds.fold == fold
        crowd[inside], views[inside[everything.votes.item]] = outcome.crowd, outcome.views

    # With no item left to choose by, the last model takes what the folds chose.
    records = [outcome.record for outcome in outcomes]
    epoch = None
    if "best_epoch" in records[0]:
        epoch = median_high(round(r["best_epoch"] / r["of"] * job.config["epochs"]) for r in records) or 1
    predictor, record = of_fold(job, None, dev=False).train(scratch / "all", logger, stop_after=epoch)
    if job.config["calibrate"]:
        record["temperature"] = geometric_mean(one.get("temperature", 1.0) for one in records)
        predictor = replace(predictor, temperature=record["temperature"])
    record |= {key: sum(one[key] for one in [*records, record]) for key in _SUMMED}
    by_fold = [{key: one[key] for key in _KEPT if key in one} for one in records]
    tried = [outcome.retests.frame for outcome in outcomes if outcome.retests]
    retests = AnnotatorProbes(pd.concat(tried, ignore_index=True)) if tried else None
    return predictor, tested(corpus, crowd, views), retests, record | {"by_fold": by_fold}


def _predict(job: Job, fold: int, scratch: Path, logger: Logger | None) -> _Outcome:
    name = f"fold-{fold}"
    if outcome := _Outcome.load(scratch / f"{name}.npz"):
        note(f"  {name} has finished already.")
        return outcome
    own = of_fold(job, fold)
    predictor, record = own.train(scratch / name, logger, prefix=f"{name}/")
    test = own.data.corpus.splits["test"]
    with memory_advice():
        crowd, views = predictor.predict(test.texts, test.votes)
        retests = probe_annotators(predictor, own.data.corpus, crowd)
    outcome = _Outcome(crowd, views, record | {"of": own.config.get("epochs")}, retests)
    outcome.save(scratch / f"{name}.npz")
    shutil.rmtree(scratch / name, ignore_errors=True)
    del predictor
    if own.spec and not own.spec.freeze:
        note(f"  {name}: done, {fold + 1} of {job.config['folds']}")
        free_memory()
    return outcome
