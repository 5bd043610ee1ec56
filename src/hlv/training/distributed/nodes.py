"""One command that `torchrun` or `srun` has started once for each device, on one node or several.

Rank 0 runs the command, multirun and all. Each other process waits for its fits, and starts a follower for
each, so a fit that fails leaves nothing behind for the next. They talk through torch's key-value store.
"""

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

from lightning.pytorch.plugins.environments import SLURMEnvironment
from torch import distributed

from hlv.core.errors import HlvError, InputError
from hlv.training.distributed.followers import PATIENCE_SECONDS, Others, following, is_ready
from hlv.training.distributed.ranks import Rank, restoring_rendezvous
from hlv.training.signals import stop_signals
from hlv.training.trainer_settings import check_trainer

Result = TypeVar("Result")

_CHUNK = 2**22  # the store takes no more than 8 MB at a time
_LOADING_SECONDS = 1800  # that another rank may take longer than rank 0 to load its model


@dataclass
class Nodes:
    """This process's rank, and the store through which rank 0 hands out fits."""

    rank: Rank
    store: distributed.Store
    turn: int = 0  # counts rank 0's requests to the others: one for each fit, and a last one to leave

    @contextmanager
    def sharing(self, task: bytes, port: int) -> Iterator[Others]:
        """Have the others do a fit."""
        self.turn += 1
        for start in range(0, len(task), _CHUNK):
            self.store.append(self._key("task"), task[start : start + _CHUNK])  # type: ignore[attr-defined]
        self._set("port", str(port))
        try:
            failed = partial(self._has, "failed")
            yield Others(lambda: self._all("loaded", _LOADING_SECONDS) and not failed(), failed)
        finally:
            self._set("over")
            if self._all("left", 2 * PATIENCE_SECONDS):
                self.store.delete_key(self._key("task"))

    def dismiss(self) -> None:
        self.turn += 1
        self._set("port", "")
        self._all("left", PATIENCE_SECONDS)  # the store may end with this process

    def serve(self) -> None:
        while True:
            self.turn += 1
            _wait(lambda: self._has("port"))
            if port := self.store.get(self._key("port")):
                self._follow(replace(self.rank, port=int(port)))
            self.store.add(self._key("left"), 1)
            if not port:
                return

    def _follow(self, rank: Rank) -> None:
        with following(self.store.get(self._key("task")), [rank]) as [process]:
            handlers = {n: signal.signal(n, lambda n, _: process.send_signal(n)) for n in stop_signals()}
            try:
                if not is_ready(process):
                    self._set("failed")
                self.store.add(self._key("loaded"), 1)
                _wait(lambda: self._has("over") or bool(process.poll()))
                if process.returncode:
                    self._set("failed")
                    _wait(lambda: self._has("over"))
            finally:
                for number, handler in handlers.items():
                    signal.signal(number, handler)

    def _key(self, name: str) -> str:
        return f"hlv/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{self.turn}/{name}"

    def _set(self, name: str, value: str = "yes") -> None:
        self.store.set(self._key(name), value)

    def _has(self, name: str) -> bool:
        return self.store.check([self._key(name)])

    def _all(self, name: str, seconds: float) -> bool:
        return _wait(lambda: self.store.add(self._key(name), 0) == self.rank.count - 1, seconds)


def _wait(condition: Callable[[], bool], seconds: float = float("inf")) -> bool:
    """The store's own waiting is deaf to signals."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return met


led: ContextVar[Nodes | None] = ContextVar("led", default=None)
"""The nodes whose rank 0 this process is."""


def on_all_nodes(settings: Mapping[str, Any], work: Callable[[], Result]) -> Result | None:
    """Rank 0 does the work. Any other helps with its fits, and gets None. `settings` are the `trainer`'s."""
    check_trainer(settings)
    wanted = settings.get("num_nodes", 1)
    # Without `num_nodes`, the tasks of an `srun` may well be different jobs.
    by_slurm = wanted > 1 and int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1
    if led.get() or not (by_slurm or distributed.is_torchelastic_launched()):
        return work()
    with restoring_rendezvous():
        nodes = _join()
        os.environ.pop("TORCHELASTIC_USE_AGENT_STORE", None)  # each fit has a store of its own
        return _take_part(nodes, work)


def _take_part(nodes: Nodes, work: Callable[[], Result]) -> Result | None:
    try:
        if nodes.rank.index:
            nodes.serve()
            return None
        token = led.set(nodes)
        try:
            return work()
        finally:
            led.reset(token)
            with suppress(distributed.DistError):
                nodes.dismiss()
    except distributed.DistNetworkError:
        raise HlvError(f"Rank {nodes.rank.index} lost its connection. See rank 0's output for why.") from None


@cache
def _join() -> Nodes:
    rank = _of_torchrun(os.environ) if distributed.is_torchelastic_launched() else _of_srun(os.environ)
    os.environ.update(MASTER_ADDR=rank.address, MASTER_PORT=str(rank.port))
    try:
        store, *_ = next(distributed.rendezvous("env://", rank.index, rank.count))
    except distributed.DistError as error:
        raise HlvError(
            f"The nodes could not meet at {rank.address}, port {rank.port}: {str(error).splitlines()[0]}\n"
            "MASTER_ADDR and MASTER_PORT set another address and port of the first node."
        ) from None
    return Nodes(rank, store)


def _of_torchrun(given: Mapping[str, str]) -> Rank:
    place = [given[name] for name in ("WORLD_SIZE", "GROUP_WORLD_SIZE", "GROUP_RANK", "LOCAL_RANK")]
    return _rank(given["MASTER_ADDR"], *map(int, [given["MASTER_PORT"], *place]))


def _of_srun(given: Mapping[str, str]) -> Rank:
    first = SLURMEnvironment.resolve_root_node_address(given["SLURM_STEP_NODELIST"])
    port = given.get("MASTER_PORT", 15000 + int(given["SLURM_JOB_ID"]) % 10000)
    place = [given[f"SLURM_{name}"] for name in ("STEP_NUM_TASKS", "STEP_NUM_NODES", "NODEID", "LOCALID")]
    return _rank(given.get("MASTER_ADDR", first), int(port), *map(int, place))


def _rank(address: str, port: int, count: int, nodes: int, node: int, local: int) -> Rank:
    if count % nodes or local >= count // nodes:
        raise InputError(
            f"The {count} processes are spread unevenly over {nodes} nodes. Start as many on each, with "
            "srun's --ntasks-per-node or torchrun's --nproc-per-node."
        )
    return Rank(node * (count // nodes) + local, count, nodes, address, port)
