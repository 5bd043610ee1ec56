"""Finding and loading a pretrained transformer, with LoRA if asked. Code from the hub is never run."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import huggingface_hub
import torch
import transformers
from huggingface_hub.errors import EntryNotFoundError, GatedRepoError
from safetensors import SafetensorError
from torch import nn

from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.hashing import digest
from hlv.core.process import only_errors_logged
from hlv.models import adapting, hub, resource_checks
from hlv.models.fast.few_shapes import few_shapes
from hlv.models.hardware import Hardware
from hlv.models.out_of_memory import memory_advice
from hlv.models.spec import ModelSpec

_one_at_a_time = threading.RLock()  # loading changes log levels and torch's defaults for the whole process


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
        with fetching(name):
            cached = (
                hub.local_folder(name) or Path(huggingface_hub.hf_hub_download(name, "config.json")).parent
            )
        return cls(name, cached.name)

    def found_again(self, saved: Path) -> "Pretrained":
        """The weights that the model in the folder `saved` was trained on, as they are on this machine."""
        if not Path(self.name).is_absolute():
            return self
        if not Path(self.name).is_dir():
            raise InputError(
                f"This run was trained on the model in {self.name}, which is not on this machine. "
                f"Put a copy there, or write its new place under `pretrained` in {saved / 'model.json'}."
            )
        if (found := Pretrained.find(self.name)).revision != self.revision:
            warn(f"The files in {found.name} have changed since this model was trained on them.")
        return found

    def _load(self, kind: Any, *, from_cache: bool, **options: Any) -> Any:
        """Load a config, tokenizer or model, with transformers' class `kind`.

        Given a hub name, transformers asks the hub even for what is cached, and may wait for ever. With
        `from_cache` it is given the cache's folder instead, if there is one.
        """
        with fetching(self.name):
            folder = hub.local_folder(self.name, self.revision) if from_cache else None
            return kind.from_pretrained(
                folder or self.name, revision=self.revision, trust_remote_code=False, **options
            )

    @cached_property
    def config(self) -> Any:
        # A config.json can name code on the hub as an implementation.
        return self._load(
            transformers.AutoConfig, from_cache=True, attn_implementation=None, experts_implementation=None
        )

    @cached_property
    def tokenizer(self) -> Any:
        if (folder := hub.local_folder(self.name, self.revision)) and not Path(self.name).is_dir():
            with suppress(InputError):  # the cache may hold other files of the model, but not these
                if _has_vocabulary(folder, cached := self._load(transformers.AutoTokenizer, from_cache=True)):
                    return cached
        tokenizer = self._load(transformers.AutoTokenizer, from_cache=False)
        # Without its files, transformers builds a tokenizer that reads every word as unknown.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"The model {self.name} has no tokenizer files. Save its tokenizer beside it.")
        return tokenizer

    @property
    def is_decoder(self) -> bool:
        """BERT and its kin can be made to predict the next token too, but they are built to fill gaps."""
        kind = type(self.config)
        causal = kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not self.config.is_encoder_decoder
        return causal and kind not in transformers.MODEL_FOR_MASKED_LM_MAPPING

    def load(self, spec: ModelSpec, hardware: Hardware, to_train: bool = False) -> nn.Module:
        """The transformer, on the device. Exactly the weights to train need gradients, and are float32."""
        dtype = torch.float32 if spec.tunes_all else getattr(torch, spec.base_dtype)
        self._check_use(spec, dtype, hardware, to_train)
        # By default, transformers swaps some layers for code that it downloads.
        options = {"config": self.config, "dtype": dtype, "use_kernels": False, "output_loading_info": True}
        if spec.quantize:
            options["quantization_config"] = adapting.four_bits(hardware)
        downloaded = hub.is_downloaded(self.name, self.revision)
        with memory_advice(
            f"{self.name} does not fit beside what else is running. {resource_checks.SMALLER}"
        ):
            model, report = self._load(
                transformers.AutoModel, from_cache=downloaded, device_map=hardware.device, **options
            )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            warn(f"{self.name} lacks {len(missing)} weights, such as {missing[0]}. They start at random.")
        adapting.choose_what_trains(model, spec)
        model.config.use_cache = False
        if spec.gradient_checkpointing and not spec.freeze:
            # transformers has renamed gradient checkpointing to activation checkpointing.
            enable = (
                getattr(model, "activation_checkpointing_enable", None) or model.gradient_checkpointing_enable
            )
            # The re-entrant form gives LoRA no gradient, since the frozen embeddings' output needs none.
            # The contexts are for the first pass and the second, which must have the same shapes.
            enable(
                {"use_reentrant": False, "context_fn": lambda: (nullcontext(), few_shapes(spec, hardware))}
            )
        if spec.quantize:
            adapting.keep_differentiable(model)
        if dtype != torch.float32 and not hardware.bf16:
            adapting.compute_in_float32(model)
        return model

    def _check_use(self, spec: ModelSpec, dtype: torch.dtype, hardware: Hardware, to_train: bool) -> None:
        """Refuse settings that suit neither this model nor this machine, before any weight is downloaded."""
        if getattr(self.config, "quantization_config", None):  # which can also fetch code
            raise InputError(
                f"{self.name} is quantised already. Name a model with ordinary weights; "
                "model.quantize=4bit shrinks them as they load."
            )
        with fetching(self.name), torch.device("meta"):
            empty = transformers.AutoModel.from_config(deepcopy(self.config), trust_remote_code=False)
        with torch.random.fork_rng(devices=[]):
            adapting.choose_what_trains(empty, spec)
        causal = any(getattr(module, "is_causal", False) for module in empty.modules())
        if spec.pooling == "first" and causal and not self.config.is_encoder_decoder:
            raise InputError(
                f"{self.name} is a decoder, whose first token sees nothing of the text. "
                "Set model.pooling=last, or use model=olmo with this model.name."
            )
        if spec.gradient_checkpointing and not spec.freeze and not empty.supports_gradient_checkpointing:
            raise InputError(f"{self.name} cannot recompute. Set model.gradient_checkpointing=false.")
        resource_checks.check_memory(empty, spec, dtype, hardware, to_train)
        with fetching(self.name):
            resource_checks.check_disk(self.name, self.revision)


def _has_vocabulary(folder: Path, tokenizer: Any) -> bool:
    """Whether the folder has `tokenizer.json`, or all the older files that this kind of tokenizer reads."""
    older = set(tokenizer.vocab_files_names.values()) - {"tokenizer.json"}
    has_older = bool(older) and all((folder / file).exists() for file in older)
    return has_older or (folder / "tokenizer.json").exists()


def _fingerprint(folder: Path) -> str:
    """A hash of the files' sizes and of 64 samples of each: quick for 14 GB, and the same for a copy."""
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
def fetching(name: str) -> Iterator[None]:
    """Wraps the reading of a model's files: silences the libraries, and explains their errors."""
    try:
        with quiet_libraries():
            yield
    except (OSError, ValueError, SafetensorError, UnpicklingError, EntryNotFoundError) as error:
        if isinstance(error, GatedRepoError) or isinstance(error.__cause__, GatedRepoError):
            raise InputError(
                f"{name} is a gated model. Accept its licence at https://huggingface.co/{name}, "
                "then log in with `hf auth login`, or set HF_TOKEN."
            ) from error
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:160]
        raise InputError(
            f"Could not fetch or read the model {name} ({cause}).\n"
            f"Check the name and the network, or point model.name at a folder with a copy. "
            + resource_checks.SMALLER
        ) from error


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Only errors are logged, and only downloads show a bar. The caller's own choices come back after."""
    # bitsandbytes would log advice to fetch a kernel from the hub, which hlv never does.
    with _one_at_a_time, only_errors_logged("transformers", "huggingface_hub", "bitsandbytes"):
        callers_hook = transformers.logging.set_tqdm_hook(_hidden_bar)
        try:
            yield
        finally:
            transformers.logging.set_tqdm_hook(callers_hook)


def _hidden_bar(make_bar: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return make_bar(*arguments, **options | {"disable": True})
