"""The tables of a study's evidence."""

import math

import numpy as np

from hlv.analysis.against_annotator import match_rate
from hlv.analysis.choice import Choice
from hlv.analysis.fairness.changes import FAIRER, LESS_FAIR
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER, UNDECIDED, WORSE
from hlv.analysis.worth import worth_interval
from hlv.report.prose.gap import distinct
from hlv.report.prose.rivals import change_in_words
from hlv.report.prose.wording import MISSING, heading, interval, number, title
from hlv.report.render.table import Cell, TextTable
from hlv.scores.summary import MEANINGS

_TONES = {BETTER: BETTER, WORSE: WORSE, FAIRER: BETTER, LESS_FAIR: WORSE}


def shown_rows(result: Results) -> list[Row]:
    """With the prior for reference, unless it was run as a method. Out of fold, such a run does worse."""
    supplied = any(row.variant.kind.prior for row in result.rows) and not result.study.record.get("folds")
    return [*result.rows, *([] if supplied else [result.prior])]


def score_heading(metric: str) -> str:
    return f"{heading(title(metric))} {'↑' if MEANINGS[metric].higher_is_better else '↓'}"


def worth(row: Row) -> Cell:
    if "annotators_worth" not in row.scores:
        return Cell("many" if "avoidable_error" in row.scores else MISSING)
    low, high = worth_interval([tested.items for tested in row.variant.runs]) if row.variant.runs else (0, 0)
    return Cell(
        f"{row.scores['annotators_worth'].mean:.1f}", "" if math.isfinite(high) else f"{low:.1f} or more"
    )


def matches_a_vote(result: Results, row: Row) -> Cell:
    items = result.study.items
    preds = [tested.items.pred for tested in row.variant.runs] or [np.array([result.study.record["prior"]])]
    return Cell(f"{np.mean([match_rate(items, items.labels.harden(pred)) for pred in preds]):.1%}")


def ranking(result: Results, choice: Choice, details: bool = True) -> TextTable:
    """The variants from best to worst on test, each against the best. `details` adds intervals."""
    metric, bases = result.judge, set(result.baselines.values())
    tested = any(row.gaps for row in result.rows)

    def against_best(row: Row) -> Cell:
        if not math.isfinite(choice.against_prior.error):
            return Cell("no test", tone="quiet")
        if row is choice.best:
            return Cell("the pick" if choice.picked else "best method", tone="strong")
        if row in choice.rivals:
            verdict, ends = choice.verdict(row), choice.rivals[row].ends
        else:
            low, high = (test := choice.against_prior).ends
            ahead = (test.difference > 0) == choice.higher_is_better
            verdict, ends = (WORSE if ahead else BETTER) if test.significant else UNDECIDED, (-high, -low)
        return Cell(verdict, interval(*ends, metric) if details else "", _TONES.get(verdict, ""))

    def fairer(row: Row) -> Cell:
        if (verdict := result.fairer(row)) is None or row.variant.kind.trivial:
            return Cell("baseline" if row.label in bases else MISSING, tone="quiet")
        base = f"than {result.baselines[row.label]}" if len(bases) > 1 else ""
        why = "; ".join(filter(None, [base, change_in_words(result, row)]))
        return Cell(verdict, why if details else "", _TONES.get(verdict, ""))

    def gaps(row: Row) -> Cell:
        return Cell(str(len(distinct(row.findings, result.study.items))) if row.gaps else MISSING)

    columns = {
        "Method": lambda row: Cell(
            row.label, tone="strong" if row is choice.best else "" if row.variant.runs else "quiet"
        ),
        score_heading(metric): lambda row: Cell(number(row.scores[metric].mean, metric)),
        "Against the " + ("pick" if choice.picked else "best"): against_best,
        "Matches a vote": lambda row: matches_a_vote(result, row),
        **({"Annotators' worth": worth} if details else {}),
        **({"Gaps found": gaps} if tested and details else {}),
        **(
            {f"Fairer than {min(bases) if len(bases) == 1 else 'its baseline'}?": fairer}
            if tested and bases
            else {}
        ),
    }
    rows = sorted(
        shown_rows(result), key=lambda row: row.scores[metric].mean, reverse=choice.higher_is_better
    )
    return TextTable(list(columns), [[cell(row) for cell in columns.values()] for row in rows])
