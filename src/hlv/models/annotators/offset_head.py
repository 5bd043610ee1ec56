"""The head of `annotator_history`: a person's offset, then their habits by topic where those prove to help.

`offsets` and `habits` fit a person's profile, and explain its terms. K is the number of classes.

How sure a person is, beside the crowd, is no cue. On training items the crowd has learned from the very votes
that would show it, so it would seem to help there, and then do harm on new texts.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor

from hlv.models.annotators.habits import best_variance, fit_profiles
from hlv.models.annotators.history import HistoryHead, leans_of, posterior
from hlv.models.annotators.offsets import Evidence, fit_covariance, with_offset
from hlv.models.annotators.trait_prior import fit_traits, trait_rows
from hlv.models.annotators.vote_history import Memory

_BY_CUE = ("profiles", "by_votes", "by_traits")  # the parent's buffers that have a row for each cue


class OffsetHead(HistoryHead):
    kind = "annotator_offsets"
    unsaved = ("memory.",)

    covariance: Tensor  # [K, K], of people's offsets
    variance: Tensor  # of their habits; 0 if those do not help

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        cues, classes = 1 + self.directions.shape[1], len(self.labels.classes)
        for name in _BY_CUE:
            self.register_buffer(name, torch.zeros(len(self.get_buffer(name)), cues, classes))
        self.register_buffer("covariance", torch.zeros(classes, classes))
        self.register_buffer("variance", torch.zeros(()))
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
        return {**tensors, **{name: self.get_buffer(name) for name in (*_BY_CUE, "covariance", "variance")}}

    def train(self, mode: bool = True) -> Self:
        """Leaving training brings the stored profiles up to date."""
        if not mode and self.memory and not self._settled:
            with torch.no_grad(), torch.autocast(self.centre.device.type, enabled=False):
                self._settle(self.memory)
        return super().train(mode)

    def _settle(self, memory: Memory) -> None:
        """Fit the priors and every training annotator's profile to the crowd as it is now."""
        features, rows, people, vote = memory.everything()
        crowd, cues = self._crowd_and_cues(features)
        votes, cues = Evidence(crowd[rows], vote, people, self.count), cues[rows]
        self.covariance[:] = fit_covariance(self.labels, votes)
        self.variance.fill_(best_variance(self.labels, votes, cues, self.covariance))
        self.by_votes[:-1] = self._fit(votes, cues, torch.zeros_like(self.by_votes[:-1]))
        self.by_traits[:], expected = fit_traits(memory.traits, self.by_votes[:-1])
        self.profiles[:-1] = self._fit(votes, cues, expected)
        self._settled = True

    def _fit(self, votes: Evidence, cues: Tensor, expected: Tensor) -> Tensor:
        return fit_profiles(self.labels, votes, cues, self.covariance, float(self.variance), expected)

    def _crowd_and_cues(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self(features), torch.cat([torch.ones_like(features[:, :1]), self._direction(features)], 1)
