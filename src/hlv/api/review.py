"""`hlv.review`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def review(
    run: Path | str,
    *settings: str,
    votes: pd.DataFrame | None = None,
    texts: pd.DataFrame | Path | str | None = None,
    out: Path | str = "review",
) -> dict[str, pd.DataFrame]:
    """Write what is most worth a look into `out`, and return it: `items`, `annotators` and `next`.

    The settings, or `votes`, say where the data is. `texts` are candidates that have no vote yet.
    """
    from hlv.jobs.review import review as write_lists

    with as_user_error():
        return write_lists(run, settings, votes=votes, texts=texts, out=out)
