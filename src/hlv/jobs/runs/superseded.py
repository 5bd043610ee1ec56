"""Which runs an edit of a user's method, or of a data file, has replaced.

An edit alone supersedes nothing: a run on the other version must have finished in the same `out`.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hlv.config.run_data import read_again
from hlv.core.console import quietly
from hlv.core.errors import InputError
from hlv.runs.folder import Run
from hlv.runs.origin import code_is_unchanged, finished_at, started_in
from hlv.runs.places import out_of


@dataclass(frozen=True)
class Superseded:
    edited: str  # "method" or "data"
    reason: str  # a sentence that names the run's version and the current one


def superseded(runs: Sequence[Run]) -> dict[Run, Superseded]:
    """Those of these runs that others among them have superseded."""
    found = {}
    for run, current, why in _outdated(runs, _method_of, _code_version, code_is_unchanged):
        reason = (
            f"The code of {run.record['method']} was edited: version {_code_version(run)} is superseded by "
            f"{_code_version(current)}, {why}."
        )
        found[run] = Superseded("method", reason)
    for run, current, why in _outdated(runs, _data_of, _data_version, _data_is_unchanged):
        reason = (
            f"{run.config['data']['path']} was edited: version {_data_version(run)[:8]} is superseded by "
            f"{_data_version(current)[:8]}, {why}."
        )
        found[run] = Superseded("data", reason)
    outdated_members = {(out_of(run.folder), run.name): why for run, why in found.items()}
    for ensemble in runs:
        for member in ensemble.record.get("members") or ():
            if why := outdated_members.get((out_of(ensemble.folder), member)):
                found.setdefault(ensemble, why)
    return found


def _outdated(
    runs: Sequence[Run],
    family_of: Callable[[Run], Hashable | None],
    version_of: Callable[[Run], str],
    is_unchanged: Callable[[Run], bool],
) -> Iterator[tuple[Run, Run, str]]:
    """Each run that is not on its family's current version, a run that is, and why that one is current.

    The version on disk is current, so that undoing an edit brings its runs back. Failing that, the latest is.
    """
    families: dict[Hashable, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=finished_at, reverse=True):
        if (family := family_of(run)) is not None:
            families[out_of(run.folder), family].append(run)
    for members in families.values():
        latest_of_version: dict[str, Run] = {}
        for run in members:
            latest_of_version.setdefault(version_of(run), run)
        if len(latest_of_version) == 1:
            continue
        on_disk = next(filter(is_unchanged, latest_of_version.values()), None)
        current = on_disk or members[0]
        why = "which is on disk" if on_disk else "which was run last"
        yield from ((run, current, why) for run in members if version_of(run) != version_of(current))


def _method_of(run: Run) -> Hashable | None:
    """A user's class under one name. Giving an edited method a new name keeps both versions."""
    method = run.config["method"]
    return (run.record["method"], str(method.get("_target_"))) if "code" in method else None


def _code_version(run: Run) -> str:
    return str(run.config["method"]["code"])


def _data_of(run: Run) -> Hashable | None:
    """One file, read in one way. Two DataFrames have no file, and so are two data sets."""
    data = run.config.get("data") or {}
    if not isinstance(data.get("path"), str):
        return None
    file = os.path.normpath((started_in(run) or Path()) / Path(data["path"]).expanduser())
    # A setting that a later release added is null in its runs, and absent from earlier ones.
    stated = {key: value for key, value in data.items() if value is not None and key != "path"}
    return file, repr(sorted(stated.items())), run.record.get("folds")


def _data_version(run: Run) -> str:
    return str(run.record["data_hash"])


def _data_is_unchanged(run: Run) -> bool:
    try:
        with quietly():
            read_again(run)
    except InputError:
        return False
    return True
