"""Whether a model will fit the device, the host and the disk, known before its weights are downloaded."""

import shutil

import huggingface_hub
import torch
from torch import nn

from hlv.core.errors import InputError
from hlv.models import hub
from hlv.models.hardware import Hardware, host_memory
from hlv.models.spec import FOUR_BITS, ModelSpec

SMALLER = (
    "Smaller models to try: model=minilm, or for a decoder "
    "model=olmo model.name=HuggingFaceTB/SmolLM2-135M-Instruct."
)
_USABLE = 0.9  # of a memory
_GPU_LIBRARIES = 2e9  # bytes of the host's memory


def check_memory(
    empty: nn.Module, spec: ModelSpec, dtype: torch.dtype, hardware: Hardware, to_train: bool
) -> None:
    """`empty` is the model on the meta device. Activations come on top, so this is a least need."""
    trained = sum(weight.numel() for weight in empty.parameters() if weight.requires_grad)
    fixed = sum(weight.numel() for weight in empty.parameters()) - trained
    tables = sum(layer.weight.numel() for layer in empty.modules() if isinstance(layer, nn.Embedding))
    # A weight that trains is float32, and so are its gradient and AdamW's two moments. The fast path has
    # none of those three for the embeddings of tokens that never occur.
    updated = (trained - tables * (spec.fast and spec.tunes_all)) * to_train
    plain = 4 * trained + 12 * updated + fixed * dtype.itemsize
    quantised = plain - (fixed - tables) * (dtype.itemsize - FOUR_BITS)
    needed, memory = quantised if spec.quantize else plain, hardware.memory()
    if needed > _USABLE * memory:
        helps = not spec.tunes_all and quantised <= _USABLE * memory
        remedy = f"With model.quantize=4bit it needs {_gb(quantised)}. " if helps else ""
        raise InputError(
            f"{spec.name} will not fit: it needs over {_gb(needed)}, and this "
            f"{hardware.device.type} has {_gb(memory)}. {remedy}{SMALLER}"
        )
    # Tensors pass through the host one by one, as read and as converted. So does a whole checkpoint.
    passing = max(8 * max(weight.numel() for weight in empty.parameters()), 12 * updated)
    if hardware.device.type == "cuda" and _GPU_LIBRARIES + passing > host_memory():
        raise InputError(
            f"{spec.name} fits the GPU, but needs {_gb(_GPU_LIBRARIES + passing)} of the host's memory too, "
            f"and there is {_gb(host_memory())}. Give the job more. {SMALLER}"
        )


def check_disk(name: str, revision: str) -> None:
    """Files are as large as their authors made them, often float32, whatever they are loaded as."""
    if not (needed := hub.download_bytes(name, revision)):
        return
    cache = huggingface_hub.constants.HF_HUB_CACHE
    if needed > (free := shutil.disk_usage(cache).free):
        raise InputError(
            f"{name} has {_gb(needed)} still to download, and {cache} has {_gb(free)} free. "
            f"Free some space, or set HF_HUB_CACHE to a folder on a larger disk. {SMALLER}"
        )


def _gb(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
