"""`hlv vet`: judge an LLM's labels against people's votes, and correct its shares."""

import argparse
from collections.abc import Sequence

from hlv.api.vet import vet
from hlv.cli.arguments import add_config_dir
from hlv.cli.audit import file_and_settings


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hlv vet",
        usage="hlv vet FILE [KEY=VALUE...]",
        description="Judge machine annotators against people's votes: may one replace an annotator, for whom "
        "does it fail, what is each class's true share, and what should you buy next?",
        epilog="example: hlv vet votes.csv 'data.machines=[gpt-4o]' data.groups=country",
    )
    parser.add_argument(
        "words",
        nargs="*",
        default=[],
        metavar="FILE, KEY=VALUE",
        help="data.machines names the annotators or columns that are machines, and data.machine_file a table "
        "of their labels; vet.epsilon=0.1 is how much less often than an annotator a machine may match a "
        "vote; vet.margin=0.05 is the margin that you want on the shares",
    )
    add_config_dir(parser)
    arguments = parser.parse_intermixed_args(argv)
    file, words = file_and_settings(arguments.words)
    vet(file, *arguments.config_dir, *words)
