"""`report.html`, and beside it the figures as PDF and SVG, and tables as Markdown and LaTeX."""

import re
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from hlv.analysis.fairness.configurations import CONFIGURATIONS
from hlv.analysis.fairness.groups import LEAST_SUPPORT
from hlv.analysis.results import Results
from hlv.core.files import write_text
from hlv.report.prose import gap, rivals, wording
from hlv.report.prose.summary import Summary
from hlv.report.render import appendix_figures, appendix_tables, decisions, figures, paper, people, tables
from hlv.report.render.drawing import save, style
from hlv.report.render.heatmap import DARKEST, save_heatmaps, tiles
from hlv.report.render.table import printable
from hlv.report.section import Section
from hlv.scores.individual import FEWEST_VOTES

FILES = "report_files"
_MOST_PDF_CELLS = 1000  # each takes milliseconds, so beyond this only the summary's variants are drawn
_FIGURES = (
    appendix_figures.differences,
    appendix_figures.trade_offs,
    appendix_figures.configurations,
    appendix_figures.temperatures,
)
STALE = re.compile(
    rf"more_labels\.png|{FILES}/(.+--(gaps|precision-recall|calibration|difference|pareto|configurations|temperature|heatmap)[\w-]*\.(pdf|svg)|section--[\w-]+\.(pdf|svg)|table[12](_paper)?\.(md|tex))"
)
"""The files that an earlier report may have left."""


def write_page(
    found: Sequence[Results],
    summaries: Sequence[Summary],
    skipped: Sequence[str],
    out: Path,
    sections: Sequence[Section] = (),
) -> None:
    folder = out / FILES
    shared = {
        "table1": paper.table1(found),
        "table1_paper": paper.table1_as_published(found),
        "table2": paper.table2(found),
    }
    for name, table in shared.items():
        if table.rows:
            write_text(folder / f"{name}.md", table.markdown())
            write_text(folder / f"{name}.tex", table.latex())
    with style():
        studies = [
            {"result": result, "summary": summary, **_pictures(result, summary, folder / stem)}
            for result, summary, stem in zip(found, summaries, _stems(found), strict=True)
        ]
        drawn = [_saved(section.figures, folder / "section") for section in sections]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "tables": tables,
        "appendix_tables": appendix_tables,
        "decisions": decisions,
        "people": people,
        "rivals": rivals,
        "findings": gap,
        "wording": wording,
        "FILES": FILES,
        "CONFIGURATIONS": CONFIGURATIONS,
        "DARKEST": DARKEST,
        "FEWEST_VOTES": FEWEST_VOTES,
        "LEAST_SUPPORT": LEAST_SUPPORT,
    }
    page = environment.get_template("report.html")
    write_text(
        out / "report.html",
        page.render(
            studies=studies,
            skipped=skipped,
            sections=list(zip(sections, drawn, strict=True)),
            version=metadata.version("hlv"),
            **shared,
        ),
    )


def _stems(found: Sequence[Results]) -> list[str]:
    """A different, harmless start of a file name for each study."""
    slugs = [re.sub(r"[^a-z0-9_]+", "-", f.study.name.lower()).strip("-")[:60] or "data" for f in found]
    return [slug if slugs.count(slug) == 1 else f"{slug}.{i + 1}" for i, slug in enumerate(slugs)]


def _saved(drawn: Mapping[str, Figure], stem: Path) -> list[dict[str, str]]:
    return [
        {
            "source": save(figure, Path(f"{stem}--{name}.pdf")),
            "title": printable(figure.get_suptitle().replace("\n", " ")),
        }
        for name, figure in drawn.items()
    ]


def _pictures(result: Results, summary: Summary, stem: Path) -> dict[str, Any]:
    """Save a study's figures, and return them in the page's form."""
    focus = summary.choice.best
    drawn = {draw.__name__: draw(result) for draw in _FIGURES}
    drawn |= {draw.__name__: draw(result, focus) for draw in (figures.gaps, figures.gap_against_quality)}
    drawn["decisions"] = decisions.decision_figures(result, focus, summary.measured.flagged)
    pictures: dict[str, Any] = {kind: _saved(own, stem) for kind, own in drawn.items()}
    items = result.study.items
    maps = {row.label: tiles(items, row.fairness) for row in result.rows if row.fairness}
    if maps:
        few = len(maps) * len(items.labels.classes) * len(items.groups) <= _MOST_PDF_CELLS
        chief = (focus.label, result.baselines.get(focus.label))
        printed = {label: grid for label, grid in maps.items() if few or label in chief}
        save_heatmaps(result, printed, Path(f"{stem}--heatmap.pdf"))
    return pictures | {"heatmaps": maps}
