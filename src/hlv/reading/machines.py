"""A machine annotator's answers: which columns hold them, and what their cells say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hlv.core.errors import InputError, listing, suggest
from hlv.core.labels import LabelSpace
from hlv.reading.cells import as_text, key, number, parts, per_value, structure, truth
from hlv.reading.contents import sample
from hlv.reading.remarks import note
from hlv.reading.tables import CellTable, name_key, shown

PREFIX = "machine:"
"""Before a machine's name, in the columns of hlv's own tables."""

_MODEL_NAME = re.compile(
    r"(?i)(?<![a-z])((chat)?gpt|llms?|gemini|gemma|llama|mi[sx]tral|qwen|deepseek|openai|anthropic|grok|olmo"
    r"|davinci|vicuna|flan|(ro|de|distil)berta?|bert[\W_](base|large)|claude[\W_]*(\d|opus|sonnet|haiku)|phi[\W_]*\d"
    r"|o\d[\W_](mini|preview|pro)|sonnet|opus|haiku|kimi|glm|command[\W_][ra]"
    r"|machine|classifier|(?-i:AI))(?![a-z])"
)
_ROUNDING = 0.05  # how far from 1 the sum of a row's printed probabilities may be


@dataclass(frozen=True, eq=False)
class Answers:
    """What one machine said about N rows or items."""

    values: np.ndarray  # [N, K + 1], as in `Texts.machines`
    blank: np.ndarray  # [N], where it said nothing at all
    rescaled: int = 0  # on how many its probabilities for the classes fell short of 1


def looks_like_model(name: str) -> bool:
    """Whether an annotator or a column is named like a language model, as `gpt-4o` and `AI_judge` are."""
    return "@" not in name and bool(_MODEL_NAME.search(name))


def columns_of(table: CellTable, name: str) -> list[str]:
    """A machine's one column, or its columns of probabilities, such as `gpt_yes` and `gpt_no` for `gpt`."""
    if column := table.find(name) or table.find(PREFIX + name):
        return [column]
    ending = [column for column in table.columns if name_key(column).endswith("." + name_key(name))]
    if len(ending) == 1:
        return ending
    pattern = name.casefold() + "*"
    family = [
        c for c in table.columns if fnmatchcase(c.casefold(), pattern) and holds_probabilities(table, c)
    ]
    return family if len(family) > 1 else []


def numbers_in(cells: pd.Series) -> np.ndarray:
    """As `number` reads each cell. Arrow reads a column of plain numbers far faster."""
    try:
        return pa.array(cells.mask(cells == "")).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return per_value(cells, number, float).to_numpy()


def holds_probabilities(table: CellTable, column: str) -> bool:
    values = numbers_in(sample(table, column, 200).drop_duplicates())
    values = values[~np.isnan(values)] if np.isnan(values).sum() < len(values) / 2 else values
    return len(values) > 0 and bool(((values >= 0) & (values <= 1)).mean() > 0.8)  # strays are refused later


def answers_in(table: CellTable, name: str, labels: LabelSpace, label_map: Any = None) -> Answers:
    """The answers of the machine of that name, for each row."""
    if not (columns := columns_of(table, name)):
        raise InputError(
            f"{table.name} has no column for the machine {name!r}. {suggest(name, table.columns)}"
        )
    return read_answers(table, columns, labels, label_map)


def read_answers(table: CellTable, columns: Sequence[str], labels: LabelSpace, label_map: Any) -> Answers:
    """From one column of labels or probabilities, or a column of probabilities for each class."""
    position = _positions(labels, label_map or {})
    blank = np.all([table[column] == "" for column in columns], axis=0)
    if len(columns) > 1:
        values = np.zeros((len(table), len(labels.classes)))
        for column, classes in _classes_of_columns(table, columns, labels, position).items():
            values[:, classes] += numbers_in(table[column])[:, None]
    else:
        codes, cells = pd.factorize(table[columns[0]])
        is_share = len(labels.classes) == 2 - labels.multilabel and _are_shares(cells, position)
        read = [_share(cell, labels) if is_share else _answer(cell, labels, position) for cell in cells]
        values = np.array(read)[codes]
    totals = np.ones(len(values)) if labels.multilabel else values.sum(axis=1)
    usable = ~blank & (values >= 0).all(axis=1) & (totals > 0)
    # An API returns only its likeliest answers, so a sum may fall short of 1. It cannot pass it.
    too_large = usable & ((totals > 1 + _ROUNDING) | (values.max(axis=1) > 1))
    table.refuse(too_large, columns[0], "A machine's probabilities lie between 0 and 1, and add up to 1.")
    values = values / np.where(usable & (abs(totals - 1) > 1e-9), totals, 1)[:, None]
    rescaled = int((usable & (totals < 1 - _ROUNDING)).sum())
    return Answers(np.column_stack([np.where(usable[:, None], values, 0), ~usable]), blank, rescaled)


