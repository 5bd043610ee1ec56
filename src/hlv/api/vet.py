"""`hlv.vet`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def vet(source: Path | str | pd.DataFrame | None, *settings: str) -> dict[str, Any]:
    """Judge machine annotators, such as LLMs, against people's votes, and write `<out>/report`.

    Args:
        source: A file or DataFrame of votes, in any layout. With None, the settings name the data.
        *settings: KEY=VALUE strings. `data.machines=[NAME,...]` says which annotators or columns are
            machines, and `data.machine_file` names a table of their labels. `vet.epsilon` is how far below
            an annotator a machine may fall, and `vet.margin` is the margin that you want on the shares.

    Returns:
        The content of `report.json`. Its `machines` has each machine's verdict, scores, run folder and
        corrected shares, the best machine first.

    Example:
        >>> always = votes.assign(parrot=votes["label"].iloc[0])
        >>> report = hlv.vet(always, "data.machines=[parrot]")  # doctest: +ELLIPSIS
        ...
        >>> report["machines"][0]["verdict"]
        'no use'
    """
    from hlv.jobs.vet import vet as judge

    with as_user_error():
        return judge(source, settings)
