"""Training from Python."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def train(*settings: str, votes: pd.DataFrame | None = None) -> Path:
    """Run one job, and return its run folder. `votes` takes the place of the file that `data=table` reads."""
    from hlv.config.data import open_data
    from hlv.jobs.train.job import Job
    from hlv.training.distributed.nodes import on_all_nodes

    config, data = open_data(settings, votes, one_job=True)
    job = Job.prepare(config, data)
    return (on_all_nodes(config["trainer"], job.run) or job).folder


def auto(
    source: Path | str | pd.DataFrame | None = None, *settings: str, votes: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Audit a file or DataFrame of votes, plan, train and report, and return `report.json`."""
    from hlv.jobs.auto import auto as run

    with as_user_error():
        return run(source, settings, votes)
