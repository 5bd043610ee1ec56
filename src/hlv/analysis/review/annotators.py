"""How much each annotator's votes say about the items, apart from which way they lean.

Three accounts of a person's votes are weighed. They follow what the other votes and the model suggest, with
any lean; they map those suggestions to classes in a steady way of their own; or they ignore the items.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax, logsumexp, ndtr, softmax

from hlv.analysis.review.crowd import likelihood, tally
from hlv.core.labels import LabelSpace
from hlv.core.votes import ANONYMOUS, Votes

_CHANCES_BEFORE_ANY_VOTE = (0.93, 0.02, 0.05)  # of each account
_SLOPE_SPREAD, _LEAN_SPREAD = 0.3, 1.5  # among those who follow the items; the lean is in logits
_FLAT = 0.2  # someone whose slope is nearer to 0 than this ignores the items
_HABITS = (0.05, 30.0)  # Dirichlet totals for those who ignore the items: one answer always, or a steady mix
# A lean without limit would explain someone who always gives one answer, so such a person is allowed less.
_ONE_ANSWER, _ONE_ANSWER_SPREAD = 0.97, 0.5  # the share of their votes, and the lean's spread for them
_DIFFERENT_VIEW = 0.85  # someone has a view of their own only below this share of the typical agreement


@dataclass(frozen=True, eq=False)
class Annotators:
    """A row per annotator. One with no vote has the values that hold before any vote."""

    votes: np.ndarray  # [A]
    signal: np.ndarray  # [A]: about 1 for a typical annotator, and 0 for one who ignores the items
    random: np.ndarray  # [A], the chance that they ignore the items
    own_view: np.ndarray  # [A], the chance that they map items to classes in a steady way of their own
    chosen: np.ndarray  # [A, K], the share of their votes for each class
    expected: np.ndarray  # [A, K], the share that others would give it on the same items

    @property
    def suspect(self) -> np.ndarray:
        return self.random > 0.5

    @property
    def ranked(self) -> np.ndarray:
        """The positions of the suspects, the likeliest to be random first.

        Nobody else is ranked: among people who follow the items, signal differs with their views.
        """
        suspects = np.flatnonzero(self.suspect)
        return suspects[np.argsort(-self.random[suspects], kind="stable")]

    def weights(self, votes: Votes) -> np.ndarray:
        """What each vote is worth, [M]."""
        return np.append(np.maximum(1 - self.random, 0), 1.0)[votes.annotator]


def assess(labels: LabelSpace, votes: Votes, model_votes: np.ndarray, people: int) -> Annotators:
    """Weigh the three accounts for each of `people` annotators. Some vote must have an annotator."""
    with_annotator = np.flatnonzero(votes.annotator != ANONYMOUS)
    who, chosen = votes.annotator[with_annotator], labels.one_hot(votes.choice[with_annotator])
    votes_by_person = np.bincount(who, minlength=people)
    usual = (chosen.sum(axis=0) + 0.5) / (len(who) + 0.5 * labels.shape[1])
    answers = _totals(who, chosen, people)
    ignoring = _ignoring(answers, usual)
    one_answer = (answers.max(axis=-1) >= _ONE_ANSWER * votes_by_person[:, None]).all(axis=-1)
    spread = np.where(one_answer, _ONE_ANSWER_SPREAD, _LEAN_SPREAD)
    weights = np.ones(len(votes))
    for _ in range(2):  # the second time, random voters no longer count against those who share their items
        # What the item's other votes and the model expect of each vote, [M, V, C].
        others = (tally(votes, model_votes.shape, weights) + model_votes)[votes.item[with_annotator]]
        others = np.maximum(others - chosen * weights[with_annotator, None, None], 1e-9)
        others /= others.sum(axis=-1, keepdims=True)
        hints, heeded = _hints(labels, others, usual), weights[with_annotator] >= 0.5
        if heeded.any():  # the slope of all together becomes 1
            together = _following(who[heeded] * 0, chosen[heeded], hints[heeded], usual, np.ones(1))[0]
            hints *= max(together[0], 0.5)
        slope, error, following = _following(who, chosen, hints, usual, spread)
        evidence = np.stack([following, _own_view(who, chosen, others, people), ignoring], axis=1)
        follows, own_view, random = softmax(evidence + np.log(_CHANCES_BEFORE_ANY_VOTE), axis=1).T
        signal = follows * np.abs(slope) + own_view
        # To follow with a slope near 0 is to ignore the items, and with one below 0 is the opposite view.
        opposite, at_most_flat = (ndtr((edge - slope) / error) for edge in (-_FLAT, _FLAT))
        own_view, random = own_view + follows * opposite, random + follows * (at_most_flat - opposite)
        weights[with_annotator] = np.maximum(1 - random[who], 0)
    # A sure annotator fits the second account well too, and has a view of their own only if they differ.
    agrees = (chosen.argmax(axis=-1) == others.argmax(axis=-1)).all(axis=-1)
    typical = (agrees @ weights[with_annotator]) / max(weights[with_annotator].sum(), 1)
    own_view *= np.bincount(who, agrees, people) < _DIFFERENT_VIEW * typical * votes_by_person
    shares = [
        labels.by_class(_totals(who, x, people)) / np.maximum(votes_by_person, 1)[:, None]
        for x in (chosen, others)
    ]
    return Annotators(votes_by_person, signal, random, own_view, *shares)


def _totals(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    """Sums of [M, ...] within groups: [groups, ...]."""
    rows = len(group)
    members = csr_array((np.ones(rows), group, np.arange(rows + 1)), shape=(rows, groups)).T
    return (members @ values.reshape(rows, -1)).reshape(groups, *values.shape[1:])


def _hints(labels: LabelSpace, others: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """How far the other votes and the model raise each outcome's logit above the usual, [M, V, C]."""
    if not labels.ordered:
        return np.log(others / usual)
    points = np.arange(usual.shape[-1]) - usual @ np.arange(usual.shape[-1])
    return points * (others @ points)[..., None] / (usual @ points**2)


