"""A person's habits by topic, fitted together with their offset.

A *profile*, [F, K], turns a text's F *cues* into what the person adds to the crowd's K logits. The first cue
is a constant, and its row is their offset. The others say what the text is about, and their rows are the
habits: a logistic regression with a normal prior. M is the number of votes, and P that of people.
"""

import torch
from torch import Tensor

from hlv.core.labels import LabelSpace
from hlv.models.annotators.history import leans_of, posterior, regression_sums
from hlv.models.annotators.offsets import Evidence, fit_offsets, newton_step, with_offset

_ROUNDS = 8  # each improves the habits, and then the offsets
_SPREADS = (0.5, 1.0, 2.0, 4.0)  # to choose from, as the standard deviation of people's habits
_STANDARD_ERRORS = 2  # by which habits must beat the offset alone
_VOTES_AT_A_TIME = 4096


def fit_profiles(
    labels: LabelSpace, votes: Evidence, cues: Tensor, covariance: Tensor, variance: float, expected: Tensor
) -> Tensor:
    """Each person's most probable profile, [P, F, K], from their votes and those texts' `cues`, [M, F].

    The prior lies around the `expected` profiles, with that `covariance` of offsets and `variance` of habits.
    """
    offsets, habits = fit_offsets(labels, votes, covariance, expected[:, 0]), expected[:, 1:]
    if variance:
        topics, each_vote = cues[:, 1:], torch.arange(len(cues), device=cues.device)
        # No vote's log-likelihood curves more than this, so steps that assume it never overshoot.
        most_curvature = torch.full_like(cues[:, :1], 0.25 if labels.multilabel else 0.5)
        gram, _ = regression_sums(topics, most_curvature, votes.vote, votes.person, votes.people)

        def with_habits(habits: Tensor) -> Evidence:
            leans = leans_of(topics, each_vote, habits, votes.person)
            return votes._replace(crowd=with_offset(labels, votes.crowd, leans))

        given_habits = with_habits(habits)
        for _ in range(_ROUNDS):
            predicted = with_offset(labels, given_habits.crowd, offsets[votes.person]).exp()
            gradient = _sums_by_person(topics, votes.vote - labels.by_class(predicted), votes)
            habits = habits + posterior(variance * gram, variance * gradient - (habits - expected[:, 1:]))
            given_habits = with_habits(habits)
            offsets, _ = newton_step(labels, given_habits, covariance, expected[:, 0], offsets)
    return torch.cat([offsets[:, None], habits], 1)


def best_variance(labels: LabelSpace, votes: Evidence, cues: Tensor, covariance: Tensor) -> float:
    """The variance of habits with which half of each person's votes best predict the other half.

    It is 0, which leaves the offset alone, unless habits clearly do better than that.
    """
    first_half = torch.arange(len(cues), device=cues.device) % 2 == 0  # each person's are in random order
    known, held_out, held_out_rows = (
        votes.take(first_half),
        votes.take(~first_half),
        (~first_half).nonzero()[:, 0],
    )
    nothing_expected = cues.new_zeros(votes.people, cues.shape[1], len(covariance))

    def held_out_losses(variance: float) -> Tensor:
        profiles = fit_profiles(labels, known, cues[first_half], covariance, variance, nothing_expected)
        views = with_offset(labels, held_out.crowd, leans_of(cues, held_out_rows, profiles, held_out.person))
        return -(labels.by_variable(held_out.vote) * views).sum((1, 2))

    best, best_gain = 0.0, 0.0
    if len(held_out_rows) < 2:
        return best
    offset_alone = held_out_losses(0.0)
    for spread in _SPREADS:
        gains = offset_alone - held_out_losses(spread**2)
        noise = _STANDARD_ERRORS * float(gains.std()) / len(gains) ** 0.5
        if float(gains.mean()) > max(noise, best_gain):
            best, best_gain = spread**2, float(gains.mean())
    return best


def _sums_by_person(topics: Tensor, residuals: Tensor, votes: Evidence) -> Tensor:
    """The sum over each person's votes of the outer products of the two, [P, F - 1, K]."""
    sums = topics.new_zeros(votes.people, topics.shape[1], residuals.shape[1])
    chunks = (values.split(_VOTES_AT_A_TIME) for values in (topics, residuals, votes.person))
    for topic, residual, person in zip(*chunks, strict=True):
        sums.index_add_(0, person, topic[:, :, None] * residual[:, None])
    return sums
