"""Keeping one job's failure, and its memory, away from the jobs that follow."""

import gc
import traceback
from dataclasses import dataclass

import torch

from hlv.core.errors import HlvError


@dataclass(frozen=True)
class Failure:
    """Why a job failed. Unlike the exception, it keeps no model alive and can cross processes."""

    message: str
    exit_status: int

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, HlvError):
            return cls(str(error), error.exit_status)
        return cls(f"{type(error).__name__}: {error}\n{''.join(traceback.format_exception(error))}", 1)

    @property
    def summary(self) -> str:
        return self.message.partition("\n")[0]


def free_memory() -> None:
    """A trainer and its module refer to each other, so only the collector frees a finished job's model."""
    gc.collect()
    if not gc.get_freeze_count():
        gc.freeze()  # the libraries' million objects, which each later collection would walk again
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
