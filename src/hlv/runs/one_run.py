"""The run that a command acts on."""

from pathlib import Path

from hlv.core.errors import InputError, listing
from hlv.runs.folder import Run, is_finished


def open_run(folder: Path | str) -> Run:
    """The folder itself, or the one run below it."""
    folder = Path(folder).expanduser()
    below = [] if is_finished(folder) else sorted(path.parent for path in folder.glob("**/run.json"))
    if len(below) > 1:
        raise InputError(f"{folder} holds {len(below)} runs. Name one of them: {listing(below, 5)}")
    return Run.open(below[0] if below else folder)
