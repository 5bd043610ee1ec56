"""Writing files so that nobody ever reads half of one, and where hlv keeps what it can fetch again."""

import errno
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from hlv.core.console import note
from hlv.core.destinations import run_folder_around
from hlv.core.errors import InputError

_DRAFT = re.compile(r"(?P<stem>\.partial-[a-z\d_]{8})(-.*|\.lock)?", re.DOTALL)
"""The name of a file or folder that hlv is still writing, or of the lock that its writer holds."""


def cache_dir() -> Path:
    return Path(os.environ.get("HLV_CACHE_DIR") or user_cache_path("hlv")).expanduser()


def data_dir() -> Path:
    return Path(os.environ.get("HLV_DATA_DIR") or cache_dir() / "data").expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` once it is whole and on disk."""
    with _draft(path.parent, f"-{path.name[-40:]}") as draft:  # some writers go by the suffix
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextmanager
def replacing_files(folder: Path, stale: re.Pattern[str]) -> Iterator[Path]:
    """A temporary folder, whose files move into `folder` once all are written. Stale ones then go."""
    with _draft(folder) as draft:
        draft.mkdir()
        yield draft
        with _briefly_locked(folder / "files"):  # or two commands could leave some files each
            _move_files(draft, folder, stale)


@contextmanager
def new_file(path: Path, what: str) -> Iterator[None]:
    """While this process alone may write `path`, which does not exist yet. `what` names it in messages."""
    check_unused(path, what, folder=False)
    with _briefly_locked(path):
        check_unused(path, what, folder=False)
        yield


@contextmanager
def new_folder(path: Path, what: str) -> Iterator[Path]:
    """A temporary folder, which becomes `path` once it is whole. `path` must be absent or empty."""
    check_unused(path, what, folder=True)
    # An empty folder is filled and not replaced, as it may be a shell's working folder or a mounted disk.
    is_made = path.is_dir()
    with _draft(path if is_made else path.parent) as draft:
        draft.mkdir()
        yield draft
        with _briefly_locked(path / "files" if is_made else path):
            check_unused(path, what, folder=True)
            if path.is_dir():
                _move_files(draft, path)
            else:
                draft.rename(path)


def check_unused(path: Path, what: str, folder: bool) -> None:
    """Refuse a place for a new file or folder, if it holds anything or is among a run's own files."""
    if folder and path.is_dir():
        is_taken = any(not _is_temporary(entry) for entry in path.iterdir())
    else:
        is_taken = path.exists()
    if is_taken:
        raise InputError(
            f"{path} exists already, and hlv replaces no {what}. Move it, or name another "
            f"{'folder' if folder else 'file'} with --out."
        )
    run = run_folder_around(path)
    if run and any(path.resolve().is_relative_to(run / own) for own in ("model", "predictions")):
        raise InputError(f"{path} is among the files of the run {run}. Choose another place with --out.")


def refuse_run_folder(path: Path) -> None:
    """For outputs that hold texts or annotators' ids."""
    if run := run_folder_around(path):
        raise InputError(
            f"{path} is in the run folder {run}. Run folders get shared, so they hold no texts. "
            "Choose another place with --out."
        )


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def copy_folder(source: Path, target: Path) -> None:
    """Unlike `shutil.copytree`, this lets a full disk raise its own error."""
    for path in source.rglob("*"):
        if path.is_file():
            with replacing(target / path.relative_to(source)) as partial:
                shutil.copyfile(path, partial)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes away from `path`. The system frees the lock if this one is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(_lock_file(path))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        note(f"Waiting for another process that is working on {path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _briefly_locked(path: Path) -> Iterator[None]:
    """A lock that leaves no file behind in the user's folders."""
    with locked(path):
        try:
            yield
        finally:
            _remove(_lock_file(path))


def _lock_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


@contextmanager
def _draft(parent: Path, suffix: str = "") -> Iterator[Path]:
    """A new name in `parent`. What has that name is removed afterwards, or after a kill by the next draft."""
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_drafts(parent)
    stem = f".partial-{uuid.uuid4().hex[:8]}"
    draft, lock = parent / f"{stem}{suffix}", parent / f"{stem}.lock"
    with FileLock(lock):  # taken before the draft exists, so that it never looks abandoned
        try:
            yield draft
        finally:
            _remove(draft)
            _remove(lock)


def remove_abandoned_drafts(parent: Path) -> None:
    """Remove what a killed writer left in this folder."""
    for path in list(parent.glob(".partial-*")):
        if name := _DRAFT.fullmatch(path.name):
            lock = parent / f"{name['stem']}.lock"
            # A timeout means that the writer is alive; any other error, that the draft is another user's.
            with suppress(Timeout, OSError), FileLock(lock, blocking=False):
                _remove(path)
                _remove(lock)


def _is_temporary(path: Path) -> bool:
    is_lock = path.name.startswith(".") and path.suffix == ".lock"
    return is_lock or bool(_DRAFT.fullmatch(path.name))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def _move_files(draft: Path, folder: Path, stale: re.Pattern[str] | None = None) -> None:
    files = {path: folder / path.relative_to(draft) for path in draft.rglob("*") if path.is_file()}
    for target in files.values():  # what could fail below fails here, before anything has moved
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
    for path in [*folder.glob("*"), *folder.glob("*/*")]:
        if stale and stale.fullmatch(path.relative_to(folder).as_posix()):
            path.unlink(missing_ok=True)
    for path, target in files.items():
        path.replace(target)
