"""Items and their votes, as training and analysis see them. Votes stay sparse."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hlv.core.hashing import digest, draws
from hlv.core.labels import LabelSpace

SPLITS = ("train", "dev", "test")
IN, OUT, UNKNOWN = 1, 0, -1
"""An item's membership of a group."""
ANONYMOUS = -1
"""The annotator of a vote that has no annotator id."""


def field_columns(count: int) -> list[str]:
    """What hlv's own tables call the first `count` text fields of an item."""
    return ["text", "pair", *(f"text_{number}" for number in range(3, count + 1))][:count]


@dataclass(init=False)
class Texts:
    """All that a model may read of N items: a list of N texts for each field, and any machines' answers."""

    fields: tuple[list[str], ...]
    # By machine, [N, K + 1]: its probability of each class, then 1 where it gave no usable answer.
    machines: Mapping[str, np.ndarray] = field(compare=False)
    # By machine, [N]: where it said nothing at all, as opposed to a refusal or a label that no person used.
    blanks: Mapping[str, np.ndarray] = field(compare=False)

    def __init__(
        self,
        *fields: list[str],
        machines: Mapping[str, np.ndarray] | None = None,
        blanks: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.fields, self.machines = fields, machines or {}
        self.blanks = blanks or {name: answers[:, -1] > 0 for name, answers in self.machines.items()}

    def __len__(self) -> int:
        return len(self.first)

    @property
    def first(self) -> list[str]:
        return self.fields[0]

    @property
    def second(self) -> list[str] | None:
        return self.fields[1] if len(self.fields) > 1 else None

    def rows(self) -> list[tuple[str, ...]]:
        """Each item's fields."""
        return list(zip(*self.fields, strict=True))

    def columns(self) -> dict[str, list[str]]:
        """The fields, under the names that hlv's own tables give them."""
        return dict(zip(field_columns(len(self.fields)), self.fields, strict=True))

    def take(self, positions: list[int]) -> "Texts":
        return Texts(
            *([texts[position] for position in positions] for texts in self.fields),
            machines={name: answers[positions] for name, answers in self.machines.items()},
            blanks={name: blank[positions] for name, blank in self.blanks.items()},
        )


@dataclass(frozen=True, eq=False)
class Items:
    """N items that no person voted on, sorted by id. Machines may have labelled them."""

    ids: list[str]
    texts: Texts
    membership: np.ndarray  # [N, G] of IN, OUT or UNKNOWN
    file_position: np.ndarray  # [N]
    clusters: np.ndarray | None = None  # [N] codes, which say nothing of any split's
    near_votes: np.ndarray | None = None  # [N], whether the item shares a cluster with one that has votes

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False)
class Votes:
    """M votes, sorted by item."""

    item: np.ndarray  # [M], a position in the split
    annotator: np.ndarray  # [M], a position in Corpus.annotators, or ANONYMOUS
    choice: np.ndarray  # [M, V], the outcome chosen for each variable
    repeats: np.ndarray  # [M], how many rows of the file stated this vote

    def __len__(self) -> int:
        return len(self.item)

    def take(self, chosen: np.ndarray) -> "Votes":
        return Votes(self.item[chosen], self.annotator[chosen], self.choice[chosen], self.repeats[chosen])


