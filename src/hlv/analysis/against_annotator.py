"""How often a model's top answer matches a vote, beside one annotator's and a constant answer's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hlv.analysis.significance import TTest, verdict
from hlv.analysis.two_way import two_way_mean
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions


@dataclass(frozen=True)
class Trio:
    """One measure for the three that are compared. An annotator's is None where no item has two votes."""

    model: float
    annotator: float | None
    constant: float


@dataclass(frozen=True)
class AgainstAnnotator:
    """Some answers beside an annotator's, over the items with two votes, or all items if none has two."""

    matches: Trio  # the share of an item's votes that the answer equals
    steps: Trio | None  # on a scale, the mean distance from the answer to a vote
    items: int
    test: TTest  # of the model's matches minus an annotator's, over items and annotators

    @property
    def verdict(self) -> str:
        return verdict(self.test.difference, self.test.p)

    def as_json(self) -> dict[str, Any]:
        low, high = (end if math.isfinite(end) else None for end in self.test.ends)
        return {
            **vars(self.matches),
            "low": low,
            "high": high,
            "verdict": self.verdict,
            "items": self.items,
            "steps": None if self.steps is None else vars(self.steps),
        }


def against_annotator(
    items: Predictions, answers: np.ndarray, prior: Sequence[float] | np.ndarray
) -> AgainstAnnotator:
    """Compare some answers with one annotator's, and with always giving the commonest class.

    Args:
        items: The items with their votes. Their `pred` is not used.
        answers: 1 for the class that is given and 0 for the others, [N, K], such as
            `items.labels.harden(items.pred)`. A mean of several seeds' answers will do. Where an item has one
            class, a row of zeros is a refusal, which matches no vote and has no distance from one.
        prior: The classes' shares in the training data, [K].
    """
    labels, gold = items.labels, items.gold
    constant = constant_answers(items, prior)
    votes = np.ones(len(gold)) if items.votes is None else items.votes
    has_pairs, counted = bool((votes > 1).any()), _counted(items)
    others = np.maximum(votes - 1, 1)

    def trio(model: np.ndarray, annotator: np.ndarray, fixed: np.ndarray) -> Trio:
        means = [float(values[counted].mean()) for values in (model, annotator, fixed)]
        return Trio(means[0], means[1] if has_pairs else None, means[2])

    # Two votes drawn with replacement are the same vote once in n times, which is no agreement.
    agreement = (votes * matches(labels, gold, gold) - 1) / others
    model = matches(labels, answers, gold)
    steps = None
    if labels.ordered:
        apart = steps_apart(gold, gold) * votes / others
        steps = trio(steps_apart(answers, gold), apart, steps_apart(constant, gold))

    test = TTest(difference=math.nan, error=math.inf, freedom=1)
    if has_pairs:
        test = two_way_mean(items, model - agreement, _lead_by_vote(items, answers), counted)
    return AgainstAnnotator(
        trio(model, agreement, matches(labels, constant, gold)), steps, int(counted.sum()), test
    )


def match_rate(items: Predictions, answers: np.ndarray) -> float:
    """`against_annotator(...).matches.model`, without the rest."""
    return float(matches(items.labels, answers, items.gold)[_counted(items)].mean())


def _counted(items: Predictions) -> np.ndarray:
    if items.votes is None or items.votes.max() < 2:
        return np.ones(len(items.ids), bool)
    return items.votes > 1


def constant_answers(items: Predictions, prior: Sequence[float] | np.ndarray) -> np.ndarray:
    """The training data's commonest answer, for every item, [N, K]."""
    return np.broadcast_to(items.labels.harden(np.asarray(prior, np.float64)), items.gold.shape)


def matches(labels: LabelSpace, answers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The chance that an answer equals a vote, from two [N, K] to [N]. Multi-label: the mean over classes."""
    return (labels.by_variable(answers) * labels.by_variable(shares)).sum(axis=-1).mean(axis=-1)


def steps_apart(answers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean distance on a scale between an answer and a vote, from two [N, K] to [N]."""
    place = np.arange(shares.shape[1])
    return ((answers @ abs(place[:, None] - place)) * shares).sum(axis=-1)


def agreement_by_vote(items: Predictions) -> np.ndarray:
    """For each row of `items.by_vote`, the share of its item's other votes that equal it, [M]."""
    assert items.by_vote and items.votes is not None
    cast, count = items.by_vote, items.votes[items.by_vote.item]
    return (count * matches(items.labels, cast.vote, items.gold[cast.item]) - 1) / np.maximum(count - 1, 1)


def _lead_by_vote(items: Predictions, answers: np.ndarray) -> np.ndarray | None:
    """Each vote's pull on the model's lead. A pair has two ends, so its agreement counts twice."""
    if (cast := items.by_vote) is None:
        return None
    return matches(items.labels, answers[cast.item], cast.vote) - 2 * agreement_by_vote(items)
