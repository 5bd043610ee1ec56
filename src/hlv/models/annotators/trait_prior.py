"""What a person's traits say of their profile before they have voted: a ridge regression across people."""

from collections import Counter
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

Group = tuple[str, str, float]
"""A trait, one of its values, and that value's share among the people whose trait is known."""
_PENALTIES = (1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 1e4)


def groups_among(people: Sequence[Mapping[str, str]]) -> list[Group]:
    """Those of two or more people. A value that one person has would only name them."""
    holders = Counter(pair for person in people for pair in person.items())
    known = Counter(trait for person in people for trait in person)
    return [(trait, value, n / known[trait]) for (trait, value), n in sorted(holders.items()) if n > 1]


def trait_rows(groups: Sequence[Group], people: Sequence[Mapping[str, str]]) -> Tensor:
    """[P, groups], centred, so that a trait which is not known adds nothing."""
    rows = [
        [(p[trait] == value) - share if trait in p else 0.0 for trait, value, share in groups] for p in people
    ]
    return torch.tensor(rows, dtype=torch.float32).view(len(people), len(groups))


def fit_traits(traits: Tensor, profiles: Tensor) -> tuple[Tensor, Tensor]:
    """Each group's effect, [groups, ...], and the profile expected of each person from the others, [P, ...].

    The penalty is the one that best predicts a person who is left out; if none helps, there is no effect.
    """
    targets = (profiles - profiles.mean(0)).flatten(1)
    effects, expected = targets.new_zeros(traits.shape[1], targets.shape[1]), torch.zeros_like(targets)
    identity = torch.eye(traits.shape[1], device=traits.device)
    for penalty in _PENALTIES:
        solver = torch.linalg.solve(traits.T @ traits + penalty * identity, traits.T)
        own = (traits * solver.T).sum(1, keepdim=True)
        left_out = (traits @ (fitted := solver @ targets) - own * targets) / (1 - own)
        if (targets - left_out).norm() < (targets - expected).norm():
            effects, expected = fitted, left_out
    return effects.view(len(effects), *profiles.shape[1:]), expected.view_as(profiles)
