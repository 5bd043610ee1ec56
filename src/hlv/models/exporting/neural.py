"""A neural model's files in an export: its tokenizer, and an ONNX graph or a decoder's adapter."""

from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer

from hlv.core.errors import InputError
from hlv.core.files import copy_folder
from hlv.models.encoder import Encoder, inner_depth
from hlv.models.exporting.licence import licence_of
from hlv.models.frozen import FrozenEncoder
from hlv.models.neural import NeuralModel
from hlv.models.pretrained import quiet_libraries
from hlv.models.tokens import has_token_types, truncation_of
from hlv.models.views import Viewer

Settings = dict[str, Any]  # what the member's runtime module reads
_TOKEN_AXES = {0: "texts", 1: "tokens"}


def write_neural(model: NeuralModel, temperature: float, folder: Path) -> Settings:
    _require_onnx()
    from hlv.models.exporting import graphs, modules

    encoder, head = model.encoder, modules.Probabilities(model, temperature)
    spec, pretrained = encoder.spec, encoder.pretrained
    views = encoder.view_names if isinstance(encoder, FrozenEncoder) else [f"all.{spec.pooling}"]
    kinds = list(dict.fromkeys(view.partition(".")[2] for view in views))
    settings = _tokenizer(encoder, folder) | {"pooling": spec.pooling, "kinds": kinds}
    if len(views) == 1 and spec.long != "windows" and not pretrained.is_decoder:
        whole = modules.Whole(_vectors(encoder, settings), head)
        graphs.trace(whole, _example(settings), _TOKEN_AXES, folder / "model.onnx")
        return {"kind": "encoder", **settings, "views": None}

    vectors = torch.zeros(2, len(views) * pretrained.config.hidden_size)
    graphs.trace(head, {"vectors": vectors}, {0: "texts"}, folder / "head.onnx")
    if pretrained.is_decoder:
        depth = inner_depth(pretrained.config.num_hidden_layers)
        return {"kind": "decoder", **settings, "views": views, "depth": depth, **_decoder(model, folder)}
    graphs.trace(
        _vectors(encoder, settings), _example(settings), _TOKEN_AXES, folder / "model.onnx", ["vectors"]
    )
    return {"kind": "encoder", **settings, "views": views}


def write_viewer(viewer: Viewer, folder: Path) -> Settings:
    """A graph from tokens to every kind of view."""
    _require_onnx()
    from hlv.models.exporting import graphs

    folder.mkdir(parents=True, exist_ok=True)
    settings = _tokenizer(viewer, folder) | {"kinds": list(viewer.kinds)}
    graphs.trace(
        _vectors(viewer, settings), _example(settings), _TOKEN_AXES, folder / "model.onnx", ["vectors"]
    )
    return settings


def _require_onnx() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime"))):
        raise InputError(
            "Exporting a neural model needs the `export` extra. In hlv's folder, run: pip install '.[export]'"
        )


def _vectors(encoder: Encoder | FrozenEncoder | Viewer, settings: Settings) -> Any:
    """A copy of the transformer without the fast path, which cannot be traced."""
    from hlv.models.exporting import graphs, modules

    spec = replace(encoder.spec, fast=False, gradient_checkpointing=False)
    unpacked = Encoder(spec, encoder.pretrained, encoder.hardware)
    if isinstance(encoder, Encoder):
        unpacked.load_state_dict(encoder.state_dict())
    with quiet_libraries():
        return modules.Vectors(graphs.plain(unpacked.transformer), settings["inputs"], settings["kinds"])


def _example(settings: Settings) -> dict[str, torch.Tensor]:
    """As long as a text can be, and padded, so that the trace takes no short cut that others cannot."""
    example = {name: torch.zeros(2, settings["max_tokens"], dtype=torch.long) for name in settings["inputs"]}
    example["attention_mask"][0] = example["attention_mask"][1, :3] = 1
    return example


def _tokenizer(encoder: Encoder | FrozenEncoder | Viewer, folder: Path) -> Settings:
    """Write `tokenizer.json`, and return all that the runtime and the card must know of reading a text."""
    spec, pretrained = encoder.spec, encoder.pretrained
    tokenizer, truncation = pretrained.tokenizer, truncation_of(spec, pretrained)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(f"{spec.name} has no tokenizer.json form, so it cannot run without transformers.")
    own = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    own.no_padding()
    # For programs that use this file by itself. The runtime cuts texts as training did.
    own.enable_truncation(truncation.limit, direction="left" if truncation.long == "tail" else "right")
    own.save(str(folder / "tokenizer.json"), pretty=False)
    inputs = ["input_ids", "attention_mask"]
    if has_token_types(pretrained):
        inputs.append("token_type_ids")
    return {
        "encoder": Path(spec.name).name if Path(spec.name).expanduser().is_absolute() else spec.name,
        "licence": licence_of(spec.name, None)
        if spec.tunes_all
        else licence_of(pretrained.name, pretrained.revision),
        "inputs": inputs,
        "max_tokens": truncation.limit,
        "long": truncation.long,
        "truncation": asdict(truncation),
        "pad_id": tokenizer.pad_token_id or 0,
        "normaliser": "arabic" if spec.normalise else None,
    }


def _decoder(model: NeuralModel, folder: Path) -> Settings:
    """Only what was trained: the base model stays where it is, unless that is all of it."""
    spec, pretrained = model.encoder.spec, model.encoder.pretrained
    if spec.tunes_all:
        copy_folder(Path(pretrained.name), folder / "base")
        return {"base": None, "dtype": "float32", "adapter": False}
    if not spec.freeze:
        import peft

        transformer: Any = model.encoder.transformer
        config = transformer.peft_config["default"]
        config.base_model_name_or_path, config.inference_mode = pretrained.name, True
        config.revision = None if Path(pretrained.name).is_absolute() else pretrained.revision
        config.save_pretrained(folder / "adapter")
        weights = peft.get_peft_model_state_dict(transformer, save_embedding_layers=False)
        named = {f"base_model.model.{name}": weight.contiguous() for name, weight in weights.items()}
        save_file(named, folder / "adapter" / "adapter_model.safetensors", {"format": "pt"})
    return {"base": asdict(pretrained), "dtype": spec.base_dtype, "adapter": not spec.freeze}
