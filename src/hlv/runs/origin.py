"""Where and when a run was made, and the copy that it keeps of a user's own method.

Places are stored as seen from the run's folder, so they stay true when the whole project moves.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hlv.core.files import write_json, write_text
from hlv.runs.folder import Run

SOURCE = "source"
_ORIGINALS = "originals.json"


@dataclass(frozen=True)
class SourceFile:
    text: str
    original: Path | None = None  # of Python code that has a file, which a notebook's cell has not


def seen_from(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another of Windows's drives
        return path.resolve().as_posix()


def keep_source(folder: Path, files: Mapping[str, SourceFile]) -> None:
    """Copy these files, by their names below `source/`, into a run. hlv reads the copies only as text."""
    if not files:
        return
    for name, file in files.items():
        write_text(folder / SOURCE / name, file.text)
    originals = {name: seen_from(folder, file.original) for name, file in files.items() if file.original}
    write_json(folder / SOURCE / _ORIGINALS, originals)


def code_is_unchanged(run: Run) -> bool:
    """Whether the files of the run's method can be found, and still read as they did when it trained."""
    copies = run.folder / SOURCE
    try:
        originals = dict(json.loads((copies / _ORIGINALS).read_bytes()))
        return bool(originals) and all(
            (copies / name).read_text("utf-8") == (run.folder / original).read_text("utf-8")
            for name, original in originals.items()
        )
    except (OSError, ValueError, TypeError):
        return False


def finished_at(run: Run) -> datetime:
    """Runs of the first releases do not record it, and have only the date of their last file."""
    try:
        return datetime.fromisoformat(run.record["finished"]).astimezone(UTC)
    except (KeyError, TypeError, ValueError):
        return datetime.fromtimestamp((run.folder / "run.json").stat().st_mtime, UTC)


def started_in(run: Run) -> Path | None:
    """The folder in which the run's command was typed, if that can be told."""
    folder = run.folder.resolve()
    if isinstance(recorded := run.record.get("started_in"), str):
        return (folder / recorded).resolve()
    # An earlier release's run lies in <out>/<data>/<variant>/<seed>, and `out` starts at that folder.
    out = Path(str(run.config.get("out")))
    if out.is_absolute() or {"..", "~"} & set(out.parts):
        return None
    return folder.joinpath(*[".."] * (len(out.parts) + 3)).resolve()
