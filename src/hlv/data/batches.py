"""Examples, and the batches that they are drawn into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Sampler

from hlv.core.votes import Corpus, Split


@dataclass(frozen=True, eq=False)
class Examples:
    """The training examples that a method makes of the votes. An item may occur many times.

    Args:
        item: Each example's item, as its position in the training split, [examples].
        target: What the loss gets as `batch.target`, [examples, V, C]. `Method` explains V and C.
        weight: What it gets as `batch.weight`, [examples], with a mean of 1. None weighs all alike.

    Example:
        >>> import numpy as np
        >>> from hlv.extend import Examples
        >>> two_votes_on_one_item = Examples(np.array([0, 0]), np.array([[[1.0, 0.0]], [[0.0, 1.0]]]))
        >>> len(two_votes_on_one_item)
        2
    """

    item: np.ndarray
    target: np.ndarray
    weight: np.ndarray | None = None

    @classmethod
    def per_item(cls, target: np.ndarray, weight: np.ndarray | None = None) -> "Examples":
        return cls(np.arange(len(target)), target, None if weight is None else weight / weight.mean())

    def __len__(self) -> int:
        return len(self.item)


class Batch(NamedTuple):
    """B examples, and the M votes on their items."""

    inputs: Any  # whatever the encoder takes
    item: Tensor  # [B]
    target: Tensor  # [B, V, C]
    weight: Tensor  # [B]
    distribution: Tensor  # [B, V, C], the share of the item's votes, whatever the method's target
    membership: Tensor  # [B, G]
    vote_row: Tensor  # [M], a position in this batch
    vote_annotator: Tensor  # [M]
    vote_target: Tensor  # [M, V, C]


class Inputs(Protocol):
    """A split's texts, made ready for an encoder."""

    def collate(self, items: np.ndarray) -> Any: ...


class _Batches(torch.utils.data.Dataset):
    """Indexed by a whole batch of examples at once."""

    def __init__(self, split: Split, examples: Examples, inputs: Inputs) -> None:
        self.split, self.examples, self.inputs = split, examples, inputs
        self.first_vote = split.votes_per_item.cumsum() - split.votes_per_item

    def __getitem__(self, chosen: np.ndarray) -> Batch:
        split, examples = self.split, self.examples
        items = examples.item[chosen]
        sizes = split.votes_per_item[items]
        rows = np.repeat(np.arange(len(items)), sizes)
        votes = (self.first_vote[items] - sizes.cumsum() + sizes)[rows] + np.arange(len(rows))
        weight = np.ones(len(items)) if examples.weight is None else examples.weight[chosen]
        weight = weight if split.weight is None else weight * split.weight[items]
        return Batch(
            inputs=self.inputs.collate(items),
            item=torch.from_numpy(items),
            target=torch.from_numpy(examples.target[chosen]).float(),
            weight=torch.from_numpy(weight).float(),
            distribution=torch.from_numpy(split.distribution[items]).float(),
            membership=torch.from_numpy(split.membership[items]),
            vote_row=torch.from_numpy(rows),
            vote_annotator=torch.from_numpy(split.votes.annotator[votes]),
            vote_target=torch.from_numpy(split.labels.one_hot(split.votes.choice[votes])).float(),
        )


class _Shuffled(Sampler[np.ndarray]):
    """Random batches that depend on the seed and the epoch alone, so that a resumed run draws the same."""

    def __init__(self, examples: int, batch_size: int, seed: int) -> None:
        self.examples, self.batch_size, self.seed, self.epoch = examples, batch_size, seed, 0
        self.done: dict[int, int] = {}  # of an epoch, the batches that were drawn before a stop

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-self.examples // self.batch_size)

    def __iter__(self) -> Iterator[np.ndarray]:
        order = np.random.default_rng([self.seed, self.epoch]).permutation(self.examples)
        batches = np.split(order, range(self.batch_size, self.examples, self.batch_size))
        yield from batches[self.done.get(self.epoch, 0) :]


@dataclass(frozen=True, eq=False)
class Feed:
    """The loaders of one fit."""

    corpus: Corpus
    examples: Examples
    inputs: Mapping[str, Inputs]  # by split
    batch_size: int
    seed: int

    def train_loader(self) -> DataLoader:
        sampler = _Shuffled(len(self.examples), self.batch_size, self.seed)
        return _loader(_Batches(self.corpus.train, self.examples, self.inputs["train"]), sampler)

    def item_loader(self, name: str, size: int = 1024) -> DataLoader:
        """Every item once, in order. The encoder cuts these large batches to fit in memory."""
        split = self.corpus.splits[name]
        batches = np.split(np.arange(len(split)), range(size, len(split), size))
        return _loader(_Batches(split, Examples.per_item(split.distribution), self.inputs[name]), batches)


def _loader(batches: _Batches, sampler: Any) -> DataLoader:
    # With a generator of its own, starting a pass takes nothing from the stream that dropout draws on.
    options: dict[str, Any] = {"generator": torch.Generator(), "pin_memory": torch.cuda.is_available()}
    return DataLoader(batches, batch_size=None, sampler=sampler, collate_fn=lambda batch: batch, **options)
