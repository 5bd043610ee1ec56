"""`hlv train`: train and score; with -m, compare several methods or seeds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hlv.core.console import results
from hlv.jobs.multirun.launch import launch

if TYPE_CHECKING:
    from hlv.runs.folder import Run


def main(argv: Sequence[str]) -> None:
    if (config := launch(argv)) is not None:
        from hlv.jobs.multirun.grid import check_early

        check_early(config)  # before torch loads
        from hlv.jobs.train.job import Job
        from hlv.training.distributed.nodes import on_all_nodes

        if run := on_all_nodes(config["trainer"], lambda: Job.prepare(config).run()):
            _show(run)


def _show(run: "Run") -> None:
    from rich.table import Table

    table = Table("score", "dev", "test", box=None)
    for name in [key.removeprefix("test/") for key in run.scores if key.count("/") == 1]:
        values = [run.scores.get(f"{split}/{name}") for split in ("dev", "test")]
        if any(value is not None for value in values):
            table.add_row(name, *("-" if value is None else f"{value:.3f}" for value in values))
    record = run.record
    facts = [record["method"], record["model"], f"seed {record['seed']}"]
    facts += [f"epoch {record['best_epoch']} of {record['epochs']}"] if "best_epoch" in record else []
    data = record["data"] + (" (synthetic)" if record["synthetic"] else "")
    results.print(f"{data}: {', '.join(fact for fact in facts if fact)}", table)
    results.print(f"Run folder: {run.folder}", soft_wrap=True)
