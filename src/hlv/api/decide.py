"""`hlv.decide`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    pass


def decide(
    run: Path | str,
    *,
    flag: str | Sequence[str] | None = None,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    out: Path | str = "policy.json",
) -> dict[str, Any]:
    """Write the policy that keeps one promise, and return it."""
    from hlv.jobs.decide import decide as write_policy

    with as_user_error():
        return write_policy(run, flag=flag, precision=precision, recall=recall, max_error=max_error, out=out)
