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
    """Make a run folder from another system's predictions, so that `hlv.compare` can judge it.

    Args:
        predictions: A DataFrame or file with `id` or `text`, and a column of probabilities for each class or
            one of hard labels. Its rows cover the test split, the dev split, both, or every item.
        *settings: KEY=VALUE strings. Give the `data` settings of the runs that it should be compared with.
        name: What reports call the system.
        votes: A DataFrame of votes, in place of the file that `data.path` names.

    Returns:
        The run folder.

    Example:
        >>> guesses = votes.drop_duplicates("item_id")[["item_id", "label"]]
        >>> folder = hlv.score(guesses, name="first vote", votes=votes)
        >>> (folder / "scores.json").is_file()
        True
    """
    import pandas as pd

    from hlv.config.data import open_votes
    from hlv.jobs.score import score as make_run

    if not isinstance(predictions, pd.DataFrame | Path | str):
        raise InputError("Predictions are a DataFrame or a file, with `id` or `text` and a column per class.")
    source = Path(predictions) if isinstance(predictions, str) else predictions
    return make_run(source, name, *open_votes(settings, votes)).folder
