"""`hlv.check`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def check(
    run: Path | str,
    new: pd.DataFrame | Path | str | Sequence[pd.DataFrame | Path],
    *settings: str,
    policy: Path | str | Mapping[str, Any] | None = None,
    votes: pd.DataFrame | None = None,
    out: Path | str = "check",
) -> dict[str, Any]:
    """Find out whether a trained model still works on new texts.

    Args:
        run: A run folder.
        new: A file or DataFrame of new texts, of which none, some or all have votes. A blank label is no
            vote. A list of DataFrames or Paths is read as one.
        *settings: `KEY=VALUE` strings. `check.margin=0.05` sizes the sample to label, and
            `check.retrain=false` skips the trial of retraining. `data.text`, `data.groups` and the like
            describe `new`, and `data.path` says where the run's own data is, if it has moved.
        policy: A policy from `decide`, or its file, whose promise is then tested.
        votes: The run's own votes, if it was trained on a DataFrame.
        out: The folder for `check.json`, the page, and any sample to label or votes to retrain on.

    Returns:
        What `check.json` holds. `verdict` is `failing`, `working` or `not enough evidence`. `drift` says
        whether the texts have changed. `model`, `findings`, `slices`, `policy`, `shares` and `retraining`
        need votes, and are None without them.

    Example:
        >>> texts = votes[["text"]].drop_duplicates() + " (and now something else)"
        >>> found = hlv.check(run, texts)
        >>> found["drift"]["found"], found["shares"]
        (True, None)
    """
    from hlv.jobs.check.command import check as run_check

    sources: list[Any] = [new]
    if isinstance(new, list | tuple) and any(isinstance(one, Path) or hasattr(one, "shape") for one in new):
        sources = list(new)  # whereas a list of strings is a list of texts, as in `predict`
    with as_user_error():
        return run_check(run, sources, settings, policy=policy, votes=votes, out=out)
