"""Borrowing Hydra's global state, which may belong to a user's own `@hydra.main` or to another thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobRuntime
from hydra.version import VersionBase

_in_use = threading.RLock()


@contextmanager
def own_hydra(folder: Path) -> Iterator[Any]:
    """A Hydra application that reads its YAML files from this folder. The caller's own is put back after."""
    with _in_use:
        state, version = GlobalHydra.instance(), VersionBase.instance()
        context, runtime = HydraConfig.instance(), JobRuntime()
        callers = state.hydra, version.version_base, context.cfg, runtime.conf.copy()
        state.clear()
        try:
            hydra.initialize_config_dir(str(folder), "hlv", version_base="1.3")
            yield state.hydra
        finally:
            state.hydra, version.version_base, context.cfg, runtime.conf = callers
