"""A report's tables for a paper and its paragraph on the method, as a section and as files."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import pandas as pd

from hlv.analysis.across_sets import line_up, rank
from hlv.analysis.loading import asked_of_reports
from hlv.analysis.results import Results
from hlv.core.errors import InputError, suggest
from hlv.core.files import write_text
from hlv.reading.output import write_table
from hlv.report.paper.across_sets import baseline_table
from hlv.report.paper.paragraph import paragraph
from hlv.report.paper.scores import SD, SPREADS, Column, score_records, score_table
from hlv.report.paper.tuning import tuning_records, tuning_table
from hlv.report.render import latex
from hlv.report.render.page import FILES
from hlv.report.render.table import markdown_text, printable
from hlv.report.section import Section
from hlv.scores.summary import MEANINGS

STALE = rf"{FILES}/paper_(scores|tuning|against_baseline|method)\.(tex|md|csv)"
"""The files that an earlier report may have left."""
_BESIDE_THE_JUDGE = ("cross_entropy", "soft_micro_f1", "micro_f1")  # where one data set leaves room for them


def check_choices(scores: Sequence[str], spread: str) -> None:
    for name in scores:
        if name not in MEANINGS:
            raise InputError(f"--scores: {name!r} is not a score. {suggest(name, MEANINGS)}")
    if spread not in SPREADS:
        raise InputError(f"--spread {spread} is unknown. {suggest(spread, SPREADS)}")


def sections(found: Sequence[Results], scores: Sequence[str] = (), spread: str = SD) -> list[Section]:
    """Without `scores`, the tables have those of the runs' `report.scores`, or else the judging score."""
    found, scores = _named_after_files(found), scores or _asked_by_runs(found)
    entries, columns = line_up(found), _columns(found, scores)
    judges = {result.judge for result in found}
    shared_judge = judges.pop() if len(judges) == 1 else None
    ranked_on: list[str | None] = [*dict.fromkeys(scores)] or [shared_judge]
    rankings = [ranking for metric in ranked_on if (ranking := rank(found, entries, metric))]
    tables = {
        "scores": score_table(entries, columns, rankings, spread),
        "against_baseline": baseline_table(rankings),
        "tuning": tuning_table(entries, found),
    }
    records = {
        "scores": score_records(entries, columns),
        "against_baseline": [
            {"score": ranking.metric, "baseline": ranking.baseline, **asdict(test)}
            | {"mean_rank": ranking.mean_ranks.get(test.method), "friedman_p": ranking.p}
            for ranking in rankings
            for test in ranking.against_baseline
        ],
        "tuning": tuning_records(entries),
    }
    method = paragraph(found, entries, rankings)
    texts = {"method.md": markdown_text(method) + "\n", "method.tex": latex.paragraph(printable(method))}
    files: dict[str, Callable[[Path], object]] = {}
    for name, table in tables.items():
        if table:
            texts |= {
                f"{name}.md": table.markdown(),
                f"{name}.tex": latex.labelled(table.latex(), f"tab:{name}"),
            }
            files[f"{name}.csv"] = partial(write_table, pd.DataFrame(records[name], dtype=object))
    files |= {name: partial(write_text, text=text) for name, text in texts.items()}

    # The table of scores leaves the appendix where it says more than the verdicts above it.
    in_view = []
    if scores or rankings:
        overview = tables.pop("scores")
        in_view.append(Section(None, None, "Scores side by side", overview=overview))
    value = {"method": method, "scores": records["scores"], "tuning": records["tuning"]}
    where = (
        f"This paragraph and the tables are in {FILES}/paper_*, as LaTeX, Markdown and CSV. "
        "The option --scores chooses the scores, and --spread interval gives intervals."
    )
    appendix = Section(
        "paper",
        value | {"across_data_sets": [asdict(ranking) for ranking in rankings]},
        "For your paper",
        sentences=[where, method],
        tables=[table for table in tables.values() if table],
        files={f"{FILES}/paper_{name}": write for name, write in files.items()},
        appendix=True,
    )
    return [*in_view, appendix]


def _named_after_files(found: Sequence[Results]) -> Sequence[Results]:
    """A user's data is called `table` unless `data.name` is set. Its file's name suits a paper better."""
    names = []
    for result in found:
        name, path = result.study.name, result.rows[0].variant.runs[0].run.config.get("data", {}).get("path")
        if result.study.record["data"] == "table" and isinstance(path, str):
            name = Path(path).stem + name.removeprefix("table").replace(f" path={path}", "")
        names.append(name)
    if len(set(names)) < len(names):
        return found
    return [replace(one, study=replace(one.study, name=name)) for one, name in zip(found, names, strict=True)]


def _asked_by_runs(found: Sequence[Results]) -> list[str]:
    rows = [row for result in found for row in result.rows]
    asked = asked_of_reports([tested for row in rows for tested in row.variant.runs], "scores") or []
    return [name for name in asked if any(name in row.scores for row in rows)]


def _columns(found: Sequence[Results], scores: Sequence[str]) -> list[Column]:
    defined = {result: {name for row in result.rows for name in row.scores} for result in found}
    anywhere = [name for name in MEANINGS if any(name in own for own in defined.values())]
    for name in scores:
        if name not in anywhere:
            raise InputError(f"--scores: {name} is undefined for all these runs. {suggest(name, anywhere)}")
    columns = []
    for result in found:
        usual = [result.judge, *(_BESIDE_THE_JUDGE if len(found) == 1 else ())]
        columns += [
            Column(result, name) for name in dict.fromkeys(scores or usual) if name in defined[result]
        ]
    return columns
