"""Telling a run's folder, and a table of earlier predictions, from the other things that a path may name.

Every export gets a copy of this file, so it imports only from the standard library.
"""

import csv
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

ROWS_TO_LOOK_AT = 1000

_ITEM_COLUMN = re.compile(r"id|text|pair|text_\d+")
_LONGEST_CELL = 2**24  # characters; by default, the csv module stops at 131,072
_MOST_VOTES = 100  # on one item, for a number to be taken for a share of them
_ROUNDED_DECIMALS = 6  # a person's table of shares has at most this many, and a model's has about 16


def run_folder_around(path: Path) -> Path | None:
    """The run folder, finished or not, that is this path or lies above it."""
    path = path.expanduser().resolve()
    for folder in (path, *path.parents):
        is_finished = (folder / "run.json").is_file() and (folder / "predictions").is_dir()
        is_begun = re.fullmatch(r"seed-\d+", folder.name) and (folder / "config.yaml").is_file()
        if is_finished or is_begun:
            return folder
    return None


def first_rows(path: Path, delimiter: str = ",") -> list[list[str]]:
    """The header and the first rows of a CSV file. There are none if it is not CSV in UTF-8."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(islice(filter(None, csv.reader(file, delimiter=delimiter)), 1 + ROWS_TO_LOOK_AT))
    except (UnicodeError, csv.Error):
        return []


def are_predictions(table: Sequence[Sequence[Any]], classes: Sequence[str]) -> bool:
    """Whether a header and its rows are what some model wrote, so that replacing them loses nobody's work.

    Predictions have `id` and the texts, a probability for each class, and perhaps a `decision`. A table of
    votes can have the same columns, but its numbers are counts or shares of a few votes.
    """
    if len(table) < 2 or any(len(row) != len(table[0]) for row in table):
        return False
    header = [str(name) for name in table[0]]
    start = len(list(takewhile(_ITEM_COLUMN.fullmatch, header)))
    stop = len(header) - 1 if header[-1] == "decision" and "decision" not in classes else len(header)
    try:
        rows = [tuple(map(float, row[start:stop])) for row in table[1:]]
    except (TypeError, ValueError):
        return False
    known_decisions = {"flag", "pass", "defer", "none", *(name.lstrip("'") for name in header[start:stop])}
    decisions = {str(cell).lstrip("'") for row in table[1:] for cell in row[stop:]}
    if not all(one in known_decisions or set(one.split("|")) <= known_decisions for one in decisions):
        return False  # a column of the user's own, which only shares the name
    numbers = [number for row in rows for number in row]
    if not start or not numbers or not all(0 <= number <= 1 + 1e-6 for number in numbers):
        return False
    # An apostrophe may stand before a class's name, to keep it from being a formula.
    names = [name.lstrip("'") for name in header[start:stop]]
    has_these_classes = names == [name.lstrip("'") for name in classes]
    if has_these_classes and len(set(rows)) == 1:
        return True  # a model that ignores the text may well give round numbers
    is_from_any_model = "text" in header and len(header[1:stop]) > 2
    return (has_these_classes or is_from_any_model) and sum(map(_is_share, numbers)) <= len(numbers) / 2


def _is_share(number: float) -> bool:
    nearest = Fraction(number).limit_denominator(_MOST_VOTES)
    return round(number, _ROUNDED_DECIMALS) == number or math.isclose(number, nearest, rel_tol=2e-7)
