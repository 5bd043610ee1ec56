"""The tables on what it helps to know of a person."""

from hlv.analysis.results import Results
from hlv.analysis.significance import verdict
from hlv.core.annotator_probes import SHOWN
from hlv.report.prose.people import SUBJECTS
from hlv.report.prose.wording import MISSING, interval, number, p_value
from hlv.report.render.table import Cell, TextTable

_SCORE = "individual_brier"


def gains(result: Results) -> TextTable:
    rows = []
    for gain in result.gains:
        test = gain.test
        outcome = verdict(test.difference, test.p)
        rows.append(
            [
                Cell(SUBJECTS[gain.known]),
                Cell(gain.method),
                Cell(number(gain.without, _SCORE)),
                Cell(number(gain.without - test.difference, _SCORE)),
                Cell(outcome, interval(*test.ends, _SCORE), outcome if test.significant else "quiet"),
                Cell(p_value(test.p) if gain.testable else MISSING),
            ]
        )
    return TextTable(["What is known", "Method", "Without", "With", "Gain", "p"], rows, names=2)


def unseen(result: Results) -> TextTable:
    """Each variant's scores on annotators kept out of training, by how many of their votes it was shown."""
    rows, levels = [], dict[int, float]()
    for row in result.rows:
        if (probes := row.variant.runs[0].probes) is None or not len(probes.unseen):
            continue
        levels |= probes.levels()
        cells = [Cell(row.label)]
        for key in ["test/seen/{}", *(f"test/unseen/{{}}/shown={shown}" for shown in SHOWN)]:
            score, loss = (row.variant.recorded(key.format(s)) for s in (_SCORE, "individual_cross_entropy"))
            cells.append(Cell(number(score, _SCORE), "" if loss is None else f"cross-entropy {loss:.3f}"))
        rows.append(cells)
    short = [f"{shown} came to {mean:.0f}" for shown, mean in levels.items() if round(mean) < shown]
    caption = f"Some have fewer votes to show, so on average {' and '.join(short)}." if short else ""
    return TextTable(["Method", "In training", *(f"Unseen, {n} shown" for n in SHOWN)], rows, caption)
