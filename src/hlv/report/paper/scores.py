"""Methods by data sets and scores: a table to print, and its numbers for a spreadsheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hlv.analysis.across_sets import Entry, Ranking
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import UNDECIDED
from hlv.report.paper.across_sets import ranking_sentences, ranking_title
from hlv.report.prose.wording import MISSING, data_name, heading, joined, scale, title
from hlv.report.render.grouped_table import GroupedTable
from hlv.report.render.paper import noise_covered
from hlv.report.render.table import Cell
from hlv.scores.summary import MEANINGS

SPREADS = SD, INTERVAL = "sd", "interval"
_USUAL_DECIMALS = {1: 3, 100: 1}  # by the scale on which a score is shown


@dataclass(frozen=True)
class Column:
    result: Results
    metric: str

    @property
    def title(self) -> str:
        return f"{heading(title(self.metric))} {'↑' if MEANINGS[self.metric].higher_is_better else '↓'}"

    def row(self, entry: Entry) -> Row | None:
        row = entry.rows.get(self.result)
        return row if row and self.metric in row.scores else None

    def sd(self, row: Row) -> float | None:
        seeds = row.scores[self.metric].seeds
        return float(seeds.std(ddof=1)) if len(seeds) > 1 else None

    def interval(self, row: Row) -> tuple[float, float] | None:
        ends = self.result.interval(row, self.metric)
        return ends if all(map(math.isfinite, ends)) else None

    def differs(self, row: Row) -> bool:
        comparison = self.result.comparison(row, self.metric)
        return comparison is not None and comparison.verdict != UNDECIDED


def score_table(
    entries: Sequence[Entry], columns: Sequence[Column], rankings: Sequence[Ranking], spread: str
) -> GroupedTable:
    ranked = [ranking for ranking in rankings if ranking.mean_ranks]
    cells = [[Cell(entry.name) for entry in entries]]
    cells += [_cells(column, entries, spread) for column in columns]
    cells += [_rank_cells(ranking, entries) for ranking in ranked]
    groups = ["", *(data_name(column.result) for column in columns), *["Mean rank"] * len(ranked)]
    titles = ["Method", *(column.title for column in columns), *map(ranking_title, ranked)]
    caption = " ".join([*_caption(entries, columns, spread), *ranking_sentences(rankings)])
    return GroupedTable.of(groups, titles, list(zip(*cells, strict=True)), caption)


def score_records(entries: Sequence[Entry], columns: Sequence[Column]) -> list[dict[str, Any]]:
    """A record for each cell, unrounded, and on the scale of `scores.json`."""
    records = []
    for column in columns:
        for entry in entries:
            if row := column.row(entry):
                estimate, comparison = row.scores[column.metric], column.result.comparison(row, column.metric)
                low, high = column.interval(row) or (None, None)
                records.append(
                    {"data": column.result.study.name, "method": entry.name, "score": column.metric}
                    | {"mean": estimate.mean, "sd": column.sd(row), "low": low, "high": high}
                    | {"seeds": len(estimate.seeds), "p": comparison and comparison.p}
                )
    return records


def _cells(column: Column, entries: Sequence[Entry], spread: str) -> list[Cell]:
    rows = [column.row(entry) for entry in entries]
    present = [row for row in rows if row]
    factor = scale(column.metric)
    decimals = _USUAL_DECIMALS[factor]
    # One more place for the whole column, if that keeps a real spread from being shown as zero.
    deviations = [factor * (column.sd(row) or 0) for row in present]
    if spread == SD and any(round(sd, decimals) == 0 < round(sd, decimals + 1) for sd in deviations):
        decimals += 1

    def shown(value: float) -> str:
        return f"{factor * value:z.{decimals}f}"

    means = [row.scores[column.metric].mean for row in present]
    best = (max if MEANINGS[column.metric].higher_is_better else min)(means, default=math.nan)

    def cell(row: Row) -> Cell:
        text = mean = shown(row.scores[column.metric].mean)
        if spread == SD and (sd := column.sd(row)) is not None:
            text += f" ± {shown(sd)}"
        if spread == INTERVAL and (ends := column.interval(row)):
            text += f" [{shown(ends[0])}, {shown(ends[1])}]"
        is_best = len(present) > 1 and mean == shown(best)
        return Cell(text + ("†" if column.differs(row) else ""), tone="strong" if is_best else "")

    return [cell(row) if row else Cell(MISSING) for row in rows]


def _rank_cells(ranking: Ranking, entries: Sequence[Entry]) -> list[Cell]:
    ranks, best = ranking.mean_ranks, min(ranking.mean_ranks.values())
    return [
        Cell(f"{ranks[entry.name]:.2f}", tone="strong" if ranks[entry.name] == best else "")
        if entry.name in ranks
        else Cell(MISSING)
        for entry in entries
    ]


def _caption(entries: Sequence[Entry], columns: Sequence[Column], spread: str) -> list[str]:
    seeds = sorted({len(row.variant.runs) for entry in entries for row in entry.rows.values()})
    in_folds = {"folds" in column.result.study.record for column in columns}
    kinds = [name for name, folds in (("test", False), ("out-of-fold", True)) if folds in in_folds]
    scores = f"{heading(joined(kinds))} scores"
    if seeds == [1]:
        sentences = [f"{scores} of one run each."]
    else:
        repeats = str(seeds[0]) if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]}"
        statistic = "mean ± standard deviation" if spread == SD else "mean"
        sentences = [f"{scores}: the {statistic} over {repeats} seeds."]
    noise = noise_covered([column.result for column in columns])
    if spread == INTERVAL:
        sentences.append(f"Brackets give 95% intervals, which cover the noise of {noise}.")
    if points := [title(m) for m in dict.fromkeys(c.metric for c in columns) if scale(m) == 100]:
        sentences.append(f"{heading(joined(points))} {'is' if len(points) == 1 else 'are'} out of 100.")
    if len(entries) > 1:
        sentences.append("Bold marks a column's best.")
    if baselines := dict.fromkeys(c.result.baseline for c in columns if c.result.baselines):
        against = (
            joined(baselines) if len(baselines) == 1 else f"its baseline ({joined(baselines, last='or')})"
        )
        sentences.append(
            f"A dagger marks a difference from {against} at p < 0.05, by a test over {noise}, "
            "with Holm's correction."
        )
    if any(column.row(entry) is None for column in columns for entry in entries):
        sentences.append("A dash means that there is no such run or score.")
    return sentences
