"""Being rank 0 of a fit: gathering the other ranks, and parting from them in order.

Lightning would start them by running the whole command again, multirun and all.
"""

import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from lightning.fabric.plugins.environments.lightning import find_free_network_port
from torch import distributed

from hlv.core.errors import HlvError, InputError
from hlv.training.distributed.followers import Others, following, is_ready, leave_group
from hlv.training.distributed.nodes import led
from hlv.training.distributed.ranks import Rank, restoring_rendezvous
from hlv.training.signals import Stopped


def first_rank(devices: int, nodes: int) -> Rank:
    """From the settings, and from how the command was started. A setting of 1 leaves it to the launcher."""
    if not (started := led.get()) or started.rank.count == 1:
        if nodes > 1:
            raise InputError(
                f"trainer.num_nodes={nodes} needs `hlv train` to be started on each node, by torchrun, srun "
                "or launcher=slurm."
            )
        return Rank(count=devices)
    rank = started.rank
    if nodes not in (1, rank.nodes) or devices not in (1, rank.per_node):
        raise InputError(
            f"The command was started for trainer.num_nodes={rank.nodes} trainer.devices={rank.per_node}, "
            f"and the settings say {nodes} and {devices}. Change them, or start one process for each device."
        )
    return rank


@contextmanager
def leading(rank: Rank, follow: Callable[..., Any]) -> Iterator[Rank]:
    """While other processes each call `follow(rank=...)`."""
    if rank.count == 1:
        yield rank
        return
    rank, task, nodes = replace(rank, port=find_free_network_port()), pickle.dumps(follow), led.get()
    started = nodes.sharing(task, rank.port) if nodes and nodes.rank.count > 1 else _here(task, rank)
    with started as others, restoring_rendezvous(), _process_group(), _watching(others):

        def meet() -> None:
            if not others.are_ready():
                raise HlvError("The process for another device stopped before training. Its output says why.")

        yield replace(rank, meet=meet)


@contextmanager
def _here(task: bytes, rank: Rank) -> Iterator[Others]:
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // rank.count, 1))
    try:
        with following(task, [replace(rank, index=index) for index in range(1, rank.count)]) as processes:
            yield Others(lambda: all(map(is_ready, processes)), lambda: any(one.poll() for one in processes))
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _watching(others: Others) -> Iterator[None]:
    """Ends the fit if another rank dies. Gloo notices that by itself, but NCCL would wait for it."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(1):
            if others.one_failed() and (group := distributed.group.WORLD):
                group.abort()
                return

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    except RuntimeError as error:
        time.sleep(1)  # a process's connections close a moment before it has ended
        if others.one_failed():
            raise HlvError(
                "The process for another device stopped in training. If its output does not say why, it was "
                "killed, perhaps for lack of memory. The same command resumes from the last checkpoint."
            ) from error
        raise
    finally:
        over.set()
        watcher.join()


@contextmanager
def _process_group() -> Iterator[None]:
    """Destroys the group that Lightning makes, while the other ranks are still there."""
    try:
        yield
        leave_group()
    except Stopped:
        leave_group()
        raise
    finally:
        if group := distributed.group.WORLD:  # after a failure, the others may be waiting for this rank
            group.abort()
            distributed.destroy_process_group()
