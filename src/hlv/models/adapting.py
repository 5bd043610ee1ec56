"""Changes to a loaded transformer: what trains, LoRA, and the precision of the weights that do not train."""

import warnings
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from hlv.core.errors import InputError
from hlv.models.hardware import Hardware
from hlv.models.spec import ModelSpec


def four_bits(hardware: Hardware) -> Any:
    """QLoRA's: NormalFloat4, with the scales quantised too."""
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16 if hardware.bf16 else torch.float32,
        llm_int8_skip_modules=["pooler"],
    )


def keep_differentiable(model: nn.Module) -> None:
    """On some CPUs, the first evaluation would repack each layer for a kernel that passes no gradient."""
    from bitsandbytes.nn import Linear4bit

    for layer in model.modules():
        if isinstance(layer, Linear4bit):
            layer.support_avx512bf16_for_cpu = False


def choose_what_trains(model: Any, spec: ModelSpec) -> None:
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


def compute_in_float32(model: nn.Module) -> None:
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
