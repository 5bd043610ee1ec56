"""Sharing a study's budget exactly among workers, any of which may be killed.

A trial uses the budget once it completes, is pruned, or fails by its own doing. One whose worker died is
closed as failed with no `failure` attribute, and another takes its place.
"""

import itertools
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from optuna import Study, Trial
from optuna.exceptions import UpdateFinishedTrialError
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState

from hlv.core.hashing import digest

BEAT_SECONDS = 5.0
SILENCE_SECONDS = 90.0


def is_spent(trial: FrozenTrial) -> bool:
    if trial.state == TrialState.FAIL:
        return "failure" in trial.user_attrs
    return trial.state.is_finished()


def claims(study: Study, storage: BaseStorage, budget: int) -> Iterator[Trial]:
    """Trials to run, until the budget is spent. While others hold the last ones, waits in case they die."""
    heard: dict[int, tuple[object, float]] = {}
    while True:
        for running in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            if _is_dead(running, heard):
                abandon(study, storage, running.number, "its worker was killed")
        trials = study.get_trials(deepcopy=False)
        if sum(map(is_spent, trials)) >= budget:
            return
        if _held(trials) >= budget:
            time.sleep(0.5)
            continue
        trial = study.ask()
        trial.set_user_attr("worker", _identity(os.getpid()))
        # Numbers are unique, so of two workers that asked for the last place, both can tell who has it.
        if (
            _held([other for other in study.get_trials(deepcopy=False) if other.number < trial.number])
            >= budget
        ):
            abandon(study, storage, trial.number, "another worker had taken the last place")
        else:
            yield trial


def abandon(study: Study, storage: BaseStorage, number: int, reason: str) -> None:
    """Close a trial without charging the budget."""
    with suppress(UpdateFinishedTrialError):
        study_id = storage.get_study_id_from_name(study.study_name)
        trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, number)
        storage.set_trial_user_attr(trial_id, "abandoned", reason)
        study.tell(number, state=TrialState.FAIL, skip_if_finished=True)


def _held(trials: list[FrozenTrial]) -> int:
    """How many places of the budget are spent, or are taken by trials that are running."""
    return sum(is_spent(trial) or trial.state == TrialState.RUNNING for trial in trials)


def _identity(pid: int) -> list[object]:
    """What tells a process from all others, although process ids are reused: machine, id and start time."""
    machine = [socket.gethostname(), psutil.Process(1).create_time() if psutil.pid_exists(1) else 0]
    return [digest(machine), pid, round(psutil.Process(pid).create_time())]


def _is_dead(trial: FrozenTrial, heard: dict[int, tuple[object, float]]) -> bool:
    """Whether a running trial's worker has died. On this machine its process can be looked up.

    For one elsewhere, `heard` keeps each trial's last heartbeat, and when it was first seen by our own clock.
    """
    machine, pid, started = trial.user_attrs.get("worker", (None, None, None))
    if machine == _identity(os.getpid())[0]:
        try:
            process = psutil.Process(pid)
            return abs(process.create_time() - started) > 2 or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True
    beat = trial.user_attrs.get("beat")
    if trial.number not in heard or heard[trial.number][0] != beat:
        heard[trial.number] = beat, time.monotonic()
    return time.monotonic() - heard[trial.number][1] > SILENCE_SECONDS


@contextmanager
def beating(trial: Trial) -> Iterator[None]:
    """Keep a heartbeat on the trial, by which workers on other machines know that this one is alive."""
    stop = threading.Event()

    def beat() -> None:
        for count in itertools.count():
            if stop.wait(BEAT_SECONDS):
                return
            with suppress(Exception):  # a beat that is lost is made up for by the next
                trial.set_user_attr("beat", count)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
