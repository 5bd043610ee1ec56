"""Machine annotators' answers, for a model that needs them: a label, or a probability for each class."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .tables import Mistake, Table, find, say

Settings = Mapping[str, Any]  # model.json
_ROUNDING = 0.05  # how far above 1 the sum of printed probabilities may be


def in_table(table: Table, settings: Settings) -> dict[str, list[Any]]:
    """Each machine's column of labels, or its columns of probabilities, such as `gpt_yes` and `gpt_no`."""
    found: dict[str, list[Any]] = {}
    for machine in settings["machines"]:
        own = [[machine], [f"machine:{machine}"]]
        by_class = [[f"{machine}{mark}{name}" for name in settings["classes"]] for mark in ".:_"]
        if columns := next(filter(None, (find(list(table), names) for names in own)), None):
            found[machine] = table[columns[0]]
        elif columns := next(filter(None, (find(list(table), names) for names in by_class)), None):
            found[machine] = list(zip(*(map(_number, table[column]) for column in columns), strict=True))
        else:
            raise Mistake(
                f"the model needs the answers of {machine}. Add a column of that name with its labels, or "
                f"its probabilities in the columns {', '.join(by_class[-1])}"
            )
    return found


def as_arrays(given: Mapping[str, Sequence[Any]], items: int, settings: Settings) -> dict[str, np.ndarray]:
    """For each machine, [N, K + 1]: its probabilities, and then 1 where it gave no usable answer."""
    arrays, meanings = {}, _meanings(settings)
    for machine in settings["machines"]:
        if len(given.get(machine, ())) != items:
            raise Mistake(f"`answers` needs a list under {machine!r}, with an answer for each text")
        values = np.array([_weights(answer, machine, meanings, settings) for answer in given[machine]])
        totals = np.ones(items) if settings["multilabel"] else values.sum(axis=1)
        usable = (values >= 0).all(axis=1) & (totals > 0)
        if (usable & ((totals > 1 + _ROUNDING) | (values.max(axis=1) > 1))).any():
            raise Mistake(f"the probabilities of {machine} must lie between 0 and 1, and add up to 1")
        if not usable.all():
            say(f"Warning: {(~usable).sum():,} × no usable answer from {machine}.")
        values = values / np.where(usable, totals, 1)[:, None]
        arrays[machine] = np.column_stack([np.where(usable[:, None], values, 0), ~usable])
    return arrays


def _meanings(settings: Settings) -> dict[str, list[int]]:
    """The classes that each label stands for, as in training."""
    places = {_key(name): place for place, name in enumerate(settings["classes"])}
    meanings = {name: [place] for name, place in places.items()}
    for label, names in settings["label_map"].items():
        meanings[_key(label)] = [places[_key(name)] for name in names if _key(name) in places]
    return {label: classes for label, classes in meanings.items() if classes}


def _weights(answer: Any, machine: str, meanings: Mapping[str, list[int]], settings: Settings) -> np.ndarray:
    """[K], which is NaN for a blank, a refusal, or a label that the training data did not have."""
    weights = np.zeros(len(settings["classes"]))
    if isinstance(answer, list | tuple | np.ndarray):
        if len(answer) != len(weights):
            raise Mistake(f"an answer of {machine} has {len(answer)} probabilities, not {len(weights)}")
        return np.array(answer, float)
    cell = "" if answer is None else str(answer).strip()
    readings = [[cell], [cell.strip(" .*\"'`")]]
    if settings["multilabel"]:
        readings.append(re.split("[|;,]", cell))
    for labels in readings:
        if all(_key(label) in meanings for label in labels):
            weights[[place for label in labels for place in meanings[_key(label)]]] = 1
            return weights
    if cell[:1] + cell[-1:] in ("[]", "{}") or 0 < _number(cell) < 1:  # which `hlv predict` would read
        raise Mistake(
            f"an answer of {machine} is {cell[:40]!r}. Give it as a label, with | between several, or give "
            f"probabilities in a column for each class, such as {machine}_{settings['classes'][0]}"
        )
    return weights + np.nan


def _number(cell: str) -> float:
    cell = cell.strip().replace(",", ".")
    try:
        return float(cell.removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return math.nan


def _key(label: str) -> str:
    """What spellings of one label have in common, such as `Yes` and `yes`, or `4` and `4.0`."""
    label = " ".join(label.casefold().split())
    return re.sub(r"^\+?(-?\d+)([.,]0+)?$", r"\1", label)
