"""hlv's Hydra sweeper. Hydra imports every plugin when it starts, so nothing heavy is imported here.

hlv composes a command's jobs itself. This sweeper only gets it the launcher that the settings name.
"""

from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class HlvSweeper(Sweeper):
    def __init__(self, **_settings: Any) -> None:
        """The settings are read from each job's own config, as a range can depend on its model."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> list[Any]:
        from hlv.jobs.multirun.launchers import waiting_jobs

        assert self.launcher
        return waiting_jobs.get()(self.launcher)
