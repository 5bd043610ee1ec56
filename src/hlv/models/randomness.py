"""Borrowing torch's random generator, of which a process has one for all its threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_in_use = threading.RLock()


@contextmanager
def own_randomness() -> Iterator[None]:
    """Other threads wait, or no seed would hold. Afterwards the caller's random state is as it was."""
    with _in_use, torch.random.fork_rng(devices=[]):
        yield
