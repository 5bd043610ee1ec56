"""What a larger crowd would say about each item, and what one more vote on it is worth.

On each question, the answer with the most votes (the leader) is compared with its strongest rival. The
leader's share of a whole crowd's votes for those two then has a Beta distribution.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, comb, expit, logit

from hlv.analysis.review.crowd import likelihood

CLEAR = 2 / 3
"""A crowd is clear when it splits at least two to one."""
_MISREAD = 0.06  # the share of items on which the model is assumed to know nothing, however sure it is
# A model that gives every item the classes' usual shares objects to nothing. To object, its odds on the
# rival must be this many times the odds on an average item.
_ODDS_TO_OBJECT = 1.5
_VOTES_TO_AGREE = 1.5  # two people exceed this, unless one of them probably votes at random
_LOOK_AHEAD = (1, 2, 3, 5, 8)  # further votes to consider, as one alone often cannot change the majority


@dataclass(frozen=True, eq=False)
class Contests:
    """Each question's leader against its rival. Each array is [N, V]."""

    leader: np.ndarray
    rival: np.ndarray
    tied: np.ndarray  # whether the rival has as many votes as the leader
    split: np.ndarray  # whether the rival has at least half as many
    agreed: np.ndarray  # whether, random voters aside, several people chose the leader by over two to one
    model_opposes: np.ndarray  # whether the model favours the rival, and more than on an average item
    weighted_votes_oppose: np.ndarray  # whether the votes favour the rival once random voters count for less
    misleading: np.ndarray  # the chance that the votes give the leader, and a crowd clearly the rival
    contested: np.ndarray  # the chance that a crowd is not clear between the two


def crowd_posterior(weighted_counts: np.ndarray, model_votes: np.ndarray) -> np.ndarray:
    """The Dirichlet parameters of what a crowd would answer, given the votes and the model: all [N, V, C].

    In `weighted_counts`, each vote counts by the chance that it was not random. Where they flatly contradict
    the model, it has probably misread the item, and the average item takes its place.
    """
    misread = _chance_of_misreading(weighted_counts, model_votes)[..., None]
    return weighted_counts + (1 - misread) * model_votes + misread * average_item(model_votes)


def contests(counts: np.ndarray, weighted_counts: np.ndarray, model_votes: np.ndarray) -> Contests:
    """`counts` are the plain votes, and the others are as in `crowd_posterior`. All are [N, V, C]."""
    posterior = crowd_posterior(weighted_counts, model_votes)
    has_most = counts == counts.max(axis=-1, keepdims=True)
    leader = np.where(has_most, posterior, np.inf).argmin(axis=-1)  # in a tie, the one that could mislead
    rival = np.where(np.arange(counts.shape[-1]) == leader[..., None], -1, posterior).argmax(axis=-1)

    def chance_that_leader_has_under(share: float) -> np.ndarray:
        return betainc(_at(posterior, leader), _at(posterior, rival), share)

    def odds_on_rival(votes: np.ndarray) -> np.ndarray:
        return _at(votes, rival) / _at(votes, leader)

    usual_odds = odds_on_rival(np.broadcast_to(average_item(model_votes), model_votes.shape))
    clearly_the_rival, tied = chance_that_leader_has_under(1 - CLEAR), _at(has_most, rival)
    for_leader, for_rival = _at(weighted_counts, leader), _at(weighted_counts, rival)
    return Contests(
        leader=leader,
        rival=rival,
        tied=tied,
        split=2 * _at(counts, rival) >= _at(counts, leader),
        agreed=for_leader > np.maximum(2 * for_rival, _VOTES_TO_AGREE),
        model_opposes=odds_on_rival(model_votes) > np.maximum(_ODDS_TO_OBJECT * usual_odds, 1),
        weighted_votes_oppose=for_rival > for_leader,
        misleading=clearly_the_rival * np.where(tied, 0.5, 1),  # a tie gives the leader half the time
        contested=chance_that_leader_has_under(CLEAR) - clearly_the_rival,
    )


def settledness(posterior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chance that the likeliest answer is the crowd's, and how much a vote adds to it. Each is [N, V].

    The gain is the best mean over the next few votes. It is small both where the answer is settled,
    and where the crowd is so evenly split that no few votes would settle it.
    """
    second, first = np.moveaxis(np.sort(posterior, axis=-1)[..., -2:], -1, 0)
    chance_right = betainc(second, first, 0.5)
    gain = np.zeros_like(chance_right)
    for new_votes in _LOOK_AHEAD:
        expected_gain = np.zeros_like(chance_right)
        # New votes help only if they turn the answer, so most of them must go to the second.
        for for_second in range(new_votes // 2 + 1, new_votes + 1):
            first_then, second_then = first + new_votes - for_second, second + for_second
            ways = comb(new_votes, for_second)
            chance = ways * np.exp(betaln(first_then, second_then) - betaln(first, second))
            gain_by_turning = 2 * betainc(first_then, second_then, 0.5) - 1
            expected_gain += chance * np.maximum(gain_by_turning, 0)
        gain = np.maximum(gain, expected_gain / new_votes)
    return chance_right, gain


def average_item(model_votes: np.ndarray) -> np.ndarray:
    """What is known of an item that has not been read, as votes, [V, C].

    It is the Dirichlet with the mean and the spread of all the items' Dirichlets together.
    """
    total = model_votes.sum(axis=-1, keepdims=True)
    mean = (model_votes / total).mean(axis=0)
    mean_square = (model_votes * (model_votes + 1) / (total * (total + 1))).mean(axis=0)
    variance = (mean_square - mean**2).sum(axis=-1, keepdims=True)
    return mean * (mean - mean_square).sum(axis=-1, keepdims=True) / variance


def _chance_of_misreading(weighted_counts: np.ndarray, model_votes: np.ndarray) -> np.ndarray:
    """The chance that the prediction has nothing to do with the votes, [N, V]."""
    if_misread = likelihood(weighted_counts, average_item(model_votes))
    return expit(if_misread - likelihood(weighted_counts, model_votes) + logit(_MISREAD))


def _at(values: np.ndarray, answer: np.ndarray) -> np.ndarray:
    """From [N, V, C], the value of one answer to each question, [N, V]."""
    return np.take_along_axis(values, answer[..., None], axis=-1)[..., 0]
