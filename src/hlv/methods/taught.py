"""The stack, taught on the items that only machines labelled as well as on the votes.

The machines are calibrated on the training votes alone, so no test vote reaches the pupil. It reads only
text, and needs no machine when it predicts.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hlv.core.errors import InputError
from hlv.core.hashing import draws
from hlv.core.splits import units_of
from hlv.core.votes import Corpus, Texts
from hlv.methods.stack import Stack
from hlv.methods.stack.ridge import Rows
from hlv.models.machine import MachineModel
from hlv.models.stack import StackModel
from hlv.runs.kinds import Kind

MOST_LESSONS = 10_000
"""Of more items without votes, a random sample of this size is taught, which bounds the time."""
_FEWEST_WORTH_TRYING = 100


@dataclass(frozen=True, kw_only=True)
class Taught(Stack):
    kind = Kind("is a stack that also learns from machines' calibrated labels of the items without votes")
    reads_text = True

    def check(self, corpus: Corpus) -> None:
        if not lessons(corpus):
            raise InputError(
                f"method={self.name} learns from items that a machine labelled and no person did, and "
                f"{corpus.name!r} has none whose text and cluster differ from every voted item's. Add such "
                "items, and name the machine with data.machines or data.machine_file."
            )
        super().check(corpus)

    def cost(self, corpus: Corpus) -> tuple[float, float]:
        seconds, memory = super().cost(corpus)
        growth = 1 + len(lessons(corpus)) / len(corpus.train)
        return seconds * growth, memory * growth

    def fit(self, corpus: Corpus, seed: int) -> StackModel:
        assert corpus.unvoted
        train, labels = corpus.train, corpus.labels
        teacher = MachineModel.fit(labels, corpus.machines, train.texts, labels.by_class(train.distribution))
        unvoted = corpus.unvoted.texts.take(lessons(corpus))
        texts = Texts(*(own + more for own, more in zip(train.texts.fields, unvoted.fields, strict=True)))
        distribution = np.concatenate([train.distribution, labels.by_variable(teacher.predict(unvoted))])

        # Only people's votes choose the penalties and weigh the heads.
        units, weight = units_of(train), np.ones(len(texts))
        if train.weight is not None:
            weight[: len(train)] = train.weight
        rows = Rows(
            weight,
            np.concatenate([units, units.max() + 1 + np.arange(len(unvoted))]),
            judged=np.arange(len(texts)) < len(train),
        )
        return replace(self, machines=False).fit_to(corpus, texts, distribution, rows)

    def record(self, corpus: Corpus) -> dict[str, Any]:
        teaching = {"taught_by": list(corpus.machines), "taught_items": len(lessons(corpus))}
        return super().record(corpus) | teaching


def worth_trying(corpus: Corpus) -> bool:
    """Whether enough items have only a machine's label for `hlv auto` to try this method."""
    voted = sum(map(len, corpus.splits.values()))
    return corpus.has_texts and len(lessons(corpus)) >= max(_FEWEST_WORTH_TRYING, voted / 2)


def lessons(corpus: Corpus) -> list[int]:
    """The positions of the unvoted items to teach: those with a usable label that are unlike any voted item.

    One that shares a text or a cluster with a test item would tell the pupil what the machine said of that.
    """
    if not corpus.unvoted or not corpus.machines:
        return []
    items = corpus.unvoted
    voted = {_plain(row) for split in corpus.splits.values() for row in split.texts.rows()}
    usable = np.array([_plain(row) not in voted and any(row) for row in items.texts.rows()])
    usable &= np.any([answers[:, -1] == 0 for answers in items.texts.machines.values()], axis=0)
    if items.near_votes is not None:
        usable &= ~items.near_votes
    in_turn = draws(items.ids, corpus.train.tie_seed, "lessons").argsort()
    return sorted(in_turn[usable[in_turn]][:MOST_LESSONS].tolist())


def _plain(row: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(" ".join(text.casefold().split()) for text in row)
