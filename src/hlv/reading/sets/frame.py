"""A corpus as one long table, for users' own analysis. It reads back as the same data."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from hlv.core.labels import LabelSpace
from hlv.core.predictions import group_columns
from hlv.core.votes import Corpus, Items, Split
from hlv.reading.cells import STRINGS
from hlv.reading.frames import ATTRS
from hlv.reading.machines import PREFIX

_UNUSABLE = "(no usable answer)"


def as_frame(corpus: Corpus, applied: Mapping[str, Any]) -> pd.DataFrame:
    """A row per vote, and one without a label for each item that only machines labelled.

    `applied` are the settings that the corpus was read with, which must not be applied to the frame again.
    """
    frames = [_votes(corpus, name) for name in corpus.splits]
    if corpus.machines and corpus.unvoted:
        frames.append(_items(corpus, corpus.unvoted))
    frame = pd.concat(frames, ignore_index=True)
    if "cluster" in frame:  # each split numbers its own
        frame["cluster"] = frame.groupby(["split", "cluster"], sort=False).ngroup()
    unneeded = {"split": corpus.folds, "repeats": frame["repeats"].max() == 1, "text": not corpus.has_texts}
    frame = frame.drop(columns=[column for column, is_unneeded in unneeded.items() if is_unneeded])
    labels = asdict(corpus.labels) | {"classes": list(corpus.labels.classes)}
    frame.attrs[ATTRS] = {"labels": labels, "applied": dict(applied)}
    return frame


def _items(corpus: Corpus, items: Split | Items) -> pd.DataFrame:
    machines = {
        PREFIX + name: _machine_cells(corpus, name, answers, items.texts.blanks[name])
        for name, answers in items.texts.machines.items()
    }
    groups = group_columns(corpus.groups, items.membership)
    return pd.DataFrame({"id": items.ids, **items.texts.columns(), **groups, **machines})


def _machine_cells(corpus: Corpus, name: str, answers: np.ndarray, blank: np.ndarray) -> list[Any]:
    """Labels, written as votes are; or for a machine that gives probabilities, a dict from class to each."""
    parts: list[Split | Items] = [*corpus.splits.values(), *filter(None, [corpus.unvoted])]
    if all(np.isin(part.texts.machines[name], (0, 1)).all() for part in parts):
        given = _labels(corpus.labels, corpus.labels.by_variable(answers[:, :-1]).argmax(axis=-1))
        refusal = [_UNUSABLE] if corpus.labels.multilabel else _UNUSABLE
        cells = [
            refusal if unusable else label for label, unusable in zip(given, answers[:, -1], strict=True)
        ]
    else:
        shares = np.where(answers[:, -1:] > 0, -1, answers[:, :-1])  # -1 is no probability
        cells = [dict(zip(corpus.labels.classes, row, strict=True)) for row in shares.tolist()]
    return [None if is_blank else cell for cell, is_blank in zip(cells, blank, strict=True)]


def _labels(labels: LabelSpace, choice: np.ndarray) -> Any:
    classes = np.array(labels.classes, object)
    return [list(classes[row > 0]) for row in choice] if labels.multilabel else classes[choice[:, 0]]


def _votes(corpus: Corpus, name: str) -> pd.DataFrame:
    split = corpus.splits[name]
    items = _items(corpus, split)
    items.insert(1, "split", name)
    if split.clusters is not None:
        items.insert(2 + corpus.field_count, "cluster", split.clusters)
    rows = items.iloc[split.votes.item].reset_index(drop=True)
    traits = {f"trait:{trait}": values for trait, values in corpus.stated.items()}
    for column, values in {"annotator": corpus.annotators, **traits}.items():
        rows[column] = pd.array(values, STRINGS).take(split.votes.annotator, allow_fill=True)
    return rows.assign(label=_labels(corpus.labels, split.votes.choice), repeats=split.votes.repeats)
