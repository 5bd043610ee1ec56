"""The head of `annotator_history`: a person's offset, then as much of their other habits as proves to help.

A *profile*, [F, K], turns a text's F *cues* into what the person adds to the crowd's K logits. Its first row
is their offset. The others are a ridge regression of what the offset leaves unexplained in their votes.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, Self

import torch
from torch import Tensor

from hlv.models.annotators.history import HistoryHead, leans_of, posterior, regression_sums
from hlv.models.annotators.offsets import Evidence, fit_covariance, fit_offsets, with_offset
from hlv.models.annotators.trait_prior import fit_traits, trait_rows
from hlv.models.annotators.vote_history import Memory

# The standard deviations over people to choose from, for the two kinds of cue beyond the constant.
_SURENESS_SPREADS, _TOPIC_SPREADS = (0.0, 0.5, 1.0), (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
_STANDARD_ERRORS = 2  # by which those cues must beat the offset alone


class OffsetHead(HistoryHead):
    kind = "annotator_offsets"
    unsaved = ("memory.",)

    covariance: Tensor  # [K, K], of people's offsets
    variances: Tensor  # [F - 1], of the profiles' other rows; 0 where a cue does not help

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        _, cues, classes = self.profiles.shape
        self.register_buffer("covariance", torch.zeros(classes, classes))
        self.register_buffer("variances", torch.zeros(cues - 1))
        self.memory: Memory | None = None  # in training only
        self._settled = False

    def views_of(self, features: Tensor, rows: Tensor, profiles: Tensor, people: Tensor) -> Tensor:
        crowd, cues = self._crowd_and_cues(features)
        return with_offset(self.labels, crowd[rows], leans_of(cues, rows, profiles, people))

    def _everyone(self, features: Tensor) -> Tensor:
        crowd, cues = self._crowd_and_cues(features)
        return with_offset(self.labels, crowd[:, None], torch.einsum("bf,afk->bak", cues, self.profiles))

    def profiles_of(
        self,
        features: Tensor,
        rows: Tensor,
        people: Tensor,
        vote: Tensor,
        traits: Sequence[Mapping[str, str]],
    ) -> Tensor:
        crowd, cues = self._crowd_and_cues(features)
        expected = torch.einsum("pg,gfk->pfk", trait_rows(self.options["groups"], traits), self.by_traits)
        return self._fit(Evidence(crowd[rows], vote, people, len(traits)), cues[rows], expected)

    def rehearse(self, features: Tensor, items: Tensor, rows: Tensor, annotators: Tensor) -> Tensor:
        """In training, `views` from each person's votes on items outside this batch.

        They let the crowd be learned net of who voted. The parent's linear form serves, as it has a gradient.
        """
        assert self.memory
        self._settled = False
        self.memory.keep(items, features.detach())
        self.centre.lerp_(features.detach().mean(0), 0.1)
        self.directions = self.memory.refined(self.directions, features.detach() - self.centre)
        people, person = self.place[annotators].unique(return_inverse=True)
        earlier, row, vote, real = self.memory.recall(people, without=items)  # each but the first [P, n, ...]
        crowd, cues, doubt = self._read(earlier)
        surprise = vote - self.labels.by_class(crowd.detach().exp())[row]
        cues = cues[row] * real[..., None]
        profiles = posterior(cues.mT @ (doubt[row] * cues), cues.mT @ surprise)
        return super().views_of(features, rows, profiles, person)

    def completed(self, tensors: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """A checkpoint from before this head has all that it takes to fit the profiles again."""
        if "covariance" in tensors or not self.memory:
            return tensors
        self._settled = False
        return {**tensors, "covariance": self.covariance, "variances": self.variances}

    def train(self, mode: bool = True) -> Self:
        """Leaving training brings the stored profiles up to date."""
        if not mode and self.memory and not self._settled:
            with torch.no_grad(), torch.autocast(self.centre.device.type, enabled=False):
                self._settle(self.memory)
        return super().train(mode)

    def _settle(self, memory: Memory) -> None:
        features, rows, people, vote = memory.everything()
        crowd, cues = self._crowd_and_cues(features)
        votes, cues = Evidence(crowd[rows], vote, people, self.count), cues[rows]
        self.covariance[:] = fit_covariance(self.labels, votes)
        self.variances[:] = self._best_variances(votes, cues)
        self.by_votes[:-1] = self._fit(votes, cues, torch.zeros_like(self.by_votes[:-1]))
        self.by_traits[:], expected = fit_traits(memory.traits, self.by_votes[:-1])
        self.profiles[:-1] = self._fit(votes, cues, expected)
        self._settled = True

    def _fit(self, votes: Evidence, cues: Tensor, expected: Tensor) -> Tensor:
        """Each person's profile, [P, F, K], from their votes, those texts' cues and what is expected."""
        offsets = fit_offsets(self.labels, votes, self.covariance, expected[:, 0])
        habits = _ridge(*self._unexplained(votes, cues, offsets), self.variances, expected[:, 1:])
        return torch.cat([offsets[:, None], habits], 1)

    def _unexplained(self, votes: Evidence, cues: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """The sums for a regression of what the offsets miss, on every cue but the constant."""
        shares = self.labels.by_class(with_offset(self.labels, votes.crowd, offsets[votes.person]).exp())
        doubt = (shares * (1 - shares)).mean(-1, keepdim=True)
        return regression_sums(cues[:, 1:], doubt, votes.vote - shares, votes.person, votes.people)

    def _best_variances(self, votes: Evidence, cues: Tensor) -> Tensor:
        """Those with which half of each person's votes best predict the rest; 0 without a clear gain."""
        first_half = torch.arange(len(cues), device=cues.device) % 2 == 0  # each person's are in random order
        known, held_out = votes.take(first_half), votes.take(~first_half)
        offsets = fit_offsets(self.labels, known, self.covariance)
        gram, moments = self._unexplained(known, cues[first_half], offsets)
        given, classes = self.labels.by_variable(held_out.vote), len(self.covariance)
        rows = (~first_half).nonzero()[:, 0]

        def losses(variances: Tensor) -> Tensor:
            habits = _ridge(gram, moments, variances, torch.zeros_like(moments))
            leans = leans_of(cues, rows, torch.cat([offsets[:, None], habits], 1), held_out.person)
            return -(given * with_offset(self.labels, held_out.crowd, leans)).sum((1, 2))

        best, best_gain = torch.zeros_like(self.variances), 0.0
        if len(rows) < 2:
            return best
        offset_alone = losses(best)
        for sureness, topic in product(_SURENESS_SPREADS, _TOPIC_SPREADS):
            variances = torch.full_like(best, topic**2)
            variances[:classes] = sureness**2
            gains = offset_alone - losses(variances)
            noise = _STANDARD_ERRORS * float(gains.std()) / len(gains) ** 0.5
            if float(gains.mean()) > max(noise, best_gain):
                best, best_gain = variances, float(gains.mean())
        return best

    def _crowd_and_cues(self, features: Tensor) -> tuple[Tensor, Tensor]:
        crowd = self(features)
        return crowd, torch.cat(self._cues(features, self.labels.by_class(crowd.exp())), 1)


def _ridge(gram: Tensor, moments: Tensor, variances: Tensor, expected: Tensor) -> Tensor:
    """The regression's mean, [P, F - 1, K], under a prior with those variances around `expected`."""
    identity, scale = torch.eye(len(variances), device=gram.device), variances[:, None]
    return expected + torch.linalg.solve(identity + scale * gram, scale * (moments - gram @ expected))
