"""The tables of a study's appendix."""

import numpy as np

from hlv.analysis.breakdown import annotator_groups
from hlv.analysis.fairness.configurations import Share
from hlv.analysis.fairness.groups import support, thin
from hlv.analysis.results import PERFORMANCE, Results, Row
from hlv.analysis.significance import ALPHA, UNDECIDED, WORSE
from hlv.analysis.variants import differing, spelled
from hlv.report.prose.wording import MISSING, heading, interval, number, p_value
from hlv.report.render.table import Cell, TextTable
from hlv.report.render.tables import score_heading, shown_rows
from hlv.scores.individual import FEWEST_VOTES
from hlv.scores.summary import MEANINGS


def headline_metrics(result: Results) -> list[str]:
    fairness = ["fairness", "fairness_gap"] if result.has_fairness else []
    return [*dict.fromkeys([result.judge, PERFORMANCE]), *fairness]


def _score(row: Row, metric: str) -> Cell:
    mean = row.scores[metric].mean if metric in row.scores else None
    return Cell(number(mean, metric, signed=metric == "fairness_gap"))


def tests(result: Results) -> TextTable:
    """Every comparison, by the default test and by the paper's."""
    order = list(dict.fromkeys([*headline_metrics(result), *MEANINGS]))
    rows = [
        [
            Cell(heading(MEANINGS[c.metric].title) + (" (raw)" if c.metric == "fairness" else "")),
            Cell(c.method, f"against {c.baseline}"),
            Cell(number(c.difference, c.metric, signed=True), interval(c.low, c.high, c.metric)),
            Cell(p_value(c.p)),
            Cell(c.verdict, tone="" if c.verdict == UNDECIDED else c.verdict),
            Cell(p_value(c.paper_p) + ("*" if c.paper_p < ALPHA else ""), tone="quiet"),
        ]
        for c in sorted(result.comparisons, key=lambda c: order.index(c.metric))
    ]
    return TextTable(["Score", "Method", "Difference", "p (Holm)", "Verdict", "Paper's p"], rows, names=2)


def scores(result: Results) -> TextTable:
    def cell(row: Row, metric: str) -> Cell:
        seeds = row.scores[metric].seeds if metric in row.scores else np.empty(0)
        return Cell(
            _score(row, metric).text, f"± {number(seeds.std(ddof=1), metric)}" if len(seeds) > 1 else ""
        )

    rows = shown_rows(result)
    metrics = [metric for metric in MEANINGS if any(metric in row.scores for row in rows)]
    header = map(score_heading, metrics)
    return TextTable(
        ["Method", *header], [[Cell(row.label), *(cell(row, m) for m in metrics)] for row in rows]
    )


def costs(result: Results) -> TextTable:
    """What each variant was given: steps, time, and the settings that set it apart."""
    variants, metric = result.study.variants, result.judge
    keys = differing([v.settings for v in variants])
    shared = {key for key in keys if len({repr(v.settings[key]) for v in variants if key in v.settings}) == 1}
    keys = [key for key in keys if key not in shared and key != "method.name"]

    def amount(value: float | None, digits: int) -> Cell:
        return Cell(MISSING if value is None else f"{value:,.{digits}f}")

    rows = [
        [
            Cell(v.label, ", ".join(spelled(v.settings, keys))),
            Cell(v.model or MISSING),
            Cell(str(len(v.runs))),
            amount(v.recorded("steps"), 0),
            amount(v.recorded("seconds"), 1),
            Cell(number(v.on_dev(metric), metric)),
        ]
        for v in variants
    ]
    return TextTable(
        ["Method", "Model", "Seeds", "Steps", "Seconds", f"Dev {MEANINGS[metric].title}"], rows, names=2
    )


def flagged_cells(result: Results) -> TextTable:
    items = result.study.items
    mass, scarce = support(items), thin(items)
    rows = [
        [
            Cell(row.label),
            Cell(items.labels.classes[k]),
            Cell(items.groups[g]),
            Cell("inside" if fair.worse_inside[k, g] else "outside"),
            Cell(" / ".join(number(side) for side in fair.class_f1[:, g, k])),
            Cell(number(fair.cells[:, k, g].mean()), f"blind {number(fair.cell_reference[k, g])}"),
            Cell(f"{mass[0, k, g]:.1f} / {mass[1, k, g]:.1f}", "too little to judge" if scarce[k, g] else ""),
            Cell(p_value(fair.cell_p[k, g])),
        ]
        for row in result.rows
        if (fair := row.fairness)
        for k, g in np.argwhere(fair.flagged)
    ]
    header = ["Method", "Class", "Group", "Served worse", "Soft F1 in / out", "Cell", "Support in / out"]
    return TextTable([*header, "p (Holm)"], rows, names=4)


def group_scores(result: Results) -> TextTable:
    def cell(row: Row, side: int, g: int) -> Cell:
        score, low, high = row.fairness.group_f1[:, side, g] if row.fairness else [np.nan] * 3
        detail = "" if np.isnan(score) else f"{number(low)} to {number(high)}"
        if row.fairness and row.fairness.disparity.served_worse(side, g):
            return Cell(f"▼ {number(score)}", detail, WORSE)
        return Cell(number(score), detail)

    rows = [
        [Cell("" if side else group), Cell(where), *(cell(row, side, g) for row in result.rows)]
        for g, group in enumerate(result.study.items.groups)
        for side, where in enumerate(["inside", "outside"])
    ]
    return TextTable(["Group", "Side", *(row.label for row in result.rows)], rows, names=2)


def configuration_shares(result: Results) -> TextTable:
    def cell(share: Share | None) -> Cell:
        return Cell(f"{share.share:.1%}", f"{share.low:.1%} to {share.high:.1%}") if share else Cell(MISSING)

    rows = [
        [
            Cell(label, f"against {result.baselines[label]}"),
            *map(cell, (whole.baseline_not_fairer, whole.method_fairer, whole.method_higher)),
            Cell(f"{whole.decided:,}"),
            Cell(f"{whole.all_zero:,}"),
        ]
        for label, (whole, *_) in result.configurations.items()
    ]
    header = ["Method", "Baseline not fairer", "Method fairer", "Method's mean higher"]
    return TextTable([*header, "Counted", "All runs score 0"], rows)


def by_annotator_group(result: Results) -> TextTable:
    tables = {row.label: table for row in result.rows if (table := annotator_groups(row)) is not None}
    votes = {key: n for table in tables.values() for key, n in table["votes"].items()}

    def cell(label: str, key: tuple[str, str]) -> Cell:
        if key not in tables[label].index:
            return Cell(MISSING)
        loss, error = tables[label].loc[key, ["individual_cross_entropy", "annotator_error"]]
        return Cell(f"{loss:.3f}", f"error {error:.3f}", "quiet" if votes[key] < FEWEST_VOTES else "")

    rows = [
        [*map(Cell, key), Cell(f"{n:,.0f}"), *(cell(label, key) for label in tables)]
        for key, n in votes.items()
    ]
    return TextTable(["Trait", "Annotator group", "Votes", *tables], rows, names=2)
