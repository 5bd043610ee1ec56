"""`hlv audit`: describe and check the data, with no model."""

import argparse
import json
from collections.abc import Sequence
from os.path import lexists

from hlv.cli.arguments import add_config_dir
from hlv.core.errors import InputError, listing


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hlv audit",
        usage="hlv audit [FILE] [KEY=VALUE...] [--json]",
        description="Describe and check the data, with no model.",
        epilog="example: hlv audit votes.xlsx data.groups=country",
    )
    parser.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="FILE, KEY=VALUE",
        help="FILE stands for data=table data.path=FILE",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else on standard output")
    add_config_dir(parser)
    arguments = parser.parse_intermixed_args(argv)

    # Not at the top, so that --help is instant.
    from hlv.config.data import naming_file, open_votes
    from hlv.jobs.audit import audit
    from hlv.report.render.audit import print_audit, show_items

    file, words = file_and_settings(arguments.overrides)
    config, data = open_votes(
        [*arguments.config_dir, *(naming_file(file, words) if file else []), *words], None
    )
    found = audit(data.corpus, config)
    if arguments.json:
        print(json.dumps(found, indent=2, allow_nan=False))
    else:
        show_items(data.corpus)
        print_audit(found)


def file_and_settings(words: Sequence[str]) -> tuple[str | None, list[str]]:
    """The file of votes is the word that is no setting, nor a YAML of them. Its name may hold an `=`."""
    files = [
        word for word in words if ("=" not in word or lexists(word)) and not word.endswith((".yaml", ".yml"))
    ]
    if len(files) > 1:
        raise InputError(
            f"{listing(map(repr, files))} are not settings, and only one can be the file of votes. Put "
            "several files in a folder and name that. Write a setting as KEY=VALUE, with no spaces."
        )
    return (files[0] if files else None), [word for word in words if word not in files]
