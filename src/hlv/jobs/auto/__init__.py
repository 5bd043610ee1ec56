"""From a file of votes to a verdict: audit it, choose a multirun, say which, and run it.

What needs torch is imported once the settings have been read, so that a misspelt one does not wait for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from hlv.config import settings
from hlv.config.composer import Composer
from hlv.config.data import for_reading, naming_file, unread_data
from hlv.config.grid import combinations, divide, key_of
from hlv.config.kept_votes import kept_in_file
from hlv.core.errors import InputError
from hlv.jobs.audit import audit
from hlv.jobs.multirun.command import multirun
from hlv.training.trainer_settings import check_trainer

if TYPE_CHECKING:
    from hlv.jobs.auto.cost import Estimator
    from hlv.jobs.auto.plan import Plan

_PLANNED = ("method", "model.lora", "sweeps", "hydra.sweeper", "hydra/", "hydra.launcher")
"""Settings that may make sense only beside the plan's own words."""


def auto(source: Path | str | pd.DataFrame | None, words: Sequence[str], votes: pd.DataFrame | None) -> Any:
    """The content of `report.json`."""
    plan, estimate = make_plan(source, words, votes)

    from hlv.jobs.auto.more_labels import store_learning_curve

    return multirun(
        estimate.composer, plan.words, lambda outcome: store_learning_curve(outcome, estimate.hardware)
    )


def make_plan(
    source: Path | str | pd.DataFrame | None, words: Sequence[str], votes: pd.DataFrame | None = None
) -> tuple[Plan, Estimator]:
    """Audit the data, choose the plan, and print both."""
    if isinstance(source, str) and "=" in source and not Path(source).exists():
        words, source = [source, *words], None
    if not all(isinstance(one, str) for one in words):
        raise InputError("After the file or DataFrame, each setting is a KEY=VALUE string of its own.")
    given = [one for one in words if key_of(one) != "time"]
    seconds = _seconds([one.partition("=")[2] for one in words if key_of(one) == "time"])
    given, composer = _with_data(source, votes, given), Composer()
    first_job = combinations(divide(composer.overrides(given))[0])[0]
    unplanned = [one for one in first_job if not key_of(one).startswith(_PLANNED)]
    unread_data(for_reading(composer.job(unplanned).config))

    from hlv.jobs.auto.announcing import announce
    from hlv.jobs.auto.cost import Estimator
    from hlv.jobs.auto.plan import choose, choose_folds
    from hlv.models.language import language_of
    from hlv.training.trainer import find_hardware

    config = composer.job([one for one in unplanned if not key_of(one).startswith("model")]).config
    data = unread_data(for_reading(config))
    data = data.in_folds(choose_folds(config, data, given))
    found, language = audit(data.corpus), language_of(data.corpus)
    check_trainer(config["trainer"])
    estimate = Estimator(data.corpus, find_hardware(config["trainer"])[0], composer)
    plan = choose(estimate, found, language, given, seconds)
    announce(plan, estimate, found, language, seconds)
    return plan, estimate


def _seconds(times: list[str]) -> float | None:
    if not times or times[-1] == "null":
        return None
    text = times[-1].strip("'\"")
    span = pd.to_timedelta(text + "s" * text[-1:].isdigit(), errors="coerce")
    if not span > pd.Timedelta(0):
        raise InputError(f"time={text} is not a length of time. Write it as time=90s, time=10m or time=2h.")
    return span.total_seconds()


def _with_data(source: Any, votes: Any, given: list[str]) -> list[str]:
    """The user's words, after those that name their file or DataFrame."""
    if source is not None and votes is not None:
        raise InputError("Give the votes once: as a file, as a DataFrame, or in votes=.")
    if isinstance(source, Path | str):
        return [*naming_file(source, settings.expand(given)), *given]
    if (frame := source if votes is None else votes) is not None:
        return kept_in_file(frame, given)
    if "data" not in map(key_of, settings.expand(given)):
        raise InputError("Name a file of votes, as in `hlv auto votes.csv`, or a data set, as in data=demo.")
    return given
