"""What a sentence-transformers model does after pooling: dense layers, and scaling to length 1."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from hlv.core.errors import InputError
from hlv.core.files import write_json
from hlv.models import hub
from hlv.models.pretrained import Pretrained, fetching
from hlv.models.published import read_published
from hlv.models.spec import ModelSpec

_ACTIVATIONS = {kind.__name__: kind for kind in (nn.Identity, nn.Tanh, nn.ReLU, nn.GELU, nn.Sigmoid, nn.SiLU)}
_MODULES = "sentence_transformers.models"


class _Dense(nn.Module):
    def __init__(self, config: dict[str, Any], weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.config = config
        self.linear = nn.Linear(config["in_features"], config["out_features"], config["bias"], device="meta")
        self.activation = _ACTIVATIONS[config["activation_function"].rpartition(".")[2]]()
        self.load_state_dict({name: weight.float() for name, weight in weights.items()}, assign=True)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.activation(self.linear(vectors)).float()


class _Normalize(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors, dim=-1)


class OwnLayers(nn.Sequential):
    """Pooled vectors, [B, H], to [B, width]. Without `model.own_layers` it leaves them as they are."""

    def __init__(self, spec: ModelSpec, pretrained: Pretrained) -> None:
        super().__init__()
        self.width: int = pretrained.config.hidden_size
        if not spec.own_layers or spec.pooling == "views":
            return
        with fetching(pretrained.name):
            for kind, folder in read_published(pretrained.name, pretrained.revision, fetch=True).layers:
                self.append(_read_dense(pretrained, folder) if kind == "Dense" else _Normalize())
        # Under a head that is fine-tuned with it, vectors of length 1 would keep the logits near 0.
        if not spec.freeze and len(self) and isinstance(self[-1], _Normalize):
            del self[-1]
        for layer in self:
            if isinstance(layer, _Dense):
                self.width = layer.linear.out_features
        self.requires_grad_(spec.tunes_all)

    def save(self, folder: Path, pooling: str) -> None:
        """Beside a fine-tuned transformer, as sentence-transformers lays them out."""
        if not len(self):
            return
        modules = [("Transformer", ""), ("Pooling", "1_Pooling")]
        modes = {"first": "cls_token", "mean": "mean_tokens", "last": "lasttoken"}
        chosen = {f"pooling_mode_{mode}": name == pooling for name, mode in modes.items()}
        width = next(layer.linear.in_features for layer in self if isinstance(layer, _Dense))
        write_json(folder / "1_Pooling" / "config.json", {"word_embedding_dimension": width, **chosen})
        for number, layer in enumerate(self, start=2):
            if isinstance(layer, _Dense):
                modules.append(("Dense", f"{number}_Dense"))
                write_json(folder / f"{number}_Dense" / "config.json", layer.config)
                weights = {name: weight.cpu() for name, weight in layer.state_dict().items()}
                save_file(weights, folder / f"{number}_Dense" / "model.safetensors")
            else:
                modules.append(("Normalize", f"{number}_Normalize"))
        listed = [
            {"idx": number, "name": str(number), "path": path, "type": f"{_MODULES}.{kind}"}
            for number, (kind, path) in enumerate(modules)
        ]
        write_json(folder / "modules.json", listed)


def _read_dense(pretrained: Pretrained, folder: str) -> _Dense:
    def find(file: str, fetch: bool) -> Path | None:
        return hub.optional_file(pretrained.name, f"{folder}/{file}", pretrained.revision, fetch)

    config = find("config.json", fetch=True)
    candidates = (
        (file, fetch) for fetch in (False, True) for file in ("model.safetensors", "pytorch_model.bin")
    )
    path = next(filter(None, (find(*candidate) for candidate in candidates)), None)
    remedy = "To do without it, set model.own_layers=false."
    if config is None or path is None:
        raise InputError(f"{pretrained.name} lacks the files of its dense layer, in {folder}. {remedy}")
    weights = torch.load(path, "cpu", weights_only=True) if path.suffix == ".bin" else load_file(path)
    try:
        return _Dense(json.loads(config.read_bytes()), weights)
    except (KeyError, RuntimeError) as error:
        raise InputError(f"hlv does not know the kind of dense layer in {config}. {remedy}") from error
