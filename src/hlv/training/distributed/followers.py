"""The process of a rank other than 0. It does one fit and nothing else, and never outlives its parent."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import distributed

from hlv.core.console import messages
from hlv.core.errors import HlvError
from hlv.models.out_of_memory import memory_advice
from hlv.training.distributed.ranks import Rank
from hlv.training.signals import Stopped

PATIENCE_SECONDS = 60  # for a rank to leave by itself

# The pipe to the parent carries one word, "ready", and then nobody reads it. So before a follower imports
# anything, it points its standard output, on which NCCL logs, at standard error: a full pipe would block it.
_PROGRAM = f"import os; pipe = os.dup(1); os.dup2(2, 1); from {__name__} import _follow; _follow(pipe)"
_READY = b"\nready\n"  # on a line of its own, as Python's start-up files may have printed something


@contextmanager
def following(task: bytes, ranks: Sequence[Rank]) -> Iterator[list[subprocess.Popen]]:
    """A process on this machine for each rank, which calls the pickled `task` with `rank=...`."""
    shared = {"OMP_NUM_THREADS": str(torch.get_num_threads()), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-u", "-c", _PROGRAM]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    processes: list[Any] = [subprocess.Popen(command, env=os.environ | shared, **pipes) for _ in ranks]
    try:
        for process, rank in zip(processes, ranks, strict=True):
            with suppress(BrokenPipeError):  # `is_ready` will tell
                process.stdin.write(task + pickle.dumps(rank))
                process.stdin.flush()
        yield processes
    finally:
        for process in processes:
            try:
                process.communicate(timeout=PATIENCE_SECONDS)  # closing its input asks it to leave
            except subprocess.TimeoutExpired:
                process.kill()
                process.communicate()


def is_ready(process: Any) -> bool:
    """Waits until the process has its model, or has ended."""
    return _READY.lstrip() in iter(process.stdout.readline, b"")


class Others(NamedTuple):
    """What rank 0 can ask of the other ranks."""

    are_ready: Callable[[], bool]  # waits until all have their models, or one has failed
    one_failed: Callable[[], bool]


def leave_group() -> None:
    """Every rank calls this, as NCCL may wait for ever for one that has gone."""
    distributed.barrier()
    distributed.destroy_process_group()


def _follow(pipe_to_parent: int) -> None:
    leaving = threading.Event()

    def leave_with_parent() -> None:
        os.read(0, 1)  # returns when the parent has had enough, or ends, however it ends
        if not leaving.is_set():
            os._exit(0)

    try:
        task, rank = pickle.load(sys.stdin.buffer), pickle.load(sys.stdin.buffer)
        messages.quiet = True
        threading.Thread(target=leave_with_parent, daemon=True).start()
        with suppress(Stopped), memory_advice():
            task(rank=replace(rank, meet=partial(os.write, pipe_to_parent, _READY)))
        leaving.set()
        leave_group()
        os._exit(0)
    except HlvError as error:
        print(f"Rank {rank.index}: {error}", file=sys.stderr, flush=True)
    except Exception:
        traceback.print_exc()
    os._exit(1)  # without the clean-up at exit, which would wait for the other ranks
