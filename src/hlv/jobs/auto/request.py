"""What the user asked of `hlv auto`, with their data read as the plan will read it. No torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.config import settings
from hlv.config.composer import Composer
from hlv.config.data import for_reading, naming_file, unread_data
from hlv.config.grid import combinations, divide, key_of
from hlv.config.kept_votes import kept_in_file
from hlv.core.console import quietly
from hlv.core.errors import InputError
from hlv.core.labels import looks_like_scale
from hlv.core.splits import SHARES
from hlv.core.votes import Corpus
from hlv.reading.sets.base import DataSet
from hlv.training.trainer_settings import check_trainer

FOLDS = 5
ENOUGH_TO_TEST = 800
"""With fewer test items than this, every item is tested instead."""
_PLANNED = ("method", "model.lora", "sweeps", "hydra.sweeper", "hydra/", "hydra.launcher")
"""Settings that may make sense only beside the plan's own words."""


@dataclass(frozen=True, eq=False)
class Request:
    words: list[str]  # the user's own, after those that name the data, and without `time`
    seconds: float | None  # the budget
    composer: Composer
    config: settings.Config  # what those words give without a plan
    corpus: Corpus
    takes_scale: bool  # whether the plan reads the classes as a scale, which the user did not ask for

    def sets(self, *keys: str) -> bool:
        """Whether the user gave any of these settings."""
        return any(key_of(word) in keys for word in settings.expand(self.words))


def read_request(
    source: Path | str | pd.DataFrame | None, words: Sequence[str], votes: pd.DataFrame | None = None
) -> Request:
    if isinstance(source, str) and "=" in source and not Path(source).exists():
        words, source = [source, *words], None
    if not all(isinstance(one, str) for one in words):
        raise InputError("After the file or DataFrame, each setting is a KEY=VALUE string of its own.")
    seconds = _seconds([one.partition("=")[2] for one in words if key_of(one) == "time"])
    given = _with_data(source, votes, [_for_a_multirun(one) for one in words if key_of(one) != "time"])

    composer = Composer()
    first_job = combinations(divide(composer.overrides(given))[0])[0]
    unplanned = [one for one in first_job if not key_of(one).startswith(_PLANNED)]
    config = composer.job(unplanned).config
    check_trainer(config["trainer"])
    if "folds" not in map(key_of, unplanned) and not config["folds"]:
        config["folds"] = _folds_for(unread_data(for_reading(config)))
    corpus = composer.data(config).corpus

    takes_scale = config["data"].get("ordered", False) is None and looks_like_scale(corpus.labels)
    if takes_scale:
        config = composer.job([*unplanned, "data.ordered=true"]).config | {"folds": config["folds"]}
        with quietly():  # it has just been described
            corpus = composer.data(config).corpus
    return Request(given, seconds, composer, config, corpus, takes_scale)


def _for_a_multirun(word: str) -> str:
    """Only the stack has `method.encoders`, so the plan's other methods would refuse it."""
    return f"+suggested.encoders={word.partition('=')[2]}" if key_of(word) == "method.encoders" else word


def _folds_for(data: DataSet) -> int | None:
    if data.shares:
        return None
    items = data.vote_table().items
    tested = (items["split"] == "test").sum() if "split" in items else len(items) * SHARES[-1] / sum(SHARES)
    return FOLDS if min(tested, data.limit or tested) < ENOUGH_TO_TEST else None


def _seconds(times: list[str]) -> float | None:
    if not times or times[-1] == "null":
        return None
    text = times[-1].strip("'\"")
    span = pd.to_timedelta(f"{text}s" if text[-1:].isdigit() else text, errors="coerce")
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
