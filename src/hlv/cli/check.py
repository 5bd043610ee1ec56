"""`hlv check`: find out whether a trained model still works on new texts."""

import argparse
from collections.abc import Sequence
from os.path import lexists
from pathlib import Path

from hlv.cli.arguments import add_config_dir
from hlv.core.errors import HlvError


class _Failing(HlvError):
    exit_status = 3  # so that a scheduled job can tell a failing model from a check that could not run


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "hlv check",
        description="Find out whether a trained model still works on new texts, with or without votes.",
        epilog="Settings: check.margin=0.05 sizes the sample to label; check.retrain=false skips the trial "
        "of retraining; data.text, data.label, data.groups and the like describe FILE; data.path says where "
        "the run's own data is, if it has moved.",
    )
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument("file", metavar="FILE", help="new texts, in any layout; a blank label is no vote")
    parser.add_argument(
        "more",
        nargs="*",
        default=[],
        metavar="FILE|KEY=VALUE",
        help="more files to read with it, and settings",
    )
    parser.add_argument("--policy", type=Path, metavar="FILE", help="from `hlv decide`, to test its promise")
    parser.add_argument(
        "--strict", action="store_true", help="exit with status 3 if the promise is broken or the model fails"
    )
    parser.add_argument("--out", type=Path, default=Path("check"), help="a folder; default: check")
    parser.add_argument(
        "--import", dest="module", metavar="MODULE", help="your module, for a model of your own"
    )
    add_config_dir(parser)
    args = parser.parse_intermixed_args(argv)

    from hlv.analysis.check.outcome import FAILING
    from hlv.config.own_code import imported
    from hlv.jobs.check.command import check

    if args.module:
        imported(args.module)
    files = [Path(word) for word in args.more if "=" not in word or lexists(word)]
    words = [*args.config_dir, *(word for word in args.more if Path(word) not in files)]
    found = check(args.run, [Path(args.file), *files], words, policy=args.policy, out=args.out)
    if args.strict and found["verdict"] == FAILING:
        raise _Failing(found["headline"])
