"""`hlv score`: make a run folder from another system's predictions."""

import argparse
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from hlv.cli.arguments import add_config_dir
from hlv.core.console import note, results, warn
from hlv.core.errors import InputError, listing


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hlv score",
        usage="hlv score FILE --name NAME [KEY=VALUE...]",
        description="Make a run folder from another system's predictions, for `hlv report` to compare.",
        epilog="example: hlv score llm.csv --name llm data=sbic seed=0",
    )
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="`id` or `text`, and a probability per class or a `label`"
    )
    parser.add_argument("--name", required=True, help="what reports call the system")
    parser.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="KEY=VALUE",
        help="data, fairness, objective, out and overwrite as in training; seed numbers a system's files",
    )
    add_config_dir(parser)
    arguments = parser.parse_intermixed_args(argv)
    if not (file := arguments.file.expanduser()).is_file():
        raise InputError(f"{file} is not a file. Name the table of predictions first, then the settings.")

    # Not at the top, so that --help is instant.
    from hlv.config.data import open_votes
    from hlv.jobs.score import KEPT_SETTINGS, score
    from hlv.report.prose.wording import number
    from hlv.report.render.table import printable
    from hlv.scores.summary import MEANINGS

    config, data = open_votes([*arguments.config_dir, *arguments.overrides], None)
    used = (*KEPT_SETTINGS, "overwrite", "logger", "experiment")
    if idle := [word for word in arguments.overrides if re.split(r"[.=]", word.lstrip("+~"))[0] not in used]:
        warn(f"Scoring trains nothing, so these settings have no effect: {listing(idle)}.")
    run = score(file, arguments.name, config, data)

    record, fairness = run.record, ["fairness"] if "test/fairness" in run.scores else []
    shown = dict.fromkeys([config["objective"], "brier", "soft_micro_f1", *fairness])
    line = ", ".join(
        f"{MEANINGS[name].title} {number(run.scores.get(f'test/{name}'), name)}" for name in shown
    )
    where = f"{record['data']}{' (synthetic)' * record['synthetic']}, {record['items']['test']:,} test items"
    results.print(printable(f"{record['method']} on {where}: {line}"), soft_wrap=True)
    results.print(f"Run folder: {run.folder}", soft_wrap=True)
    note(f"To compare it with other runs: hlv report {shlex.quote(config['out'])}")
