"""A report's tables for a paper and its paragraph on the method, as a section and as files."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from hlv.analysis.across_sets import line_up, rank
from hlv.analysis.results import Results
from hlv.core.errors import InputError, suggest
from hlv.report.paper.across_sets import baseline_table
from hlv.report.paper.paragraph import paragraph
from hlv.report.paper.scores import SPREADS, Column, score_records, score_table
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


def paper_section(found: Sequence[Results], scores: Sequence[str], spread: str) -> Section:
    """With no `scores`, each data set shows its judging score. The first of the tables is that of the scores."""
    entries, columns = line_up(found), _columns(found, scores)
    judges = {result.judge for result in found}
    ranked_on = list(dict.fromkeys(scores)) or [judges.pop() if len(judges) == 1 else None]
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
    files: dict[str, str | pd.DataFrame] = {
        "method.md": markdown_text(method) + "\n",
        "method.tex": latex.paragraph(printable(method)),
    }
    for name, table in tables.items():
        if table:
            files |= {f"{name}.md": table.markdown(), f"{name}.tex": table.latex()}
            files[f"{name}.csv"] = pd.DataFrame(records[name]).convert_dtypes()
    return Section(
        "paper",
        {
            "method": method,
            "scores": records["scores"],
            "tuning": records["tuning"],
            "across_data_sets": [asdict(ranking) for ranking in rankings],
        },
        "For your paper",
        sentences=[
            f"This paragraph and these tables are in {FILES}/paper_*, as LaTeX, Markdown and CSV. "
            "Choose their scores with --scores, and intervals with --spread interval.",
            method,
        ],
        tables=[table for table in tables.values() if table],
        files={f"{FILES}/paper_{name}": content for name, content in files.items()},
        appendix=True,
    )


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
