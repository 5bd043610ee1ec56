"""A decoder with any PEFT adapter, in torch, and then its head and calibration in ONNX."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers
from torch.nn.utils import parametrize

from .tokens import Batch, Batches, Rows

_TOKENS = 2048


class Widened(torch.nn.Module):
    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight.float()


class Member:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.batches, self.settings = Batches(folder, settings, _TOKENS), settings
        self.head = onnxruntime.InferenceSession(folder / "head.onnx", providers=["CPUExecutionProvider"])
        base = settings["base"] or {"name": folder / "base", "revision": None}
        transformers.logging.disable_progress_bar()
        load = partial(
            transformers.AutoModel.from_pretrained,
            base["name"],
            revision=base["revision"],
            dtype=settings["dtype"],
            # Each of these could otherwise run code from the hub.
            **{"trust_remote_code": False, "use_kernels": False},
            **{"attn_implementation": None, "experts_implementation": None},
        )
        try:  # a model in the cache must not wait for a hub that may be out of reach
            model = load(local_files_only=True)
        except OSError:
            model = load()
        if settings["adapter"]:
            import peft

            model = peft.PeftModel.from_pretrained(model, folder / "adapter")
        # Weights in bfloat16 stay so, for memory, and are widened while in use.
        for module in list(model.modules()):
            for name, weight in list(module.named_parameters(recurse=False)):
                if weight.dtype != torch.float32:
                    parametrize.register_parametrization(module, name, Widened(), unsafe=True)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model = model.eval().to(self.device)

    def __call__(self, rows: Rows) -> np.ndarray:
        views = self.batches.views(self._vectors, rows, self.settings["views"])
        return self.head.run(None, {"vectors": np.hstack(list(views.values()))})[0]

    @torch.no_grad()
    def _vectors(self, batch: Batch) -> np.ndarray:
        """[B, kinds, H]."""
        tensors = {name: torch.from_numpy(values).to(self.device) for name, values in batch.items()}
        kinds, mask = self.settings["kinds"], tensors["attention_mask"]
        output = self.model(**tensors, use_cache=False, output_hidden_states="inner" in kinds)
        views = []
        for kind in kinds:
            states = (
                output.hidden_states[self.settings["depth"]] if kind == "inner" else output.last_hidden_state
            )
            if kind == "last":
                views.append(states[range(len(mask)), mask.sum(1) - 1])
            else:
                views.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return torch.stack(views, 1).cpu().numpy()
