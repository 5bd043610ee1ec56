"""`hlv decide`: find the threshold that keeps a promise, such as 90% precision."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from hlv.api.decide import decide


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "hlv decide", description="Find the threshold that keeps a promise, and show what it costs."
    )
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument(
        "--flag",
        action="append",
        metavar="CLASS,...",
        help="the classes on which you would act; can be repeated",
    )
    promise = parser.add_argument_group("the promise: one of these, between 0 and 1")
    for name, meaning in {
        "--precision": "at least this share of the flags are right",
        "--recall": "at least this share of the items to flag are found",
        "--max-error": "at most this share of the decisions are wrong, with the rest deferred to a person",
    }.items():
        promise.add_argument(name, type=float, metavar="X", help=meaning)
    parser.add_argument("--out", type=Path, default="policy.json", help="a new file; default: policy.json")
    decide(**vars(parser.parse_args(argv)))