def _following(
    who: np.ndarray, chosen: np.ndarray, hints: np.ndarray, usual: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit logits = log(usual) + slope × hints + lean for each person, whose lean has this `spread`, [A].

    Returns each one's slope, its standard error, and the votes' log-likelihood by Laplace's approximation.
    """
    people, spread = len(spread), spread[:, None, None]
    # Each parameter is measured in its rough standard error, so that all converge together.
    slope_unit = (_totals(who, (usual * hints**2).sum(axis=(1, 2)), people) + _SLOPE_SPREAD**-2) ** -0.5
    lean_unit = (np.bincount(who, minlength=people)[:, None, None] * usual + spread**-2) ** -0.5

    def unpacked(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        slope, lean = 1 + flat[:people] * slope_unit, flat[people:].reshape(lean_unit.shape) * lean_unit
        logs = log_softmax(slope[who, None, None] * hints + (np.log(usual) + lean)[who], axis=-1)
        oddness = ((slope - 1) / _SLOPE_SPREAD) ** 2 + ((lean / spread) ** 2).sum(axis=(1, 2))
        return slope, lean, np.exp(logs), _totals(who, (logs * chosen).sum(axis=(1, 2)), people) - oddness / 2

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slope, lean, fitted, fit = unpacked(flat)
        excess = fitted - chosen
        by_slope = _totals(who, (excess * hints).sum(axis=(1, 2)), people) + (slope - 1) / _SLOPE_SPREAD**2
        by_lean = _totals(who, excess, people) + lean / spread**2
        return -fit.sum(), np.r_[by_slope * slope_unit, (by_lean * lean_unit).ravel()]

    start = np.zeros(people + lean_unit.size)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-8, "maxiter": 200}).x
    slope, _, fitted, fit = unpacked(best)

    free = 1 - 1 / usual.shape[-1]  # C leans have C - 1 degrees of freedom
    centred = hints - (fitted * hints).sum(axis=-1, keepdims=True)
    on_lean = _totals(who, fitted * (1 - fitted), people) / free
    shared = _totals(who, fitted * centred, people) ** 2 / (on_lean + spread**-2)
    on_slope = np.maximum((_totals(who, fitted * centred**2, people) - shared).sum(axis=(1, 2)), 0)
    narrowing = free * np.log1p(spread**2 * on_lean).sum(axis=(1, 2))
    error = (on_slope + _SLOPE_SPREAD**-2) ** -0.5
    return slope, error, fit - narrowing / 2 + np.log(error / _SLOPE_SPREAD)


def _own_view(who: np.ndarray, chosen: np.ndarray, others: np.ndarray, people: int) -> np.ndarray:
    """The log-likelihood if a person has any mix of answers for each of the others' best guesses, [A]."""
    outcomes = chosen.shape[-1]
    total = np.zeros(people)
    for answers, guess in zip(chosen.swapaxes(0, 1), others.argmax(axis=-1).T, strict=True):
        cells, cell = np.unique(who * outcomes + guess, return_inverse=True)
        fit = likelihood(_totals(cell, answers, len(cells)), np.full(outcomes, 1 / outcomes))
        total += np.bincount(cells // outcomes, fit, people)
    return total


def _ignoring(counts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The log-likelihood of each person's votes, [A, V, C], if they come from a habit alone."""
    mixes = [total * mix for total in _HABITS for mix in (usual, np.full_like(usual, 1 / usual.shape[-1]))]
    return logsumexp([likelihood(counts, mix).sum(axis=-1) for mix in mixes], axis=0, b=1 / len(mixes))
