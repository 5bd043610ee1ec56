"""Finding the files that stored settings name, after their project has moved or was cloned."""

import re
from os.path import lexists
from pathlib import Path, PureWindowsPath

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from hlv.config.quoting import for_hydra
from hlv.core.console import note

NAMES_A_FILE = re.compile(r"data\.(path|\w+_file)|fairness\.\w+_weights|model\.name")


def text_of(word: str) -> str | None:
    """The value of KEY=VALUE without Hydra's quotes, if it is one text."""
    try:
        override = OverridesParser.create().parse_overrides([for_hydra(word)])[0]
    except HydraException:
        return None
    return value if isinstance(value := override.value(), str) else None


def found_again(stored: str, settings_at: Path) -> str:
    """The path as it was stored if that still leads somewhere, and else its place in the moved project.

    `settings_at` is the run folder or file that stores the path. The project is one of the folders above it,
    or the working folder. A relative path starts there. Of an absolute one, only the end is still true.
    """
    file, _, sheet = stored.rpartition(":")
    if lexists(Path(stored).expanduser()) or (file and Path(file).expanduser().is_file()):
        return stored
    if file.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods")):
        return f"{found_again(file, settings_at)}:{sheet}"
    written = PureWindowsPath(stored)  # which reads both kinds of slash
    if written.anchor or stored.startswith("~"):
        endings = [Path(*written.parts[start:]) for start in range(1, len(written.parts))]
    else:
        endings = [Path(*written.parts)]
    projects = [*settings_at.resolve().parents[:-1], Path.cwd()]
    for place in (project / ending for ending in endings for project in projects):
        if place.exists():
            note(f"{stored} is not there, so {from_here(place)} is used.")
            return from_here(place)
    return stored


def out_again(stored: str, now: Path | None) -> str | None:
    """Where new runs go: never into the project that this one was copied from. None leaves the default.

    `now` is the `out` that the stored run or study lies in, if it lies in one.
    """
    out = Path(stored).expanduser()
    if not PureWindowsPath(out).anchor:
        return stored
    if now is not None:
        return stored if out.resolve() == now else from_here(now)
    return stored if out.is_dir() else None


def from_here(path: Path) -> str:
    """From the working folder if the path is below it, so that it stays true when the project moves."""
    resolved, here = path.resolve(), Path.cwd().resolve()
    return (resolved.relative_to(here) if resolved.is_relative_to(here) else path).as_posix()
