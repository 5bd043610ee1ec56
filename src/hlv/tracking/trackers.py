"""Where a job's curves and scores are mirrored. The run folder never depends on any of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from hlv.core.process import default_environment
from hlv.core.votes import Corpus
from hlv.runs.identity import variant_settings
from hlv.scores.individual import INDIVIDUAL_SCORES
from hlv.scores.summary import Scores
from hlv.tracking.wandb_account import mode_for, project_for

if TYPE_CHECKING:  # Lightning loads when a job starts, so that a wrong setting is refused at once
    from lightning.pytorch.loggers import Logger


@dataclass(frozen=True)
class Subject:
    """What is being tracked."""

    config: Mapping[str, Any]
    folder: Path
    name: str
    group: str
    job_type: Literal["train", "trial", "summary"]
    synthetic: bool


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """`logger=none`. The fields of a subclass are its `logger.*` settings."""

    @contextmanager
    def open(self, subject: Subject) -> Iterator[Logger | None]:
        yield None

    def tag(self, logger: Logger | None, tag: str) -> None:
        """Mark how a job ended."""

    def conclude(self, logger: Logger | None, corpus: Corpus, scores: Scores) -> None:
        """Record the chosen epoch's scores."""

    def compare(self, subject: Subject, table: list[list[Any]], figures: Iterable[tuple[str, Any]]) -> None:
        """Record a multirun's comparison: a table below its header, and named figures."""


def _log_here() -> None:
    """Only a fit's rank 0 opens a logger, but Lightning takes the number of any Slurm task for a rank."""
    from lightning.pytorch.utilities import rank_zero_only

    rank_zero_only.rank = 0  # type: ignore[attr-defined]


@dataclass(frozen=True, kw_only=True)
class CsvTracking(Tracking):
    @contextmanager
    def open(self, subject: Subject) -> Iterator[Logger | None]:
        from lightning.pytorch.loggers import CSVLogger

        _log_here()
        # An attempt that was interrupted keeps its curves, in a folder of its own.
        logger = CSVLogger(subject.folder, name="logs")
        try:
            yield logger
        finally:
            logger.save()


@dataclass(frozen=True, kw_only=True)
class WandbTracking(Tracking):
    project: str | None
    entity: str | None
    mode: Literal["auto", "online", "offline"]

    @contextmanager
    def open(self, subject: Subject) -> Iterator[Logger | None]:
        from hlv.tracking.wandb_mirror import WandbMirror

        _log_here()
        # W&B puts the address of its background process in WANDB_SERVICE, and needs it only in children.
        with default_environment(WANDB_ERROR_REPORTING="false", WANDB_SERVICE=""):
            logger = WandbMirror(lambda: self._start(subject))
            exit_code = 1
            try:
                yield logger
                exit_code = 0
            finally:
                if exit_code:
                    self.tag(logger, "failed")
                logger.attempt(lambda run: run.finish(exit_code), wait=True)

    def tag(self, logger: Any, tag: str) -> None:
        logger.attempt(lambda run: setattr(run, "tags", (*run.tags, tag)))

    def conclude(self, logger: Any, corpus: Corpus, scores: Scores) -> None:
        # A group of annotators can be a single person, so its scores stay on this machine.
        private = tuple(f"{split}/{name}/" for split in ("dev", "test") for name in INDIVIDUAL_SCORES)
        shared = {name: score for name, score in scores.items() if not name.startswith(private)}
        logger.attempt(lambda run: run.summary.update(shared))
        if corpus.groups and "test/fairness" in scores:
            rows = [
                [k, *(scores[f"test/fairness/{k}/{g}"] for g in corpus.groups)] for k in corpus.labels.classes
            ]
            logger.log_table("test/fairness_table", ["class", *(f"group:{g}" for g in corpus.groups)], rows)

    def compare(self, subject: Subject, table: list[list[Any]], figures: Iterable[tuple[str, Any]]) -> None:
        logger: Any
        with self.open(subject) as logger:
            logger.log_table("comparisons", table[0], table[1:])
            for name, figure in figures:
                logger.log_figure(f"figures/{name}", figure)

    def _start(self, subject: Subject) -> Any:
        import wandb

        from hlv.tracking.wandb_mirror import WAIT_SECONDS

        # The console, the command line and the data's settings can quote texts, paths and annotator ids.
        private = {"console": "off", "x_disable_meta": True, "disable_git": True, "save_code": False}
        config, data = subject.config, subject.config["data"]
        shared = {f"data.{key}": data[key] for key in ("name", "limit", "seed")} | {"seed": config["seed"]}
        return wandb.init(
            project=project_for(self.project),
            entity=self.entity,
            dir=Path(config["out"]).expanduser(),
            name=subject.name,
            group=subject.group,
            job_type=subject.job_type,
            tags=["synthetic"] if subject.synthetic else [],
            config={} if subject.job_type == "summary" else _nested({**variant_settings(config), **shared}),
            mode=mode_for(self.mode),
            reinit="create_new",
            settings=wandb.Settings(silent=True, init_timeout=WAIT_SECONDS, x_disable_stats=True, **private),
        )


def _nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """W&B reads a dotted name, such as `method.name`, as a path into nested settings."""
    nested: dict[str, Any] = {}
    for name, value in flat.items():
        section, dot, key = name.partition(".")
        if dot:
            nested.setdefault(section, {})[key] = value
        else:
            nested[name] = value
    return nested
