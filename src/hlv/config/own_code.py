"""Users' own classes: running their latest code, and telling it from what they ran before."""

import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import psutil

from hlv.core.errors import InputError
from hlv.core.hashing import digest
from hlv.core.process import is_ours

_last_sources: dict[str, list[str]] = {}  # by a module's name, the texts of the files that it last ran from


def imported(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f"Cannot import {name}: {error}. Put its folder in PYTHONPATH.") from error


@contextmanager
def importable(config_dirs: Sequence[Path]) -> Iterator[None]:
    """Let a user's YAML files name modules in their folder, or beside it, as in a project that was cloned.

    These folders come last, so they hide no module. PYTHONPATH hands them to a command's other processes.
    """
    folders = [str(folder) for place in config_dirs for folder in (place, place.parent)]
    with ExitStack() as undo:
        for folder in folders:
            sys.path.append(folder)
            undo.callback(_forget_last, folder)
        if folders and is_ours():
            before = os.environ.get("PYTHONPATH")
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [before, *folders]))
            if before is None:
                undo.callback(os.environ.pop, "PYTHONPATH", None)
            else:
                undo.callback(os.environ.update, PYTHONPATH=before)
        yield


def _forget_last(folder: str) -> None:
    """The user, or another thread, may have put the same folder on the path, and that entry stays."""
    if places := [index for index, entry in enumerate(sys.path) if entry == folder]:
        del sys.path[places[-1]]


def refresh(name: str) -> None:
    """Run a module again if it, or a neighbour that it uses, has been edited since Python loaded it."""
    if name.partition(".")[0] in ("hlv", "__main__") or name not in sys.modules:
        return
    files = files_of(sys.modules[name])
    sources = [path.read_text("utf-8") for path in files.values()]
    if name in _last_sources:
        edited = _last_sources[name] != sources
    else:  # the user imported it, so it may have been edited at any time since this process started
        edited = any(path.stat().st_mtime >= psutil.Process().create_time() for path in files.values())
    if edited:
        # Not `importlib.reload`, whose cache of bytecode misses an edit within the same second.
        for (module, path), source in reversed(list(zip(files.items(), sources, strict=True))):
            exec(compile(source, path, "exec"), vars(module))
    _last_sources[name] = sources


def fingerprint(built: object) -> str | None:
    """A hash of the code of a user's method or data set, so that other code makes another run.

    It is None for hlv's own classes.
    """
    kind = type(built)
    if kind.__module__.partition(".")[0] == "hlv":
        return None
    if files := files_of(sys.modules[kind.__module__]):
        return digest([kind.__qualname__, *(path.read_text("utf-8") for path in files.values())], 8)
    return digest(list(_parts(kind, kind.__module__, set())), 8)


def files_of(module: ModuleType) -> dict[ModuleType, Path]:
    """The module's file, then the files in its folder that it imports from. A notebook has no file."""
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
    """The bytecode and constants of a notebook's class or function, and of all that it uses from other cells.

    `notebook` is the name of the notebook's module. `seen` holds the ids of what has been visited.
    """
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
