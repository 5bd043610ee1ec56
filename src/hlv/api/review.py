"""`hlv.review`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def review(
    run: Path | str,
    *settings: str,
    votes: pd.DataFrame | None = None,
    texts: pd.DataFrame | Path | str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    out: Path | str = "review",
) -> dict[str, pd.DataFrame]:
    """Show where a model fails, and list the votes and annotators that are most worth a look.

    Args:
        run: A run folder. With `folds` it covers every item, and otherwise dev and test.
        settings: Words such as `"data.groups=region"` for new groups, `"data.path=FILE"` if the data has
            moved, or `"fairness.flag=[CLASS]"`.
        votes: The run's votes, if it was trained on a DataFrame. One from `load_votes` will also do.
        texts: More texts that have no vote yet, to rank with the rest in `next`.
        text: The column of `texts` for each text field, where that is not plain.
        id: Its column of ids.
        out: A new or empty folder, into which each table is written as CSV.

    Returns:
        Six tables by name. `slices` has the words and topics on which the model is shown to be further from
        the crowd, `errors` its clearest errors, and `findings` the texts behind each slice and each finding
        about a group. `items` has the votes that may mislead or are contested, `annotators` who may vote
        at random, and `next` where one more vote is worth most.

    Example:
        >>> lists = hlv.review(run, out="first_review")
        >>> sorted(lists)
        ['annotators', 'errors', 'findings', 'items', 'next', 'slices']
    """
    from hlv.jobs.review.lists import review as write_lists

    with as_user_error():
        return write_lists(run, settings, votes=votes, texts=texts, out=out, text=text, id=id)
