"""Handing jobs to one of Hydra's launchers, which runs them in other processes or on a cluster."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from hydra.core.hydra_config import HydraConfig
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig

from hlv.config.composer import Composer, JobSettings
from hlv.config.hydra_state import own_hydra
from hlv.config.presets import hydra_errors
from hlv.core.errors import InputError
from hlv.core.process import take_over
from hlv.jobs.multirun.failures import Failure

Result = TypeVar("Result")

waiting_jobs: ContextVar[Callable[[Launcher], list[Any]]] = ContextVar("waiting_jobs")
"""Hydra makes a launcher only for a sweeper. hlv's sweeper passes the launcher on to this function."""


def needs_launcher(job: JobSettings) -> bool:
    """Whether the job asks for something that only a launcher does. Other jobs run in this process."""
    context = job.hydra
    changes_process = context.job.chdir or context.job.env_set
    return bool(not _is_basic(job) or context.callbacks or changes_process)


def launch(jobs: Sequence[JobSettings], first: int = 0) -> list[Any]:
    """Each job's result, or its Failure. `first` is the number of the first job, from 0."""
    from hlv.training.distributed.nodes import led

    model = jobs[0]
    if led.get() and not _is_basic(model):
        raise InputError("torchrun or srun has started this command's processes, so leave out `launcher`.")
    # A launcher gives each job the command's `hydra` settings by itself, and must not get them twice.
    shared = [word for word in model.words if word.lstrip("+~").startswith("hydra")]
    shared = [word for word in shared if all(word in job.words for job in jobs)]
    grid = [[word for word in job.words if word not in shared] for job in jobs]
    token = waiting_jobs.set(lambda launcher: _launch(launcher, grid, first))
    try:
        with hydra_errors(model.words), own_hydra(model.composer.folder) as app:
            words = [*model.words, "hydra.mode=MULTIRUN"]
            return app.multirun(model.composer.name, launched_job, words, with_log_configuration=False)
    finally:
        waiting_jobs.reset(token)


def launched_job(composed: DictConfig) -> Any:
    """What a launcher calls for each job, or each worker of a study, perhaps in another process."""
    from hlv.jobs.multirun.runner import attempt
    from hlv.training.distributed.sharing import take_share

    context: Any = HydraConfig.get()
    if waiting_jobs.get(None) is None:  # this process was started for the job
        take_over()
    if "n_jobs" in context.launcher:
        take_share(context.launcher.n_jobs, Path(context.sweep.dir))
    job = JobSettings(Composer(), (), composed, context)
    if study := context.sweeper.get("_study"):
        from hlv.jobs.tuning.worker import work

        return on_first_rank(composed.trainer, lambda: work(job, study))
    return on_first_rank(composed.trainer, lambda: attempt(job, context.job.num))


def on_first_rank(trainer: Mapping[str, Any], work: Callable[[], Result]) -> Result | None:
    """Do the work. Under torchrun or srun only rank 0 does; the others help with its fits, and get None."""
    if not {"TORCHELASTIC_RUN_ID", "SLURM_STEP_NUM_TASKS"} & set(os.environ):
        return work()  # without loading torch
    from hlv.training.distributed.nodes import on_all_nodes

    return on_all_nodes(trainer, work)


def _is_basic(job: JobSettings) -> bool:
    return job.hydra.launcher["_target_"].endswith("BasicLauncher")


def _launch(launcher: Launcher, grid: Sequence[Sequence[str]], first: int) -> list[Any]:
    if type(launcher).__name__ == "SlurmLauncher":
        from hlv.jobs.multirun.slurm import run_on_slurm

        return run_on_slurm(launcher, grid, first)
    try:
        results = launcher.launch(grid, first)
    except RuntimeError as error:
        # When one job's process dies, a launcher gives up on all. Halving finds that job, and costs
        # little, as finished jobs are skipped and the others resume.
        if (half := len(grid) // 2) == 0:
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"
            return [Failure(f"Its process did not finish, perhaps for lack of memory or time ({cause})", 1)]
        return [*_launch(launcher, grid[:half], first), *_launch(launcher, grid[half:], first + half)]
    return [result.return_value for result in results]
