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
    """A way to train a head on an encoder. A subclass overrides `loss`, `examples` or `head`.

    In shapes, a label is V questions with C answers each. One of K classes is [1, K]. Any number of K
    classes is [K, 2]: a no and a yes for each. So a loss over the last axis serves both.

    Args:
        name: The method's name in run folders and reports. This and a subclass's own fields are the keys
            of its YAML file.

    Example:
        >>> from dataclasses import dataclass
        >>> from hlv.extend import Method
        >>> @dataclass(frozen=True, kw_only=True)
        ... class Brier(Method):
        ...     def loss(self, head, features, batch):
        ...         return (head(features).exp() - batch.target).square().sum(-1).mean()
        >>> Brier(name="brier")
        Brier(name='brier')
    """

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
        """Make the training examples. By default, each item is one, with the shares of its votes as target.

        Args:
            corpus: The data. `corpus.train` has `counts` and `distribution`, [items, V, C], and `votes`.

        Returns:
            The examples, in which an item may occur any number of times.
        """
        return Examples.per_item(corpus.train.distribution)

    def head(self, width: int, corpus: Corpus) -> Head:
        """Make the layers that follow the encoder. By default, one linear layer.

        Args:
            width: The length of the encoder's vectors.
            corpus: The data, for its `labels` and `annotators`.

        Returns:
            An untrained head.
        """
        return Head(width, corpus.labels)

    def loss(self, head: Head, features: Tensor, batch: Batch) -> Tensor:
        """Compute one batch's loss. By default, the cross-entropy from the targets.

        Args:
            head: `head(features)` gives log-probabilities, [examples, V, C].
            features: The encoder's vectors, [examples, width]. They cover the whole batch, however it was
                divided to be encoded.
            batch: Has each example's `target`, [examples, V, C], and `weight`, [examples].

        Returns:
            A scalar to minimise.
        """
        return (batch.weight * cross_entropy(batch.target, head(features))).mean()


def cross_entropy(target: Tensor, log_probabilities: Tensor) -> Tensor:
    """From two tensors of [..., V, C] to [...]: the mean over a label's V questions."""
    return -(target * log_probabilities).sum(-1).mean(-1)
