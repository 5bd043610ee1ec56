"""The class-by-group heat map: cells for the page's table, and the same as a PDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from hlv.analysis.fairness.groups import PaperFairness, support, thin
from hlv.analysis.results import Results
from hlv.core.files import replacing
from hlv.core.predictions import Predictions
from hlv.report.prose.wording import MISSING, number, titled
from hlv.report.render.drawing import wrapped

DARKEST = 0.3
"""The shortfall from the reference that gets the darkest colour."""
_THIN = "#f0f1f3"


@dataclass(frozen=True)
class Tile:
    score: str
    reference: str = ""
    support: str = ""
    colour: str = _THIN
    thin: bool = True
    flagged: bool = False


def tiles(items: Predictions, fairness: PaperFairness) -> list[list[Tile]]:
    """A tile for each class (rows) and group (columns).

    Colour shows the shortfall from the group-blind reference, as the score itself is mostly base rates.
    """
    mass, scarce, cells = support(items), thin(items), fairness.cells.mean(axis=0)
    # The ramp stops where black text still reads.
    shades = colormaps["Oranges"](0.6 * np.clip(np.nan_to_num(fairness.shortfall) / DARKEST, 0, 1))

    def tile(k: int, g: int) -> Tile:
        if np.isnan(cells[k, g]):
            return Tile(MISSING)
        flagged = bool(fairness.flagged[k, g])
        mark = (" ▼in" if fairness.worse_inside[k, g] else " ▼out") if flagged else ""
        return Tile(
            score=number(cells[k, g]) + mark,
            reference=f"blind {number(fairness.cell_reference[k, g])}",
            support=" | ".join(f"{side:.{1 if 0 < side < 10 else 0}f}" for side in mass[:, k, g]),
            colour=_THIN if scarce[k, g] and not flagged else to_hex(shades[k, g]),
            thin=bool(scarce[k, g]),
            flagged=flagged,
        )

    return [[tile(k, g) for g in range(len(items.groups))] for k in range(len(cells))]


def save_heatmaps(result: Results, maps: Mapping[str, Sequence[Sequence[Tile]]], pdf: Path) -> None:
    """A page for each variant. One figure is redrawn, as making it costs more than saving it."""
    classes, groups = result.study.items.labels.classes, result.study.items.groups
    left, top, bottom, wide, tall = 1.7, 1.1, 0.55, 0.95, 0.46  # inches
    width, height = max(left + wide * len(groups) + 0.1, 5.4), top + tall * len(classes) + bottom
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes(
        (left / width, bottom / height, wide * len(groups) / width, tall * len(classes) / height)
    )
    axes.set(xlim=(0, len(groups)), ylim=(len(classes), 0))
    axes.set_axis_off()
    for k, name in enumerate(classes):
        axes.text(-0.08, k + 0.5, wrapped(name, 26), ha="right", va="center", fontsize=8)
    for g, name in enumerate(groups):
        axes.text(g + 0.5, -0.1, wrapped(name, 14), ha="center", va="bottom", fontsize=8)
    key = (
        "Each cell: its score, its group-blind reference, and the gold mass inside | outside the group.\n"
        "Darker is further below the reference; ▼ significantly so, with the side served worse.\n"
        "Grey has too little gold mass to judge."
    )
    figure.text(0.1 / width, 0.08 / height, key, fontsize=7)
    title = figure.text(0.1 / width, 1 - 0.1 / height, "", va="top", fontsize=10, fontweight="bold")
    drawn = {
        (k, g): (
            axes.add_artist(Rectangle((g + 0.02, k + 0.04), 0.96, 0.92, linewidth=1)),
            axes.text(g + 0.5, k + 0.5, "", ha="center", va="center", fontsize=7),
        )
        for k, g in np.ndindex(len(classes), len(groups))
    }
    with replacing(pdf) as partial, PdfPages(partial, metadata={"CreationDate": None}) as pages:
        for label, grid in maps.items():
            title.set_text(wrapped(f"{titled(result, 'Fairness by class and group')}: {label}", 60))
            for (k, g), (box, text) in drawn.items():
                tile = grid[k][g]
                box.set(facecolor=tile.colour, edgecolor="black" if tile.flagged else "none")
                text.set_text(f"{tile.score}\n{tile.reference}\n{tile.support}")
            pages.savefig(figure)
