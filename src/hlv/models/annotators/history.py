"""A head that works out a person's view from their votes, and so can serve people whom it never met.

Each person has a *profile*: a Bayesian linear regression of how their votes differ from the crowd's
prediction, on a few *cues* of the text. It has a closed form, so no weight belongs to one person.
Stored models of this kind predict with it. New ones are an `OffsetHead`, which uses it only in training.

Below, K is the number of classes, F that of cues, and P that of people.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from hlv.core.labels import LabelSpace
from hlv.models.annotators.trait_prior import Group, trait_rows
from hlv.models.heads import AnnotatorHeads, Head

_VOTES_AT_A_TIME = 4096


class HistoryHead(AnnotatorHeads):
    kind = "annotator_history"

    centre: Tensor  # [H], the usual text
    directions: Tensor  # [H, size], in which texts differ most from it
    profiles: Tensor  # [A + 1, F, K], of the modelled annotators; the last, all zeros, is the crowd's
    by_votes: Tensor  # the same without their traits
    by_traits: Tensor  # [groups, F, K], what being in each group adds to the profile expected of a person

    def __init__(
        self, width: int, labels: LabelSpace, modelled: list[bool], size: int, groups: Sequence[Group]
    ) -> None:
        super().__init__(width, labels, modelled, size=size, groups=groups)
        classes, size = len(labels.classes), min(size, width)
        self.register_buffer("directions", torch.linalg.qr(torch.randn(width, size)).Q.contiguous())
        self.log_spread = nn.Parameter(torch.tensor([0.7, 1.0, 0.7]).log())  # of people, on each kind of cue
        self.mixing = nn.Parameter(torch.zeros(classes, classes))  # a lean to one class is one to its like
        self.register_buffer("centre", torch.zeros(width))
        for name, rows in (
            ("profiles", self.count + 1),
            ("by_votes", self.count + 1),
            ("by_traits", len(groups)),
        ):
            self.register_buffer(name, torch.zeros(rows, 1 + classes + size, classes))

    def forward(self, features: Tensor) -> Tensor:
        return Head.forward(self, features)

    def views(self, features: Tensor, rows: Tensor, annotators: Tensor) -> Tensor:
        return self.views_of(features, rows, self.profiles, self.place[annotators])

    def views_of(self, features: Tensor, rows: Tensor, profiles: Tensor, people: Tensor) -> Tensor:
        """Log-probabilities, [M, V, C], for each pair of a row of `features` and one of `profiles`."""
        crowd, cues, doubt = self._read(features)
        return self._shifted(crowd[rows], doubt[rows] * leans_of(cues, rows, profiles, people))

    def _everyone(self, features: Tensor) -> Tensor:
        crowd, cues, doubt = self._read(features)
        return self._shifted(crowd[:, None], torch.einsum("bf,afk->bak", doubt * cues, self.profiles))

    def profiles_of(
        self,
        features: Tensor,
        rows: Tensor,
        people: Tensor,
        vote: Tensor,
        traits: Sequence[Mapping[str, str]],
    ) -> Tensor:
        """[P, F, K] for people who were not in training, from their votes, [M, K], and each one's traits."""
        expected = torch.einsum("pg,gfk->pfk", trait_rows(self.options["groups"], traits), self.by_traits)
        crowd, cues, doubt = self._read(features)
        surprise = vote - self.labels.by_class(crowd.exp())[rows]
        return posterior(*regression_sums(cues[rows], doubt[rows], surprise, people, len(traits)), expected)

    def _read(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The crowd's log-probabilities; the cues, [B, F]; and the variance of a vote, [B, 1].

        The cues are a constant, for a lean on every text; the crowd's prediction, for a person who is more
        or less sure than others; and the text's direction.
        """
        crowd = self(features)
        shares = self.labels.by_class(crowd.detach().exp())
        kinds = (
            torch.ones_like(shares[:, :1]),
            shares - shares.mean(-1, keepdim=True),
            self._direction(features),
        )
        cues = torch.cat(
            [kind * spread for kind, spread in zip(kinds, self.log_spread.exp(), strict=True)], 1
        )
        return crowd, cues, (shares * (1 - shares)).mean(-1, keepdim=True)

    def _direction(self, features: Tensor) -> Tensor:
        """[B, size], of length 1. Similar texts have similar directions."""
        return nn.functional.normalize((features - self.centre) @ self.directions, dim=-1)

    def _shifted(self, crowd: Tensor, lean: Tensor) -> Tensor:
        """Add `lean`, [..., K], to the crowd's probabilities, bending short of 0. No lean gives the crowd."""
        lean = lean + 0.1 * lean @ self.mixing
        change = self.labels.by_variable(lean) - self.labels.by_variable(torch.zeros_like(lean))
        relative = change / (crowd.exp() + 1e-4)
        bent = torch.where(relative > 0, relative.clamp_min(0).log1p(), -(-relative.clamp_max(0)).log1p())
        return (crowd + bent).log_softmax(-1)


def leans_of(cues: Tensor, rows: Tensor, profiles: Tensor, people: Tensor) -> Tensor:
    """[M, K], for each pair of a row of `cues` and one of `profiles`."""
    pairs = zip(rows.split(_VOTES_AT_A_TIME), people.split(_VOTES_AT_A_TIME), strict=True)
    return torch.cat([(cues[row, :, None] * profiles[person]).sum(1) for row, person in pairs])


def regression_sums(
    cues: Tensor, doubt: Tensor, surprise: Tensor, people: Tensor, count: int
) -> tuple[Tensor, Tensor]:
    """The two sums over each person's votes that their regression needs: [P, F, F] and [P, F, K].

    Each argument but the last has a row for every vote.
    """
    each = people.argsort(stable=True).split(torch.bincount(people, minlength=count).tolist())
    return (
        torch.stack([cues[own].T @ (doubt[own] * cues[own]) for own in each]),
        torch.stack([cues[own].T @ surprise[own] for own in each]),
    )


def posterior(gram: Tensor, moments: Tensor, expected: Tensor | float = 0.0) -> Tensor:
    """The regression's mean, under a prior of unit variance around `expected`."""
    return torch.linalg.solve(gram + torch.eye(gram.shape[-1], device=gram.device), moments + expected)
