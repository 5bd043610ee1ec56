"""A head per annotator, trained on their own votes (Davani et al. 2022; Vitsakis et al. 2023)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from hlv.core.errors import InputError
from hlv.core.votes import ANONYMOUS, Corpus
from hlv.data.batches import Batch
from hlv.methods.base import Method, cross_entropy
from hlv.models.heads import AnnotatorHeads, Head, MultitaskHeads
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class PerAnnotator(Method):
    """What the methods that predict each annotator's vote share."""

    kind = Kind("learns each annotator's own votes", annotators=True)

    min_votes: PositiveInt  # an annotator with fewer training votes gets the crowd's prediction
    penalty: NonNegativeFloat  # on the squared size of the weights that are an annotator's own

    def modelled(self, corpus: Corpus) -> list[bool]:
        """Whether each annotator has enough training votes for a prediction of their own."""
        named = corpus.train.votes.annotator[corpus.train.votes.annotator != ANONYMOUS]
        return (np.bincount(named, minlength=len(corpus.annotators)) >= self.min_votes).tolist()

    def check(self, corpus: Corpus) -> None:
        self.require_annotators(corpus)
        if not any(self.modelled(corpus)):
            raise InputError(
                f"No annotator has method.min_votes={self.min_votes} votes in train. Lower that setting."
            )

    def reduce(self, losses: Tensor, head: AnnotatorHeads, batch: Batch) -> Tensor:
        """From each vote's loss to the batch's."""
        return losses.mean()

    def loss(self, head: Head, features: Tensor, batch: Batch) -> Tensor:
        assert isinstance(head, AnnotatorHeads)
        views = head.views(features, batch.vote_row, batch.vote_annotator)
        losses = batch.weight[batch.vote_row] * cross_entropy(batch.vote_target, views)
        loss = self.reduce(losses, head, batch)
        return loss + self.penalty * head.penalty(batch.vote_annotator) if self.penalty else loss


@dataclass(frozen=True, kw_only=True)
class Multitask(PerAnnotator):
    """`conf/method/multitask.yaml` explains each field."""

    hidden: PositiveInt | None
    shared: bool
    crowd: Literal["mean", "votes"]
    heads: Literal["all", "own"]
    sum_heads: bool

    def reduce(self, losses: Tensor, head: AnnotatorHeads, batch: Batch) -> Tensor:
        if not self.sum_heads:
            return losses.mean()
        # The sum over heads of each head's mean: a vote's loss is divided by its head's votes in the batch.
        place = head.place[batch.vote_annotator]
        votes = losses.new_zeros(head.count + 1).index_add(0, place, torch.ones_like(losses))
        return (losses / votes[place]).sum()

    def head(self, width: int, corpus: Corpus) -> Head:
        modelled = self.modelled(corpus)
        return MultitaskHeads(
            width, corpus.labels, modelled, self.hidden, self.shared, self.crowd, self.heads
        )
