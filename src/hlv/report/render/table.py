"""A table of plain text, for the terminal, Markdown and LaTeX. Users' names stay text in each."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.text import Text

from hlv.report.render import latex

_SHORT_NAME = 24  # characters; where a table is too wide, its other columns wrap instead
_UNPRINTABLE = ("Cc", "Cs")  # Unicode's categories of control characters and lone surrogates
_COLOURS = {"better": "bold blue", "worse": "bold dark_orange3", "quiet": "dim", "strong": "bold"}


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # a smaller second line
    tone: str = ""  # better, worse, quiet or strong


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    names: int = 1  # the number of leading columns that hold names, and so are aligned left

    def terminal(self) -> rich.table.Table:
        table = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1)
        )
        for index, title in enumerate(self.header):
            named = index < self.names
            table.add_column(
                Text(printable(title)),
                justify="left" if named else "right",
                overflow="fold",
                no_wrap=named and all(len(row[index].text) <= _SHORT_NAME for row in self.rows),
            )
        for row in self.rows:
            texts = [Text(printable(cell.text), _COLOURS.get(cell.tone, "")) for cell in row]
            for text, cell in zip(texts, row, strict=True):
                text.append(f"\n{printable(cell.detail)}" if cell.detail else "", "not bold dim")
            table.add_row(*texts)
        return table

    def markdown(self) -> str:
        rule = [":--" if index < self.names else "--:" for index in range(len(self.header))]
        body = [
            [_emphasised(markdown_text(_line(cell)), cell, "**{}**") for cell in row] for row in self.rows
        ]
        lines = [[markdown_text(title) for title in self.header], rule, *body]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{markdown_text(self.caption)}\n"

    def latex(self) -> str:
        def written(column: int, cell: Cell) -> str:
            escape = latex.escape if column < self.names else latex.figures
            return _emphasised(escape(printable(_line(cell))), cell, r"\textbf{{{}}}")

        header = [latex.escape(printable(title)) for title in self.header]
        rows = [[written(column, cell) for column, cell in enumerate(row)] for row in self.rows]
        return latex.floats(header, rows, self.names, latex.escape(printable(self.caption)))


def printable(text: str) -> str:
    """A text with its control characters spelled out, so that it can't break a line or steer a terminal."""
    return "".join(_escaped(c) if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def _escaped(character: str) -> str:
    r"""As Python writes it in a string, such as `\n` or `\x1b`."""
    return ascii(character).strip("'")


def _line(cell: Cell) -> str:
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def _emphasised(text: str, cell: Cell, pattern: str) -> str:
    return pattern.format(text) if cell.tone == "strong" else text


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|$~]", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
