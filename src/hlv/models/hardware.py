"""What this machine can do: its device, its precision and its memory."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil
import torch

from hlv.models.cuda import check_cuda


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool  # whether matrix products run in bfloat16; weights that train are float32 either way

    @classmethod
    def detect(cls, accelerator: str = "auto", precision: str = "auto") -> "Hardware":
        """`accelerator` may also name one device, as in `cuda:1`."""
        check_cuda(accelerator)
        accelerator = without_unasked_mps(accelerator)
        if accelerator in ("auto", "gpu"):
            found = torch.accelerator.current_accelerator(check_available=True)
            accelerator = found.type if found else "cpu"
        device = torch.device(accelerator)
        return cls(
            device, _has_native_bf16(device) if precision == "auto" else str(precision).startswith("bf16")
        )

    @classmethod
    def for_predicting(cls, trainer: Mapping[str, Any]) -> "Hardware":
        """As the `trainer` settings had it in training, but with no need of a GPU."""
        accelerator = "cpu" if trainer.get("accelerator") == "cpu" else "auto"
        return cls.detect(accelerator, trainer.get("precision", "auto"))

    @property
    def precision(self) -> Literal["bf16-mixed", "32-true"]:
        """As Lightning names it."""
        return "bf16-mixed" if self.bf16 else "32-true"

    def record(self) -> dict[str, Any]:
        """For `run.json`: what another machine must match to repeat the scores exactly."""
        return {"device": self.device.type, "threads": torch.get_num_threads(), "precision": self.precision}

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def memory(self) -> int:
        """The bytes that one process could use, at best."""
        if self.device.type == "cuda":
            return torch.cuda.get_device_properties(self.device).total_memory
        return host_memory()


def without_unasked_mps(accelerator: str) -> str:
    """A Mac uses its CPU unless asked: on Apple's GPU, torch keeps buffers for every shape of batch."""
    return "cpu" if accelerator == "auto" and torch.backends.mps.is_available() else accelerator


def host_memory(root: Path = Path("/")) -> int:
    """Linux limits a container or a Slurm job in its control group, or in any above that."""
    groups, limits = [Path()], [psutil.virtual_memory().total]
    with suppress(OSError):
        own = (root / "proc/self/cgroup").read_text()
        for path in map(Path, re.findall(r"^\d+:(?:memory)?:/(.*)", own, re.M)):
            groups += [path, *path.parents]
    for group in groups:
        for limit in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):  # versions 2 and 1
            with suppress(OSError, ValueError):
                limits.append(int((root / "sys/fs/cgroup" / limit).read_text()))
    return min(limits)


def _has_native_bf16(device: torch.device) -> bool:
    """Emulated bfloat16 is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
