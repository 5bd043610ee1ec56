"""The training votes of each person, with the latest vector of each text. It never reaches `model/`."""

import numpy as np
import torch
from torch import Tensor, nn

from hlv.core.votes import Split

RECALLED = 96
"""The most votes of one person that a training step looks back on."""
_MOST_HALVINGS = 4  # of RECALLED, which leaves 6 votes


class Memory(nn.Module):
    """A text's vector is kept as its batch passes, so looking back encodes nothing twice."""

    vectors: Tensor  # [N, H]
    sketch: Tensor  # [H, size], the vectors' running covariance times the head's directions
    kept: Tensor  # [N], whether the item has been in a batch yet
    item: Tensor  # [M], by person, and within a person in a fixed random order
    person: Tensor  # [M]
    vote: Tensor  # [M, K]
    first: Tensor  # [A + 1], where each person's votes start; the last person, the crowd, has none
    count: Tensor  # [A + 1]
    traits: Tensor  # [A, groups]

    def __init__(self, train: Split, place: Tensor, directions: Tensor, traits: Tensor) -> None:
        """`place` gives each annotator's person, as in AnnotatorHeads."""
        super().__init__()
        self.register_buffer("vectors", torch.zeros(len(train), len(directions)))
        self.register_buffer("sketch", 1e-6 * directions)
        self.register_buffer("kept", torch.zeros(len(train), dtype=torch.bool))
        votes, people = train.votes, len(traits)
        person = place.numpy()[votes.annotator]
        order = np.lexsort([np.random.default_rng(0).random(len(votes)), person])[: (person < people).sum()]
        count = np.bincount(person[order], minlength=people + 1)
        fixed = {
            "item": votes.item[order],
            "person": person[order],
            "vote": train.labels.by_class(train.labels.one_hot(votes.choice[order])).astype(np.float32),
            "first": count.cumsum() - count,
            "count": count,
            "traits": traits,
        }
        for name, values in fixed.items():
            self.register_buffer(name, torch.as_tensor(values), persistent=False)

    def keep(self, items: Tensor, features: Tensor) -> None:
        self.vectors[items], self.kept[items] = features, True

    def refined(self, directions: Tensor, centred: Tensor) -> Tensor:
        """A step of subspace iteration towards the vectors' principal directions.

        Directions that are learned from the loss fit the training votes, and predict new ones worse.
        """
        self.sketch.lerp_(centred.T @ (centred @ directions) / len(centred) + 1e-6 * directions, 0.1)
        q, r = torch.linalg.qr(self.sketch.cpu())
        return (q * r.diagonal().sign()).to(directions.device).contiguous()

    def recall(self, people: Tensor, without: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Some of each person's votes, never on the items `without`.

        Returns the texts' vectors, [U, H]; each vote's row among them, [P, n]; the votes, [P, n, K]; and
        which of them are real, [P, n]. Which votes depends on the batch alone, so a resumed run repeats it.
        """
        count = self.count[people, None]
        step = torch.arange(min(int(count.max()), RECALLED), device=people.device)
        votes = (self.first[people, None] + (step + without.sum()) % count.clamp_min(1)) % len(self.item)
        items = self.item[votes]
        # From all down to a handful, or training would never learn how little a few votes say.
        halvings = (people[:, None] + without.sum()) % (_MOST_HALVINGS + 1)
        shown = RECALLED >> halvings
        real = (step < count.minimum(shown)) & self.kept.index_fill(0, without, False)[items]
        distinct, row = items.unique(return_inverse=True)
        return self.vectors[distinct], row, self.vote[votes], real

    def everything(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The texts' vectors, and for each vote its row among them, its person and itself."""
        known = self.kept[self.item]
        return self.vectors, self.item[known], self.person[known], self.vote[known]
