"""Users' own classes: running their latest code, and telling it from what they ran before."""

import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import psutil

from hlv.core.errors import InputError
from hlv.core.hashing import digest

_ran: dict[str, list[str]] = {}  # module to the sources that it was last run from


def imported(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f"Cannot import {name}: {error}. Put its folder in PYTHONPATH.") from error


@contextmanager
def importable(config_dirs: Sequence[Path]) -> Iterator[None]:
    """Let a user's YAML files name modules in their folder, or beside it, as in a project that was cloned.

    These folders come last, so they hide no module. PYTHONPATH hands them to the command's other processes.
    """
    folders = [str(folder) for place in config_dirs for folder in (place, place.parent)]
    before = os.environ.get("PYTHONPATH")
    added = [folder for folder in folders if folder not in sys.path]
    sys.path.extend(added)
    if folders:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [before, *folders]))
    try:
        yield
    finally:
        sys.path[:] = [place for place in sys.path if place not in added]
        if before is None:
            os.environ.pop("PYTHONPATH", None)
        else:
            os.environ["PYTHONPATH"] = before


def refresh(name: str) -> None:
    """Run a module again if it, or a neighbour that it uses, has been edited since Python loaded it."""
    if name.partition(".")[0] in ("hlv", "__main__") or name not in sys.modules:
        return
    files = files_of(sys.modules[name])
    sources = [path.read_text("utf-8") for path in files.values()]
    older = all(path.stat().st_mtime < psutil.Process().create_time() for path in files.values())
    if _ran.get(name, sources if older else None) != sources:
        # Not `importlib.reload`, whose cache of bytecode misses an edit within the same second.
        for (module, path), source in reversed(list(zip(files.items(), sources, strict=True))):
            exec(compile(source, path, "exec"), vars(module))
    _ran[name] = sources


def fingerprint(built: object) -> str | None:
    """For an object of a user's class, a hash of its code: other code makes another run."""
    kind = type(built)
    if kind.__module__.partition(".")[0] == "hlv":
        return None
    if files := files_of(sys.modules[kind.__module__]):
        return digest([kind.__qualname__, *(path.read_text("utf-8") for path in files.values())], 8)
    return digest(list(_parts(kind, kind.__module__, set())), 8)


def files_of(module: ModuleType) -> dict[ModuleType, Path]:
    """The module's file, then those in its folder that it takes anything from. A notebook has none."""
    if not (own := getattr(module, "__file__", None)) or not Path(own).is_file():
        return {}
    files, waiting = {module: Path(own)}, [module]
    while waiting:
        for used in map(inspect.getmodule, list(vars(waiting.pop()).values())):
            file = getattr(used, "__file__", None)
            if used and file and used not in files and Path(file).parent == Path(own).parent:
                files[used] = Path(file)
                waiting.append(used)
    return files


def _parts(thing: Any, notebook: str, seen: set[int]) -> Iterator[str]:
    """What a class or function of a notebook is made of, with all that it uses from other cells."""
    if isinstance(thing, CodeType):
        nested = [constant for constant in thing.co_consts if isinstance(constant, CodeType)]
        yield repr((thing.co_code, tuple(c for c in thing.co_consts if c not in nested), thing.co_names))
        inner: list[Any] = nested + [vars(sys.modules[notebook]).get(name) for name in thing.co_names]
    elif isinstance(thing, type | FunctionType):
        if thing.__module__ != notebook or id(thing) in seen:
            return
        seen.add(id(thing))
        if isinstance(thing, type):
            inner = [*thing.__bases__, *(v for k, v in vars(thing).items() if callable(v) or k[:2] != "__")]
        else:
            inner = [thing.__code__, *(thing.__defaults__ or ())]
    else:
        inner = (
            [getattr(thing, "__func__", None) or getattr(thing, "fget", None)] if thing is not None else []
        )
        if isinstance(thing, int | float | str | tuple | list | dict) or hasattr(type(thing), "tolist"):
            yield repr(thing.tolist() if hasattr(thing, "tolist") else thing)
    for part in inner:
        yield from _parts(part, notebook, seen)
