"""Where and when a run was made, and the copy that it keeps of a user's own method.

Places are stored as seen from the run's folder, so they stay true when the whole project moves.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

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


def keep_source(folder: Path, files: Mapping[str, SourceFile], own_config: Sequence[Path]) -> None:
    """Copy these files into a run, by their names below `source/`. hlv reads the copies only as text."""
    for name, file in files.items():
        write_text(folder / SOURCE / name, file.text)
    places = {
        "code": {name: seen_from(folder, file.original) for name, file in files.items() if file.original},
        "config_dirs": [seen_from(folder, path) for path in own_config],
    }
    write_json(folder / SOURCE / _ORIGINALS, places)


def _originals(run: Run) -> dict[str, Any]:
    """Where the user's files were. Earlier releases did not record that, and users may delete the record."""
    try:
        places = json.loads((run.folder / SOURCE / _ORIGINALS).read_bytes())
        return {
            "code": {name: run.folder.resolve() / place for name, place in places["code"].items()},
            "config_dirs": [(run.folder / place).resolve() for place in places["config_dirs"]],
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {"code": {}, "config_dirs": []}


def config_dirs(run: Run) -> list[Path]:
    """The folders that the run was given with --config-dir, if they are still there."""
    return [folder for folder in _originals(run)["config_dirs"] if folder.is_dir()]


def code_root(run: Run) -> Path | None:
    """The folder from which the run's method was imported."""
    for name, original in _originals(run)["code"].items():
        return original.resolve().parents[name.count("/")]
    return None


def code_is_unchanged(run: Run) -> bool:
    """Whether the files of the run's method can be found, and still read as they did when it trained."""
    originals = _originals(run)["code"]
    try:
        return bool(originals) and all(
            (run.folder / SOURCE / name).read_text("utf-8") == original.read_text("utf-8")
            for name, original in originals.items()
        )
    except (OSError, ValueError):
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
