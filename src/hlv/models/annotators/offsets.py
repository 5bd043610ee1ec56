"""A person's offset: what they add to the crowd's logit of each class, on every text alike.

People's offsets are drawn from one normal distribution, whose covariance is estimated from the training
annotators. It says how far a few votes should be trusted, and that a lean to one class is one to its like.

Below, K is the number of classes, M that of votes and P that of people.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from hlv.core.labels import LabelSpace

_NEWTON_STEPS = 8
_LONGEST_STEP = 2.0  # in logits; Newton's method overshoots on a person whose votes are all alike
_EM_STEPS = 30
_USUAL_VARIANCE = 0.5  # of an offset, before any annotator is seen
_USUAL_WEIGHT = 2  # how many annotators that guess counts for
_NUMBERS_AT_A_TIME = 2**22


class Evidence(NamedTuple):
    """M votes of P people."""

    crowd: Tensor  # [M, V, C], the crowd's log-probabilities on each vote's text
    vote: Tensor  # [M, K]
    person: Tensor  # [M]
    people: int

    def take(self, chosen: Tensor) -> "Evidence":
        return Evidence(self.crowd[chosen], self.vote[chosen], self.person[chosen], self.people)


def with_offset(labels: LabelSpace, crowd: Tensor, offset: Tensor) -> Tensor:
    """Log-probabilities, [..., V, C], after adding `offset`, [..., K]."""
    return (crowd + labels.logits(offset)).log_softmax(-1)


def fit_offsets(
    labels: LabelSpace, votes: Evidence, covariance: Tensor, expected: Tensor | float = 0.0
) -> Tensor:
    """Each person's most probable offset, [P, K], under a prior around `expected`."""
    offsets = covariance.new_zeros(votes.people, len(covariance)) + expected
    for _ in range(_NEWTON_STEPS):
        offsets, _ = newton_step(labels, votes, covariance, expected, offsets)
    return offsets


def fit_covariance(labels: LabelSpace, votes: Evidence) -> Tensor:
    """The offsets' covariance, [K, K], by expectation-maximisation with Laplace's approximation."""
    covariance = usual = _USUAL_VARIANCE * torch.eye(len(labels.classes), device=votes.vote.device)
    offsets = usual.new_zeros(votes.people, len(usual))
    for _ in range(_EM_STEPS):
        offsets, doubt = newton_step(labels, votes, covariance, 0.0, offsets)
        covariance = (offsets.T @ offsets + doubt.sum(0) + _USUAL_WEIGHT * usual) / (
            votes.people + _USUAL_WEIGHT
        )
    return covariance


def newton_step(
    labels: LabelSpace, votes: Evidence, covariance: Tensor, expected: Tensor | float, offsets: Tensor
) -> tuple[Tensor, Tensor]:
    """Better offsets, [P, K], and the covariance of their posteriors, [P, K, K]."""
    shares = labels.by_class(with_offset(labels, votes.crowd, offsets[votes.person]).exp())  # [M, K]
    gradient = torch.zeros_like(offsets).index_add(0, votes.person, votes.vote - shares)
    curvature = _curvature(labels, shares, votes.person, votes.people)
    # In this form the covariance is never inverted, so it may be 0, which leaves the offsets at `expected`.
    identity = torch.eye(len(covariance), device=covariance.device)
    doubt = torch.linalg.solve(identity + covariance @ curvature, covariance.expand_as(curvature))
    pull = gradient[..., None] + curvature @ (offsets - expected)[..., None]
    step = expected + (doubt @ pull)[..., 0] - offsets
    length = step.abs().amax(1, keepdim=True)
    return offsets + step * _LONGEST_STEP / length.clamp_min(_LONGEST_STEP), doubt


def _curvature(labels: LabelSpace, shares: Tensor, person: Tensor, people: int) -> Tensor:
    """The sum of the covariances of each person's votes, [P, K, K]."""
    classes = shares.shape[1]
    variances = shares * (1 - shares) if labels.multilabel else shares
    curvature = shares.new_zeros(people, classes).index_add(0, person, variances).diag_embed()
    if not labels.multilabel:  # where a vote for one class rules out the others
        size = max(1, _NUMBERS_AT_A_TIME // classes**2)
        for some, whose in zip(shares.split(size), person.split(size), strict=True):
            curvature.index_add_(0, whose, some[:, :, None] * some[:, None], alpha=-1)
    return curvature
