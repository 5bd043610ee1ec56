"""`hlv predict`: label new texts with a saved model."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from hlv.core.console import note


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("hlv predict", description="Label new texts with a saved model.")
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument(
        "file", type=Path, help="a table (CSV, JSONL, xlsx, ...), or a .txt with a text per line"
    )
    parser.add_argument(
        "--out",
        type=Path,
        help="a new .csv, .tsv, .jsonl, .parquet or .xlsx, or earlier predictions; default: CSV on stdout",
    )
    parser.add_argument(
        "--text", nargs="+", metavar="COLUMN", help="the column of each text; default: as in training"
    )
    parser.add_argument("--id", metavar="COLUMN", help="the column of ids")
    parser.add_argument("--policy", type=Path, help="a file from `hlv decide`; adds a `decision` column")
    add_import(parser)
    view = parser.add_argument_group("whose view, with a model of annotators").add_mutually_exclusive_group()
    view.add_argument("--annotator", metavar="ID", help="one annotator's")
    view.add_argument("--group", metavar="GROUP", help="a group of annotators', such as gender=woman")
    view.add_argument("--jury", metavar="GROUP:WEIGHT,...", help="a jury's, such as target:3,control:1")
    new = parser.add_argument_group("the view of a new person, with method=annotator_history")
    new.add_argument("--votes", type=Path, metavar="FILE", help="some of their votes: `text` and `label`")
    new.add_argument(
        "--traits", action="append", metavar="KEY=VALUE,...", help="their traits, such as gender=woman,age=34"
    )
    args = parser.parse_args(argv)
    jury = args.jury if args.group is None else {args.group: 1.0}

    from hlv.jobs.predict import check_output, label
    from hlv.reading.output import write_table

    if args.out:
        check_output(args.run, args.out, {"the texts to label": args.file, "the person's votes": args.votes})
    import_own(args.module)
    table = label(
        args.run,
        args.file,
        text=args.text,
        id=args.id,
        annotator=args.annotator,
        jury=jury,
        policy=args.policy,
        votes=args.votes,
        traits=args.traits and ",".join(args.traits),
    )
    write_table(table, args.out)
    if args.out:
        note(f"Wrote {len(table):,} predictions to {args.out}")


def add_import(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import", dest="module", metavar="MODULE", help="your module, for a head of your own"
    )


def import_own(module: str | None) -> None:
    if module:
        from hlv.config.own_code import imported

        imported(module)
