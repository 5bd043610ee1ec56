"""From a file of votes to a verdict: audit it, choose a multirun, say which, and run it.

Torch is imported only once there is something to train, so neither a misspelt setting nor a command that has
finished before waits for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from hlv.core.console import results
from hlv.jobs.audit import audit
from hlv.jobs.auto import finished
from hlv.jobs.auto.request import Request, read_request
from hlv.jobs.multirun.command import multirun
from hlv.report.render.audit import show_items
from hlv.report.render.table import printable

if TYPE_CHECKING:
    from hlv.jobs.auto.plan import Plan
    from hlv.jobs.multirun.runner import Outcome


def auto(source: Path | str | pd.DataFrame | None, words: Sequence[str], votes: pd.DataFrame | None) -> Any:
    """The content of `report.json`."""
    request = read_request(source, words, votes)
    show_items(request.corpus)
    if earlier := finished.find(request):
        _print(earlier.announcement)
        return earlier.report(request)

    from hlv.jobs.auto.announcing import downloads, warn_of_limits
    from hlv.jobs.auto.more_labels import store_learning_curve

    plan, announcement = make_plan(request)
    _print({**announcement, "Downloads": downloads(plan)})
    warn_of_limits(plan, request)

    def before_report(outcome: Outcome) -> None:
        store_learning_curve(outcome, plan.hardware)
        if not outcome.failed:
            finished.remember(request, plan.words, announcement, list(outcome.finished))

    return multirun(request.composer, plan.words, before_report)


def make_plan(request: Request) -> tuple[Plan, dict[str, list[str]]]:
    """Audit the data and choose the plan. Returns the plan, and the lines that tell of both by heading."""
    from hlv.jobs.auto.announcing import describe
    from hlv.jobs.auto.plan import choose

    found = audit(request.corpus)
    plan = choose(request, found)
    return plan, describe(plan, request, found)


def _print(sections: dict[str, list[str]]) -> None:
    for heading, lines in sections.items():
        if lines:
            results.print(f"\n{heading}", style="bold")
        for line in lines:
            results.print(f"  {printable(line)}", soft_wrap=True)
    results.print()
