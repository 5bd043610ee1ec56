"""Public data sets: fetched on first use, and checked against known hashes."""

import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import pooch

from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.files import data_dir, locked, replacing

_only_local: ContextVar[bool] = ContextVar("only_local", default=False)


@contextmanager
def only_local() -> Iterator[None]:
    """Within it, a data set that is not on this machine is an InputError, and is not downloaded."""
    token = _only_local.set(True)
    try:
        yield
    finally:
        _only_local.reset(token)


@dataclass(frozen=True)
class Source:
    folder: str  # below the data folder
    url: str  # of an archive that holds the files, or, ending in a slash, of a folder
    files: Mapping[str, str | None]  # name to sha256, where one is published

    def locate(self, path: str | None) -> Path:
        """The folder with the files: the user's own, taken as it is, or the checked download."""
        if path is None:
            return self._fetch(data_dir() / self.folder)
        given = Path(path).expanduser()
        for folder in (given, given / Path(self.folder).name, given / self.folder):
            if not self._missing(folder):
                return folder
        raise InputError(
            f"data.path={path} must be a folder that holds {', '.join(self._missing(given))}. "
            "Leave data.path out to download the data."
        )

    def _missing(self, folder: Path) -> list[str]:
        return [name for name in self.files if not (folder / name).is_file()]

    def _fetch(self, folder: Path) -> Path:
        if missing := self._missing(folder):
            if _only_local.get():
                raise InputError(f"{folder} lacks {', '.join(missing)}, and this command downloads nothing.")
            try:
                with locked(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    for name in self._missing(folder):
                        self._download(name, folder, Path(scratch))
            except (OSError, ValueError, EOFError, tarfile.TarError) as error:
                cause = str(error)[:160] if type(error) in (ValueError, OSError) else type(error).__name__
                raise InputError(
                    f"Could not download {self.url} ({cause}).\nTry again, or fetch {', '.join(missing)} "
                    f"from there yourself and put them in {folder}, or in any folder that data.path names."
                ) from error
        for name in self.files:
            if not self._matches(name, folder / name):
                raise InputError(
                    f"{folder / name} is not the published file: its checksum differs. Delete it to "
                    f"download it again, or use it as it is with data.path={folder}"
                )
        return folder

    def _matches(self, name: str, path: Path) -> bool:
        return self.files[name] in (None, pooch.file_hash(str(path)))

    def _download(self, name: str, folder: Path, scratch: Path) -> None:
        with replacing(folder / name) as partial:
            if self.url.endswith("/"):
                _get(self.url + name, partial)
            else:
                if not (archive := scratch / "archive").exists():
                    _get(self.url, archive)
                _extract(archive, name, partial)
            if not self._matches(name, partial):
                raise ValueError(f"{name} arrived with the wrong checksum")


def _get(url: str, target: Path) -> None:
    note(f"Downloading {url}")
    pooch.HTTPDownloader(progressbar=True, timeout=30)(url, str(target), None)


def _extract(archive: Path, name: str, target: Path) -> None:
    """Copy one member's bytes. No path from the archive is ever written to."""
    with tarfile.open(archive) as members:
        for member in members:
            if member.isfile() and Path(member.name).name == name and (source := members.extractfile(member)):
                with source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                return
    raise ValueError(f"the archive has no {name}")
