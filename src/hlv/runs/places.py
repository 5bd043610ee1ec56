"""Finding run folders, and taking one's place without ever losing a finished run."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hlv.core.errors import HlvError, InputError, as_user_error
from hlv.core.files import locked, write_text
from hlv.runs.folder import FAILURE, is_finished
from hlv.runs.ownership import users_files


def find_runs(folder: Path, seen: set[Path] | None = None) -> list[Path]:
    """The run folders at or below this one, finished or not."""
    seen = set() if seen is None else seen  # or a link to a folder above would be followed for ever
    if folder.resolve() in seen:
        return []
    seen.add(folder.resolve())
    _, children, files = next(os.walk(folder), ("", [], []))
    if "run.json" in files:
        return [folder]
    wanted = [folder / name for name in sorted(children) if not name.startswith(".")]
    below = [run for child in wanted if not _is_wandb(child) for run in find_runs(child, seen)]
    return below or ([folder] if "config.yaml" in files or "scores.json" in files else [])


def _is_wandb(folder: Path) -> bool:
    """W&B's own files, as opposed to the runs on a data set that has the same name."""
    return folder.name == "wandb" and not any(folder.glob("*/seed-*"))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Have a run's folder to oneself, and first complete any replacement that a kill cut short."""
    with as_user_error(), locked(folder):
        if not folder.exists() and is_finished(_beside(folder, "new")):
            _beside(folder, "new").rename(folder)
        shutil.rmtree(_beside(folder, "old"), ignore_errors=True)
        yield


@contextmanager
def making(folder: Path) -> Iterator[Path]:
    """Where to write a claimed run. One that is finished stays whole until its replacement is.

    The replacement gets any files that a user had put in the old folder.
    """
    if not is_finished(folder):
        with _recording_failure(folder):
            yield folder
        return
    new, old = _beside(folder, "new"), _beside(folder, "old")
    (new / "run.json").unlink(missing_ok=True)
    yield new
    for name in users_files(folder):
        if not os.path.lexists(new / name):
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, new / name, follow_symlinks=False)
    folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old)


@contextmanager
def _recording_failure(folder: Path) -> Iterator[None]:
    """Leave the reason of a failure in the folder, for `hlv runs`. An interruption is no failure."""
    (folder / FAILURE).unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        reason = str(error) if isinstance(error, HlvError) else f"{type(error).__name__}: {error}"
        if folder.is_dir() and not is_finished(folder):
            with suppress(OSError):  # the failure may be a full disk
                write_text(folder / FAILURE, reason + "\n")
        raise


def is_training(folder: Path) -> bool:
    """Whether a process has claimed this run."""
    lock = _beside(folder, "lock")
    if not lock.exists():
        return False
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # a read-only copy, in which nothing can train
        return False


def with_drafts(folder: Path) -> list[Path]:
    """The run's folder, after any hidden ones that an interrupted `overwrite=true` has left beside it."""
    drafts = [_beside(folder, "new"), _beside(folder, "old")]
    return [*(draft for draft in drafts if draft.is_dir()), folder]


def delete(folder: Path) -> None:
    """Remove a run, unless a process has claimed it."""
    try:
        with FileLock(_beside(folder, "lock"), blocking=False):
            for part in with_drafts(folder):
                # Without this file, what an interruption leaves behind cannot pass for a whole run.
                (part / "run.json").unlink(missing_ok=True)
                shutil.rmtree(part)
    except Timeout:
        raise InputError(f"{folder} is training. Stop that job, or wait for it, then remove it.") from None


def out_of(folder: Path) -> Path | None:
    """The `out` that a run lies in, or None for one that was taken out of `<out>/<data>/<variant>/`."""
    folder = folder.resolve()
    in_place = re.fullmatch(r"seed--?\d+", folder.name) and re.search(r"-[0-9a-f]{8}$", folder.parent.name)
    return folder.parent.parent.parent if in_place else None


def _beside(folder: Path, kind: str) -> Path:
    return folder.absolute().with_name(f".{folder.name}.{kind}")
