"""A policy's costs as a table, and its trade-off as a figure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import Rule
from hlv.core.console import results
from hlv.core.files import replacing
from hlv.report.prose.policy import flagged, percent, promised
from hlv.report.prose.wording import MISSING, heading, quoted
from hlv.report.render.drawing import BLUE, GREY, ORANGE, panel, style
from hlv.report.render.table import Cell, TextTable, printable

_SHOWN_FROM = 10
_MEANINGS = {
    "flagged": "Flagged is a share of all items",
    "precision": "precision, of the flagged items",
    "missed": "missed, of those that the majority would flag",
    "false_flags": "false flags, of those that it would pass",
    "deferred": "Deferred is a share of all items",
    "error": "error, of the decided items",
}
_AGAINST_CROWD = {
    "missed": "missed, of those that the whole crowd would flag, by an estimate",
    "false_flags": "false flags, of those that it would pass. “By votes” is against the votes' majority",
}


def costs_table(policy: Mapping[str, Any]) -> TextTable:
    """A stored policy's costs, overall and by group. One from an earlier release has no `against_crowd`."""
    measures = [key for key in _MEANINGS if key in policy["costs"]]
    crowd = policy.get("against_crowd") or {"costs": {}, "groups": {}}

    def row(name: Cell, counted: Mapping[str, Any], estimated: Mapping[str, Any]) -> list[Cell]:
        cells = [name, Cell(f"{counted[measures[0]]['of']:,}")]
        for key in measures:
            cells.append(_share(estimated.get(key, counted[key])))
            if key in estimated:
                cells.append(Cell(f"{counted[key]['count']:,}", f"of {counted[key]['of']:,}", "quiet"))
        return cells

    rows, small = [row(Cell("All items", tone="strong"), policy["costs"], crowd["costs"])], []
    for name, rates in policy["groups"].items():
        estimated = crowd["groups"].get(name, {})
        if name in policy["broken_in"]:
            rows.append(row(Cell(name, "promise fails", "worse"), rates, estimated))
        elif rates[measures[0]]["of"] >= _SHOWN_FROM:
            rows.append(row(Cell(name), rates, estimated))
        else:
            small.append(name)
    header = ["Group", "Items"]
    for key in measures:
        name = heading(key.replace("_", " "))
        header += [f"{name} (crowd)", "By votes"] if key in crowd["costs"] else [name]
    meanings = _MEANINGS | (_AGAINST_CROWD if crowd["costs"] else {})
    caption = "; ".join(meanings[key] for key in measures) + ". With 95% intervals."
    if small:
        caption += f" Groups of under {_SHOWN_FROM} items are in the policy's file only: {quoted(small)}."
    return TextTable(header, rows, caption)


def _share(rate: Mapping[str, Any]) -> Cell:
    if not rate["of"]:
        return Cell(MISSING)
    return Cell(percent(rate["share"]), f"{rate['low'] * 100:.0f}–{rate['high'] * 100:.0f}")


def show(policy: Mapping[str, Any]) -> None:
    table = costs_table(policy)
    does, *rest = policy["summary"]
    results.print(printable(does), style="bold")
    for part in (printable(" ".join(rest)), "", table.terminal(), ""):
        results.print(part)
    results.print(printable(table.caption), style="dim")
    results.print(printable(" ".join(policy["covers"])))


def draw_trade_off(
    rule: Rule, curve: list[dict[str, Rate]], chosen: dict[str, Rate], synthetic: bool, path: Path
) -> None:
    """The promised share against its price, at every threshold."""

    def point(rates: dict[str, Rate]) -> tuple[float, float, float, float]:
        if rule.promise.defers:
            return rates["deferred"].share, rates["error"].share, *rates["error"].interval()
        if rule.promise.kind == "precision":
            return 1 - rates["missed"].share, rates["precision"].share, *rates["precision"].interval()
        low, high = rates["missed"].interval()
        return rates["flagged"].share, 1 - rates["missed"].share, 1 - high, 1 - low

    price, kept = {
        "precision": ("Recall: the share found of the items to flag", "Precision"),
        "recall": ("Share of all items flagged", "Recall"),
        "max_error": ("Share of items deferred to a person", "Error on the decided items"),
    }[rule.promise.kind]
    title = f"Flagging {flagged(rule)}" if rule.flag else "Deciding the class"
    x, y, low, high = np.array([point(rates) for rates in curve]).T
    with style():
        figure, axes = panel(f"{title}: what each threshold gives{' (synthetic)' if synthetic else ''}", 3.5)
        axes.plot(x, y, color=BLUE, label="Thresholds, with 95% intervals")
        axes.fill_between(x, low, high, color=BLUE, alpha=0.15, linewidth=0)
        axes.axhline(rule.promise.value, color=GREY, linestyle="--", label=heading(promised(rule.promise)))
        axes.plot(*point(chosen)[:2], "o", color=ORANGE, label="This policy", clip_on=False)
        axes.set(xlabel=price, ylabel=kept, xlim=(0, 1), ylim=(0, None if rule.promise.defers else 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        axes.legend()
        with replacing(path) as partial:
            figure.savefig(partial, format="png", dpi=160, metadata={"Software": None})
