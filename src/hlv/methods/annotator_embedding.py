"""One head, conditioned on a small learned vector per annotator: for large pools with few votes each."""

from dataclasses import dataclass

from pydantic import PositiveInt

from hlv.core.votes import Corpus
from hlv.methods.multitask import PerAnnotator
from hlv.models.heads import EmbeddingHead, Head


@dataclass(frozen=True, kw_only=True)
class AnnotatorEmbedding(PerAnnotator):
    size: PositiveInt  # of each annotator's vector

    def head(self, width: int, corpus: Corpus) -> Head:
        return EmbeddingHead(width, corpus.labels, self.modelled(corpus), self.size)
