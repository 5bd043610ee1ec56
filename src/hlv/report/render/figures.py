"""The figures of a study's evidence: the gaps by group, and what narrowing the gravest one costs."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hlv.analysis.fairness.gaps import Gap
from hlv.analysis.fairness.questions import ERROR, MISTAKES, OF_PEOPLE
from hlv.analysis.results import Results, Row
from hlv.report.prose.gap import distinct, topic
from hlv.report.prose.wording import heading, scale, title, titled
from hlv.report.render.drawing import BLUE, GREY, ORANGE, by_line, panel, series, wrapped
from hlv.scores.summary import MEANINGS

_MOST_PANELS, _MOST_GROUPS = 4, 12


def gaps(result: Results, focus: Row) -> dict[str, Figure]:
    """A panel for avoidable error and each kind of mistake with a finding, with the gravest group on top."""
    found = [
        gap.question for gap in distinct(focus.findings, result.study.items) if gap.question.kind in MISTAKES
    ]
    topics = [(ERROR, None), *dict.fromkeys((question.kind, question.decision) for question in found)]
    figures = {}
    for number, about in enumerate(topics[:_MOST_PANELS], start=1):
        if own := [
            gap for question, gap in focus.gaps.items() if (question.kind, question.decision) == about
        ]:
            own.sort(
                key=lambda gap: (gap.test.significant and gap.worse_inside, gap.test.difference), reverse=True
            )
            figures[f"gaps-{number}-{about[0]}"] = _sides(result, own[:_MOST_GROUPS])
    return figures


def _sides(result: Results, lines: list[Gap]) -> Figure:
    items, first = result.study.items, lines[0].question
    names = [f"{gap.question.group} ({gap.question.inside.sum():,})" for gap in lines]
    figure, axes = by_line(titled(result, heading(topic(first, items))), names, 0.22, 1.25)
    marks = {}
    for y, gap in enumerate(lines):
        colour = GREY if not gap.test.significant else ORANGE if gap.worse_inside else BLUE
        axes.plot(
            [gap.outside, gap.inside], [y, y], color=colour, linewidth=2.5 if gap.test.significant else 1
        )
        (marks["other items"],) = axes.plot(gap.outside, y, "o", color=GREY, markerfacecolor="white")
        axes.plot(gap.inside, y, "o", color=colour)
        if gap.against_crowd:
            (marks["group, by votes alone"],) = axes.plot(
                gap.against_votes[0], y, "|", color="black", markersize=9
            )
    (inside,) = axes.plot([], [], "o", color=GREY)
    axes.axvline(0, color="black", linewidth=0.8)
    if first.kind in MISTAKES:
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(axis="x", nbins=5)
    figure.legend(
        [inside, *marks.values()],
        ["in the group", *marks],
        loc="outside lower center",
        ncols=3,
        columnspacing=1,
        handletextpad=0.2,
    )
    return figure


def gap_against_quality(result: Results, focus: Row) -> dict[str, Figure]:
    """Each variant's gap on the question that is gravest for the focus, or else for its baseline."""
    base = next((row for row in result.rows if row.label == result.baselines.get(focus.label)), focus)
    grave = [
        gap
        for gap in (*focus.findings, *base.findings)
        if gap.worse_inside and gap.question.kind not in OF_PEOPLE
    ]
    rows = [
        row for row in result.rows if grave and grave[0].question in row.gaps and not row.variant.kind.trivial
    ]
    if len(rows) < 2:
        return {}
    question, metric = grave[0].question, result.judge
    labels = [wrapped(row.label, 28) for row in rows]
    name = f"{heading(topic(question, result.study.items))}: the gap for “{question.group}”"
    figure, axes = panel(titled(result, name), 2.9 + 0.09 * sum(label.count("\n") + 1 for label in labels))
    marks = []
    for i, row in enumerate(rows):
        colour, marker = series(i)
        x, test = scale(metric) * row.scores[metric].mean, row.gaps[question].test
        axes.plot([x, x], test.ends, color=colour, linewidth=1, alpha=0.5)
        marks += axes.plot(x, test.difference, marker, color=colour, markersize=7)
    axes.axhline(0, color="black", linewidth=0.8)
    if question.kind in MISTAKES:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    direction = "higher" if MEANINGS[metric].higher_is_better else "lower"
    axes.set(xlabel=f"{title(metric)} ({direction} is better)", ylabel="in the group minus the others")
    axes.locator_params(nbins=5)
    axes.grid()
    figure.legend(marks, labels, loc="outside lower center", ncols=2)
    return {"gaps-against-quality": figure}
