"""`hlv runs`: list runs and cached vectors, and remove those you no longer need."""

import argparse
import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from hlv.core.console import messages, results
from hlv.core.errors import InputError

_USUAL_FOLDER = Path("runs")


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "hlv runs",
        description="List the runs at or below a folder, with their status, score, age and size.",
        epilog="A run that is training, or is a member of an ensemble that remains, is never removed.",
    )
    parser.add_argument("folder", nargs="?", type=Path, default=_USUAL_FOLDER, help="default: runs")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    action = parser.add_mutually_exclusive_group().add_argument
    action(
        "--remove",
        nargs="+",
        default=[],
        metavar="WHICH",
        help="show these runs, ask, and remove them: run folders, superseded, failed, unfinished or damaged",
    )
    action("--caches", action="store_true", help="list the vectors that frozen encoders have cached")
    action("--clear-cache", nargs="+", default=[], metavar="MODEL", help="clear a model's vectors, or all")
    parser.add_argument("--yes", "-y", action="store_true", help="remove or clear without asking")
    arguments = parser.parse_args(argv)

    from hlv.jobs.runs.tidying import tidy

    root = arguments.folder.expanduser()
    confirm = (lambda question: True) if arguments.yes else _ask
    rows = tidy(root, arguments.remove, arguments.caches, arguments.clear_cache, confirm)
    if arguments.json:
        print(json.dumps([row.plain() for row in rows], indent=2))
    elif not arguments.remove and not arguments.clear_cache:
        _show(rows, root, arguments.caches)


def _show(rows: Sequence, root: Path, caches: bool) -> None:
    from hlv.jobs.runs.listing import SUPERSEDED
    from hlv.jobs.runs.showing import show_caches, show_runs

    if not rows:
        results.print("No vectors are cached." if caches else f"{root} holds no run.", soft_wrap=True)
    elif caches:
        show_caches(results, rows)
    else:
        show_runs(results, rows, root)
        if any(row.status == SUPERSEDED for row in rows):
            folder = [] if root == _USUAL_FOLDER else [str(root)]
            command = shlex.join(["hlv", "runs", *folder, "--remove", SUPERSEDED])
            results.print(f"Reports leave superseded runs out. To remove them: {command}", soft_wrap=True)


def _ask(question: str) -> bool:
    messages.print(f"{question} [y/N] ", end="")
    try:
        return input().strip().lower() in ("y", "yes")
    except (EOFError, OSError):
        messages.print()
        raise InputError("There is nobody to ask, so nothing was removed. To go ahead, add --yes.") from None
