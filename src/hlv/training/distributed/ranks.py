"""One fit on several devices, with Lightning's DDP.

Every rank draws the same batch, encodes its share, and computes the loss on all of it, so any loss has the
gradient it has on one device.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from torch import Tensor, distributed

from hlv.data.batches import Inputs

_RENDEZVOUS_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_USE_AGENT_STORE")


class _Environment(LightningEnvironment):
    creates_processes_externally = True

    def __init__(self, rank: "Rank") -> None:
        super().__init__()
        self._rank = rank

    @property
    def main_address(self) -> str:
        return self._rank.address

    @property
    def main_port(self) -> int:
        return self._rank.port

    def local_rank(self) -> int:
        return self._rank.index % self._rank.per_node

    def node_rank(self) -> int:
        return self._rank.index // self._rank.per_node


class DataParallel(DDPStrategy):
    """DDP with its search for unused parameters, which hlv needs for two reasons.

    A user's head, or the decoder half of a model, may leave parameters unused. And without the search, DDP
    regroups the gradients after its first step, so that a resumed run would add them up in another order.
    """

    def __init__(self) -> None:
        super().__init__(find_unused_parameters=True, broadcast_buffers=False)

    def configure_ddp(self) -> None:
        """DDP advises against the search whenever it finds nothing, so it is given one number to find."""
        module: Any = self.model
        module.always_unused = torch.nn.Parameter(torch.zeros(1, device=self.root_device))
        try:
            super().configure_ddp()
        finally:  # DDP has its own list of parameters; the optimiser and checkpoints never see this one
            del module.always_unused


def _meet_nobody() -> None:
    """For a rank that trains alone."""


@dataclass(frozen=True)
class Rank:
    """One process's place among those that share a fit."""

    index: int = 0
    count: int = 1
    nodes: int = 1
    address: str = "127.0.0.1"  # of rank 0
    port: int = -1
    meet: Callable[[], object] = field(default=_meet_nobody, compare=False)
    """Called once a rank has its model, so that nobody waits for one that failed to load it."""

    @property
    def per_node(self) -> int:
        return self.count // self.nodes

    def environment(self) -> LightningEnvironment:
        """Also keeps Lightning from taking a Slurm job's tasks for ranks."""
        return _Environment(self)

    def share_of(self, inputs: Inputs) -> Inputs:
        return inputs if self.count == 1 else _Share(inputs, self)


@dataclass(frozen=True)
class _Share:
    inputs: Inputs
    rank: Rank

    def collate(self, items: np.ndarray) -> Any:
        """Shares must be equal, so the last are filled with repeats, which `gather` drops."""
        rows = -(-len(items) // self.rank.count)
        return self.inputs.collate(np.resize(items, (self.rank.count, rows))[self.rank.index])


@contextmanager
def restoring_rendezvous() -> Iterator[None]:
    """Put back the environment variables that tell torch where ranks meet, which Lightning and hlv set."""
    before = {name: os.environ.get(name) for name in _RENDEZVOUS_VARIABLES}
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def gather(features: Tensor, size: int) -> Tensor:
    """The features of the whole batch, [size, H], from this rank's share."""
    count = distributed.get_world_size()
    shares = [torch.empty_like(features) for _ in range(count)]
    distributed.all_gather(shares, features.detach().contiguous())
    if features.requires_grad:  # DDP averages the ranks' gradients, and the encoder's must add up
        features.register_hook(lambda gradient: gradient * count)
    shares[distributed.get_rank()] = features
    return torch.cat(shares)[:size]
