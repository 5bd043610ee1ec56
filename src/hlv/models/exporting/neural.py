"""A neural model's files in an export: its tokenizer, and an ONNX graph or a decoder's adapter."""

from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer

from hlv.core.errors import InputError
from hlv.core.files import copy_folder
from hlv.models.encoder import Encoder
from hlv.models.neural import NeuralModel
from hlv.models.tokens import token_limit, truncation_of

Settings = dict[str, Any]  # what the member's runtime module reads


def write_neural(model: NeuralModel, temperature: float, folder: Path) -> Settings:
    if not all(map(find_spec, ("onnx", "onnxruntime"))):
        raise InputError(
            "Exporting a neural model needs the `export` extra. In hlv's folder, run: pip install '.[export]'"
        )
    from hlv.models.exporting import graphs

    encoder, head = model.encoder, graphs.Probabilities(model, temperature)
    spec, pretrained = encoder.spec, encoder.pretrained
    name = Path(spec.name).name if Path(spec.name).expanduser().is_absolute() else spec.name
    settings: Settings = _tokenizer(model, folder) | {"encoder": name, "pooling": spec.pooling}
    if _is_decoder(pretrained.config):
        graphs.trace(head, {"vectors": torch.zeros(2, encoder.width)}, {0: "texts"}, folder / "head.onnx")
        return {"kind": "decoder", **settings, **_decoder(model, folder)}

    unpacked = Encoder(replace(spec, fast=False, gradient_checkpointing=False), pretrained, encoder.hardware)
    if isinstance(encoder, Encoder):
        unpacked.load_state_dict(encoder.state_dict())
    # As long as a text can be, and padded, so that the trace takes no short cut that others cannot.
    example = {name: torch.zeros(2, settings["max_tokens"], dtype=torch.long) for name in settings["inputs"]}
    example["attention_mask"][0] = example["attention_mask"][1, :3] = 1
    whole = graphs.Whole(graphs.plain(unpacked.transformer), settings["inputs"], spec.pooling, head)
    graphs.trace(whole, example, {0: "texts", 1: "tokens"}, folder / "model.onnx")
    return {"kind": "encoder", **settings}


def _is_decoder(config: Any) -> bool:
    """BERT and its kin can be made to predict the next token too, but they are built to fill gaps."""
    causal = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not config.is_encoder_decoder
    return causal and type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING


def _tokenizer(model: NeuralModel, folder: Path) -> Settings:
    spec, pretrained = model.encoder.spec, model.encoder.pretrained
    tokenizer, limit = pretrained.tokenizer, token_limit(spec, pretrained)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(f"{spec.name} has no tokenizer.json form, so it cannot run without transformers.")
    own = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    own.no_padding()
    own.enable_truncation(limit, direction=tokenizer.truncation_side)
    own.save(str(folder / "tokenizer.json"), pretty=False)
    typed = "token_type_ids" in tokenizer.model_input_names
    return {
        "inputs": ["input_ids", "attention_mask", *["token_type_ids"] * typed],
        "max_tokens": limit,
        "pad_id": tokenizer.pad_token_id or 0,
        "empty_id": tokenizer.eos_token_id or 0,
        "before_pair": truncation_of(spec, pretrained).separator,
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
