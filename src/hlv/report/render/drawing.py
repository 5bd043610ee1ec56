"""The look that all figures share, and their forms on the page and on disk."""

import base64
import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hlv.core.console import warn
from hlv.core.files import replacing, write_text
from hlv.report.render.table import printable

# Okabe and Ito's colours, which stay apart under colour blindness. Shapes repeat what they say.
BLUE, ORANGE, SKY, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#56b4e9", "#009e73", "#cc79a7", "#6b7280"
SERIES = tuple(zip((BLUE, ORANGE, GREEN, PINK, SKY, GREY), "os^Dv<", strict=True))
WIDTH = 4.4  # inches: a panel that fits a phone, or one column of a paper
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "hlv",
}


@contextmanager
def style() -> Iterator[None]:
    """The figures' look. Make and save them inside it, or a `$` in a name is read as mathematics."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        yield
    lacking = [warning for warning in caught if str(warning.message).startswith("Glyph")]
    if lacking:
        warn("The PDF figures' font lacks letters of some names, and shows boxes. The page shows them all.")
    for other in (warning for warning in caught if warning not in lacking):
        warnings.warn_explicit(other.message, other.category, other.filename, other.lineno)


def series(index: int) -> tuple[str, str]:
    """A colour and a marker for one of many methods. When the colours repeat, the markers shift."""
    cycle, place = divmod(index, len(SERIES))
    return SERIES[place][0], SERIES[(place + cycle) % len(SERIES)][1]


def panel(title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.suptitle(wrapped(title, 50), x=0.01, ha="left", fontsize=10, fontweight="bold")
    return figure, figure.add_subplot()


def by_line(title: str, labels: Sequence[str], step: float, margin: float) -> tuple[Figure, Axes]:
    """A panel with a line for each label, the first on top. `step` and `margin` are in inches."""
    names = [wrapped(label) for label in labels]
    step = max(step, 0.16 * max(name.count("\n") + 1 for name in names))
    figure, axes = panel(title, margin + step * len(names))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    return figure, axes


def wrapped(name: str, width: int = 22) -> str:
    """A name on at most three lines. A longer one keeps its end, where its settings are."""
    lines = textwrap.wrap(printable(name), width)
    return "\n".join(lines if len(lines) <= 3 else [lines[0] + "…", *lines[-2:]])


def save(figure: Figure, pdf: Path) -> str:
    """Write the figure as PDF and SVG, and return it as a data address for the page."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    write_text(pdf.with_suffix(".svg"), drawn.getvalue().decode())
    figure.set_layout_engine(None)  # the layout is done, and is costly to do again
    with replacing(pdf) as partial:
        figure.savefig(partial, format="pdf", metadata={"CreationDate": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"
