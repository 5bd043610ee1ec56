"""Choosing the runs to remove, and removing them."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hlv.core.console import note
from hlv.core.errors import InputError, listing
from hlv.jobs.runs.listing import (
    DAMAGED,
    FAILED,
    FINISHED,
    SUPERSEDED,
    UNFINISHED,
    ListedRun,
    is_run,
    list_runs,
    with_neighbours,
)
from hlv.runs.folder import read_mapping
from hlv.runs.ownership import users_files
from hlv.runs.places import delete, out_of
from hlv.runs.tuning import TUNING

REMOVABLE = (SUPERSEDED, FAILED, UNFINISHED, DAMAGED)


def choose(root: Path, picks: Sequence[Path | str]) -> list[ListedRun]:
    """The runs that these statuses and folders stand for. A status means the runs at or below `root`.

    A run that must stay is refused if it was named, and passed over with a note if its status was.
    """
    statuses = [pick for pick in picks if pick in REMOVABLE]
    named = [_named_run(root, pick) for pick in picks if pick not in REMOVABLE]
    by_status = [row for row in list_runs(root) if row.status in statuses] if statuses else []
    chosen = {row.folder.resolve(): row for row in [*by_status, *named]}
    must_stay = {folder: why for folder, row in chosen.items() if (why := _obstacle(row))}
    must_stay |= _members_of_remaining_ensembles(root, [f for f in chosen if f not in must_stay])
    for row in named:
        if why := must_stay.get(row.folder.resolve()):
            raise InputError(f"Nothing was removed, because {row.folder} {why}")
    for folder, why in must_stay.items():
        note(f"Kept: {chosen[folder].folder} {why}")
    return [row for folder, row in chosen.items() if folder not in must_stay]


def remove(rows: Sequence[ListedRun]) -> None:
    # Ensembles go first, so that an interruption cannot leave one without its members.
    for row in sorted(rows, key=lambda row: not _members(row.folder)):
        folder = row.folder.resolve()
        delete(folder)
        if out_of(folder):
            _remove_if_empty(folder.parent)


def _remove_if_empty(variant: Path) -> None:
    """A variant without runs holds only their locks, and perhaps the record of its search."""
    if all(path.name == TUNING or path.match(".seed-*.lock") for path in variant.iterdir()):
        shutil.rmtree(variant)
        with suppress(OSError):
            variant.parent.rmdir()  # the data set's folder, if this was its last variant


def _named_run(root: Path, pick: Path | str) -> ListedRun:
    if pick == FINISHED:
        raise InputError("Finished runs are removed only by naming their folders. Nothing was removed.")
    folder = Path(pick).expanduser()
    if not folder.exists() and (root / folder).exists():  # as the list shows it
        folder = root / folder
    if not is_run(folder):
        raise InputError(
            f"{pick} is not a run folder, so nothing was removed. Name folders such as "
            f"{root}/DATA/VARIANT/seed-0, or a status: {listing(REMOVABLE)}."
        )
    return list_runs(folder)[0]


def _obstacle(row: ListedRun) -> str | None:
    if row.training:
        return "is training. Stop that job first, or wait for it."
    if row.folder.is_symlink():
        return f"is a link to {row.folder.resolve()}. Name that folder, or delete the link."
    if foreign := users_files(row.folder):
        return f"also holds {listing(foreign, 5)}, which is no part of a run. Move or delete that first."
    return None


def _members_of_remaining_ensembles(root: Path, leaving: Sequence[Path]) -> dict[Path, str]:
    """Those of the runs that are to be removed which an ensemble still needs, each with the reason."""
    below_root = [record.parent for record in root.rglob("run.json")]
    remaining = [run for run in with_neighbours([*below_root, *leaving]) if run.resolve() not in leaving]
    needed_by = {member: ensemble for ensemble in remaining for member in _members(ensemble)}
    return {
        folder: f"is a member of the ensemble {ensemble}. Remove both, or neither."
        for folder in leaving
        for member, ensemble in needed_by.items()
        if member.endswith(_id_and_seed(folder))
    }


def _members(folder: Path) -> list[str]:
    return [str(member) for member in read_mapping(folder / "run.json").get("members") or ()]


def _id_and_seed(folder: Path) -> str:
    """How a member's name ends. A damaged run's folder still tells it."""
    record = read_mapping(folder / "run.json")
    if {"variant", "seed"} <= record.keys():
        return "-{variant}/seed-{seed}".format(**record)
    return f"-{folder.parent.name.rpartition('-')[2]}/{folder.name}"
