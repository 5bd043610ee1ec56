"""Jobs as one Slurm array, each with its own outcome.

Hydra's launcher gives up on all the jobs when one has no result. It also asks `sacct`, and so waits for
ever for a cancelled job on a cluster without accounting. Its settings and its work within a job are kept.
"""

import io
import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import fields
from itertools import count
from typing import Any

import submitit
from hydra.core.singleton import Singleton
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.jobs.multirun.failures import Failure

_AGAIN = "The same command carries on from its checkpoint"
_ENDINGS = {
    "CANCELLED": f"was cancelled, and is not submitted again. {_AGAIN}",
    "TIMEOUT": f"ran out of time: see hydra.launcher.timeout_min and max_num_timeout. {_AGAIN}",
    "OUT_OF_MEMORY": "ran out of memory. Raise hydra.launcher.mem_gb",
    "PREEMPTED": f"was pre-empted, and Slurm would not requeue it. {_AGAIN}",
    **{state: f"ended as {state}" for state in ("FAILED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE")},
    "COMPLETED": "ended without a result",
    "GONE": "left the queue without a result, and is not submitted again",
}
_SILENT_LOOKS = 5  # in a row, after which a busy controller is no longer the likely cause
_LONGEST_PAUSE = 20  # seconds between looks at the queue
_DISK_SECONDS = 60  # for which a shared disk may hide a finished job's result


def run_on_slurm(launcher: Any, grid: Sequence[Sequence[str]], first: int) -> list[Any]:
    """Each job's result, or its Failure. Only a pre-empted one is put back in the queue."""
    jobs = _submit(launcher, grid, first)
    logs = jobs[0].paths.folder.parent
    array = jobs[0].job_id.partition("_")[0]
    note(f"Slurm has {len(jobs)} to run, with logs in {logs}. `scancel {array}` stops them; Ctrl-C does not.")
    outcomes: dict[str, Any] = {}
    seen = {job.job_id: time.monotonic() for job in jobs}  # when each was last known not to have ended
    silent = 0  # how many times in a row `squeue` has failed
    for looks in count(1):
        states = _states()
        silent = 0 if states is not None else silent + 1
        if silent == _SILENT_LOOKS:
            warn("`squeue` keeps failing, so a cancelled or killed job will go unnoticed. Still waiting.")
        for job in (job for job in jobs if job.job_id not in outcomes):
            state = "UNKNOWN" if states is None else states.get(job.job_id, "GONE")
            if job.paths.result_pickle.exists():
                outcomes[job.job_id] = _result(job)
            elif state == "PREEMPTED" and _slurm("scontrol", "requeue", job.job_id) is not None:
                note(f"Slurm job {job.job_id} was pre-empted, and is back in the queue.")
            elif state not in _ENDINGS:
                seen[job.job_id] = time.monotonic()
            elif state not in ("COMPLETED", "GONE") or time.monotonic() - seen[job.job_id] > _DISK_SECONDS:
                outcomes[job.job_id] = _failure(job, state)
        if len(outcomes) == len(jobs):
            break
        time.sleep(min(looks / 5, _LONGEST_PAUSE))  # short jobs are noticed soon, and long ones cost little
    return [outcomes[job.job_id] for job in jobs]


def _submit(launcher: Any, grid: Sequence[Sequence[str]], first: int) -> list[Any]:
    """The first task of each job, which is rank 0."""
    given, common = dict(launcher.params), {field.name for field in fields(BaseQueueConf)}
    folder, timeouts = given.pop("submitit_folder"), given.pop("max_num_timeout")
    trainer = launcher.config.trainer
    if trainer.get("num_nodes", 1) == 1:
        if given["nodes"] * given["tasks_per_node"] > 1:
            raise InputError(
                "Each of Slurm's tasks would run the same job. Set trainer.num_nodes and trainer.devices, in "
                "place of hydra.launcher.nodes and hydra.launcher.tasks_per_node."
            )
    elif given["tasks_per_node"] == 1 and isinstance(trainer.devices, int):
        given["tasks_per_node"] = trainer.devices
    if (gpus := given["gpus_per_node"]) and isinstance(trainer.devices, int) and gpus < trainer.devices:
        raise InputError(
            f"trainer.devices={trainer.devices}, but a node would get {gpus} from Slurm. "
            f"Add hydra.launcher.gpus_per_node={trainer.devices}, or null for CPUs."
        )
    calls = [
        (list(overrides), "hydra.sweep.dir", number, f"job_id_for_{number}", Singleton.get_state())
        for number, overrides in enumerate(grid, first)
    ]
    try:
        executor = submitit.AutoExecutor(folder, cluster="slurm", slurm_max_num_timeout=timeouts)
        executor.update_parameters(**{key if key in common else f"slurm_{key}": given[key] for key in given})
        with redirect_stderr(io.StringIO()):  # a refusal is both printed and raised
            return [job.task(0) for job in executor.map_array(launcher, *zip(*calls, strict=True))]
    except RuntimeError as error:
        raise InputError(
            f"Slurm did not take the jobs: {' '.join(str(error).split())}\n"
            "Check hydra.launcher.partition, and others such as account and gpus_per_node, against `sinfo`."
        ) from None


def _states() -> dict[str, str] | None:
    """Of the user's jobs, which Slurm forgets some minutes after they end. None if it does not answer."""
    columns = "--Format=JobArrayID:64,State:32,PreemptTime:32"
    if (listed := _slurm("squeue", "--me", "--all", "--array", "--states=all", "-h", columns)) is None:
        return None
    # A job that saves its checkpoint and leaves within the grace time of a pre-emption counts as failed.
    return {
        job: "PREEMPTED" if state == "FAILED" and any(map(str.isdigit, preempted)) else state
        for job, state, preempted in (line.split(maxsplit=2) for line in listed.splitlines())
    }


def _slurm(*command: str) -> str | None:
    unfiltered = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    done = subprocess.run(command, capture_output=True, text=True, env=unfiltered, check=False)
    return None if done.returncode else done.stdout


def _result(job: Any) -> Any:
    try:
        result = job.result().return_value
    except Exception:
        return _failure(job, "FAILED")
    return _failure(job, "TIMEOUT") if isinstance(result, Failure) and _used_up_its_time(job) else result


def _used_up_its_time(job: Any) -> bool:
    return "timed-out too many times" in (job.stdout() or "")  # submitit's words


def _failure(job: Any, state: str) -> Failure:
    if job.paths.stderr.exists():
        ending = f"{_ENDINGS['TIMEOUT' if _used_up_its_time(job) else state]}. Its log is {job.paths.stderr}"
    elif state in ("FAILED", "COMPLETED"):
        ending = "ended, and left no log. Put `out` on a disk that all nodes share."
    else:  # Slurm keeps no record of an array's task that is cancelled while it waits
        ending = f"{_ENDINGS['CANCELLED' if state == 'GONE' else state]}."
    return Failure(f"Slurm job {job.job_id} {ending}", 1)
