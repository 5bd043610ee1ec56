"""A row for each run at or below a folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hlv.core.errors import InputError
from hlv.jobs.runs.superseded import superseded
from hlv.runs.folder import FAILURE, Run, is_finished, read_mapping
from hlv.runs.origin import finished_at
from hlv.runs.places import find_runs, is_training, out_of, with_drafts

FINISHED, UNFINISHED, FAILED, DAMAGED, SUPERSEDED = STATUSES = (
    "finished",
    "unfinished",
    "failed",
    "damaged",
    "superseded",
)


@dataclass(frozen=True, kw_only=True)
class ListedRun:
    folder: Path
    status: str
    reason: str | None = None  # why it failed, what is damaged, or what superseded it
    training: bool  # whether a process is working on it
    data: str | None
    method: str | None
    seed: int | None
    metric: str | None = None  # the run's objective
    split: str | None = None  # that the score is from
    score: float | None = None
    modified: datetime
    bytes: int

    def plain(self) -> dict[str, Any]:
        """In JSON's types."""
        age = (datetime.now(UTC) - self.modified).total_seconds()
        modified = self.modified.isoformat(timespec="seconds")
        return asdict(self) | {"folder": str(self.folder), "modified": modified, "age_seconds": round(age)}


def list_runs(root: Path) -> list[ListedRun]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Name the one that holds the runs: their `out` setting.")
    folders = [folder for folder in find_runs(root) if is_run(folder)]
    whole = {}
    for folder in with_neighbours(folders):
        with suppress(InputError):
            whole[folder] = Run.open(folder)
    replaced = {run.folder: why.reason for run, why in superseded(list(whole.values())).items()}
    return [_row(folder, replaced.get(folder)) for folder in folders]


def with_neighbours(folders: Sequence[Path]) -> list[Path]:
    """These runs and the finished ones in the same `out`, which may supersede them or average them."""
    found = {folder.resolve(): folder for folder in folders}
    for out in {out_of(folder) for folder in folders}:
        for record in sorted(out.glob("*/*/seed-*/run.json")) if out else ():
            found.setdefault(record.parent.resolve(), record.parent)
    return list(found.values())


def is_run(folder: Path) -> bool:
    """Other programs also write a `config.yaml` or a `run.json`, and their folders must never be removed."""
    if {"format_version", "data_hash"} <= read_mapping(folder / "run.json").keys():
        return True
    has_our_files = (folder / "config.yaml").is_file() or is_finished(folder)
    if has_our_files and out_of(folder):
        return True
    settings = read_mapping(folder / "config.yaml")
    has_our_settings = {"data", "method", "seed", "objective", "fairness"} <= settings.keys()
    return has_our_settings and (is_finished(folder) or folder.resolve().name == f"seed-{settings['seed']}")


def measure(folders: Sequence[Path]) -> tuple[int, datetime]:
    """The bytes in these folders, and when the last of their files was written."""
    size, latest = 0, 0.0
    for folder in folders:
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):  # a job that is running replaces its files
                if path.is_file():
                    size, latest = size + path.lstat().st_size, max(latest, path.lstat().st_mtime)
    return size, datetime.fromtimestamp(latest or folders[-1].stat().st_mtime, UTC)


def _row(folder: Path, superseded_because: str | None) -> ListedRun:
    settings = read_mapping(folder / "config.yaml")
    size, modified = measure(with_drafts(folder))
    row = ListedRun(
        folder=folder,
        status=UNFINISHED,
        training=is_training(folder.resolve()),
        data=_name(settings.get("data")),
        method=_name(settings.get("method")),
        seed=settings.get("seed"),
        modified=modified,
        bytes=size,
    )
    if not is_finished(folder):
        if (folder / FAILURE).is_file():
            return replace(row, status=FAILED, reason=(folder / FAILURE).read_text("utf-8").strip())
        return row
    try:
        run = Run.open(folder)
        run.verify()
        run.predictions()
    except InputError as error:
        return replace(row, status=DAMAGED, reason=str(error))
    # A list invites choosing among runs, so it shows dev wherever a run has that split.
    metric = str(run.config.get("objective"))
    split = "dev" if f"dev/{metric}" in run.scores else "test"
    return replace(
        row,
        status=SUPERSEDED if superseded_because else FINISHED,
        reason=superseded_because,
        data=run.record["data"],
        metric=metric,
        split="out-of-fold" if "folds" in run.record else split,
        score=run.scores.get(f"{split}/{metric}"),
        modified=finished_at(run),
    )


def _name(section: Any) -> str | None:
    return section.get("name") if isinstance(section, dict) else None
