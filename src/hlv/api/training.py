"""Training from Python."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def train(*settings: str, votes: pd.DataFrame | None = None) -> Path:
    """Train and score one model, as `hlv train` does. A run that has finished already is not trained again.

    Args:
        *settings: KEY=VALUE strings, as on the command line.
        votes: A DataFrame or Hugging Face `Dataset` of votes, in place of the file that `data=table` reads.

    Returns:
        The run folder.

    Example:
        >>> folder = hlv.train("method=ngrams", "logger=none", votes=votes)
        >>> (folder / "scores.json").is_file()
        True
    """
    from hlv.config.composer import Composer
    from hlv.jobs.multirun.command import train_one
    from hlv.jobs.runs.again import relate_to_earlier

    with as_user_error():
        folder, run = train_one(Composer(votes).job(settings))
        if run:
            relate_to_earlier(settings, [folder])
    return folder


def multirun(*settings: str, votes: pd.DataFrame | None = None) -> dict[str, Any]:
    """Run a grid or a sweep, and compare its runs, as `hlv train -m` does.

    Args:
        *settings: KEY=VALUE strings, as on the command line. Each comma-separated value gets a job.
        votes: A DataFrame or Hugging Face `Dataset` of votes, in place of the file that `data=table` reads.
            With a `launcher`, it is saved in `out` for the jobs' processes to read.

    Returns:
        The content of `report.json`.

    Example:
        >>> report = hlv.multirun("method=ngrams,prior", "logger=none", "out=grid", votes=votes)
        >>> sorted({variant["method"] for variant in report["studies"][0]["variants"]})
        ['ngrams', 'prior']
    """
    from hlv.config.composer import Composer
    from hlv.config.kept_votes import kept_in_file
    from hlv.jobs.multirun.command import multirun as run
    from hlv.jobs.multirun.launchers import needs_launcher
    from hlv.jobs.runs.again import relate_to_earlier

    with as_user_error():
        composer, words = Composer(votes), list(settings)
        if votes is not None and needs_launcher(composer.jobs(words)[0]):
            composer, words = Composer(), kept_in_file(votes, words)
        return run(composer, words, lambda outcome: relate_to_earlier(settings, outcome.finished)) or {}


def auto(
    source: Path | str | pd.DataFrame | None = None, *settings: str, votes: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Audit the votes, choose a plan that suits them and this machine, train, and report, as `hlv auto` does.

    Args:
        source: A file of votes, a DataFrame or a Hugging Face `Dataset`. The last two are saved in `out`.
        *settings: KEY=VALUE strings, which override the plan. `time=30m` allows a more thorough one.
        votes: Another way to give a DataFrame, as in `hlv.train`.

    Returns:
        The content of `report.json`.

    Example:
        >>> report = hlv.auto("votes.csv", "method=ngrams", "seed=0", "logger=none", "out=auto")
        >>> report["studies"][0]["summary"]["pick"]
        'ngrams'
    """
    from hlv.jobs.auto import auto as run

    with as_user_error():
        return run(source, settings, votes)
