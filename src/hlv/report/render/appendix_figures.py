"""The figures of a study's appendix. Each is a small panel, so that they can sit side by side."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hlv.analysis.breakdown import TEMPERATURE, pareto_front, temperature_series
from hlv.analysis.fairness.configurations import LEVELS
from hlv.analysis.results import PERFORMANCE, Results, Row
from hlv.analysis.significance import BETTER, UNDECIDED, WORSE
from hlv.report.prose.wording import heading, scale, titled
from hlv.report.render.appendix_tables import headline_metrics
from hlv.report.render.drawing import BLUE, GREY, ORANGE, SERIES, SKY, by_line, panel, series, wrapped
from hlv.scores.summary import MEANINGS

_VERDICTS = {BETTER: (BLUE, "^"), WORSE: (ORANGE, "v"), UNDECIDED: (GREY, "o")}
_LEAST_SPAN = 3  # points out of 100
_LEVELS = {"low": ("p < −5", ORANGE), "mid": ("−5 to 5", SKY), "high": ("p > 5", "#003f63")}


def differences(result: Results) -> dict[str, Figure]:
    """Each method minus its baseline, with the default test's interval and verdict."""
    figures = {}
    for metric in sorted(headline_metrics(result), key=lambda name: name == "fairness"):
        if not (comparisons := [c for c in result.comparisons if c.metric == metric]):
            continue
        title = "Raw fairness" if metric == "fairness" else heading(MEANINGS[metric].title)
        figure, axes = by_line(titled(result, title), [c.method for c in comparisons], 0.3, 1.15)
        axes.axvline(0, color="black", linewidth=0.8)
        for y, c in enumerate(comparisons):
            colour, marker = _VERDICTS[c.verdict]
            points = np.array([c.low, c.difference, c.high]) * scale(metric)
            axes.plot(points, [y] * 3, color=colour, marker=marker, markevery=[1], markersize=7, linewidth=2)
        direction = "higher" if MEANINGS[metric].higher_is_better else "lower"
        unit = "points " if MEANINGS[metric].points else ""
        axes.set_xlabel(f"{unit}from the baseline; {direction} is better")
        axes.xaxis.set_major_locator(MaxNLocator(5))
        figures[f"difference-{metric}"] = figure
    return figures


def trade_offs(result: Results) -> dict[str, Figure]:
    """Performance against fairness, with the Pareto front."""
    if not result.has_fairness or len(result.rows) < 2:
        return {}
    figures, rows = {}, result.rows
    for metric in ("fairness_gap", "fairness"):
        title = f"Soft F1 against {'raw ' if metric == 'fairness' else ''}{MEANINGS[metric].title}"
        labels = [wrapped(row.label, 24) for row in rows]
        lines = sum(label.count("\n") + 1 for label in labels)
        figure, axes = panel(titled(result, title), 3.0 + 0.12 * lines)
        front = sorted(pareto_front(result.rows, [PERFORMANCE, metric]), key=lambda r: _mean(r, PERFORMANCE))
        line = [[_mean(row, name) for row in front] for name in (PERFORMANCE, metric)]
        axes.plot(*line, "o--", color=GREY, markersize=15, markerfacecolor="none", linewidth=1)
        marks = []
        for i, row in enumerate(result.rows):
            colour, marker = series(i)
            seeds = [100 * row.scores[name].seeds for name in (PERFORMANCE, metric)]
            axes.plot(*seeds, marker, color=colour, markersize=3, alpha=0.45)
            marks += axes.plot(*(side.mean() for side in seeds), marker, color=colour, markersize=8)
        axes.set(xlabel="soft F1", ylabel=MEANINGS[metric].title)
        axes.margins(0.12)
        _widen(axes, metric)
        axes.locator_params(nbins=5)
        axes.grid()
        figure.legend(marks, labels, loc="outside lower center", ncols=_columns(labels))
        figures[f"pareto-{metric}"] = figure
    return figures


