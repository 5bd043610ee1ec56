"""A table whose columns come in groups, such as several scores on each of several data sets."""

from collections.abc import Sequence
from dataclasses import dataclass

from hlv.report.render import latex
from hlv.report.render.table import Cell, TextTable, printable

_MARK = "†"


@dataclass(frozen=True)
class GroupedTable(TextTable):
    """LaTeX has a line of headings for the groups. Other formats repeat the group in each heading."""

    groups: Sequence[str] = ()
    titles: Sequence[str] = ()

    @classmethod
    def of(
        cls, groups: Sequence[str], titles: Sequence[str], rows: Sequence[Sequence[Cell]], caption: str
    ) -> "GroupedTable":
        header = [
            f"{group}: {title}" if group else title for group, title in zip(groups, titles, strict=True)
        ]
        return cls(header, rows, caption, groups=groups, titles=titles)

    def latex(self) -> str:
        rows = [[_text(name.text), *map(_number, numbers)] for name, *numbers in self.rows]
        titles, groups = [*map(_text, self.titles)], [*map(_text, self.groups)]
        return latex.floats(titles, rows, self.names, _text(self.caption), groups)


def _text(text: str) -> str:
    return latex.escape(printable(text))


def _number(cell: Cell) -> str:
    """A mark hangs outside its column, so that the digits above and below it stay in line."""
    digits = latex.figures(cell.text.removesuffix(_MARK))
    shown = rf"\textbf{{{digits}}}" if cell.tone == "strong" else digits
    return shown + (r"\rlap{$^\dagger$}" if cell.text.endswith(_MARK) else "")
