"""`hlv export`: write a model that runs without hlv or torch."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from hlv.api.export import export
from hlv.cli.predict import add_import, import_own


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "hlv export", description="Write a folder that labels texts without hlv or torch, with a model card."
    )
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an empty one"
    )
    parser.add_argument("--policy", type=Path, help="a file from `hlv decide`; adds a `decision` column")
    parser.add_argument(
        "--int8",
        action="store_true",
        help="quantise the encoder: smaller and faster, at a loss that is measured",
    )
    add_import(parser)
    args = parser.parse_args(argv)
    import_own(args.module)
    export(args.run, args.out, policy=args.policy, int8=args.int8)
