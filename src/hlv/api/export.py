"""`hlv.export`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    pass


def export(
    run: Path | str,
    out: Path | str,
    *,
    policy: Path | str | Mapping[str, Any] | None = None,
    int8: bool = False,
) -> Path:
    """Write a folder that labels texts without hlv or torch, and return it."""
    from hlv.jobs.export import export as write_folder

    with as_user_error():
        return write_folder(run, out, policy=policy, int8=int8)
