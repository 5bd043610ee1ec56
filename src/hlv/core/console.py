"""What hlv says while it works. It goes to standard error, so that standard output holds results only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO, cast

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_PLAIN = str.maketrans("↑↓−▼", "^v-v")


class _Output:
    """Standard output, on which a character that its encoding lacks is replaced, and is no error.

    Python does that for standard error only. On Windows, output to a pipe or a file is in cp1252 or its like.
    """

    def write(self, text: str) -> int:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        plain = text if encoding.lower().startswith("utf") else text.translate(_PLAIN)
        return sys.stdout.write(plain.encode(encoding, "backslashreplace").decode(encoding))

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stdout, name)


# Markup is off because messages quote users' names, in which `[red]` is just text.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
results = Console(file=cast(TextIO, _Output()), markup=False, highlight=False, emoji=False)


_is_quiet: ContextVar[bool] = ContextVar("is_quiet", default=False)


def note(text: str) -> None:
    if not _is_quiet.get():
        messages.print(text)


def warn(text: str) -> None:
    if not _is_quiet.get():
        messages.print(f"Warning: {text}", style="yellow")


@contextmanager
def quietly() -> Iterator[None]:
    """Without notes and warnings in this thread, for work that would repeat what the user has been told."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def progress(show: bool = True) -> Progress:
    """A bar that is shown on a terminal only, and leaves nothing behind."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    hidden = not (show and messages.is_terminal)
    return Progress(*columns, TimeRemainingColumn(), console=messages, transient=True, disable=hidden)