@dataclass(frozen=True, eq=False)
class Split:
    """N items, sorted by id, each with at least one vote."""

    labels: LabelSpace
    ids: list[str]
    texts: Texts
    votes: Votes
    membership: np.ndarray  # [N, G] of IN, OUT or UNKNOWN
    file_position: np.ndarray  # [N], for outputs that must follow the file's order
    tie_seed: int
    clusters: np.ndarray | None = None  # [N] codes; items with the same code are not independent
    published_gold: np.ndarray | None = None  # [N, K]
    published_hard: np.ndarray | None = None  # [N, K]
    weight: np.ndarray | None = None  # [N] with a mean of 1, in training

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, chosen: np.ndarray) -> "Split":
        """The items for which `chosen`, [N], is true, with their votes."""
        rows, votes = np.flatnonzero(chosen).tolist(), self.votes.take(chosen[self.votes.item])
        per_item = ("membership", "file_position", "clusters", "published_gold", "published_hard")
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            texts=self.texts.take(rows),
            votes=replace(votes, item=(chosen.cumsum() - 1)[votes.item]),
            **{name: values[chosen] for name in per_item if (values := getattr(self, name)) is not None},
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """Votes for each outcome, [N, V, C]."""
        variables, outcomes = self.labels.shape
        cells = self.votes.item * outcomes
        columns = [
            np.bincount(cells + self.votes.choice[:, variable], minlength=len(self) * outcomes)
            for variable in range(variables)
        ]
        return np.stack([column.reshape(-1, outcomes) for column in columns], axis=1)

    @cached_property
    def votes_per_item(self) -> np.ndarray:
        return np.bincount(self.votes.item, minlength=len(self))

    @cached_property
    def distribution(self) -> np.ndarray:
        """The share of an item's votes for each outcome, [N, V, C]."""
        return self.counts / self.votes_per_item[:, None, None]

    @cached_property
    def _leaders(self) -> np.ndarray:
        return self.counts == self.counts.max(axis=-1, keepdims=True)

    @property
    def tied(self) -> np.ndarray:
        """Whether some variable of the item has no single commonest outcome, [N]."""
        return (self._leaders.sum(axis=-1) > 1).any(axis=-1)

    @cached_property
    def majority(self) -> np.ndarray:
        """The commonest outcome of each variable, [N, V].

        A seeded hash of the id settles a tie between classes. A multi-label class needs over half the votes.
        """
        if self.labels.multilabel:
            return self.counts.argmax(axis=-1)
        rank = draws(self.ids, self.tie_seed, "tie")[:, None] * self._leaders.sum(axis=-1)
        return (self._leaders.cumsum(axis=-1) > rank[..., None]).argmax(axis=-1)

    @property
    def gold(self) -> np.ndarray:
        """What soft scores compare with, [N, K]: a benchmark's own distribution, else the votes'."""
        if self.published_gold is not None:
            return self.published_gold
        return self.labels.by_class(self.distribution)

    @property
    def hard(self) -> np.ndarray:
        """What hard scores compare with, [N, K] of 0 or 1."""
        if self.published_hard is not None:
            return self.published_hard
        return self.labels.by_class(self.labels.one_hot(self.majority))


@dataclass(frozen=True, eq=False)
class Folds:
    """How the N items of a pooled corpus are divided for cross-validation."""

    count: int
    fold: np.ndarray  # [N], from 0
    unit: np.ndarray  # [N] codes; items that share a text or a cluster have one, and are never parted


