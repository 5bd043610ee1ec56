"""What a larger crowd would say about each item, and what one more vote on it is worth.

Each variable is read as a contest between two outcomes, whose split of the crowd has a Beta distribution.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, comb, expit, logit

from hlv.analysis.review.crowd import likelihood

CLEAR = 2 / 3
"""A crowd is clear when it splits at least two to one."""
_MISREAD = 0.06  # the share of items on which the model is assumed to know nothing, however sure it is
_MORE_THAN_USUAL = 1.5  # times the usual odds, from which the model's preference says something of an item
_AGREEING = 1.5  # votes, after weighing, so two people who probably did not vote at random
_LOOK_AHEAD = (1, 2, 3, 5, 8)  # votes; one alone often cannot change the majority


@dataclass(frozen=True, eq=False)
class Contests:
    """The outcome with the most votes against its strongest rival. Each array is [N, V]."""

    leader: np.ndarray
    rival: np.ndarray
    tied: np.ndarray  # whether the rival has as many votes
    split: np.ndarray  # whether it has at least half as many
    agreed: np.ndarray  # whether, random voters aside, several people chose the leader by over two to one
    model_opposes: np.ndarray  # whether the model favours the rival, and more than it does on any item
    weighed_votes_oppose: np.ndarray  # whether the votes favour it once random voters count for less
    misleading: np.ndarray  # the chance that the votes give the leader, and a crowd clearly the rival
    contested: np.ndarray  # the chance that a crowd is not clear between the two


def believed(trusted: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each crowd's Dirichlet, [N, V, C]. The model counts for less where the votes flatly contradict it."""
    unrelated = _unrelated(trusted, prior)[..., None]
    return trusted + (1 - unrelated) * prior + unrelated * any_item(prior)


def contests(counts: np.ndarray, trusted: np.ndarray, prior: np.ndarray) -> Contests:
    """From the votes, the same with each weighed by its annotator, and the model's: all [N, V, C]."""
    belief = believed(trusted, prior)
    leaders = counts == counts.max(axis=-1, keepdims=True)
    leader = np.where(leaders, belief, np.inf).argmin(axis=-1)  # in a tie, the one that could mislead
    rival = np.where(np.arange(counts.shape[-1]) == leader[..., None], -1, belief).argmax(axis=-1)

    def chance_that_leader_has_under(share: float) -> np.ndarray:
        return betainc(_of(belief, leader), _of(belief, rival), share)

    def odds_on_rival(dirichlet: np.ndarray) -> np.ndarray:
        return _of(dirichlet, rival) / _of(dirichlet, leader)

    usual_odds = odds_on_rival(np.broadcast_to(any_item(prior), prior.shape))
    clearly_the_rival, tied = chance_that_leader_has_under(1 - CLEAR), _of(leaders, rival)
    return Contests(
        leader=leader,
        rival=rival,
        tied=tied,
        split=2 * _of(counts, rival) >= _of(counts, leader),
        agreed=_of(trusted, leader) > np.maximum(2 * _of(trusted, rival), _AGREEING),
        model_opposes=odds_on_rival(prior) > np.maximum(_MORE_THAN_USUAL * usual_odds, 1),
        weighed_votes_oppose=_of(trusted, rival) > _of(trusted, leader),
        misleading=clearly_the_rival * np.where(tied, 0.5, 1),
        contested=chance_that_leader_has_under(CLEAR) - clearly_the_rival,
    )


def settledness(belief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chance that the likeliest outcome is the crowd's, and how much a vote adds to it. Each is [N, V].

    The gain is the best mean over the next few votes. It is small both where the answer is settled,
    and where the crowd is so evenly split that no few votes would settle it.
    """
    second, first = np.moveaxis(np.sort(belief, axis=-1)[..., -2:], -1, 0)
    now = betainc(second, first, 0.5)
    gain = np.zeros_like(now)
    for more in _LOOK_AHEAD:
        total = np.zeros_like(now)
        for against in range(more // 2 + 1, more + 1):  # only a run of votes that turns the answer helps
            a, b = first + more - against, second + against
            chance = comb(more, against) * np.exp(betaln(a, b) - betaln(first, second))
            total += chance * np.maximum(2 * betainc(a, b, 0.5) - 1, 0)
        gain = np.maximum(gain, total / more)
    return now, gain


def _unrelated(trusted: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The chance that the votes and the prediction have nothing to do with each other, [N, V]."""
    evidence = likelihood(trusted, any_item(prior)) - likelihood(trusted, prior)
    return expit(evidence + logit(_MISREAD))


def any_item(prior: np.ndarray) -> np.ndarray:
    """The Dirichlet, [V, C], with the mean and spread of all the items' Dirichlets together."""
    total = prior.sum(axis=-1, keepdims=True)
    mean, square = (prior / total).mean(axis=0), (prior * (prior + 1) / (total * (total + 1))).mean(axis=0)
    return mean * (mean - square).sum(axis=-1, keepdims=True) / (square - mean**2).sum(axis=-1, keepdims=True)


def _of(values: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, outcome[..., None], axis=-1)[..., 0]
