"""What stands under the first screen: precision against recall, the confusion table, and calibration."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hlv.analysis.curves import calibration, confusion, precision_recall
from hlv.analysis.quality import Flagged
from hlv.analysis.results import Results, Row
from hlv.report.prose.wording import MISSING, quoted, titled
from hlv.report.render.drawing import GREY, ORANGE, SERIES, panel, wrapped
from hlv.report.render.table import Cell, TextTable
from hlv.scores.decisions import Decision, flag_probability

_MOST_COLUMNS = 12  # a confusion table of more classes is given class by class


def decision_figures(result: Results, focus: Row, flagged: Flagged | None) -> dict[str, Figure]:
    """The two plots, for the flagged classes or else for each common class, with the seeds pooled."""
    items = result.study.items
    commonest = np.argsort(-items.hard.sum(axis=0), kind="stable")[: len(SERIES)]
    each = Decision.each(items.labels)
    decisions = [flagged.decision] if flagged else [each[k] for k in sorted(commonest)]
    if decisions[0].one_of_two:
        decisions = decisions[1:]
    preds = np.concatenate([tested.items.pred for tested in focus.variant.runs])
    seeds = len(focus.variant.runs)

    curves, by_recall = _unit_square(result, f"{focus.label}: precision and recall", "Recall", "Precision")
    bins, by_chance = _unit_square(
        result, f"{focus.label}: calibration", "Predicted share of votes", "Actual share of votes"
    )
    by_chance.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    marks, names = [], []
    for decision, (colour, marker) in zip(decisions, SERIES, strict=False):
        chance = flag_probability(items.labels, preds, decision.classes)
        wanted = np.tile(decision.deserved(items), seeds)
        if wanted.any():
            by_recall.plot(*precision_recall(chance, wanted), color=colour)
        shares = np.tile(flag_probability(items.labels, items.gold, decision.classes), seeds)
        marks += by_chance.plot(*calibration(chance, shares), marker=marker, markersize=4, color=colour)
        names.append(wrapped(quoted((items.labels.classes[k] for k in decision.classes), last="or"), 26))
    bins.legend(marks, names, loc="outside lower center", ncols=2)
    if flagged:
        marks.append(by_recall.axhline(flagged.share, color=GREY, linestyle="--", linewidth=1))
        marks += by_recall.plot(flagged.recall, flagged.precision, "o", color=ORANGE, clip_on=False)
        names += ["flagging at random", "as it decides now"]
    curves.legend(marks, names, loc="outside lower center", ncols=2)
    return {"precision-recall": curves, "calibration": bins}


def _unit_square(result: Results, title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure, axes = panel(titled(result, title), 3.5)
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    return figure, axes


def confusion_table(result: Results, focus: Row) -> TextTable:
    items, classes = result.study.items, result.study.items.labels.classes
    answers = np.mean([items.labels.harden(tested.items.pred) for tested in focus.variant.runs], axis=0)
    counts = confusion(items.hard, answers)
    to_find, given, found = items.hard.sum(axis=0), answers.sum(axis=0), counts.diagonal()
    seeds = ", as a mean over seeds" if len(focus.variant.runs) > 1 else ""

    def whole(value: float, tone: str = "") -> Cell:
        return Cell(f"{value:,.0f}", tone=tone)

    def share(part: float, total: float) -> Cell:
        return Cell(f"{part / total:.0%}" if total else MISSING)

    if items.labels.multilabel or len(classes) > _MOST_COLUMNS:
        header = ["Class", "Found", "Missed", "Wrongly given"]
        body = [[whole(n) for n in own] for own in zip(found, to_find - found, given - found, strict=True)]
        caption = f"Test items, against the majority of their votes{seeds}."
    else:
        header = ["Majority of the votes", *classes]
        body = [
            [whole(n, "strong" if j == k else "") for j, n in enumerate(own)] for k, own in enumerate(counts)
        ]
        caption = f"Test items by the majority of their votes (rows) and by its top answer (columns){seeds}."
    rows = [
        [Cell(name), *body[k], share(found[k], to_find[k]), share(found[k], given[k])]
        for k, name in enumerate(classes)
    ]
    return TextTable([*header, "Recall", "Precision"], rows, caption)
