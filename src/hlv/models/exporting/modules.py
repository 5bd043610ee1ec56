"""The torch modules that an export's ONNX graphs are traced from."""

import torch
from torch import Tensor, nn

from hlv.models.encoder import inner_depth
from hlv.models.frozen import FrozenEncoder
from hlv.models.neural import NeuralModel


class Vectors(nn.Module):
    """Padded tokens, each [B, L], to the given kinds of view, [B, kinds, H]."""

    def __init__(self, transformer: nn.Module, inputs: list[str], kinds: list[str]) -> None:
        super().__init__()
        self.transformer, self.inputs, self.kinds = transformer, inputs, kinds

    def forward(self, *values: Tensor) -> Tensor:
        tokens = dict(zip(self.inputs, values, strict=True))
        output = self.transformer(**tokens, output_hidden_states="inner" in self.kinds)
        views = []
        for kind in self.kinds:
            states, mask = output.last_hidden_state, tokens["attention_mask"]
            if kind == "inner":
                states = output.hidden_states[inner_depth(len(output.hidden_states) - 1)]
            if kind == "last":
                mask = mask * (mask.cumsum(1) == mask.sum(1, keepdim=True))
            if kind == "first":
                views.append(states[:, 0])
            else:
                views.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return torch.stack(views, 1)


class Probabilities(nn.Module):
    """An item's views side by side, [B, views * H], to the crowd's calibrated probabilities, [B, K]."""

    def __init__(self, model: NeuralModel, temperature: float) -> None:
        super().__init__()
        self.own_layers = model.encoder.own_layers
        self.standardise = model.encoder if isinstance(model.encoder, FrozenEncoder) else nn.Identity()
        self.head, self.temperature = model.head, temperature

    def forward(self, vectors: Tensor) -> Tensor:
        nobody = torch.zeros(0, dtype=torch.long)
        distribution = self.head.crowd(self.standardise(self.own_layers(vectors)), nobody, nobody).double()
        powers = distribution ** (1 / self.temperature)
        return self.head.labels.by_class(powers / powers.sum(-1, keepdim=True))


class Whole(nn.Module):
    """Padded tokens to probabilities, for a model that reads one view of one sequence."""

    def __init__(self, vectors: Vectors, head: Probabilities) -> None:
        super().__init__()
        self.vectors, self.head = vectors, head

    def forward(self, *values: Tensor) -> Tensor:
        return self.head(self.vectors(*values)[:, 0])