def configurations(result: Results) -> dict[str, Figure]:
    """Figures 1, 2 and 4 to 7 of Kurniawan et al."""
    tallies = {label: own for label, own in result.configurations.items() if own[0].method_fairer}
    outcomes = {
        "baseline_not_fairer": f"{result.baseline} is not fairer",
        "method_fairer": "The method is fairer",
    }
    figures = {}
    for exponent in ("all", "group", "class") if tallies else ():
        levels = ["all"] if exponent == "all" else list(LEVELS)
        for outcome, title in outcomes.items():
            title += "" if exponent == "all" else f", by {exponent} exponent"
            figure, axes = by_line(
                titled(result, title), list(tallies), 0.15 + 0.14 * len(levels), 1.15 + 0.1 * len(levels)
            )
            bars, height = [], 0.75 / len(levels)
            for i, level in enumerate(levels):
                picked = [
                    t for own in tallies.values() for t in own if (t.exponent, t.level) == (exponent, level)
                ]
                shares = [getattr(tally, outcome) for tally in picked]
                ends = np.array([[s.low, s.share, s.high] if s else [np.nan] * 3 for s in shares]).T
                y = np.arange(len(shares)) + (i - (len(levels) - 1) / 2) * height
                colour = _LEVELS[level][1] if level in _LEVELS else BLUE
                bars.append(axes.barh(y, np.nan_to_num(ends[1]), 0.9 * height, color=colour)[0])
                axes.hlines(y, ends[0], ends[2], color="black", linewidth=1.2)
                for at, share in zip(y, shares, strict=True):
                    text = f"{share.share:.0%}" if share else "every run scores 0"
                    axes.text(0.015 + (share.high if share else 0), at, text, va="center", fontsize=7)
            axes.set(xlim=(0, 1.13), xticks=np.linspace(0, 1, 5))
            axes.set_xlabel("share of configurations\n(raw fairness, by the paper's test)")
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            if exponent != "all":
                figure.legend(
                    bars, [_LEVELS[level][0] for level in levels], loc="outside lower center", ncols=3
                )
            figures[f"configurations-{outcome}-{exponent}"] = figure
    return figures


def temperatures(result: Results) -> dict[str, Figure]:
    """Figure 3 of Kurniawan et al."""
    series = temperature_series(result.rows)
    figures = {}
    for metric in headline_metrics(result) if series else ():
        title = titled(result, f"{heading(MEANINGS[metric].title)} against temperature")
        figure, axes = panel(title, 2.7 + 0.2 * len(series))
        lines, names, ticks = [], [], set()
        for i, rows in enumerate(series):
            colour, marker = SERIES[i % len(SERIES)]
            x = [row.variant.settings[TEMPERATURE] for row in rows]
            lines += axes.plot(x, [_mean(row, metric) for row in rows], color=colour, marker=marker)
            for at, row in zip(x, rows, strict=True):
                seeds = scale(metric) * row.scores[metric].seeds
                axes.plot([at] * len(seeds), seeds, marker, color=colour, markersize=3, alpha=0.45)
            names.append(wrapped(rows[0].label.replace(f" temperature={x[0]:g}", ""), 40))
            ticks |= set(x)
        axes.set(xscale="log", xlabel="temperature (higher gives minority votes more weight)")
        shown = sorted(ticks)[:: 1 + len(ticks) // 10]
        axes.set_xticks(shown, [f"{tick:g}" for tick in shown])
        axes.minorticks_off()
        _widen(axes, metric)
        axes.grid()
        figure.legend(lines, names, loc="outside lower center")
        figures[f"temperature-{metric}"] = figure
    return figures


def _mean(row: Row, metric: str) -> float:
    return scale(metric) * row.scores[metric].mean


def _widen(axes: Axes, metric: str) -> None:
    """Show at least `_LEAST_SPAN` points from bottom to top, so that a trifle does not look like a trend."""
    low, high = axes.get_ylim()
    if scale(metric) == 100 and (extra := (_LEAST_SPAN - (high - low)) / 2) > 0:
        axes.set_ylim(low - extra, high + extra)


def _columns(labels: Sequence[str]) -> int:
    """How many columns of a legend with these labels fit a panel."""
    longest = max(len(line) for label in labels for line in label.split("\n"))
    return max(1, min(5, 66 // (longest + 8)))
