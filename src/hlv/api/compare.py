"""`hlv.compare`, which is `hlv report`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import InputError, as_user_error

if TYPE_CHECKING:
    import pandas as pd


def compare(
    *folders: Path | str,
    out: Path | str | None = None,
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
    scores: str | Sequence[str] = (),
    spread: str = "sd",
    superseded: bool = False,
    data: Mapping[str, Any] | None = None,
    votes: pd.DataFrame | None = None,
) -> dict[str, Any]:
    """Compare runs: print the verdict, and write the report's page, tables and figures.

    Args:
        folders: Run folders, or folders above some. A string such as `"data.groups=region"` is a setting.
        out: The report's folder. By default it is `report` in the first of `folders`.
        baseline: The method, or the label of the variant, that the others are tested against. By default
            it is `mv`, or else the first method.
        fairness: Values that replace the runs' `fairness.*` settings, as in `{"group_p": -5}`.
        judge: The score that the verdict rests on. By default it is the runs' `report.judge`, or else
            `brier`, or `ranked_probability` for ordered classes.
        scores: The scores in the tables for a paper.
        spread: What stands beside each mean in those tables: `sd` over seeds, or a 95% `interval`.
        superseded: Include the runs that an edit of their method or data has superseded.
        data: `data.*` settings that give the runs new groups, as in `{"groups": "region"}`.
        votes: The runs' votes, to read those groups from, if they were a DataFrame.

    Returns:
        The content of `report.json`.

    Example:
        >>> report = hlv.compare(run, out="report", scores=["brier", "micro_f1"])  # doctest: +ELLIPSIS
        <BLANKLINE>
        ...
        >>> [cell["score"] for cell in report["paper"]["scores"]]
        ['brier', 'micro_f1']
    """
    from hlv.config.quoting import stated
    from hlv.jobs.report import publish

    if not all(isinstance(folder, Path | str) for folder in folders):
        raise InputError("Give each folder of runs as an argument of its own: compare(*folders).")
    words = [word for word in folders if isinstance(word, str) and is_data_setting(word)]
    roots = [Path(folder).expanduser() for folder in folders if folder not in words]
    if not roots:
        raise InputError("Name the folder that holds the runs, as in `hlv report runs`.")
    out = Path(out or roots[0] / "report").expanduser()
    names = [scores] if isinstance(scores, str) else scores
    with as_user_error():
        publish(
            roots,
            out,
            baseline,
            fairness,
            judge,
            scores=[name.strip() for listed in names for name in listed.strip("[]").split(",")],
            spread=spread,
            with_superseded=superseded,
            data_words=[*words, *(stated(f"data.{key}", value) for key, value in (data or {}).items())],
            votes=votes,
        )
    return json.loads((out / "report.json").read_bytes())


def is_data_setting(word: str) -> bool:
    return bool(re.match(r"(data(\.\w+)?|--config-dir)=", word)) and not Path(word).is_dir()