def _positions(labels: LabelSpace, label_map: Mapping[Any, Any]) -> dict[str, list[int]]:
    """The classes that each label stands for, by its key. `data.label_map` holds for machines too."""
    classes = {key(name): [k] for k, name in enumerate(labels.classes)}
    position = dict(classes)
    for raw, new in label_map.items():
        names = [] if new is None else new if isinstance(new, list) else [new]
        position[key(as_text(raw))] = [k for name in names for k in classes.get(key(as_text(name)), [])]
    return {name: found for name, found in position.items() if found}


def _classes_of_columns(
    table: CellTable, columns: Sequence[str], labels: LabelSpace, position: Mapping[str, list[int]]
) -> dict[str, list[int]]:
    """Each class's column is the shortest whose name has that class, after the start that all share."""
    tokens = {column: re.findall(r"[^\W\d_]+|(?<!\w)-?\d+|\d+", column.casefold()) for column in columns}
    shared = next((n for n, same in enumerate(zip(*tokens.values(), strict=False)) if len(set(same)) > 1), 0)
    found = {}
    for name, classes in position.items():
        wanted = " ".join(re.findall(r"[^\W\d_]+|-?\d+", name))
        if fits := [
            column for column in columns if f" {wanted} " in f" {' '.join(tokens[column][shared:])} "
        ]:
            found[min(fits, key=len)] = classes
    covered = {k for classes in found.values() for k in classes}
    if missing := [name for k, name in enumerate(labels.classes) if k not in covered]:
        said = (
            f"{shown(columns, 6)} of {table.name} are read as a machine's probabilities, but none is named "
            f"after the class {listing(missing, 4)}."
        )
        # A column that is left over may be that class's, under another name or number.
        if len(found) < max(len(columns), 2):
            raise InputError(f"{said} Name each column MACHINE_CLASS.")
        note(f"{said} Its probability is taken as 0.")
    return found


def _are_shares(cells: Sequence[str], position: Mapping[str, list[int]]) -> bool:
    """Whether a column holds the probability of the second of two classes."""
    numbers = [value for cell in cells if key(cell) not in position and not np.isnan(value := number(cell))]
    return any(0 < value < 1 for value in numbers) and all(0 <= value <= 1 for value in numbers)


def _share(cell: str, labels: LabelSpace) -> list[float]:
    if labels.multilabel:
        return [number(cell)]
    says_yes = [truth(name) for name in labels.classes]
    if set(says_yes) != {True, False}:
        raise InputError(
            f"A machine gives one probability, and it could be that of {' or of '.join(labels.classes)}. "
            "Give it a column for each class, named MACHINE_CLASS."
        )
    return [number(cell) if is_yes else 1 - number(cell) for is_yes in says_yes]


def _answer(cell: str, labels: LabelSpace, position: Mapping[str, list[int]]) -> np.ndarray:
    """A weight for each class, [K]; NaN if the cell is no answer that a person could have given."""
    weights, inner = np.zeros(len(labels.classes)), structure(cell)
    if isinstance(inner, dict):
        known = {name: share for name, share in inner.items() if key(name) in position}
        for name, share in known.items():
            weights[position[key(name)]] += number(as_text(share) or "0")
        return weights if known else weights + np.nan
    whole = next((form for form in (cell, cell.strip(" .*\"'`")) if key(form) in position), None)
    names = [whole] if whole else parts(cell if inner is not None else re.sub("[;,]", "|", cell), "|")
    if all(key(name) in position for name in names) and (labels.multilabel or len(names) == 1):
        weights[[k for name in names for k in position[key(name)]]] = 1
        return weights
    shares = np.array([number(name) for name in names])
    return shares if inner and len(shares) == len(weights) else weights + np.nan
