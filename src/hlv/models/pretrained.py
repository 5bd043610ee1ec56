"""Finding and loading a pretrained transformer, with LoRA if asked. Code from the hub is never run."""

import logging
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import huggingface_hub
import torch
import transformers
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError
from torch import Tensor, nn

from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.hashing import digest
from hlv.models import resource_checks
from hlv.models.hardware import Hardware, memory_advice
from hlv.models.spec import ModelSpec


@dataclass(frozen=True)
class Pretrained:
    """One exact set of weights: a hub name at a commit, or a folder as it is now."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str) -> "Pretrained":
        """A copy in the hub's cache is used as it is, so that a study's jobs share their weights."""
        folder = Path(name).expanduser()
        if folder.is_dir():
            return cls(str(folder.resolve()), _fingerprint(folder))
        with _fetching(name):
            cached = huggingface_hub.try_to_load_from_cache(name, "config.json")
            path = cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, "config.json")
        return cls(name, Path(path).parent.name)

    def _load(self, kind: Any, **options: Any) -> Any:
        with _fetching(self.name):
            return kind.from_pretrained(self.name, revision=self.revision, trust_remote_code=False, **options)

    @cached_property
    def config(self) -> Any:
        # A config.json can name code on the hub as an implementation.
        return self._load(transformers.AutoConfig, attn_implementation=None, experts_implementation=None)

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = self._load(transformers.AutoTokenizer)
        # Without its files, transformers builds a tokenizer that reads every word as unknown.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"The model {self.name} has no tokenizer files. Save its tokenizer beside it.")
        return tokenizer

    def load(self, spec: ModelSpec, hardware: Hardware, to_train: bool = False) -> nn.Module:
        """The transformer, on the device. Exactly the weights to train need gradients, and are float32."""
        dtype = torch.float32 if spec.tunes_all else getattr(torch, spec.base_dtype)
        self._check_use(spec, dtype, hardware, to_train)
        # By default, transformers swaps some layers for code that it downloads.
        options = {"config": self.config, "dtype": dtype, "use_kernels": False, "output_loading_info": True}
        if spec.quantize:
            options["quantization_config"] = _four_bits(hardware)
        with memory_advice(
            f"{self.name} does not fit beside what else is running. {resource_checks.SMALLER}"
        ):
            model, report = self._load(transformers.AutoModel, device_map=hardware.device, **options)
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            warn(f"{self.name} lacks {len(missing)} weights, such as {missing[0]}. They start at random.")
        _choose_what_trains(model, spec)
        model.config.use_cache = False
        if spec.gradient_checkpointing and not spec.freeze:
            # The first is the newer name in transformers.
            enable = (
                getattr(model, "activation_checkpointing_enable", None) or model.gradient_checkpointing_enable
            )
            # The re-entrant form gives LoRA no gradient, since the frozen embeddings' output needs none.
            enable({"use_reentrant": False})
        if spec.quantize:
            _keep_differentiable(model)
        if dtype != torch.float32 and not hardware.bf16:
            _compute_in_float32(model)
        return model

    def _check_use(self, spec: ModelSpec, dtype: torch.dtype, hardware: Hardware, to_train: bool) -> None:
        """On a model without weights, so that no mistake waits for a download."""
        if getattr(self.config, "quantization_config", None):  # which can also fetch code
            raise InputError(
                f"{self.name} is quantised already. Name a model with ordinary weights; "
                "model.quantize=4bit shrinks them as they load."
            )
        with _fetching(self.name), torch.device("meta"):
            empty = transformers.AutoModel.from_config(deepcopy(self.config), trust_remote_code=False)
        with torch.random.fork_rng(devices=[]):
            _choose_what_trains(empty, spec)
        causal = any(getattr(module, "is_causal", False) for module in empty.modules())
        if spec.pooling == "first" and causal and not self.config.is_encoder_decoder:
            raise InputError(
                f"{self.name} is a decoder, whose first token sees nothing of the text. "
                "Set model.pooling=last, or use model=olmo with this model.name."
            )
        if spec.gradient_checkpointing and not spec.freeze and not empty.supports_gradient_checkpointing:
            raise InputError(f"{self.name} cannot recompute. Set model.gradient_checkpointing=false.")
        resource_checks.check_memory(empty, spec, dtype, hardware, to_train)
        with _fetching(self.name):
            resource_checks.check_disk(self.name, self.revision)


def _fingerprint(folder: Path) -> str:
    """Of the files' sizes and 64 samples of each: quick for 14 GB, and the same for a copy."""
    parts = []
    for path in sorted(path for path in folder.glob("[!.]*") if path.is_file() and path.suffix != ".md"):
        size, checksum = path.stat().st_size, 0
        with path.open("rb") as file:
            for start in range(0, size, max(size // 64, 2**16)):
                file.seek(start)
                checksum = zlib.crc32(file.read(2**16), checksum)
        parts.append([path.name, size, checksum])
    return digest(parts)


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    huggingface_hub.logging.set_verbosity_error()
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)  # it asks for a kernel from the hub
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.enable_progress_bars()  # downloads keep theirs
    try:
        yield
    except (OSError, ValueError, SafetensorError, UnpicklingError, EntryNotFoundError) as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:160]
        raise InputError(
            f"Could not fetch or read the model {name} ({cause}).\n"
            f"Check the name and the network, or point model.name at a folder with a copy. "
            + resource_checks.SMALLER
        ) from error


