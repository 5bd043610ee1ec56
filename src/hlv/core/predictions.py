"""A split's predictions beside what they are judged against, and their form on disk."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from hlv.core.labels import LabelSpace
from hlv.core.votes import ANONYMOUS, UNKNOWN, Corpus

_OPTIONAL = {"clusters": "cluster", "votes": "votes", "in_train": "in_train", "fold": "fold"}
"""The fields of `Predictions` that a file may lack, with the names of their columns."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each of N items, with K classes and G groups."""

    labels: LabelSpace
    ids: list[str]
    gold: np.ndarray  # [N, K], the share of votes for each class
    hard: np.ndarray  # [N, K] of 0 or 1, the majority's label
    pred: np.ndarray  # [N, K], the model's probabilities
    groups: tuple[str, ...]
    membership: np.ndarray  # [N, G] of IN, OUT or UNKNOWN
    clusters: np.ndarray | None = None  # [N]
    votes: np.ndarray | None = None  # [N], how many are behind gold. The first runs of format 1 lack it
    in_train: np.ndarray | None = None  # [N], whether the item's text is also in train. They lack it too
    fold: np.ndarray | None = None  # [N], under cross-validation
    by_vote: "VotePredictions | None" = None  # for data with annotator ids

    @classmethod
    def of(
        cls, corpus: Corpus, split: str, pred: np.ndarray, views: np.ndarray | None = None
    ) -> "Predictions":
        """`views` has a row for each of the split's votes. By default, each gets its item's `pred`."""
        items, pred = corpus.splits[split], np.asarray(pred, np.float64)
        views = pred[items.votes.item] if views is None else views
        return cls(
            *(
                corpus.labels,
                items.ids,
                items.gold,
                items.hard,
                pred,
                corpus.groups,
                items.membership,
                items.clusters,
            ),
            votes=items.votes_per_item,
            in_train=corpus.in_train(split),
            by_vote=VotePredictions.of(corpus, split, views) if corpus.annotators else None,
        )

    def take(self, kept: np.ndarray) -> "Predictions":
        """The items for which `kept`, [N], is true, with their votes."""
        arrays = {name: value[kept] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        by_vote = self.by_vote and self.by_vote.on(kept)
        return replace(self, ids=list(compress(self.ids, kept)), by_vote=by_vote, **arrays)

    def unseen(self) -> "Predictions":
        """Without the items whose text is also in train."""
        return self if self.in_train is None else self.take(~self.in_train)

    def to_frame(self) -> pd.DataFrame:
        groups = group_columns(self.groups, self.membership)
        given = {column: getattr(self, field) for field, column in _OPTIONAL.items()}
        optional = {column: values for column, values in given.items() if values is not None}
        values = _columns(self.labels, gold=self.gold, pred=self.pred, hard=self.hard.astype(bool))
        return pd.DataFrame({"id": self.ids, **values, **groups, **optional})

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, labels: LabelSpace) -> "Predictions":
        groups = _prefixed(frame, "group:")
        membership = frame[list(groups.values())].astype("Int8").fillna(UNKNOWN).to_numpy(np.int8)
        gold, hard, pred = (_matrix(frame, labels, prefix) for prefix in ("gold", "hard", "pred"))
        optional = {field: frame[column].to_numpy() for field, column in _OPTIONAL.items() if column in frame}
        return cls(labels, frame["id"].tolist(), gold, hard, pred, tuple(groups), membership, **optional)


@dataclass(frozen=True, eq=False)
class VotePredictions:
    """A row for each of M votes that has an annotator, with what the model predicts for that annotator."""

    labels: LabelSpace
    ids: np.ndarray  # [M], the item's id
    item: np.ndarray  # [M], its position in the split
    annotators: np.ndarray  # [M], the annotator's id
    vote: np.ndarray  # [M, K] of 0 or 1
    pred: np.ndarray  # [M, K]
    traits: Mapping[str, np.ndarray]  # trait to the annotator's value or None, [M]

    @classmethod
    def of(cls, corpus: Corpus, split: str, pred: np.ndarray) -> "VotePredictions":
        """`pred` has a row for each of the split's votes."""
        items, labels = corpus.splits[split], corpus.labels
        named = items.votes.annotator != ANONYMOUS
        who = items.votes.annotator[named]
        return cls(
            labels,
            np.array(items.ids, object)[items.votes.item[named]],
            items.votes.item[named],
            np.array(corpus.annotators, object)[who],
            labels.by_class(labels.one_hot(items.votes.choice[named])),
            np.asarray(pred, np.float64)[named],
            {trait: np.array(values, object)[who] for trait, values in corpus.traits.items()},
        )

    def on(self, items: np.ndarray) -> "VotePredictions | None":
        """The votes on the items for which `items`, [N], is true, if there are any."""
        if not (kept := items[self.item]).any():
            return None
        return replace(self.take(kept), item=(items.cumsum() - 1)[self.item[kept]])

    def take(self, kept: np.ndarray) -> "VotePredictions":
        arrays = {name: value[kept] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, traits={name: values[kept] for name, values in self.traits.items()}, **arrays)

    def to_frame(self) -> pd.DataFrame:
        values = _columns(self.labels, vote=self.vote.astype(bool), pred=self.pred)
        traits = {f"trait:{name}": pd.array(column, "string") for name, column in self.traits.items()}
        return pd.DataFrame({"id": self.ids, "annotator": self.annotators, **values, **traits})

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, items: Predictions) -> "VotePredictions":
        columns = _prefixed(frame, "trait:")
        traits = {name: frame[column].to_numpy(object, na_value=None) for name, column in columns.items()}
        ids, annotators = frame["id"].to_numpy(object), frame["annotator"].to_numpy(object)
        vote, pred = (_matrix(frame, items.labels, prefix) for prefix in ("vote", "pred"))
        if ((item := pd.Index(items.ids).get_indexer(ids)) < 0).any():
            raise ValueError("it has votes on items that are not in the split")
        return cls(items.labels, ids, item, annotators, vote, pred, traits)


def group_columns(groups: tuple[str, ...], membership: np.ndarray) -> dict[str, pd.arrays.BooleanArray]:
    """`group:<name>` for each group: true, false, or null where unknown."""
    return {
        f"group:{name}": pd.arrays.BooleanArray(column > 0, column == UNKNOWN)
        for name, column in zip(groups, membership.T, strict=True)
    }


def _columns(labels: LabelSpace, **matrices: np.ndarray) -> dict[str, np.ndarray]:
    return {
        f"{prefix}:{name}": matrix[:, k]
        for prefix, matrix in matrices.items()
        for k, name in enumerate(labels.classes)
    }


def _matrix(frame: pd.DataFrame, labels: LabelSpace, prefix: str) -> np.ndarray:
    matrix = frame[[f"{prefix}:{name}" for name in labels.classes]].to_numpy(np.float64)
    if not ((matrix >= 0) & (matrix <= 1 + 1e-6)).all():
        raise ValueError(f"its {prefix} columns hold values that are not probabilities")
    return np.ascontiguousarray(matrix)


def _prefixed(frame: pd.DataFrame, prefix: str) -> dict[str, str]:
    return {column.removeprefix(prefix): column for column in frame if column.startswith(prefix)}
