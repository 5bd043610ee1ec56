"""Whether the annotators who look random have a trait in common, and so perhaps a view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from hlv.analysis.review.annotators import Annotators
from hlv.analysis.significance import ALPHA, holm

_UNCOMMON = 1 / 3  # of the other annotators


@dataclass(frozen=True, eq=False)
class SharedTrait:
    """Counts are of the annotators whose trait is known."""

    trait: str
    value: str
    members: np.ndarray  # positions of the suspects who have it
    suspects: int
    elsewhere: int  # how many of the rest have it
    rest: int

    @property
    def p(self) -> float:
        having, everyone = len(self.members) + self.elsewhere, self.suspects + self.rest
        return float(hypergeom.sf(len(self.members) - 1, everyone, having, self.suspects))

    @property
    def is_theirs_alone(self) -> bool:
        """A few suspects can never be significant, so it is enough that they all have an uncommon value."""
        return len(self.members) == self.suspects > 1 and self.elsewhere < _UNCOMMON * self.rest


def shared_traits(people: Annotators, traits: Mapping[str, Sequence[str | None]]) -> list[SharedTrait]:
    """Values that are too common among the suspects for chance, or that all of them and few others have."""
    tested = []
    for trait, column in traits.items():
        known = np.flatnonzero((people.votes > 0) & np.array([bool(value) for value in column]))
        values, suspect = np.array(column, object)[known], people.suspect[known]
        names, sizes = np.unique(values, return_counts=True)
        for value in names[(sizes > 1) & (sizes < len(known))]:
            has = values == value
            counts = int(suspect.sum()), int((has & ~suspect).sum()), int((~suspect).sum())
            tested.append(SharedTrait(trait, value, known[suspect & has], *counts))
    corrected = holm([one.p for one in tested])
    return [one for one, p in zip(tested, corrected, strict=True) if p < ALPHA or one.is_theirs_alone]
