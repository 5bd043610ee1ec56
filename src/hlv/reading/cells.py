"""What the text of a cell means. Every cell is text; a list or an object is held as JSON."""

import ast
import datetime
import json
import math
import re
import string
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

STRINGS: Any = (
    "string[pyarrow_numpy]" if pd.__version__.startswith("2.2.") else pd.StringDtype(na_value=np.nan)
)
"""Text in Arrow, NaN where missing. It is pandas 3's `str`, which before that turns NaN into "nan"."""

_BLANKS = " \t\n\r\v\f\x1a\x85\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u2060\u3000\ufeff"
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_DECIMAL = re.compile(r"([+-]?)(0|[1-9]\d*|)[.,](\d+)", re.ASCII)
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}", re.ASCII)
_CODE = re.compile(r"[1-9]\d*\.\d*[1-46-9]0")  # 1.10 follows 1.9 in a codebook, and is not 1.1
_NARROW = {ord(mark) + 0xFEE0: mark for mark in string.ascii_letters + string.digits + ".-"}  # full-width
_YES = {"1", "true", "yes", "y", "t", "x", "✓", "✔", "on", "in", "wahr", "vrai", "ja", "oui", "verdadero"}
_NO = {"0", "false", "no", "n", "f", "off", "out", "falsch", "faux", "nein", "non", "falso"}
_UNKNOWN = {
    *("", "?", "-", "--", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "unknown", "missing"),
    *("prefer not to say", "prefer not to answer", "not stated", "undisclosed", "data expired"),
}


def as_text(value: Any) -> str:
    """A typed value from a workbook, Parquet, JSON or a DataFrame, as a cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict | set | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    if value is None or pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, set):
        return sorted(value, key=str)
    return value.tolist() if isinstance(value, np.ndarray) else as_text(value)


def as_array(cells: Sequence[str]) -> pa.Array:
    try:
        return pa.array(cells, pa.large_string())
    except UnicodeEncodeError:  # half of an emoji, as left by tools that cut texts short
        return as_array([c.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for c in cells])


def as_column(cells: Sequence[str]) -> Any:
    return pd.array(as_array(cells), dtype=STRINGS)


def quoted(value: object, most: int = 60) -> str:
    """The start of a cell, for a message."""
    return repr(text if len(text := str(value)) <= most else text[:most] + "…")


def trimmed(column: pd.Series) -> pd.Series:
    return column.str.strip(_BLANKS)


def matching(column: pd.Series, pattern: str) -> np.ndarray:
    """Which cells contain the pattern. pandas would fall back on a Python loop for most patterns."""
    return np.asarray(pc.match_substring_regex(pa.array(column), pattern))


def tidy(cell: str) -> str:
    """The cell without what its system adds: outer spaces, a style of line end, a way to write accents."""
    cell = cell.strip(_BLANKS).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", cell)


def per_value(column: pd.Series, convert: Callable[[str], Any], dtype: Any = STRINGS) -> pd.Series:
    """`column.map(convert)`, with one call for each distinct value."""
    codes, values = pd.factorize(column)
    converted = pd.Series([convert(value) for value in values.tolist()], dtype=dtype)
    return converted.take(codes).set_axis(column.index)


def tidied(column: pd.Series, convert: Callable[[str], str] = tidy, also: str = "") -> pd.Series:
    """`per_value` for `tidy`, or for a function that differs from it only on cells that match `also`.

    Plain ASCII needs no tidying, and finding that is far quicker than a call for each cell.
    """
    codes, values = pd.factorize(column)
    cells = pd.Series(values)
    untidy = matching(cells, "|".join(filter(None, [r"[^\n\t -~]|^\s|\s$", also])))
    if not untidy.any():
        return column
    cells[untidy] = as_column([convert(cell) for cell in cells[untidy].tolist()])
    return cells.take(codes).set_axis(column.index)


def number(cell: str) -> float:
    """NaN unless the cell is a number, with a decimal point or comma, or a percentage."""
    digits = cell.translate(_NARROW).replace("−", "-").removesuffix("%").strip(_BLANKS)
    if not _NUMBER.fullmatch(digits):
        return math.nan
    return float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)


def label(cell: str) -> str:
    """One spelling for a label's number (`1.0` and `1,0` are `1`) and its inner spaces."""
    cell = " ".join(tidy(cell).translate(_NARROW).split())
    signed = cell.replace("−", "-")
    if re.fullmatch(r"[+-]?\d([.,]\d+)?[eE][+-]0\d", signed):
        signed = f"{number(signed):.12f}"
    if (found := _DECIMAL.fullmatch(signed)) and not _CODE.fullmatch(signed):
        signed = f"{found[1]}{found[2] or 0}.{found[3]}".rstrip("0").removesuffix(".")
    return signed.removeprefix("+") if _NUMBER.fullmatch(signed) else cell


