"""`hlv auto`: from a file of votes to a verdict, with no settings."""

import argparse
from collections.abc import Sequence

from hlv.api.training import auto
from hlv.cli.arguments import add_config_dir
from hlv.cli.audit import file_and_settings


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hlv auto",
        usage="hlv auto FILE [KEY=VALUE...]",
        description="Audit a file of votes, choose a plan that suits it and this machine, train, and report.",
        epilog="example: hlv auto votes.csv data.groups=country time=30m",
    )
    parser.add_argument(
        "words",
        nargs="*",
        default=[],
        metavar="FILE, KEY=VALUE",
        help="any setting of `hlv train` overrides the plan; time=30m allows larger and fine-tuned encoders",
    )
    add_config_dir(parser)
    arguments = parser.parse_intermixed_args(argv)
    file, words = file_and_settings(arguments.words)
    auto(file, *arguments.config_dir, *words)
