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
from hlv.reading.cells import as_column
from hlv.reading.joining import text_fields, with_items
from hlv.reading.large_files import TextStore

_AT_ONCE = 2000  # items, which bounds the memory that a model's features take
_FOREIGN = "vote for a class that the model lacks"  # as the reader counts them


@dataclass(frozen=True, eq=False)
class NewItems:
    """The arrays have a row for each of the table's N items."""

    table: VoteTable  # with keys for texts
    store: TextStore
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
            votes=len(self.table.item),
            foreign_votes=self.table.dropped.get(_FOREIGN, 0),
        )

    @cached_property
    def votes(self) -> VoteTable:
        """All the items that have votes, those from training too, with their texts."""
        table = with_items(self.table, self.has_vote)
        texts = self.texts(np.flatnonzero(self.has_vote)).columns()
        return replace(
            table, items=table.items.assign(**{name: as_column(own) for name, own in texts.items()})
        )

    def texts(self, rows: np.ndarray) -> Texts:
        return texts_at(self.table, self.store, rows)

    @cached_property
    def voted(self) -> tuple[Split, Predictions]:
        """The new items that have votes, of which there must be some, and their predictions."""
        chosen = self.is_new & self.has_vote
        corpus = as_sample(with_items(self.votes, self.is_new[self.has_vote]), "new")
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


def predict_items(table: VoteTable, store: TextStore, predictor: Predictor, trained_on: set[str]) -> NewItems:
    """`trained_on` holds the training texts, as `plain_texts` gives them."""
    total = len(table.items)
    pred, is_new, lot = np.empty((total, len(table.labels.classes))), np.empty(total, bool), np.empty(total)
    with progress() as bar:
        task = bar.add_task("Predicting", total=total)
        for rows in blocks_of_rows(table):
            texts = texts_at(table, store, rows)
            plain = plain_texts(texts.rows())
            pred[rows], lot[rows] = predictor.predict(texts)[0], lots_of(plain)
            is_new[rows] = [text not in trained_on for text in plain]
            bar.advance(task, len(rows))
    return NewItems(table, store, pred, is_new, lot)


def blocks_of_rows(table: VoteTable) -> list[np.ndarray]:
    return np.split(np.arange(len(table.items)), range(_AT_ONCE, len(table.items), _AT_ONCE))


def texts_at(table: VoteTable, store: TextStore, rows: np.ndarray) -> Texts:
    return Texts(
        *(store.get(table.items[field].iloc[rows]) for field in text_fields(table)),
        machines={name: answers[rows] for name, answers in table.machines.items()},
        blanks={name: blank[rows] for name, blank in table.blanks.items()},
    )


def plain_texts(items: Iterable[Sequence[str]]) -> list[str]:
    """Each item's fields as one text, with letter case and spacing set aside."""
    return ["\0".join(" ".join(text.casefold().split()) for text in fields) for fields in items]


def lots_of(plain: Sequence[str]) -> np.ndarray:
    return draws(plain, 0, "check")
