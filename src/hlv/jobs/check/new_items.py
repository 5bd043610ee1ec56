"""New items with the model's predictions. Their texts are taken a few at a time, so memory stays flat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hlv.analysis.check.outcome import Counts
from hlv.core.assemble import VoteTable, as_sample
from hlv.core.console import progress
from hlv.core.hashing import draws
from hlv.core.predictions import Predictions
from hlv.core.votes import Split, Texts
from hlv.models.predictor import Predictor
from hlv.reading.joining import text_fields, with_items

_CHARACTERS_AT_ONCE = 300_000  # of text, which bounds the memory that a model's features take
_FOREIGN = "vote for a class that the model lacks"  # as the reader counts them


@dataclass(frozen=True, eq=False)
class NewItems:
    """The arrays have a row for each of the table's N items."""

    table: VoteTable
    pred: np.ndarray  # [N, K]
    is_new: np.ndarray  # [N], false where the model was trained on the item's text
    lot: np.ndarray  # [N], a random number that depends on the text alone

    @cached_property
    def has_vote(self) -> np.ndarray:
        return np.bincount(self.table.item, minlength=len(self.pred)) > 0

    @cached_property
    def counts(self) -> Counts:
        return Counts(
            new=int(self.is_new.sum()),
            voted=int((self.is_new & self.has_vote).sum()),
            in_training=int((~self.is_new).sum()),
            foreign_votes=self.table.dropped.get(_FOREIGN, 0),
        )

    @cached_property
    def voted(self) -> tuple[Split, Predictions]:
        """The new items that have votes, of which there must be some, and their predictions."""
        chosen = self.is_new & self.has_vote
        corpus = as_sample(with_items(self.table, chosen), "new")
        assert corpus
        split = corpus.splits["test"]
        untrained = replace(corpus, splits={"train": split.take(np.zeros(len(split), bool)), "test": split})
        return split, Predictions.of(untrained, "test", self.pred[chosen][split.file_position])

    def clusters(self, chosen: np.ndarray) -> np.ndarray | None:
        """Codes for the clusters of the items marked in `chosen`, [N]. An item with none is its own."""
        if "cluster" not in self.table.items:
            return None
        codes = pd.factorize(self.table.items["cluster"][chosen])[0]
        return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def predict_items(table: VoteTable, predictor: Predictor, trained_on: set[str]) -> NewItems:
    """`trained_on` holds the training texts, as `plain_texts` gives them."""
    total = len(table.items)
    pred, is_new, lot = np.empty((total, len(table.labels.classes))), np.empty(total, bool), np.empty(total)
    characters = np.sum([table.items[field].str.len() for field in text_fields(table)], axis=0).cumsum()
    starts = np.flatnonzero(np.diff(characters // _CHARACTERS_AT_ONCE)) + 1
    with progress() as bar:
        task = bar.add_task("Predicting", total=total)
        for rows in np.split(np.arange(total), starts):
            texts = texts_at(table, rows)
            plain = plain_texts(texts.rows())
            pred[rows], lot[rows] = predictor.predict(texts)[0], lots_of(plain)
            is_new[rows] = [text not in trained_on for text in plain]
            bar.advance(task, len(rows))
    return NewItems(table, pred, is_new, lot)


def texts_at(table: VoteTable, rows: np.ndarray) -> Texts:
    return Texts(
        *(table.items[field].iloc[rows].tolist() for field in text_fields(table)),
        machines={name: answers[rows] for name, answers in table.machines.items()},
        blanks={name: blank[rows] for name, blank in table.blanks.items()},
    )


def plain_texts(items: Iterable[Sequence[str]]) -> list[str]:
    """Each item's fields as one text, with letter case and spacing set aside."""
    return ["\0".join(" ".join(text.casefold().split()) for text in fields) for fields in items]


def lots_of(plain: Sequence[str]) -> np.ndarray:
    return draws(plain, 0, "check")
