"""The tables about machine annotators."""

from collections.abc import Mapping

from hlv.analysis.machines.shares import PEOPLE_LIKE_THEM, Share
from hlv.analysis.machines.verdicts import NO_USE, REPLACES
from hlv.analysis.machines.vetting import Vetted, Vetting
from hlv.report.prose.wording import MISSING
from hlv.report.render.table import Cell, TextTable

_TONES = {REPLACES: "better", NO_USE: "worse"}


def verdicts(vetting: Vetting) -> TextTable:
    def row(machine: Vetted) -> list[Cell]:
        judgement, test = machine.judgement, machine.judgement.alt_test
        return [
            Cell(machine.name),
            Cell(judgement.verdict, tone=_TONES.get(judgement.verdict, "")),
            Cell(f"{judgement.against_annotator.matches.model:.0%}"),
            Cell(f"{judgement.brier_raw:.3f}"),
            Cell(f"{judgement.brier_calibrated:.3f}"),
            Cell(f"{test.winning_rate:.2f}" if test else MISSING),
        ]

    return TextTable(
        ["Machine", "Verdict", "Matches", "Raw", "Calibrated", "Alt-test"],
        [row(machine) for machine in vetting.machines],
        "How often each machine's label matches a vote; its Brier score, raw and calibrated; and its winning "
        "rate in the alternative annotator test (Calderon, Reichart and Dror 2025), which passes at 0.5.",
        names=2,
    )


def leans(vetting: Vetting) -> TextTable:
    rows = [
        [
            Cell(name),
            *(
                Cell(f"{100 * test.difference:+z.1f}", tone="strong" if test.significant else "quiet")
                for test in (machine.judgement.leans[name] for machine in vetting.machines)
            ),
        ]
        for name in vetting.result.study.items.labels.classes
    ]
    caption = (
        "Each machine's share of a class minus the people's, in points, on the voted items that it answered. "
        "Bold marks a lean that the choice of items and of annotators does not explain."
    )
    return TextTable(["Class", *(machine.name for machine in vetting.machines)], rows, caption)


def shares(vetting: Vetting) -> TextTable | None:
    machine = vetting.counter
    if vetting.imbalance or not machine.shares:
        return None
    caption = "The share of the votes that each class would get if every item were voted on."
    return TextTable(["Class", *_share_header(machine)], _share_rows(machine.shares), caption)


def group_shares(vetting: Vetting) -> list[TextTable]:
    machine = vetting.counter
    if vetting.imbalance or not machine.shares or not machine.group_shares:
        return []
    header, rows = ["Group", "Class", *_share_header(machine)], []
    for group, own in machine.group_shares.items():
        lacking = [Cell("too few voted items", tone="quiet")]
        for cells in _share_rows(own) if own else [lacking]:
            rows.append([Cell(group), *cells, *[Cell(MISSING)] * (len(header) - 1 - len(cells))])
    return [
        TextTable(
            header,
            rows,
            "The same within each group. Each interval stands by itself. A machine's own shares leave out "
            "its unusable answers.",
            names=2,
        )
    ]


def _share_header(machine: Vetted) -> list[str]:
    header = [f"By {machine.name}", "Corrected", "95% interval"]
    if machine.shares and next(iter(machine.shares.values())).speaks_for == PEOPLE_LIKE_THEM:
        header.append("This panel's")
    return header


def _share_rows(by_class: Mapping[str, Share]) -> list[list[Cell]]:
    rows = []
    for name, share in by_class.items():
        cells = [Cell(name), Cell(f"{share.naive:.1%}"), Cell(f"{share.estimate:.1%}", tone="strong")]
        cells.append(Cell(f"{share.low:.1%} to {share.high:.1%}"))
        if share.speaks_for == PEOPLE_LIKE_THEM:
            cells.append(Cell(f"{share.panel_low:.1%} to {share.panel_high:.1%}", tone="quiet"))
        rows.append(cells)
    return rows
