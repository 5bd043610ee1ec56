"""The tables of a study's evidence."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hlv.analysis.against_annotator import match_rate
from hlv.analysis.choice import Choice
from hlv.analysis.fairness.changes import FAIRER, LESS_FAIR
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER, WORSE, verdict
from hlv.report.prose.gap import distinct
from hlv.report.prose.rivals import change_in_words
from hlv.report.prose.wording import MISSING, heading, interval, number, title
from hlv.report.render.table import Cell, TextTable
from hlv.scores.summary import MEANINGS

_TONES = {BETTER: BETTER, WORSE: WORSE, FAIRER: BETTER, LESS_FAIR: WORSE}


def shown_rows(result: Results) -> list[Row]:
    """A table's rows: the variants, and the prior for reference.

    A run of `method=prior` stands in for that reference, except under folds, where it scores a little worse.
    """
    supplied = any(row.variant.kind.prior for row in result.rows) and not result.study.record.get("folds")
    return [*result.rows, *([] if supplied else [result.prior])]


def score_heading(metric: str) -> str:
    return f"{heading(title(metric))} {'↑' if MEANINGS[metric].higher_is_better else '↓'}"


def ranking(result: Results, choice: Choice, details: bool = True) -> TextTable:
    """The variants from best to worst on test, each against the best. `details` is for the page."""
    metric, bases = result.judge, set(result.baselines.values())
    has_gaps = any(row.gaps for row in result.rows)
    columns: dict[str, Callable[[Row], Cell]] = {
        "Method": lambda row: _name(choice, row),
        score_heading(metric): lambda row: Cell(number(row.scores[metric].mean, metric)),
        f"Against the {'pick' if choice.picked else 'best'}": lambda row: _against_best(result, choice, row),
        "Matches a vote": lambda row: _matches_a_vote(result, row),
    }
    if details:
        columns["Annotators' worth"] = _worth
    if details and has_gaps:
        columns["Gaps found"] = lambda row: _gaps_found(result, row)
    if bases and has_gaps:
        base = min(bases) if len(bases) == 1 else "its baseline"
        columns[f"Fairer than {base}?"] = lambda row: _fairer(result, row)
    rows = sorted(
        shown_rows(result), key=lambda row: row.scores[metric].mean, reverse=choice.higher_is_better
    )
    cells = [[cell(row) for cell in columns.values()] for row in rows]
    if not details:
        cells = [[replace(cell, detail="") for cell in line] for line in cells]
    return TextTable(list(columns), cells)


def _name(choice: Choice, row: Row) -> Cell:
    if row is choice.best:
        return Cell(row.label, tone="strong")
    return Cell(row.label, tone="" if row.variant.runs else "quiet")


def _against_best(result: Results, choice: Choice, row: Row) -> Cell:
    if not math.isfinite(choice.against_prior.error):
        return Cell("no test", tone="quiet")
    if row is choice.best:
        unpicked = "best on dev" if choice.on_dev else "best of those run"
        return Cell("the pick" if choice.picked else unpicked, tone="strong")
    if row in choice.rivals:
        outcome, (low, high) = choice.verdict(row), choice.rivals[row].ends
    else:  # the prior, whose test is of the best minus it
        test = choice.against_prior
        outcome = verdict(-test.difference, test.p, choice.higher_is_better)
        low, high = -test.ends[1], -test.ends[0]
    return Cell(outcome, interval(low, high, result.judge), _TONES.get(outcome, ""))


def _matches_a_vote(result: Results, row: Row) -> Cell:
    items = result.study.items
    preds = [tested.items.pred for tested in row.variant.runs] or [np.array([result.study.record["prior"]])]
    return Cell(f"{np.mean([match_rate(items, items.labels.harden(pred)) for pred in preds]):.1%}")


def _worth(row: Row) -> Cell:
    if "annotators_worth" not in row.scores:
        return Cell("many" if "avoidable_error" in row.scores else MISSING)
    return Cell(f"{row.scores['annotators_worth'].mean:.1f}")


def _gaps_found(result: Results, row: Row) -> Cell:
    return Cell(str(len(distinct(row.findings, result.study.items))) if row.gaps else MISSING)


def _fairer(result: Results, row: Row) -> Cell:
    bases = set(result.baselines.values())
    if (outcome := result.fairer(row)) is None or row.variant.kind.trivial:
        return Cell("baseline" if row.label in bases else MISSING, tone="quiet")
    base = f"than {result.baselines[row.label]}" if len(bases) > 1 else ""
    why = "; ".join(filter(None, [base, change_in_words(result, row)]))
    return Cell(outcome, why, _TONES.get(outcome, ""))
