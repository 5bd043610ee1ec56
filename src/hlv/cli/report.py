"""`hlv report`: compare runs, in the terminal and as a page."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hlv.api.compare import compare
from hlv.core.errors import InputError


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hlv report",
        usage="hlv report DIR... [--judge SCORE] [--baseline NAME] [--out DIR] [fairness.KEY=VALUE...]",
        description="Compare the runs at or below these folders, and write report.html and report.json.",
        epilog="fairness.flag names the classes on which you would act. It and the other fairness settings "
        "replace the runs' own, as in: hlv report runs 'fairness.flag=[hateful,offensive]' "
        "fairness.group_p=-5",
    )
    parser.add_argument("words", nargs="+", metavar="DIR", help="a run folder, or a folder above some")
    parser.add_argument("--judge", metavar="SCORE", help="what methods are ranked on; brier by default")
    parser.add_argument(
        "--baseline",
        metavar="NAME",
        help="a method, or a variant's label; mv if present, else the first method",
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="where the report goes; by default `report` in the first DIR"
    )
    arguments = parser.parse_intermixed_args(argv)

    # A folder's name can hold a `=` too.
    overrides = [word for word in arguments.words if "=" in word and not _is_path(word)]
    folders = [Path(word).expanduser() for word in arguments.words if word not in overrides]
    if not folders:
        raise InputError("Name the folder that holds the runs, as in `hlv report runs`.")
    compare(
        *folders,
        out=arguments.out,
        baseline=arguments.baseline,
        fairness=_fairness(overrides),
        judge=arguments.judge,
    )


def _is_path(word: str) -> bool:
    return not word.startswith("fairness.") and ("/" in word.partition("=")[0] or Path(word).exists())


def _fairness(overrides: Sequence[str]) -> dict[str, Any]:
    """The `fairness` settings that the arguments give."""
    from hlv.config.settings import as_mapping

    keys = [word.partition("=")[0].lstrip("+").split(".") for word in overrides]
    for word, key in zip(overrides, keys, strict=True):
        if key[0] != "fairness" or len(key) < 2:
            raise InputError(
                f"{word!r} is neither a folder nor a fairness.KEY=VALUE setting, the only kind that a report "
                "can change. For the baseline and the report's folder, use --baseline NAME and --out DIR."
            )
    return as_mapping(overrides).get("fairness", {})