def _four_bits(hardware: Hardware) -> Any:
    """QLoRA's: NormalFloat4, with the scales quantised too."""
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16 if hardware.bf16 else torch.float32,
        llm_int8_skip_modules=["pooler"],
    )


def _keep_differentiable(model: nn.Module) -> None:
    """On some CPUs, the first evaluation would repack each layer for a kernel that passes no gradient."""
    from bitsandbytes.nn import Linear4bit

    for layer in model.modules():
        if isinstance(layer, Linear4bit):
            layer.support_avx512bf16_for_cpu = False


def _choose_what_trains(model: Any, spec: ModelSpec) -> None:
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    model.requires_grad_(spec.tunes_all)
    if spec.lora and not spec.freeze:
        _add_lora(model, spec)


def _add_lora(model: nn.Module, spec: ModelSpec) -> None:
    import peft  # takes a second or two

    assert spec.lora
    lora = spec.lora
    targets = lora.targets if isinstance(lora.targets, str) else list(lora.targets)
    config = peft.LoraConfig(
        r=lora.rank, lora_alpha=lora.alpha, lora_dropout=lora.dropout, target_modules=targets
    )
    try:
        with warnings.catch_warnings(action="ignore"):  # it reports adapting to GPT-2's transposed layers
            peft.inject_adapter_in_model(config, model)
    except ValueError as error:
        raise InputError(f"model.lora.targets does not suit {spec.name}: {error}") from error
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()


class _WidenedLinear(nn.Linear):
    def __init__(self, narrow: nn.Linear) -> None:
        super().__init__(narrow.in_features, narrow.out_features, device="meta")
        self.weight, self.bias = narrow.weight, narrow.bias

    def forward(self, inputs: Tensor) -> Tensor:
        bias = None if self.bias is None else self.bias.float()
        return nn.functional.linear(inputs.float(), self.weight.float(), bias)


def _compute_in_float32(model: nn.Module) -> None:
    """Keep the large matrices in bfloat16, for memory, and widen each only while it is in use."""
    for name, module in list(model.named_modules()):
        if type(module) is nn.Linear and module.weight.dtype != torch.float32:
            model.set_submodule(name, _WidenedLinear(module))
        elif isinstance(module, nn.Embedding):
            module.register_forward_hook(lambda _module, _inputs, output: output.float())
        else:
            for parameter in module.parameters(recurse=False):
                if parameter.is_floating_point():  # 4-bit weights are bytes
                    parameter.data = parameter.data.float()
