"""`hlv.score`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from hlv.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def score(
    predictions: pd.DataFrame | Path | str, *settings: str, name: str, votes: pd.DataFrame | None = None
) -> Path:
    """Make a run folder from another system's test predictions, and return it."""
    import pandas as pd

    from hlv.config.data import open_data
    from hlv.jobs.score import score as make_run

    if not isinstance(predictions, pd.DataFrame | Path | str):
        raise InputError("Predictions are a DataFrame or a file, with `id` or `text` and a column per class.")
    source = Path(predictions) if isinstance(predictions, str) else predictions
    return make_run(source, name, *open_data(settings, votes)).folder
