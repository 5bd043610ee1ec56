"""What `hlv runs` does for the command line and for Python alike."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hlv.core.console import messages, note
from hlv.jobs.runs.caches import Cache, choose_caches, clear, list_caches
from hlv.jobs.runs.listing import ListedRun, list_runs
from hlv.jobs.runs.removal import choose, remove
from hlv.jobs.runs.showing import show_caches, show_runs
from hlv.report.prose.wording import count

Confirm = Callable[[str], bool]


def tidy(
    root: Path, picks: Sequence[Path | str], caches: bool, models: Sequence[str], confirm: Confirm
) -> Sequence[ListedRun | Cache]:
    """The runs or caches that were removed, or else all that there are. `confirm` answers a question."""
    if picks:
        return _remove_runs(root, picks, confirm)
    if models:
        return _clear_caches(models, confirm)
    return list_caches() if caches else list_runs(root)


def _remove_runs(root: Path, picks: Sequence[Path | str], confirm: Confirm) -> list[ListedRun]:
    if rows := choose(root, picks):
        show_runs(messages, rows, root)
    if not rows or not confirm(f"Remove {count(len(rows), 'run')} for good?"):
        note("Nothing was removed.")
        return []
    remove(rows)
    note(f"Removed {count(len(rows), 'run')}.")
    return rows


def _clear_caches(models: Sequence[str], confirm: Confirm) -> list[Cache]:
    if chosen := choose_caches(models):
        show_caches(messages, chosen)
    if not chosen or not confirm("Clear these vectors? A job that needs them encodes its texts again."):
        note("Nothing was cleared.")
        return []
    clear(chosen)
    note(f"Cleared the vectors of {count(len(chosen), 'model')}.")
    return chosen
