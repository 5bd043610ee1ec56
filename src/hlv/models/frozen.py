"""A frozen encoder under a head that trains: each text is encoded once, and the head sees its vector."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from hlv.core.votes import Texts
from hlv.models.hardware import Hardware
from hlv.models.own_layers import OwnLayers
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec
from hlv.models.views import Viewer


@dataclass(frozen=True, eq=False)
class Vectors:
    values: Tensor  # [N, H]

    def collate(self, items: np.ndarray) -> Tensor:
        return self.values[torch.from_numpy(items)]


class FrozenEncoder(nn.Module):
    """Standardises the vectors, so that one learning rate suits the head on any encoder."""

    mean: Tensor
    scale: Tensor

    def __init__(self, spec: ModelSpec, pretrained: Pretrained, hardware: Hardware, fields: int = 1) -> None:
        super().__init__()
        self.spec, self.pretrained, self.hardware = spec, pretrained, hardware
        self.viewer = Viewer(spec, pretrained, hardware)
        self.view_names = self.viewer.names(fields) if spec.pooling == "views" else [f"all.{spec.pooling}"]
        self.own_layers = OwnLayers(spec, pretrained)
        self.width: int = self.own_layers.width * len(self.view_names)
        self.register_buffer("mean", torch.zeros(self.width))
        self.register_buffer("scale", torch.ones(self.width))

    def standardise_by(self, train: Vectors) -> None:
        self.mean = train.values.mean(0)
        self.scale = train.values.std(0, correction=0).clamp_min(1e-3) * self.width**0.5

    def forward(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.scale

    def embed(self, texts: Texts) -> Tensor:
        return (self.prepare(texts).values - self.mean.cpu()) / self.scale.cpu()

    def prepare(self, texts: Texts) -> Vectors:
        """The views side by side, not yet standardised."""
        views = self.viewer.views(texts, self.view_names)
        return Vectors(self.own_layers.cpu()(torch.from_numpy(np.hstack(list(views.values())))))

    def cut(self, texts: Texts) -> np.ndarray:
        """Whether each item loses tokens, [N]."""
        return self.viewer.cut(texts)
