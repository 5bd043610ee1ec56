"""Runs and caches in the terminal."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal

from hlv.jobs.runs.caches import Cache
from hlv.jobs.runs.listing import ListedRun
from hlv.report.prose.wording import count
from hlv.report.render.table import printable

_SECONDS_IN = {"d": 86_400, "h": 3_600, "min": 60}


def show_runs(console: Console, rows: Sequence[ListedRun], root: Path) -> None:
    """A line for each run, with its folder as seen from `root`. Each reason is given once, below them."""
    reasons = list(dict.fromkeys(row.reason for row in rows if row.reason))
    lines = [["run", "status", "score", "age", "size"]]
    for row in rows:
        below_root = row.folder.is_relative_to(root) and row.folder != root
        status = "training" if row.training else row.status
        if row.reason:
            status += f" ({reasons.index(row.reason) + 1})"
        score = "" if row.score is None else f"{row.split} {row.metric} {row.score:.3f}"
        name = row.folder.relative_to(root) if below_root else row.folder
        lines.append([str(name), status, score, _age(row.modified), decimal(row.bytes)])
    _print_columns(console, lines)
    for number, reason in enumerate(reasons, start=1):
        console.print(f"({number}) {printable(' '.join(reason.split()))}", soft_wrap=True)
    statuses = ", ".join(f"{n} {status}" for status, n in Counter(row.status for row in rows).items())
    console.print(f"{count(len(rows), 'run')} in {decimal(sum(row.bytes for row in rows))}: {statuses}.")


def show_caches(console: Console, caches: Sequence[Cache]) -> None:
    lines = [[cache.model, _age(cache.modified), decimal(cache.bytes)] for cache in caches]
    _print_columns(console, [["cached vectors of", "age", "size"], *lines])


def _print_columns(console: Console, lines: Sequence[Sequence[str]]) -> None:
    """Unlike a table that fits itself to the terminal, this never breaks a folder's name."""
    cells = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        padded = [cell.ljust(width) for cell, width in zip(line, widths, strict=True)]
        console.print("  ".join(padded).rstrip(), soft_wrap=True)


def _age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in _SECONDS_IN.items():
        if seconds >= length:
            return f"{seconds // length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
