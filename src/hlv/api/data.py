"""Reading votes from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def load_votes(*settings: str, votes: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row per vote, as training sees them, whatever the layout of the file."""
    from hlv.config.data import open_votes
    from hlv.reading.sets.frame import as_frame

    return as_frame(open_votes(settings, votes)[1].corpus)


def audit(*settings: str, votes: pd.DataFrame | None = None) -> dict[str, Any]:
    """What `hlv audit --json` prints. `votes` takes the place of the file that `data=table` reads."""
    from hlv.config.data import open_votes
    from hlv.config.settings import weighting
    from hlv.jobs.audit import audit as describe

    config, data = open_votes(settings, votes)
    weighting(config, data.corpus)  # refuses weights that name an unknown class or group
    return describe(data.corpus)
