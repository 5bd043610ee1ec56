"""Word embeddings of which the optimiser sees only the rows that occur in training.

Any other row never has a gradient, so all that AdamW does to it is to multiply it by 1 - lr * weight_decay at
each step. One row of ones, which is decayed with the rest, holds the product of those factors for them all.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# These read their table of words only by looking tokens up in it.
ARCHITECTURES = (
    *("bert", "roberta", "xlm-roberta", "distilbert", "electra", "mpnet", "modernbert"),
    *("olmo2", "llama"),
)


class SeenRows(nn.Module):
    ids: Tensor  # [R], the tokens that train
    row: Tensor  # [vocabulary], each token's place in `weight`
    table: Tensor  # [vocabulary, H], before any decay

    def __init__(self, embedding: nn.Embedding, ids: np.ndarray) -> None:
        super().__init__()
        table, self.padding_idx = embedding.weight.detach(), embedding.padding_idx
        seen = torch.from_numpy(ids[ids != self.padding_idx]).long().to(table.device)
        row = seen.new_full((len(table),), len(seen))
        row[seen] = torch.arange(len(seen), device=table.device)
        for name, values in (("ids", seen), ("row", row), ("table", table)):
            self.register_buffer(name, values, persistent=False)
        self.weight = nn.Parameter(self.select(table, 1.0))  # [R + 1, H]

    def forward(self, tokens: Tensor) -> Tensor:
        row, ones = self.row[tokens], len(self.ids)
        vectors = nn.functional.embedding(row, self.weight, padding_idx=ones)
        return torch.where((row == ones)[..., None], vectors.detach() * self.table[tokens], vectors)

    def select(self, table: Tensor, last: float) -> Tensor:
        """The rows that train, out of a tensor with the whole table's shape, and a last one of that value."""
        return nn.functional.pad(table[self.ids.to(table.device)], (0, 0, 0, 1), value=last)

    @torch.no_grad()
    def whole(self, out: Tensor | None = None) -> Tensor:
        """The table as AdamW on all of it would have left it."""
        return torch.mul(self.table, self.weight[-1], out=out).index_copy_(0, self.ids, self.weight[:-1])

    def take(self, table: Tensor) -> Tensor:
        """The `weight` that gives this whole table, whose unseen rows differ from ours by their decay."""
        unseen = (self.row == len(self.ids)).cpu()
        now, before = (rows.norm(dim=1).cpu()[unseen].sum().item() for rows in (table, self.table))
        return self.select(table, now / before if before else 1.0)


def narrow(model: Any, ids: np.ndarray) -> None:
    """`ids` are the distinct tokens of the training texts."""
    if model.config.model_type in ARCHITECTURES:
        embedding = model.get_input_embeddings()
        if type(embedding) is nn.Embedding and len(ids) + 1 < embedding.num_embeddings:
            model.set_input_embeddings(SeenRows(embedding, ids))


def widen(model: Any) -> None:
    """The reverse of `narrow`, with all that was learned in between."""
    if any(isinstance(module, SeenRows) for module in model.modules()):
        rows = model.get_input_embeddings()
        table = rows.whole(out=rows.table)
        model.set_input_embeddings(nn.Embedding.from_pretrained(table, False, rows.padding_idx))
