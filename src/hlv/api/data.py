"""Reading votes from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def load_votes(*settings: str, votes: pd.DataFrame | None = None) -> pd.DataFrame:
    """Read votes as training sees them, whatever the layout of their file.

    Args:
        *settings: `KEY=VALUE` strings, as on the command line, such as `"data=table"` and `"data.path=FILE"`.
        votes: A DataFrame or a Hugging Face `Dataset` to read in place of a file.

    Returns:
        A row per vote: `id`, `split`, `text` (then `pair`, `text_3` and so on), `annotator` and `label`, with
        any `cluster`, `group:<name>`, `trait:<name>` and `machine:<name>`, and `repeats` if the file states
        some vote twice. An item that only machines labelled has one row, with no label. The frame remembers
        the order of its classes, so it reads back as the same data wherever `votes=` is taken.

    Example:
        >>> frame = hlv.load_votes("data=table", "data.path=votes.csv")
        >>> list(frame.columns)
        ['id', 'split', 'text', 'annotator', 'label']
    """
    from hlv.config.data import open_votes
    from hlv.reading.sets.frame import as_frame

    config, data = open_votes(settings, votes)
    return as_frame(data.corpus, {name: value for name, value in config["data"].items() if value is not None})


def audit(*settings: str, votes: pd.DataFrame | None = None) -> dict[str, Any]:
    """Describe and check a data set, with no model.

    Args:
        *settings: `KEY=VALUE` strings, as on the command line.
        votes: A DataFrame or a Hugging Face `Dataset` to read in place of a file.

    Returns:
        What `hlv audit --json` prints: counts, agreement, splits, groups, `doubts` about the reading, the
        `methods` that suit the data, and `cautions`. It holds no item's text.

    Example:
        >>> found = hlv.audit(votes=votes)
        >>> found["votes"] == len(votes)
        True
    """
    from hlv.config.data import open_votes
    from hlv.jobs.audit import audit as describe

    config, data = open_votes(settings, votes)
    return describe(data.corpus, config)
