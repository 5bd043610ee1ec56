"""Each person's vote from the text, their other votes and their traits: for people who come later, too."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt
from torch import Tensor

from hlv.core.errors import InputError
from hlv.core.people import traits_of
from hlv.core.votes import ANONYMOUS, Corpus
from hlv.data.batches import Batch
from hlv.methods.base import Method, cross_entropy
from hlv.models.annotators.offset_head import OffsetHead
from hlv.models.annotators.trait_prior import groups_among, trait_rows
from hlv.models.annotators.vote_history import Memory
from hlv.models.heads import Head
from hlv.runs.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class AnnotatorHistory(Method):
    kind = Kind("predicts each person's vote from their other votes", annotators=True, own_crowd=True)

    size: NonNegativeInt
    traits: bool

    def check(self, corpus: Corpus) -> None:
        self.require_annotators(corpus)
        if (corpus.train.votes.annotator == ANONYMOUS).all():
            raise InputError(
                f"method={self.name} needs to know who gave each vote, and no training vote of "
                f"{corpus.name!r} has an annotator id. Check data.annotator, or use method=sl."
            )

    def head(self, width: int, corpus: Corpus) -> Head:
        modelled = np.isin(np.arange(len(corpus.annotators)), corpus.train.votes.annotator)
        people = [traits_of(corpus, one) if self.traits else {} for one in np.flatnonzero(modelled).tolist()]
        groups = groups_among(people)
        head = OffsetHead(width, corpus.labels, modelled.tolist(), self.size, groups)
        head.memory = Memory(corpus.train, head.place, head.directions, trait_rows(groups, people))
        return head

    def loss(self, head: Head, features: Tensor, batch: Batch) -> Tensor:
        assert isinstance(head, OffsetHead)
        views = head.rehearse(features, batch.item, batch.vote_row, batch.vote_annotator)
        of_votes = batch.weight[batch.vote_row] * cross_entropy(batch.vote_target, views)
        return (super().loss(head, features, batch) + of_votes.mean()) / 2
