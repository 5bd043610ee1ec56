"""Dividing one machine's cores and GPUs among jobs that run side by side."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch
from filelock import BaseFileLock, FileLock, Timeout


def gpus_of(slot: int, slots: int, gpus: list[str]) -> list[str]:
    """An equal part each. With more jobs than GPUs, they share in turn."""
    each = len(gpus) // slots
    return gpus[slot * each : (slot + 1) * each] if each else gpus[slot % len(gpus) :][:1]


@cache  # a process keeps its share, and so the lock, for all its jobs
def take_share(slots: int, folder: Path) -> BaseFileLock | None:
    """Call before CUDA is first used. `slots` follows joblib, where -1 is one for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    slots = max(cores + 1 + slots, 1) if slots < 0 else slots
    torch.set_num_threads(min(torch.get_num_threads(), max(cores // slots, 1)))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = visible.split(",") if visible else [str(index) for index in range(torch.cuda.device_count())]
    for slot in range(slots if gpus else 0):
        with suppress(Timeout):
            lock = FileLock(folder / f"slot-{os.getppid()}-{slot}.lock")
            lock.acquire(blocking=False)
            os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(gpus_of(slot, slots, gpus))
            return lock
    return None
