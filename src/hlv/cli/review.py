"""`hlv review`: show where a model fails, and the votes and annotators most worth a look."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from hlv.cli.arguments import add_config_dir
from hlv.core.console import results


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "hlv review",
        description="Show where a model fails, and the votes and annotators most worth a look.",
        epilog="A run with folds=5 covers every item; any other covers dev and test.",
    )
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument(
        "settings",
        nargs="*",
        default=[],
        metavar="KEY=VALUE",
        help="data.groups=COLUMN, or where the data has moved",
    )
    parser.add_argument("--out", type=Path, default=Path("review"), help="a new folder; default: review")
    new = parser.add_argument_group("texts with no vote yet")
    new.add_argument("--texts", type=Path, metavar="FILE", help="a table, or a .txt with a text per line")
    new.add_argument("--text", nargs="+", metavar="COLUMN", help="its column for each text field")
    new.add_argument("--id", metavar="COLUMN", help="its column of ids")
    new.add_argument("--import", dest="module", metavar="MODULE", help="your module, for a head of your own")
    add_config_dir(parser)
    args = parser.parse_intermixed_args(argv)

    from hlv.config.own_code import imported
    from hlv.jobs.review.label_studio import FORM, TASKS
    from hlv.jobs.review.lists import review
    from hlv.report.prose.review import overview

    if args.module:
        imported(args.module)
    words = [*args.config_dir, *args.settings]
    tables = review(args.run, words, texts=args.texts, out=args.out, text=args.text, id=args.id)
    written = {f"{name}.csv": holds for name, holds in overview(tables).items()}
    results.print()
    for name, holds in (written | {TASKS: f"the same, to import with {FORM} as the labelling setup"}).items():
        results.print(f"{args.out / name}: {holds}", soft_wrap=True)
