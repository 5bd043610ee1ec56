"""Keeping one job's failure away from the jobs that follow."""

import traceback
from dataclasses import dataclass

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