@dataclass(frozen=True, eq=False)
class Corpus:
    """A data set, read and checked. With folds it is pooled: its one split, `test`, has every item."""

    name: str
    labels: LabelSpace
    splits: Mapping[str, Split]
    groups: tuple[str, ...]
    annotators: tuple[str, ...]  # sorted; empty for data without annotator ids
    traits: Mapping[str, tuple[str | None, ...]]  # each annotator's value, binned and crossed: their groups
    dropped: Mapping[str, int]  # reason to count
    synthetic: bool = False
    group_rule: str | None = None  # where votes name the groups, how many must: see `group_rule`
    repeats_by_design: bool = False  # a benchmark whose items can share a text, even across splits
    folds: Folds | None = None
    stated_traits: Mapping[str, tuple[str | None, ...]] | None = None  # if they are not `traits`
    regrouped: bool = False  # whether the user's own bins or crosses made `traits`
    unseen: tuple[int, ...] = ()  # the annotators whom no model learns from
    withheld: Split | None = None  # their votes on training items, which train then lacks
    unvoted: Items | None = None  # in no split
    text_columns: tuple[str, ...] = ()  # what the user's table calls the fields
    doubts: tuple[str, ...] = ()  # ways in which the table may have been misread; they quote no text

    @property
    def train(self) -> Split:
        """What the saved model learns from."""
        return self.splits["train" if "train" in self.splits else "test"]

    @property
    def stated(self) -> Mapping[str, tuple[str | None, ...]]:
        """The traits as the data gives them."""
        return self.traits if self.stated_traits is None else self.stated_traits

    @property
    def paired(self) -> bool:
        return self.train.texts.second is not None

    @property
    def field_count(self) -> int:
        return len(self.train.texts.fields)

    @property
    def has_texts(self) -> bool:
        """False under `data.text=none`, where each item has one blank field."""
        return any(map(any, self.train.texts.fields))

    @property
    def machines(self) -> tuple[str, ...]:
        """The machine annotators, sorted. Their answers are in the `texts` of each split and of `unvoted`."""
        return tuple(self.train.texts.machines)

    @property
    def unusable(self) -> dict[str, dict[str, int]]:
        """For each machine, on how many items it gave no usable answer, by reason."""
        texts = [part.texts for part in (*self.splits.values(), self.unvoted) if part]
        found = {}
        for name in self.machines:
            blank = sum(int(own.blanks[name].sum()) for own in texts)
            foreign = sum(int(own.machines[name][:, -1].sum()) for own in texts) - blank
            counts = {"no answer": blank, "refusal, or label that no person used": foreign}
            found[name] = {reason: count for reason, count in counts.items() if count}
        return found

    def in_train(self, split: str) -> np.ndarray:
        """Whether each item's text is also in train, letter case and spacing aside, [N]."""
        if not self.has_texts:
            return np.full(len(self.splits[split]), self.splits[split] is self.train and not self.folds)
        train, own = (
            [tuple(" ".join(text.casefold().split()) for text in row) for row in one.texts.rows()]
            for one in (self.train, self.splits[split])
        )
        return np.array([row in seen for seen in [set(train)] for row in own], bool)

    def measurable_groups(self, split: str) -> list[str]:
        """Those with an item on each side."""
        membership = self.splits[split].membership
        both_sides = (membership == IN).any(axis=0) & (membership == OUT).any(axis=0)
        return [self.groups[g] for g in np.flatnonzero(both_sides)]

    @cached_property
    def hash(self) -> str:
        """Changes with anything that can change a result, and not with the order of rows."""
        labels = [self.labels.classes, self.labels.multilabel, self.labels.ordered]
        total = hashlib.sha256(digest([labels, self.groups, self.annotators, dict(self.stated)]).encode())
        if self.regrouped:  # the usual bins follow from what is stated, and stored runs' hashes lack them
            total.update(digest(dict(self.traits)).encode())
        for split in [*self.splits.values(), *([self.withheld] if self.withheld else [])]:
            texts = split.texts
            total.update(digest([split.ids, texts.first, texts.second, *texts.fields[2:]]).encode())
            votes = split.votes
            arrays = [votes.item, votes.annotator, votes.choice, votes.repeats, split.membership]
            for array in [*arrays, split.gold, split.hard, split.majority, split.clusters]:
                if array is not None:
                    total.update(np.ascontiguousarray(array, dtype="<f8").data)
        if self.folds:
            total.update(digest([self.folds.fold.tolist(), self.train.tie_seed]).encode())
        if self.unseen:
            total.update(digest(self.unseen).encode())
        if self.machines:  # items without votes change no result unless machines labelled them
            for part in filter(None, [*self.splits.values(), self.unvoted]):
                total.update(digest([self.machines, part.ids, part.texts.fields]).encode())
                for array in [part.membership, *part.texts.machines.values(), *part.texts.blanks.values()]:
                    total.update(np.ascontiguousarray(array, dtype="<f8").data)
        return total.hexdigest()[:16]
