"""A frozen encoder's vectors on disk, so that every later job finds them. Texts are kept only as hashes."""

import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hlv.core.console import warn
from hlv.core.files import cache_dir, locked, replacing, write_json
from hlv.core.hashing import digest
from hlv.runs.identity import slug

Columns = dict[str, np.ndarray]  # arrays by name, each with a row for every text
_SHARD_TEXTS = 4096  # an interrupted job loses at most this many


@dataclass(frozen=True)
class VectorCache:
    """One folder of shards, which never change once written."""

    model: str
    revision: str
    settings: Any  # all else that decides the vectors

    @property
    def folder(self) -> Path:
        name = f"{slug(Path(self.model).name)}-{digest([self.model, self.revision, self.settings])}"
        return cache_dir() / "embeddings" / name

    def get(
        self, keys: np.ndarray, names: Sequence[str], compute: Callable[[np.ndarray], Columns]
    ) -> Columns:
        """The named columns for distinct `keys`. `compute` is given the positions of those not yet kept."""
        columns: Columns = {}
        found = np.zeros(len(keys), bool)

        def fill(positions: np.ndarray, rows: Columns) -> None:
            for name in names:
                if name not in columns:
                    columns[name] = np.empty((len(keys), *rows[name].shape[1:]), rows[name].dtype)
                columns[name][positions] = rows[name]
            found[positions] = True

        def read_shards() -> None:
            for path in sorted(self.folder.glob("[!.]*.safetensors")):
                if held := _read_shard(path, keys[~found], names):
                    fill(np.flatnonzero(~found)[held[0]], held[1])

        read_shards()
        if found.all():
            return columns
        # Only a job that wants the same texts waits for this one.
        with locked(self.folder / f"texts-{_checksum(keys)}"):
            read_shards()  # that job may have just added them
            missing = np.flatnonzero(~found)
            for start in range(0, len(missing), _SHARD_TEXTS):
                positions = missing[start : start + _SHARD_TEXTS]
                rows = compute(positions)
                with locked(self.folder):  # against `hlv runs` clearing it
                    write_json(self.folder / "about.json", {"model": self.model, "revision": self.revision})
                    _write_shard(self.folder, {"keys": keys[positions], **rows})
                fill(positions, rows)
        return columns


def _checksum(values: np.ndarray) -> str:
    return str(zlib.crc32(np.ascontiguousarray(values).data))


def _write_shard(folder: Path, columns: Columns) -> None:
    content = save(columns, {name: _checksum(values) for name, values in columns.items()})
    with replacing(folder / f"{uuid.uuid4().hex}.safetensors") as partial:
        partial.write_bytes(content)


def _read_shard(path: Path, keys: np.ndarray, names: Sequence[str]) -> tuple[np.ndarray, Columns] | None:
    """The positions in `keys` of those that the shard has, and their rows. None if it has none of them."""
    try:
        with safe_open(path, "np") as shard:

            def checked(name: str) -> np.ndarray:
                values = shard.get_tensor(name)
                if _checksum(values) != (shard.metadata() or {}).get(name):
                    raise SafetensorError("wrong checksum")
                return values

            _, here, there = np.intersect1d(keys, checked("keys"), assume_unique=True, return_indices=True)
            return (here, {name: checked(name)[there] for name in names}) if len(here) else None
    except (SafetensorError, FileNotFoundError):
        warn(f"The cached vectors in {path} are damaged, and will be made again.")
        with suppress(OSError):
            path.unlink()
        return None
