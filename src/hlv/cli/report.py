"""`hlv report`: compare runs, in the terminal and as a page."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hlv.api.compare import compare, is_data_setting
from hlv.cli.arguments import add_config_dir
from hlv.core.errors import InputError


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hlv report",
        usage="hlv report DIR... [OPTION...] [fairness.KEY=VALUE...] [data.groups=...]",
        description="Compare the runs at or below these folders, and write report.html and report.json.",
        epilog="fairness.flag names the classes on which you would act. It and the other fairness settings "
        "replace the runs' own, as in: hlv report runs 'fairness.flag=[hateful,offensive]' "
        "fairness.group_p=-5. data.groups judges the runs on groups that they were not trained with.",
    )
    parser.add_argument("words", nargs="+", metavar="DIR", help="a run folder, or a folder above some")
    parser.add_argument(
        "--judge",
        metavar="SCORE",
        help="what methods are ranked on; by default brier, or ranked_probability for ordered classes",
    )
    parser.add_argument(
        "--baseline",
        metavar="NAME",
        help="a method, or a variant's label; mv if present, else the first method",
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="where the report goes; by default `report` in the first DIR"
    )
    parser.add_argument("--superseded", action="store_true", help="include runs that an edit has superseded")
    paper = parser.add_argument_group("tables for a paper")
    paper.add_argument("--scores", metavar="A,B", action="append", default=[], help="the scores to show")
    paper.add_argument(
        "--spread",
        choices=["sd", "interval"],
        default="sd",
        help="SD over seeds (the default), or 95%% intervals",
    )
    add_config_dir(parser)
    arguments = parser.parse_intermixed_args(argv)

    # A folder's name can hold a `=` too.
    settings = [word for word in arguments.words if "=" in word and not _is_path(word)]
    overrides = [word for word in settings if not is_data_setting(word)]
    compare(
        *(word for word in arguments.words if word not in overrides),
        *arguments.config_dir,
        out=arguments.out,
        baseline=arguments.baseline,
        fairness=_fairness(overrides),
        judge=arguments.judge,
        scores=arguments.scores,
        spread=arguments.spread,
        superseded=arguments.superseded,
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
                f"{word!r} is neither a folder nor a setting that a report can change: fairness.KEY=VALUE "
                "or data.groups. For the baseline and the report's folder, use --baseline NAME and --out DIR."
            )
    return as_mapping(overrides).get("fairness", {})
