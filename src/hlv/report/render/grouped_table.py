"""A table whose columns come in groups, such as several scores on each of several data sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import rich.table
from rich.text import Text

from hlv.report.render import latex
from hlv.report.render.table import Cell, TextTable, printable

_MARK = "†"
_WIDEST = 100  # characters in a line; a wider table is scaled down too far to read on a page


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

    def terminal(self) -> rich.table.Table:
        table = self._stacked().terminal()
        table.caption, table.caption_justify = Text(printable(self.caption)), "left"
        return table

    def latex(self) -> str:
        stacked = self._stacked()
        stacks = (
            _width(self.rows) > _WIDEST and len(stacked.rows) > len(self.rows) and len(stacked.header) > 3
        )
        table, titles, groups = (stacked, stacked.header, ()) if stacks else (self, self.titles, self.groups)
        rows = [
            [_text(cell.text) if place < table.names else _number(cell) for place, cell in enumerate(row)]
            for row in table.rows
        ]
        return latex.floats(
            [*map(_text, titles)], rows, table.names, _text(self.caption), [*map(_text, groups)]
        )

    def _stacked(self) -> TextTable:
        """The narrow form, in which each score has a block of lines, and each group a single column."""
        name, *titles = self.titles
        places = {(group, _plain(self.titles[place])): place for place, group in enumerate(self.groups)}
        groups = list(dict.fromkeys(self.groups[1:]))
        blocks = {_plain(title): title for title in reversed(titles)}
        lines = []
        for score in dict.fromkeys(map(_plain, titles)):
            for index, row in enumerate(self.rows):
                cells = [row[places[g, score]] if (g, score) in places else Cell("") for g in groups]
                lines.append([Cell("" if index else blocks[score]), row[0], *cells])
        return TextTable(["Score", name, *groups], lines, names=2)


def _width(rows: Sequence[Sequence[Cell]]) -> int:
    return max(sum(len(cell.text) + 2 for cell in row) for row in rows)


def _plain(title: str) -> str:
    """Without the arrow that says which way is better, which a column of ranks lacks."""
    return title.rstrip(" ↑↓")


def _text(text: str) -> str:
    return latex.escape(printable(text))


def _number(cell: Cell) -> str:
    """A mark hangs outside its column, so that the digits above and below it stay in line."""
    digits = latex.figures(cell.text.removesuffix(_MARK))
    shown = rf"\textbf{{{digits}}}" if cell.tone == "strong" else digits
    return shown + (r"\rlap{$^\dagger$}" if cell.text.endswith(_MARK) else "")
