"""Changes to the whole process. The command line makes them for speed; a library call leaves none behind."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Python's default is so low that it slows the libraries' imports
_is_ours = False


def take_over() -> None:
    """Tune the process for hlv alone. Only a command may call this."""
    global _is_ours
    _is_ours = True
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search all the libraries' objects for garbage as it exits
    # Large tensors on huge pages multiply faster. Torch reads this variable at its first allocation.
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def is_ours() -> bool:
    """Whether hlv runs as a command, and not inside a user's program."""
    return _is_ours


def free_memory() -> None:
    """Free a finished job's model. Only the collector can, as a trainer and its module form a cycle."""
    torch = sys.modules.get("torch")
    if torch is None:
        return
    gc.collect()
    if _is_ours:
        _freeze_once()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


@cache
def _freeze_once() -> None:
    """Exempt the libraries' million objects from later collections, which would each walk them again."""
    gc.freeze()


@contextmanager
def only_errors_logged(*libraries: str) -> Iterator[None]:
    """Silence these loggers below the level of errors, and then give them their levels back."""
    levels = {logger: logger.level for logger in map(logging.getLogger, libraries)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            if logger.level == logging.ERROR:  # else another thread has restored it already
                logger.setLevel(level)


@contextmanager
def default_environment(**variables: str) -> Iterator[None]:
    """Set those environment variables that the user has not set, and then remove them again."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
