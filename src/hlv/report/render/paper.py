"""Tables for a paper, which set several data sets side by side: our Table 1, and Kurniawan et al.'s two."""

from collections.abc import Callable, Sequence

from hlv.analysis.fairness.groups import group_sizes
from hlv.analysis.results import PERFORMANCE, Results, Row
from hlv.analysis.significance import ALPHA, BETTER, UNDECIDED
from hlv.report.prose.wording import MISSING, data_name, interval, joined, number, title
from hlv.report.render.table import Cell, TextTable
from hlv.scores.summary import MEANINGS


def _by_model(found: Sequence[Results], cells: Callable[[Results, Row], list[Cell]]) -> list[list[Cell]]:
    """A line for each model and method, with two cells for each data set."""
    lines: dict[tuple[str, str], dict[int, list[Cell]]] = {}
    for column, result in enumerate(found):
        for row in result.rows:
            model = row.variant.model
            lines.setdefault((model or MISSING, row.label.replace(f" ({model})", "", 1)), {})[column] = cells(
                result, row
            )
    models = list(dict.fromkeys(model for model, _ in lines))
    return [
        [
            *map(Cell, key),
            *(cell for c in range(len(found)) for cell in lines[key].get(c, [Cell(MISSING)] * 2)),
        ]
        for key in sorted(lines, key=lambda key: models.index(key[0]))
    ]


def _runs(found: Sequence[Results]) -> str:
    seeds = sorted({len(row.variant.runs) for result in found for row in result.rows})
    runs = str(seeds[0]) if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]}"
    baselines = joined(dict.fromkeys(result.baseline for result in found))
    return f"over {runs} {'run' if seeds == [1] else 'runs'}, against {baselines}"


def noise_covered(found: Sequence[Results]) -> str:
    """What the default test allows for in these runs."""
    seeds = {len(row.variant.runs) for result in found for row in result.rows}
    if seeds == {1}:
        return "items only"
    return "items, and seeds where a method has several" if 1 in seeds else "seeds and items"


def table1(found: Sequence[Results]) -> TextTable:
    """The judging score, and its difference from the baseline by the default test."""

    def cells(result: Results, row: Row) -> list[Cell]:
        metric, test = result.judge, result.comparison(row, result.judge)
        score = number(row.scores[metric].mean, metric)
        if test is None:
            return [Cell(score), Cell(MISSING)]
        difference = Cell(number(test.difference, metric, signed=True), interval(test.low, test.high, metric))
        return [Cell(score, tone="strong" if test.verdict == BETTER else ""), difference]

    judges = [
        f"{title(metric)} ({'higher' if MEANINGS[metric].higher_is_better else 'lower'} is better)"
        for metric in dict.fromkeys(result.judge for result in found)
    ]
    caption = (
        f"Mean test {joined(judges, last='or')} {_runs(found)}, with the 95% interval of each difference. "
        f"Bold marks a method that beats its baseline at p < 0.05. The test covers {noise_covered(found)}, "
        "and both it and the intervals have Holm's correction."
    )
    header = [f"{data_name(one)} {name}" for one in found for name in (title(one.judge), "difference")]
    return TextTable(["Model", "Method", *header], _by_model(found, cells), caption, names=2)


def table1_as_published(found: Sequence[Results]) -> TextTable:
    rows = _by_model(found, lambda result, row: [_tested(result, row, m) for m in (PERFORMANCE, "fairness")])
    caption = (
        "In the form of Table 1 of Kurniawan et al. "
        f"Mean test soft micro F1 (Perf) and raw fairness (Fair) {_runs(found)}. "
        "An asterisk marks p < 0.05 by the bootstrap over runs of Kurniawan et al., which needs two runs a "
        "side and with few runs often calls equal methods different; such gains are in bold. "
        f"A dagger marks p < 0.05 by the test over {noise_covered(found)}, with Holm's correction."
    )
    header = [f"{data_name(result)} {name}" for result in found for name in ("Perf", "Fair")]
    return TextTable(["Model", "Method", *header], rows, caption, names=2)


def _tested(result: Results, row: Row, metric: str) -> Cell:
    if metric not in row.scores:
        return Cell(MISSING)
    text, test = number(row.scores[metric].mean, metric), result.comparison(row, metric)
    if test is None:
        return Cell(text)
    significant_by_paper = test.paper_p < ALPHA
    if significant_by_paper:
        text += "*"
    if test.verdict != UNDECIDED:
        text += "†"
    return Cell(text, tone="strong" if significant_by_paper and test.difference > 0 else "")


def table2(found: Sequence[Results]) -> TextTable:
    """The test items on each side of each group."""
    rows = []
    for result in found:
        items = result.study.items
        for group, (inside, outside) in zip(items.groups, group_sizes(items).T, strict=True):
            sizes = (inside, outside, len(items.ids) - inside - outside)
            rows.append([Cell(data_name(result)), Cell(group), *(Cell(f"{size:,}") for size in sizes)])
    caption = "Test items inside and outside each group. An item of unknown membership is on neither side."
    return TextTable(["Data", "Group", "In-group", "Out-of-group", "Unknown"], rows, caption, names=2)
