"""`hlv.runs`, which is `hlv runs`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hlv.core.errors import InputError, as_user_error


def runs(
    folder: Path | str = "runs",
    *,
    remove: Path | str | Sequence[Path | str] = (),
    caches: bool = False,
    clear_cache: str | Sequence[str] = (),
) -> list[dict[str, Any]]:
    """List the runs in a folder or the cached vectors, or remove some of either.

    Args:
        folder: A run folder, or a folder above some.
        remove: Run folders to remove, or the statuses `superseded`, `failed`, `unfinished` and `damaged`.
            They are printed and then removed, without the question that the command asks. A run that is
            training, or is a member of an ensemble that remains, is never removed.
        caches: List the cached vectors of frozen encoders, in place of runs.
        clear_cache: The names of the models whose cached vectors to clear, or `all`.

    Returns:
        A row for each run that was listed or removed: `folder`, `status` (`finished`, `unfinished`, `failed`,
        `damaged` or `superseded`), the `reason` for that status, whether it is `training`, `data`, `method`,
        `seed`, the `score` of its objective `metric` on a `split`, `modified`, `age_seconds` and `bytes`.
        A cache's row has `model`, `folders`, `modified` and `bytes`.

    Example:
        >>> [(row["method"], row["status"]) for row in hlv.runs(run)]
        [('ngrams', 'finished')]
        >>> hlv.runs(run, remove="superseded")
        []
    """
    from hlv.jobs.runs.tidying import tidy

    picks = [remove] if isinstance(remove, Path | str) else list(remove)
    models = [clear_cache] if isinstance(clear_cache, str) else list(clear_cache)
    if picks and (caches or models):
        raise InputError("Runs and caches are removed by separate calls. Give `remove` alone.")
    with as_user_error():
        rows = tidy(Path(folder).expanduser(), picks, caches, models, confirm=lambda question: True)
    return [row.plain() for row in rows]
