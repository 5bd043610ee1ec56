r"""Tables as LaTeX that compiles whatever users have named things, with `booktabs` and `graphicx`.

A character that the engine or its font lacks would stop the run or vanish, so it is shown as its code,
as in [U+975E]. A document that can do better defines `\hlvchar{character}{code}` itself.
"""

import itertools
import re
import unicodedata
from collections.abc import Sequence

_ROWS = 30  # in one float, which cannot break across pages
_SYMBOLS = {symbol: "\\" + symbol for symbol in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # TeX's default roman font has curly quotes in these places.
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After the `\\` that ends a row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "\ufffd": "{[}U+FFFD]",  # LuaTeX takes it for a fault in the file
    "†": r"\dag{}",
    "–": r"\textendash{}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
# pdfLaTeX knows these, but stops at them in its default font encoding.
# Only the Unicode engines, LuaTeX and XeTeX, define \Umathchar, so that tells the engines apart.
_SYMBOLS |= {
    c: rf"\ifdefined\Umathchar {c}\else\UseTextSymbol{{T1}}{{{c}}}\fi{{}}"
    for c in "ĄąĘęĮįŲųǪǫ˛ÐðÞþĐđŊŋ«»‹›‚„"
}
_HLVCHAR = r"""% A character, or its code if this engine or font cannot print it.
\ProvideDocumentCommand{\hlvchar}{mm}{%
  \ifdefined\Umathchar\iffontchar\font"#2 #1\else{[U+#2]}\fi
  \else\ifcsname u8:\detokenize{#1}\endcsname#1\else{[U+#2]}\fi\fi}"""


def escape(text: str) -> str:
    """LaTeX that prints this text, which must have no control characters."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-',])(?=\1)", r"\1\\/", escaped)  # a pair would become a dash or a quotation mark


def _character(c: str) -> str:
    if c in _SYMBOLS:
        return _SYMBOLS[c]
    return c if c.isascii() or "À" <= c <= "ÿ" else rf"\hlvchar{{{c}}}{{{ord(c):04X}}}"


def figures(text: str) -> str:
    """LaTeX that prints a cell of figures, with a true minus sign before a negative one."""
    return escape(re.sub(r"(?<!\w)-(?=\d)", "−", text))


def paragraph(text: str) -> str:
    """LaTeX that prints this running text, with any macro that it needs."""
    escaped = escape(text)
    return "\n".join([*([_HLVCHAR] if r"\hlvchar" in escaped else []), escaped, ""])


def labelled(table: str, label: str) -> str:
    """The table with a label after its caption, for a paper to refer to."""
    return table.replace("\n\\end{table}", f"\n\\label{{{label}}}\n\\end{{table}}", 1)


def _spanning(groups: Sequence[str]) -> str:
    """A line of headings, each of which spans the neighbouring columns that have it, and their rules."""
    cells, rules, start = [], [], 1
    for group, members in itertools.groupby(groups):
        width = len(list(members))
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{group}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
        start += width
    return " & ".join(cells) + r" \\" + "\n" + "".join(rules) + "\n"


def floats(
    header: Sequence[str], rows: Sequence[Sequence[str]], names: int, caption: str, groups: Sequence[str] = ()
) -> str:
    """One table, from escaped texts. It is scaled if it is too wide, and split into floats if it is too long.

    The first `names` columns hold names. `groups` gives each column a heading above its own.
    """
    head, *body = (" & ".join(line) + r" \\" for line in [header, *rows])
    if groups:
        head = _spanning(groups) + head
    # The list of tables is read before \hlvchar is defined.
    plain_caption = re.sub(r"\\hlvchar\{.\}\{\w+\}", "?", caption)
    for_the_list = "" if plain_caption == caption else f"[{{{plain_caption}}}]"
    first_caption = rf"\caption{for_the_list}{{{caption}}}"
    lines = [_HLVCHAR] if r"\hlvchar" in "".join([head, *body, caption]) else []
    for start in range(0, len(body), _ROWS):
        lines += [
            r"\begin{table}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}",
            *(r"\toprule", head, r"\midrule", *body[start : start + _ROWS], r"\bottomrule"),
            r"\end{tabular}}",
            r"\addtocounter{table}{-1}\caption[]{Continued.}" if start else first_caption,
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])
