"""What a method is. A subclass's fields are its `method.*` settings."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from hlv.core.errors import InputError
from hlv.core.votes import Corpus
from hlv.data.batches import Batch, Examples
from hlv.models.heads import Head
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Method:
    """A strategy of the one LightningModule: its examples, its head and its loss."""

    name: str

    kind: ClassVar[Kind] = Kind()

    def check(self, corpus: Corpus) -> None:
        """Raise InputError if the method cannot use this data."""

    def require_annotators(self, corpus: Corpus) -> None:
        if not corpus.annotators:
            raise InputError(
                f"method={self.name} needs to know who gave each vote, and {corpus.name!r} has no annotator "
                "ids. Name their column with data.annotator, or use method=sl."
            )

    def examples(self, corpus: Corpus) -> Examples:
        return Examples.per_item(corpus.train.distribution)

    def head(self, width: int, corpus: Corpus) -> Head:
        return Head(width, corpus.labels)

    def loss(self, head: Head, features: Tensor, batch: Batch) -> Tensor:
        """`features`, [B, H], covers the whole batch, however it was divided to be encoded."""
        return (batch.weight * cross_entropy(batch.target, head(features))).mean()


def cross_entropy(target: Tensor, log_probabilities: Tensor) -> Tensor:
    """[..., V, C] to [...], the mean over variables."""
    return -(target * log_probabilities).sum(-1).mean(-1)
