"""Does it help to know who votes? Each answer compares two predictions of the same votes by one model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hlv.analysis.fairness.contrasts import Noise, of_annotators
from hlv.analysis.loading import Tested
from hlv.analysis.significance import FEWEST_UNITS, RESOLUTION, TTest, corrected, seed_noise
from hlv.analysis.variants import Variant
from hlv.core.annotator_probes import TRAINED
from hlv.core.predictions import Predictions, VotePredictions
from hlv.scores.individual import against_vote

PERSON, TRAITS, NEW_VOTES, NEW_TRAITS = KNOWN = ("person", "traits", "new_votes", "new_traits")
"""What is added: who a training annotator is; their traits too; an unseen one's votes; or their traits."""

Pair = tuple[VotePredictions, VotePredictions]
"""The same votes, predicted without a piece of knowledge and with it."""


@dataclass(frozen=True)
class Gain:
    """How far one piece of knowledge lowers Brier's score of single votes, as a mean over seeds."""

    method: str
    known: str
    without: float
    votes: int
    annotators: int
    test: TTest  # of the fall in the score
    fellows: bool = False  # `without` is from the views of the item's other voters, and not the crowd's

    @property
    def helps(self) -> bool:
        return self.test.significant and self.test.difference > 0

    @property
    def testable(self) -> bool:
        return math.isfinite(self.test.error)


def measure_gains(variants: Sequence[Variant]) -> list[Gain]:
    """The gains of every variant that models annotators. Holm's correction runs over each kind of them."""
    found = [gain for variant in variants if variant.has_views for gain in _gains(variant)]
    families = [[gain for gain in found if gain.known == known] for known in KNOWN]
    return [
        replace(gain, test=test)
        for family in filter(None, families)
        for gain, test in zip(family, corrected([gain.test for gain in family]), strict=True)
    ]


def _gains(variant: Variant) -> Iterator[Gain]:
    by_run = [list(_pairs(tested)) for tested in variant.runs]
    for known in KNOWN:
        own = [[pair for kind, pair in pairs if kind == known and len(pair[0].item)] for pairs in by_run]
        if all(own):
            plain, *others = (_gain(variant, known, seeds) for seeds in zip(*own, strict=True))
            each = [plain, *(replace(gain, fellows=True) for gain in others)]
            yield min(each, key=lambda gain: gain.test.difference / gain.test.error)


def _pairs(tested: Tested) -> Iterator[tuple[str, Pair]]:
    """A person's view must beat both the crowd's and their fellow voters'.

    Either alone can mislead: a crowd that is built from hard votes is easy to beat, and so is a single
    fellow's view. The second also discounts what an annotator's id says about the item, and what
    anybody's votes do to mend an underfitted crowd.
    """
    items, probes = tested.items, tested.probes
    if (votes := items.by_vote) is None:
        return
    seen = np.isin(votes.annotators, probes.unseen if probes else [], invert=True)
    for blind in items.pred[votes.item], _of_fellows(votes, items):
        yield PERSON, (replace(votes, pred=blind).take(seen), votes.take(seen))
    if probes is None:
        return
    if probes.has_traits:
        bare = probes.votes(items, TRAINED)
        yield TRAITS, (bare, votes.take(_index(votes).get_indexer(_index(bare))))
        yield NEW_TRAITS, (probes.votes(items, 0), probes.votes(items, 0, with_traits=True))
    if most := max(probes.levels(), default=0):
        told = probes.votes(items, most)
        theirs, views = _index(votes).get_indexer(_index(told)), votes.pred.copy()
        views[theirs] = told.pred
        for blind in probes.votes(items, 0).pred, _of_fellows(replace(votes, pred=views), items)[theirs]:
            yield NEW_VOTES, (replace(told, pred=blind), told)


def _index(votes: VotePredictions) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([votes.item, votes.annotators])


def _of_fellows(votes: VotePredictions, items: Predictions) -> np.ndarray:
    """For each vote, the mean of the views of the item's other voters; with none, the crowd's."""
    totals = np.zeros_like(items.pred)
    np.add.at(totals, votes.item, votes.pred)
    others = np.bincount(votes.item)[votes.item, None] - 1
    mean = (totals[votes.item] - votes.pred) / np.maximum(others, 1)
    return np.where(others > 0, mean, items.pred[votes.item])


def _gain(variant: Variant, known: str, seeds: Sequence[Pair]) -> Gain:
    scores = np.array([[against_vote("brier", votes) for votes in pair] for pair in seeds])  # [R, 2, M]
    falls, votes, clusters = scores[:, 0] - scores[:, 1], seeds[0][0], variant.runs[0].items.clusters
    unit = pd.factorize(votes.item if clusters is None else clusters[votes.item])[0]
    annotator, names = pd.factorize(votes.annotators)
    # Who a person is can only be asked of these people. The rest are claims about people in general.
    test = _of_mean(
        falls.mean(axis=0), unit, None if known == PERSON else annotator, seed_noise(falls.mean(axis=1))
    )
    return Gain(variant.label, known, float(scores[:, 0].mean()), len(unit), len(names), test)


def _of_mean(values: np.ndarray, unit: np.ndarray, annotator: np.ndarray | None, noise: Noise) -> TTest:
    """Test the mean of a value per vote against 0. Votes are alike within an item and an annotator."""
    mean, units = float(values.mean()), int(unit.max()) + 1
    if min(units, units if annotator is None else annotator.max() + 1) < FEWEST_UNITS:
        return TTest(difference=mean, error=math.inf, freedom=1)
    shares = (values - mean) / len(values)
    by_unit = np.bincount(unit, shares)
    if annotator is None:
        parts: Noise = [(float(by_unit @ by_unit) * units / (units - 1), units - 1)]
    else:
        together = max(by_unit @ by_unit - shares @ shares, 0.0)
        parts = [of_annotators(shares, annotator, spread=0.0), (together, units - 1)]
    variance = max(sum(part for part, _ in [*parts, *noise]), RESOLUTION**2)
    return TTest.of(mean, [*parts, *noise], skew=float((by_unit**3).sum() / variance**1.5))
