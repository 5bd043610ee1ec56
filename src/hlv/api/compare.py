"""`hlv.compare`, which is `hlv report`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import InputError, as_user_error

if TYPE_CHECKING:
    pass


def compare(
    *folders: Path | str,
    out: Path | str | None = None,
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
) -> dict[str, Any]:
    """Write the report on the runs below these folders, by default into the first, and return `report.json`.

    `fairness` replaces some of the runs' `fairness.*` settings, as in `{"group_p": -5}`.
    `judge` is the score that the verdict rests on, by default `brier`.
    """
    from hlv.jobs.report import publish

    if not folders or not all(isinstance(folder, Path | str) for folder in folders):
        raise InputError("Give each folder of runs as an argument of its own: compare(*folders).")
    roots = [Path(folder).expanduser() for folder in folders]
    out = Path(out or roots[0] / "report").expanduser()
    with as_user_error():
        publish(roots, out, baseline, fairness, judge)
    return json.loads((out / "report.json").read_bytes())
