"""The vectors that frozen encoders have cached, by the model's name."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hlv.core.errors import InputError, suggest
from hlv.core.files import cache_dir, locked
from hlv.jobs.runs.listing import measure
from hlv.runs.folder import read_mapping

UNNAMED = "unnamed"
"""Stands for the caches of earlier releases, which do not say whose vectors they hold."""
EVERY_MODEL = "all"


@dataclass(frozen=True)
class Cache:
    model: str
    folders: Sequence[Path]  # one for each way in which the model was used
    bytes: int
    modified: datetime

    def plain(self) -> dict[str, Any]:
        """In JSON's types."""
        return {
            "model": self.model,
            "folders": [str(folder) for folder in self.folders],
            "bytes": self.bytes,
            "modified": self.modified.isoformat(timespec="seconds"),
        }


def list_caches() -> list[Cache]:
    by_model = defaultdict(list)
    for folder in sorted((cache_dir() / "embeddings").glob("*")):
        if folder.is_dir():
            by_model[str(read_mapping(folder / "about.json").get("model", UNNAMED))].append(folder)
    return [Cache(model, folders, *measure(folders)) for model, folders in sorted(by_model.items())]


def choose_caches(names: Sequence[str]) -> list[Cache]:
    """A model is named in full, or by what follows the last slash."""
    caches = list_caches()
    chosen: dict[str, Cache] = {}
    for name in names:
        found = [cache for cache in caches if name in (cache.model, Path(cache.model).name, EVERY_MODEL)]
        if not found and name != EVERY_MODEL:
            advice = suggest(name, [cache.model for cache in caches])
            raise InputError(f"No vectors of {name!r} are cached, so nothing was cleared. {advice}")
        chosen |= {cache.model: cache for cache in found}
    return list(chosen.values())


def clear(caches: Sequence[Cache]) -> None:
    for cache in caches:
        for folder in cache.folders:
            with locked(folder):  # a job may be adding to it
                shutil.rmtree(folder)
