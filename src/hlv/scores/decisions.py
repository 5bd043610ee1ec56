"""Classes as decisions: those on which the user would act are merged into one, to flag or to pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hlv.core.errors import InputError, suggest
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions


def flagged_classes(labels: LabelSpace, names: Sequence[str], setting: str = "fairness.flag") -> list[int]:
    """The positions of the classes that a user names, in the order of the classes."""
    folded = {name.casefold(): k for k, name in enumerate(labels.classes)}
    found = set()
    for name in names:
        if name.casefold() not in folded:
            raise InputError(f"{setting} names the unknown class {name!r}. {suggest(name, labels.classes)}")
        found.add(labels.classes.index(name) if name in labels.classes else folded[name.casefold()])
    if not found or (len(found) == len(labels.classes) and not labels.multilabel):
        raise InputError(
            f"{setting} names {'every' if found else 'no'} class, which leaves nothing to decide. "
            f"Name those on which you would act, among {', '.join(labels.classes)}."
        )
    return sorted(found)


def flag_probability(labels: LabelSpace, probabilities: np.ndarray, classes: Sequence[int]) -> np.ndarray:
    """The probability of a flag: the sum over its classes or, for multi-label data, the largest."""
    chosen = probabilities[..., list(classes)]
    return chosen.max(axis=-1) if labels.multilabel else chosen.sum(axis=-1)


def majority_flags(items: Predictions, classes: Sequence[int]) -> np.ndarray:
    """Whether most of each item's votes are for these classes, [N]. The hard label settles a tie."""
    share, hard = (flag_probability(items.labels, side, classes) for side in (items.gold, items.hard))
    return np.where(np.isclose(share, 0.5), hard > 0, share > 0.5)


@dataclass(frozen=True)
class Decision:
    """Some classes against the rest."""

    classes: tuple[int, ...]
    merged: bool  # the user's own; else one class, which is given when it is the likeliest
    one_of_two: bool = False  # the only other class has a decision too, which mirrors this one

    @classmethod
    def each(cls, labels: LabelSpace) -> "list[Decision]":
        two = len(labels.classes) == 2 and not labels.multilabel
        return [cls((k,), merged=False, one_of_two=two) for k in range(len(labels.classes))]

    def taken(self, items: Predictions, probabilities: np.ndarray) -> np.ndarray:
        """Whether a model with these probabilities, [N, K], flags each item."""
        if self.merged or items.labels.multilabel:
            return flag_probability(items.labels, probabilities, self.classes) > 0.5
        return probabilities.argmax(axis=-1) == self.classes[0]

    def deserved(self, items: Predictions) -> np.ndarray:
        """Whether the majority of its votes flags each item."""
        return majority_flags(items, self.classes) if self.merged else items.hard[:, self.classes[0]] > 0
