"""hlv's Hydra sweeper. Hydra imports every plugin when it starts, so nothing heavy is imported here."""

from functools import partial
from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class HlvSweeper(Sweeper):
    def __init__(self, **_settings: Any) -> None:
        """The settings are read from each job's own config, as a range can depend on its model."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.config = hydra_context, config
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        from hlv.jobs.multirun.grid import Grid, check_early

        assert self.hydra_context and self.config and self.launcher
        jobs, options = Grid(self.hydra_context.config_loader, self.config, {}), self.config.hydra.sweeper
        if options.n_trials is None:
            grid = jobs.grid([*(f"{key}={values}" for key, values in options.params.items()), *arguments])
        else:
            from hlv.jobs.tuning.space import divide

            grid = jobs.grid(divide(arguments)[0])
        for config in [jobs.resolve(overrides) for overrides in grid]:
            check_early(config)

        from hlv.jobs.multirun.runner import Multirun
        from hlv.training.distributed.nodes import on_all_nodes

        multirun = Multirun(jobs.loader, jobs.config, jobs.resolved, self.launcher)
        if options.n_trials is None:
            work = partial(multirun.run, grid)
        else:
            from hlv.jobs.tuning.sweep import sweep

            work = partial(sweep, multirun, arguments)
        on_all_nodes(jobs.resolve(grid[0])["trainer"], work)
