"""Which runs an edit of a user's method, or of a data file, has replaced.

An edit alone supersedes nothing: a run on the other version must have finished in the same `out`.
"""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hlv.config.run_data import read_again
from hlv.core.console import quietly
from hlv.core.errors import InputError, listing
from hlv.runs.folder import Run
from hlv.runs.origin import started_in
from hlv.runs.places import out_of
from hlv.runs.versions import of_edited_methods, outdated


@dataclass(frozen=True)
class Superseded:
    edited: str  # "method" or "data"
    reason: str  # a sentence that names the run's version and the current one


def superseded(runs: Sequence[Run]) -> dict[Run, Superseded]:
    """Those of these runs that others among them have superseded."""
    found = {run: Superseded("method", reason) for run, reason in of_edited_methods(runs).items()}
    for run, current, why in outdated(runs, _data_of, _data_version, _data_is_unchanged):
        reason = (
            f"The data of {listing(_files(run))} has changed: version {_data_version(run)[:8]} is superseded "
            f"by {_data_version(current)[:8]}, {why}."
        )
        found[run] = Superseded("data", reason)
    outdated_members = {(out_of(run.folder), run.name): why for run, why in found.items()}
    for ensemble in runs:
        for member in ensemble.record.get("members") or ():
            if cause := outdated_members.get((out_of(ensemble.folder), member)):
                found.setdefault(ensemble, cause)
    return found


def _data_of(run: Run) -> Hashable | None:
    """One file, read in one way. Two DataFrames have no file, and so are two data sets."""
    data = run.config.get("data") or {}
    if not (files := _files(run)):
        return None
    places = tuple(os.path.normpath((started_in(run) or Path()) / Path(file).expanduser()) for file in files)
    # A setting that a later release added is null in its runs, and absent from earlier ones.
    stated = {key: value for key, value in data.items() if value is not None and key != "path"}
    return places, repr(sorted(stated.items())), run.record.get("folds")


def _files(run: Run) -> list[str]:
    path = (run.config.get("data") or {}).get("path") or []
    return [str(one) for one in path] if isinstance(path, list) else [str(path)]


def _data_version(run: Run) -> str:
    return str(run.record["data_hash"])


def _data_is_unchanged(run: Run) -> bool:
    try:
        with quietly():
            read_again(run)
    except InputError:
        return False
    return True
