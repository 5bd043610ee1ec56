"""One job: from settings, to objects, to a finished run folder."""

from __future__ import annotations

import shutil
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hlv.config import old_default, own_code, settings
from hlv.config.composer import Composer
from hlv.config.own_source import OwnSource
from hlv.core.console import note, warn
from hlv.core.errors import InputError, listing
from hlv.core.files import remove_abandoned_drafts, write_text
from hlv.jobs.train.annotator_probes import probe_annotators
from hlv.jobs.train.folds import check_folds, cross_validate
from hlv.jobs.train.single_fit import MITIGATIONS, SingleFit
from hlv.methods.baseline import Baseline
from hlv.models.out_of_memory import memory_advice
from hlv.reading.output import write_table
from hlv.reading.sets.base import DataSet
from hlv.runs import writing
from hlv.runs.folder import Run, is_finished
from hlv.runs.identity import model_label, run_folder
from hlv.runs.places import claimed, making
from hlv.scores.individual import scores_by
from hlv.scores.summary import Scores, apart, summarise
from hlv.tracking.trackers import Subject, Tracking
from hlv.training.trainer_settings import check_trainer

if TYPE_CHECKING:
    from lightning.pytorch.loggers import Logger

_SCRATCH = "checkpoint"
_BASELINE_SETTINGS = (
    *("data", "method", "seed", "folds", "fold_settings", "objective", "calibrate", "fairness"),
    *("report", "out", "overwrite", "logger"),
)
"""A baseline's run keeps only these, so that settings which it ignores, such as `lr`, make no other run."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Job(SingleFit):
    """Checked settings and data, and their run folder. Making one loads no weights and writes no result."""

    tracking: Tracking
    source: OwnSource | None = None  # of a user's own method

    @classmethod
    def prepare(
        cls, config: settings.Config, data: DataSet | None = None, config_dirs: tuple[Path, ...] = ()
    ) -> Job:
        """Without `data`, it is read as the settings say. `config_dirs` hold the user's own YAML files."""
        config = deepcopy(config)
        method, spec = settings.build(config, "method"), settings.build(config, "model")
        tracking, data = settings.build(config, "logger"), data or Composer().data(config)
        check_trainer(config["trainer"])
        corpus = data.corpus
        if code := own_code.fingerprint(method):
            config["method"]["code"] = code
        if isinstance(method, Baseline):
            config, spec = method.identify(_heeded_by(method, config), corpus), None
        else:
            from hlv.models.language import check_language
            from hlv.models.pretrained import Pretrained

            check_language(spec.name, corpus)
            if Path(spec.name).expanduser().is_dir():  # other weights in the same folder make another run
                config["model"]["revision"] = Pretrained.find(spec.name).revision
        weighting = settings.weighting(config, corpus)
        source = OwnSource.of(method, config, config_dirs)
        job = cls(config, data, method, spec, weighting, tracking=tracking, source=source)
        check_folds(job.checked())
        return job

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
                if self.source:
                    self.source.keep(place)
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
        remove_abandoned_drafts(run.folder)
        return run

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
            leftover.unlink(missing_ok=True)
        writing.finish(folder, self.config, corpus, scores, self.method.kind, record)
        shutil.rmtree(scratch, ignore_errors=True)
        self.tracking.conclude(logger, corpus, scores)
        if left_out := sorted(set(corpus.groups) - set(corpus.measurable_groups("test"))):
            warn(
                f"Fairness leaves out {listing(left_out)}: no test item is inside the group, or none outside."
            )


def _heeded_by(method: Baseline, config: settings.Config) -> settings.Config:
    """The settings that make a difference to a method without a training loop."""
    heeded = [*_BASELINE_SETTINGS, "reweigh"] if method.weighs_items else list(_BASELINE_SETTINGS)
    for key in MITIGATIONS:
        if config[key] and key not in heeded:
            warn(f"{key} has no effect on method={method.name}, which has no training loop.")
    kept = {key: config[key] for key in heeded}
    trainer = config["trainer"]
    chosen = {key: trainer[key] for key in ("accelerator", "precision") if trainer.get(key, "auto") != "auto"}
    if method.runs_encoders and chosen:
        kept["trainer"] = chosen
    return kept
