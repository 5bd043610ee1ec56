"""A part of a report that answers one more question, such as how a machine annotator did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.report.render.table import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """The report's one writer puts it in `report.json`, on the page and in the terminal."""

    key: str | None  # in `report.json`; with None, nothing goes there
    value: Any  # what that key holds
    title: str
    sentences: Sequence[str] = ()  # on the page and in the terminal
    commands: Sequence[str] = ()  # to paste, so never broken across lines
    tables: Sequence[TextTable] = ()  # on the page only
    figures: Mapping[str, "Figure"] = field(default_factory=dict)  # on the page, by a name that suits a file
    # Files beside the page, by their paths in the report's folder. Each function writes one to a given path.
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    overview: TextTable | None = None  # in the terminal too, after the sentences
    leads: bool = False  # it is what the user asked: first on the page, and all that the terminal shows
    appendix: bool = False  # it belongs at the page's end, and not in the terminal
    first_screen: Mapping[str, str] = field(default_factory=dict)  # a sentence for a study's verdict, by name
