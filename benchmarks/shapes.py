"""How many shapes of bfloat16 product an epoch brings on a CPU, which keeps a kernel for each.

Each architecture has two layers with random weights, and trains on 50 batches of synthetic texts. With native
bf16 it has a base model's width, and the growth of memory is given too. Elsewhere no kernel is kept.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import torch
from gpu.stand_ins import config_of, make_texts, write_model
from torch.utils._python_dispatch import TorchDispatchMode

from hlv.config import settings
from hlv.core.console import quietly
from hlv.core.votes import Texts
from hlv.models.encoder import Encoder
from hlv.models.fast import bert, few_shapes
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained

BATCHES, BATCH_SIZE, NATIVE = 50, 32, Hardware.detect("cpu").bf16
NARROW = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 1}  # as emulation is slow
DEBERTA = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 256}
ARCHITECTURES = {
    "roberta": ("roberta", {}),
    "mpnet": ("roberta", {}),
    "deberta-v2": ("roberta", DEBERTA),
    "olmo2": ("olmo", {}),
    "gpt2": ("olmo", {}),
}


class Shapes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.found = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.__name__.split(".")[0] in ("mm", "addmm", "bmm") and args[-1].dtype == torch.bfloat16:
            self.found.add((args[-2].shape, args[-1].shape))
        return function(*args, **kwargs or {})


def measure(architecture, bounded):
    if not bounded:
        few_shapes._FewShapes, bert.filled = nullcontext, lambda rows, count=None: rows
    preset, own = ARCHITECTURES[architecture]
    size = {"num_hidden_layers": 2, "vocab_size": 1000} | ({} if NATIVE else NARROW)
    config = config_of("roberta", model_type=architecture, **size, **own)
    hardware, shapes, memory = Hardware(torch.device("cpu"), bf16=True), Shapes(), []
    with tempfile.TemporaryDirectory() as folder, quietly():
        words = [f"model={preset}", f"model.name={write_model(config, Path(folder))}"]
        encoder = Encoder(settings.build(settings.compose(words), "model"), Pretrained.find(folder), hardware)
        tokens = encoder.prepare(Texts(make_texts(BATCHES * BATCH_SIZE, config)))
        for items in np.arange(BATCHES * BATCH_SIZE).reshape(BATCHES, BATCH_SIZE):
            with shapes:
                with hardware.autocast():
                    vectors = encoder(tokens.collate(items))
                vectors.sum().backward()
            memory.append(psutil.Process().memory_info().rss / 1e9)
    return f"{len(shapes.found)} shapes" + f", {memory[-1] - memory[0]:+.2f} GB" * NATIVE


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as process:
        for name in ARCHITECTURES:
            plain, ours = (process.submit(measure, name, bounded).result() for bounded in (False, True))
            print(f"{name}: {ours}, and without the bound {plain}", flush=True)
