"""Numbering the distinct values of columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

# Rules of thumb for what a column is, by how many distinct values it has.
RECURRING = 0.75
"""Values recur, as an item does among its votes, if there are at most this many for each row."""
NEARLY_UNIQUE = 0.97
"""Values tell the rows apart, but for a few slips, if there are at least this many for each row."""
FEW_VALUES = 12
"""A column with no more than this many holds categories, not texts or ids."""


def combine(columns: Sequence[Any]) -> np.ndarray:
    """A number for each distinct combination of the columns' values, in order of first appearance."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        more, values = pd.factorize(column)
        codes = pd.factorize(codes * (len(values) + 1) + more)[0]
    return codes


def distinct(*columns: Any) -> int:
    return int(combine(columns).max(initial=-1)) + 1


def firsts(codes: np.ndarray) -> np.ndarray:
    """Where each number first occurs."""
    return np.unique(codes, return_index=True)[1]
