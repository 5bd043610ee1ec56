"""Another system's predictions: `id` or `text`, and a column of probabilities per class or one of labels."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.console import note
from hlv.core.errors import InputError, listing, suggest
from hlv.core.labels import LabelSpace
from hlv.core.votes import Corpus
from hlv.reading.cells import key, number, per_value
from hlv.reading.columns import BOOKKEEPING, ID, LABEL, TEXT, usual
from hlv.reading.files import read_table
from hlv.reading.labelled import hard_labels
from hlv.reading.matching import SPLIT, by_split
from hlv.reading.nested import unnest
from hlv.reading.output import unescape
from hlv.reading.tables import CellTable


def read_predictions(
    source: Path | pd.DataFrame, corpus: Corpus, sampled: bool = False
) -> dict[str, np.ndarray]:
    """For each split that has a row for every item, its probabilities, [N, K]. Test or dev is among them.

    `sampled` says that the corpus is a sample (`data.limit`), so that rows for other items are expected.
    """
    table, labels = unnest(read_table(source)), corpus.labels
    try:
        columns = _class_columns(table, labels.classes)
    except InputError:
        columns = usual(table.columns, ("pred(iction|icted)?s?(label|class)?s?", *LABEL))
        columns = columns or [name for name in table.columns if not usual([name], (*ID, *TEXT, SPLIT))]
        if len(columns) != 1 or any(map(table.find, labels.classes)):  # probabilities say more than labels
            raise
        values = hard_labels(table, columns[0], labels)
        note(f"{table.name}: {columns[0]} holds hard labels, each read as a probability of 1.")
    else:
        values = _probabilities(table, columns, labels)
    return by_split(table, [name for name in table.columns if name not in columns], values, corpus, sampled)


def _class_columns(table: CellTable, classes: Sequence[str]) -> list[str]:
    """Named after the classes, or with one prefix before each, as in `pred:yes` or `probabilities.yes`."""
    columns = [column for column in map(table.find, classes) if column]
    if len(set(columns)) < len(classes):
        bare = re.compile(r"(?i)^(p|pred|prob|probs|proba|probabilit(y|ies)|scores?)[:._ ]")
        spelt = {column: {key(unescape(column)), key(bare.sub("", column))} for column in table.columns}
        columns = []
        for name in classes:
            columns += (found := [column for column, keys in spelt.items() if key(name) in keys])
            if len(found) != 1:
                raise InputError(
                    f"{table.name} needs one column of probabilities for each of {listing(classes)}, and has "
                    f"{len(found)} for {name!r}. {suggest(name, table.columns)} "
                    "Or give one column of hard labels, named `label`."
                )
    known = (*ID, *TEXT, *LABEL, BOOKKEEPING, r"(gold|hard|group):.*|pred.*|entropy")
    for column in (c for c in table.columns if c not in columns and not usual([c], known)):
        if (values := per_value(table[column], number, float)).between(0, 1).all() and (values % 1 > 0).any():
            raise InputError(
                f"{table.name} has probabilities for {column!r}, which is not a class of the data. "
                f"Remove or rename the column. {suggest(column, classes)}"
            )
    return columns


def _probabilities(table: CellTable, columns: list[str], labels: LabelSpace) -> np.ndarray:
    values = np.stack([per_value(table[column], number, float).to_numpy() for column in columns], axis=1)
    for column, is_valid in zip(columns, ((values >= -1e-6) & (values <= 1 + 1e-6)).T, strict=True):
        table.refuse(~is_valid, column, "That is not a probability. Logits need a softmax or sigmoid.")
    if labels.multilabel:
        return values.clip(0, 1)
    totals = (values := values.clip(0, 1)).sum(axis=1)
    # Each class may be off by half of the last digit kept: two decimals at the coarsest.
    digits = next((d for d in range(2, 6) if np.allclose(values, values.round(d), rtol=0, atol=1e-9)), 6)
    if (off := abs(totals - 1) > min(max(len(columns) * 0.5 * 10.0**-digits, 0.01), 0.2) + 1e-9).any():
        raise InputError(
            f"{table.where(off.argmax())}: the probabilities sum to {totals[off.argmax()]:.4g}, not 1. "
            "The data has one class for each vote, so each row must be a distribution over the classes."
        )
    return values / totals[:, None]