def without_padding(cells: list[str], named: set[str]) -> list[str]:
    """Where all of a column's numbers have the same decimals, `1.20` is a way to print 1.2, and no code."""
    if len({len(found[3]) for cell in cells if (found := _DECIMAL.fullmatch(cell))}) != 1:
        return cells
    return [cell.rstrip("0") if _CODE.fullmatch(cell) and cell not in named else cell for cell in cells]


def identifier(cell: str) -> str:
    """`7.0` is the id `7`, as tools write it in a column with gaps. `007` stays as it is."""
    cell = tidy(cell)
    return found[1] if (found := _WHOLE.fullmatch(cell)) else cell


def key(cell: str) -> str:
    """What two spellings of one label have in common."""
    return label(cell).casefold()


def is_edited_copy(first: str, second: str, is_rare: bool) -> bool:
    """Copies of a text may differ in spaces, marks and case; and if that `is_rare`, in a letter or two."""
    if re.sub(r"[\W_]+", "", first.casefold()) == re.sub(r"[\W_]+", "", second.casefold()) != "":
        return True
    if not is_rare or len(first) > 5000 or abs(len(first) - len(second)) > 0.1 * len(first):
        return False  # comparing takes quadratic time
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.quick_ratio() > 0.95 and matcher.ratio() > 0.95


def usual_spellings(counts: Iterable[tuple[str, int]]) -> dict[str, str]:
    """Each label's key, to its commonest spelling. Lower case wins a tie, so that row order cannot."""
    totals: Counter[str] = Counter()
    for spelling, count in counts:
        totals[label(spelling)] += count
    return {name.casefold(): name for name in sorted(totals, key=lambda name: (totals[name], name))}


def truth(cell: str) -> bool | None:
    """None unless the cell is some way to write yes or no."""
    word = key(cell)
    return True if word in _YES else False if word in _NO else None


def is_unknown(cell: str) -> bool:
    """For groups and traits. A label is never unknown by its name: `NA` is a class like any other."""
    return key(cell).replace("_", " ") in _UNKNOWN


def structure(cell: str) -> Any:
    """The list or object that a cell holds, as JSON or as Python prints it; else None."""
    if cell[-1:] == ")" and (
        found := re.fullmatch(r"""c?\((['"].*['"],?)\)""", cell)
    ):  # a tuple, or R's vector
        cell = f"[{found[1]}]"
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # NumPy prints no commas, and Python would join the strings that it leaves side by side.
        value = ast.literal_eval(re.sub(r"(?<=[^\s,\[]['\"])\s+(?=['\"])", ", ", cell))
        return json.loads(as_text(value), parse_int=str, parse_float=str)
    if re.fullmatch(r"\{[^:{}]+\}", cell):  # PostgreSQL's array
        return [part.strip(' "') for part in cell[1:-1].split(",")]
    if re.fullmatch(r"\[[\d\s.+-]*\]", cell):
        return cell[1:-1].split()
    return [part.strip() for part in cell[1:-1].split(",")] if cell[0] == "[" and "," in cell else None


def parts(cell: str, separator: str | None) -> list[str]:
    """The entries of a JSON list or a delimited one. Any other cell is a list of one."""
    if separator == "] [":  # Appen writes `[A] [B]`
        return [tidy(part) for part in re.findall(r"\[([^\]]*)\]", cell)] or [cell]
    if isinstance(entries := structure(cell), list):
        return [tidy(as_text(entry)) for entry in entries]
    return [tidy(part) for part in cell.split(separator)] if separator else [cell]


def find_separator(cells: Sequence[str]) -> str | None:
    if any(re.fullmatch(r"\[[^][]+\](,?\s*\[[^][]+\])+", cell) for cell in cells):
        return "] ["
    plain = [cell for cell in cells if not cell.startswith(("[", '{"', "{'"))]
    return next((mark for mark in "|;\n," if any(mark in cell for cell in plain)), None)
