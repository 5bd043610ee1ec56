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
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.core.files import replacing
from hlv.core.folds import part, tested
from hlv.core.predictions import Predictions
from hlv.core.process import free_memory
from hlv.jobs.train.annotator_probes import probe_annotators
from hlv.jobs.train.single_fit import SingleFit
from hlv.methods.baseline import Baseline
from hlv.models.out_of_memory import memory_advice
from hlv.models.predictor import Predictor
from hlv.runs.identity import flatten

if TYPE_CHECKING:
    from lightning.pytorch.loggers import Logger

FitOrJob = TypeVar("FitOrJob", bound=SingleFit)

_SUMMED = ("examples", "seconds")  # of each fold's record, the keys that are added up for the run's
_KEPT = ("steps", "epochs", "best_epoch", "temperature")  # and those that are listed fold by fold


@dataclass(frozen=True, eq=False)
class _Outcome:
    """All that is kept of one fold's model."""

    crowd: np.ndarray  # [N, K], for the fold's items
    views: np.ndarray  # [M, K], for their votes
    record: dict[str, Any]
    probes: AnnotatorProbes | None

    def save(self, path: Path) -> None:
        table = np.frombuffer(self.probes.frame.to_parquet() if self.probes else b"", np.uint8)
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
                probes = AnnotatorProbes(pd.read_parquet(io.BytesIO(table))) if table else None
                return cls(saved["crowd"], saved["views"], json.loads(saved["record"].item()), probes)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            warn(f"{path} is damaged, so that fold is trained again.")
            return None


def check_folds(job: SingleFit) -> None:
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


def of_fold(job: FitOrJob, fold: int | None, dev: bool | None = None) -> FitOrJob:
    """The fit that is tested on this fold. With `fold=None`, the fit that learns from every item.

    `dev` says whether some of its training items become a dev split. By default they do only if the fit has
    something to choose on them: an epoch or a temperature.
    """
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
    return job.on_part(config, part(job.data.corpus, fold, dev))


def cross_validate(
    job: SingleFit, scratch: Path, logger: Logger | None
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
        shares = [one["best_epoch"] / one["of"] for one in records]  # a sweep may give each its own epochs
        epoch = max(median_high(round(share * job.config["epochs"]) for share in shares), 1)
    predictor, record = of_fold(job, None, dev=False).train(scratch / "all", logger, stop_after=epoch)
    if job.config["calibrate"]:
        record["temperature"] = geometric_mean(one.get("temperature", 1.0) for one in records)
        predictor = replace(predictor, temperature=record["temperature"])
    record |= {key: sum(one[key] for one in [*records, record]) for key in _SUMMED}
    by_fold = [{key: one[key] for key in _KEPT if key in one} for one in records]
    tried = [outcome.probes.frame for outcome in outcomes if outcome.probes]
    probes = AnnotatorProbes(pd.concat(tried, ignore_index=True)) if tried else None
    return predictor, tested(corpus, crowd, views), probes, record | {"by_fold": by_fold}


def _predict(job: SingleFit, fold: int, scratch: Path, logger: Logger | None) -> _Outcome:
    name = f"fold-{fold}"
    if outcome := _Outcome.load(scratch / f"{name}.npz"):
        note(f"  {name} has finished already.")
        return outcome
    own = of_fold(job, fold)
    predictor, record = own.train(scratch / name, logger, prefix=f"{name}/")
    test = own.data.corpus.splits["test"]
    with memory_advice():
        crowd, views = predictor.predict(test.texts, test.votes)
        probes = probe_annotators(predictor, own.data.corpus, crowd)
    outcome = _Outcome(crowd, views, record | {"of": own.config.get("epochs")}, probes)
    outcome.save(scratch / f"{name}.npz")
    shutil.rmtree(scratch / name, ignore_errors=True)
    del predictor
    if own.spec and not own.spec.freeze:
        note(f"  {name}: done, {fold + 1} of {job.config['folds']}")
        free_memory()
    return outcome
