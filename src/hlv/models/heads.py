"""From an item's vector to its label: for the crowd, and for each annotator."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import torch
from torch import Tensor, nn

from hlv.core.errors import InputError
from hlv.core.labels import LabelSpace


class Head(nn.Module):
    """The layers from an encoder's vector to a prediction: one linear layer, unless `forward` is overridden.

    Below, `features` is [B, H]: B items, each a vector of length H. Those items have M votes, and `rows` and
    `annotators`, [M], give each vote's item and annotator. `Method` explains V and C.

    Args:
        width: H, the length of the encoder's vectors.
        labels: `corpus.labels`.
        **options: A subclass's own arguments. They must suit JSON, and are passed again when it is loaded.

    Example:
        >>> from dataclasses import dataclass
        >>> from hlv.extend import Head, Method
        >>> class Sharp(Head):
        ...     def forward(self, features):
        ...         return (super().forward(features) * self.options["factor"]).log_softmax(-1)
        >>> @dataclass(frozen=True, kw_only=True)
        ... class Sharpened(Method):
        ...     def head(self, width, corpus):
        ...         return Sharp(width, corpus.labels, factor=2.0)
    """

    kind = "linear"
    unsaved: tuple[str, ...] = ()  # how the names start of tensors that only training needs

    def __init__(self, width: int, labels: LabelSpace, **options: Any) -> None:
        super().__init__()
        self.labels = labels
        self.options = options  # with the width and labels, what builds this head again
        self.linear = nn.Linear(width, len(labels.classes))

    @torch.no_grad()
    def start_from(self, prior: Tensor) -> None:
        """Begin near the classes' base rates, [V, C], which short runs would spend their steps on."""
        logits = prior.log()
        self.linear.bias.copy_(self.labels.by_class(logits - logits[..., :1]))

    def completed(self, tensors: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """The head's stored tensors, with any that an earlier release did not have."""
        return tensors

    def forward(self, features: Tensor) -> Tensor:
        """The crowd's log-probabilities, [B, V, C]."""
        return self.labels.logits(self.linear(features)).log_softmax(-1)

    def views(self, features: Tensor, rows: Tensor, annotators: Tensor) -> Tensor:
        """The log-probabilities for each vote's annotator, [M, V, C]."""
        return self(features)[rows]

    def crowd(self, features: Tensor, rows: Tensor, annotators: Tensor) -> Tensor:
        """The probabilities to report, [B, V, C]."""
        return self(features).exp()


class AnnotatorHeads(Head):
    """A prediction for each of A annotators. Any other annotator gets the crowd's, the mean of these."""

    place: Tensor

    def __init__(self, width: int, labels: LabelSpace, modelled: list[bool], **options: Any) -> None:
        super().__init__(width, labels, modelled=modelled, **options)
        self.count = sum(modelled)
        own = torch.tensor([*modelled, False])  # the extra entry is where ANONYMOUS, -1, points
        self.register_buffer("place", torch.where(own, own.cumsum(0) - 1, self.count), persistent=False)

    def scores(self, features: Tensor) -> Tensor:
        """[B, A, K]."""
        raise NotImplementedError

    def penalty(self, annotators: Tensor) -> Tensor:
        """The mean squared size of what is particular to these annotators."""
        sizes = self._squared_sizes()
        return torch.cat([sizes, sizes.new_zeros(1)])[self.place[annotators]].mean()

    def _squared_sizes(self) -> Tensor:
        raise NotImplementedError

    def _everyone(self, features: Tensor) -> Tensor:
        """Log-probabilities, [B, A + 1, V, C], with the crowd's last."""
        own = self.labels.logits(self.scores(features)).log_softmax(-1)
        return torch.cat([own, own.logsumexp(1, keepdim=True) - math.log(self.count)], dim=1)

    def forward(self, features: Tensor) -> Tensor:
        return self._everyone(features)[:, -1]

    def views(self, features: Tensor, rows: Tensor, annotators: Tensor) -> Tensor:
        if bool(((place := self.place[annotators]) < self.count).all()):  # then the crowd's is not needed
            return self.labels.logits(self.scores(features)[rows, place]).log_softmax(-1)
        return self._everyone(features)[rows, place]

    def jury(self, features: Tensor, weights: Tensor) -> Tensor:
        """Probabilities, [B, V, C], given a weight for each of the corpus's annotators."""
        seats = weights.new_zeros(self.count + 1).index_add(0, self.place[:-1], weights / weights.sum())
        return torch.einsum("bavc,a->bvc", self._everyone(features).exp(), seats)


class MultitaskHeads(AnnotatorHeads):
    """A linear head per annotator, all in one tensor."""

    kind = "multitask"

    def __init__(
        self,
        width: int,
        labels: LabelSpace,
        modelled: list[bool],
        hidden: int | None,
        shared: bool,
        crowd: Literal["mean", "votes"],
        heads: Literal["all", "own"],
    ) -> None:
        super().__init__(
            hidden or width, labels, modelled, hidden=hidden, shared=shared, crowd=crowd, heads=heads
        )
        self.hidden = nn.Sequential(nn.Linear(width, hidden), nn.ReLU()) if hidden else nn.Identity()
        self.own = nn.Linear(hidden or width, self.count * len(labels.classes))
        if shared:  # each annotator starts as the shared head, and learns how they differ from it
            nn.init.zeros_(self.own.weight)
            nn.init.zeros_(self.own.bias)
        else:  # only its bias is left, as the base rates that all heads start from
            nn.init.zeros_(self.linear.weight)
            nn.init.zeros_(self.linear.bias)
            self.linear.requires_grad_(False)

    def scores(self, features: Tensor) -> Tensor:
        features = self.hidden(features)
        return self.linear(features)[:, None] + self.own(features).unflatten(1, (self.count, -1))

    def _squared_sizes(self) -> Tensor:
        return self.own.weight.view(self.count, -1).square().sum(1)

    def crowd(self, features: Tensor, rows: Tensor, annotators: Tensor) -> Tensor:
        views = self._everyone(features).exp()
        if self.options["crowd"] == "votes":
            views = self.labels.by_variable(self.labels.harden(self.labels.by_class(views)))
        of_all = views[:, :-1].mean(1)
        if self.options["heads"] == "all" or not len(rows):  # a new text has no annotators of its own
            return of_all
        views[:, -1] = of_all
        totals = torch.zeros_like(of_all).index_add(0, rows, views[rows, self.place[annotators]])
        return totals / totals.sum(-1, keepdim=True)


class EmbeddingHead(AnnotatorHeads):
    """One head, shifted by the product of a small vector per annotator with a projection of the item."""

    kind = "annotator_embedding"

    def __init__(self, width: int, labels: LabelSpace, modelled: list[bool], size: int) -> None:
        super().__init__(width, labels, modelled, size=size)
        self.embedding = nn.Parameter(torch.zeros(self.count, size))
        self.project = nn.Linear(width, size * len(labels.classes))
        nn.init.normal_(self.project.bias)  # lets an annotator lean one way on every item

    def scores(self, features: Tensor) -> Tensor:
        directions = self.project(features).unflatten(1, (self.embedding.shape[1], -1))  # [B, size, K]
        return self.linear(features)[:, None] + self.embedding @ directions

    def _squared_sizes(self) -> Tensor:
        return self.embedding.square().sum(1)


def kind_of(head: type[Head]) -> str:
    """A subclass may compute anything, so it is not taken for its parent unless it says so."""
    return vars(head).get("kind", head.__name__)


def head_named(kind: str) -> type[Head]:
    """One of hlv's heads, else the latest of the user's. Opening a run never imports code."""
    heads: list[type[Head]] = [Head]
    for head in heads:
        heads += head.__subclasses__()
    for head in (*(head for head in heads if head.__module__.startswith("hlv.")), *reversed(heads)):
        if kind_of(head) == kind:
            return head
    raise InputError(
        f"This model's head, {kind}, is not one of hlv's own. Import the module that defines it first, "
        "or give it to `hlv predict` as --import MODULE."
    )
