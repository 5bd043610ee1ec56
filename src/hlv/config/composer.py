"""From a command's words to the settings of each of its jobs. Each job is composed once, and only here."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import hydra
from omegaconf import DictConfig

from hlv.config import own_code, settings
from hlv.config.grid import combinations, divide, parse
from hlv.config.hydra_state import own_hydra
from hlv.config.presets import ROOT, hydra_errors

if TYPE_CHECKING:
    import pandas as pd

    from hlv.reading.sets.base import DataSet


@dataclass(frozen=True, eq=False)
class Composer:
    """What the jobs of one command share: their YAML files, and the data that has been read for them."""

    votes: pd.DataFrame | None = None  # in place of the file that `data=table` reads
    folder: Path = ROOT / "conf"
    name: str = "train"  # of the YAML file in `folder` that every job starts from
    _jobs: dict[tuple[str, ...], JobSettings] = field(default_factory=dict)
    _data: dict[str, DataSet] = field(default_factory=dict)

    def overrides(self, words: Sequence[str]) -> list[str]:
        """A user's words as Hydra's overrides."""
        overrides = settings.for_composing(words)
        if self.votes is None or "data.path=null" in overrides:
            return overrides
        return ["data=table", *overrides, "data.path=null"]

    def job(self, words: Sequence[str]) -> JobSettings:
        """The one job that these words describe."""
        overrides = tuple(self.overrides(words))
        if overrides not in self._jobs:
            with hydra_errors(overrides), own_hydra(self.folder):
                composed = hydra.compose(self.name, list(overrides), return_hydra_config=True)
            self._jobs[overrides] = JobSettings(self, overrides, composed, composed.hydra)
        return self._jobs[overrides]

    def hydra_settings(self, words: Sequence[str]) -> DictConfig:
        """The `hydra` section, which says whether these words are a multirun, and how its jobs are run."""
        shared = []
        for override in parse(divide(self.overrides(words))[0]):
            if not override.is_sweep_override():
                shared.append(str(override.input_line))
            elif override.is_discrete_sweep() and "." not in override.key_or_group:
                # Other words may name settings that only the chosen groups have.
                shared += combinations([str(override.input_line)])[0]
        return self.job(shared).hydra

    def jobs(self, words: Sequence[str]) -> list[JobSettings]:
        """A job for each combination of the comma-separated values, less any ranges that a sweep searches."""
        overrides, sweeper = self.overrides(words), self.hydra_settings(words).sweeper
        if sweeper.get("n_trials") is not None:
            grid, _ = divide(overrides)
        else:  # an experiment's YAML file lists its grid in `params`
            with hydra_errors(overrides):
                grid = [f"{key}={values}" for key, values in sweeper.get("params", {}).items()] + overrides
        return [self.job(job) for job in combinations(grid)]

    def data(self, config: settings.Config) -> DataSet:
        """The data that a job's settings name, in its folds. Built-in data sets come without torch."""
        from hlv.config.data import for_reading, unread_data  # a misspelt setting does not wait for pandas
        from hlv.reading.sets.base import forget_corpora

        readable = for_reading(config)
        unread = unread_data(readable)
        config["data"] |= {key: value for key, value in readable["data"].items() if key != "_target_"}
        key = repr(config["data"])
        if key not in self._data:
            if own_code.fingerprint(unread):
                forget_corpora()
            self._data[key] = unread_data(readable, self.votes)
        return self._data[key].in_folds(config.get("folds"))


@dataclass(frozen=True, eq=False)
class JobSettings:
    """One job as it was asked for. No file of data has been opened for it yet."""

    composer: Composer
    words: tuple[str, ...]  # with which another process can compose the same job
    composed: DictConfig  # with its interpolations, which follow the values that a sweep's trial sets
    hydra: DictConfig  # the settings of Hydra itself, such as its launcher and sweeper

    @property
    def config(self) -> settings.Config:
        """The checked, plain settings, as a copy that the caller may change."""
        return deepcopy(self._config)

    @property
    def config_dirs(self) -> tuple[Path, ...]:
        """The user's own folders of YAML files, which `--config-dir` names."""
        return tuple(settings.config_dirs(self.hydra))

    def with_words(self, *words: str) -> JobSettings:
        return self.composer.job([*self.words, *words])

    @cached_property
    def _config(self) -> settings.Config:
        return settings.resolve(self.composed)
