"""A part of a report that answers one more question, such as how a machine annotator did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hlv.report.render.table import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """The report's one writer puts it in `report.json`, on the page and in the terminal."""

    key: str  # in `report.json`
    value: Any  # what that key holds
    title: str
    sentences: Sequence[str] = ()  # on the page and in the terminal
    commands: Sequence[str] = ()  # to paste, so never broken across lines
    tables: Sequence[TextTable] = ()  # on the page only
    figures: Mapping[str, "Figure"] = field(default_factory=dict)  # on the page, by a name that suits a file
