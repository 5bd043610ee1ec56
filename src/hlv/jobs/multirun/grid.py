"""A command's jobs as settings, and the mistakes in them that show without torch, which is slow to load."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from hlv.config import settings
from hlv.config.data import data_of, for_reading
from hlv.core.errors import InputError


def check_early(config: settings.Config) -> None:
    """A part of what `Job.prepare` checks. The data that is read here is kept for the job."""
    config = deepcopy(config)
    settings.build(config, "model")
    settings.build(config, "logger")
    corpus = data_of(for_reading(config)).corpus
    if corpus.folds or "dev" in corpus.splits:
        settings.check_objective(config, corpus, "test" if corpus.folds else "dev")
    settings.weighting(config, corpus)


@dataclass(frozen=True)
class Grid:
    loader: ConfigLoader
    config: DictConfig
    resolved: dict[tuple[str, ...], settings.Config]  # kept, as composing is slow

    def grid(self, arguments: Sequence[str]) -> list[list[str]]:
        """The overrides of each job: every combination of the comma-separated values."""
        overrides = OverridesParser.create(config_loader=self.loader).parse_overrides(list(arguments))
        if ranges := [override.input_line for override in overrides if override.is_interval_sweep()]:
            raise InputError(
                f"{ranges[0]} is a range to search. Add sweeps=lr_batch, or hydra.sweeper.n_trials=N."
            )
        return [list(job) for job in BasicSweeper.split_arguments(overrides, None)[0]]

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        return self.loader.load_sweep_config(self.config, list(overrides))

    def resolve(self, overrides: Sequence[str]) -> settings.Config:
        if (key := tuple(overrides)) not in self.resolved:
            self.resolved[key] = settings.resolve(self.compose(overrides))
        return deepcopy(self.resolved[key])
