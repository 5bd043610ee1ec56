"""`hlv.export`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hlv.core.errors import as_user_error


def export(
    run: Path | str,
    out: Path | str,
    *,
    policy: Path | str | Mapping[str, Any] | None = None,
    int8: bool = False,
) -> Path:
    """Write a folder that labels texts without hlv or torch, with a model card.

    The folder appears only once its `predict.py` has given the run's own probabilities.

    Args:
        run: A run folder, as `train` returns it.
        out: Where the export goes: a new folder, or an empty one.
        policy: A policy that `decide` made for this run, or its file. It adds a `decision` to each text.
        int8: Whether to quantise the encoders. They get smaller and faster, and the card gives the loss.

    Returns:
        The export's folder.

    Example:
        >>> folder = hlv.export(run, "exported")  # doctest: +ELLIPSIS
        On 27 synthetic texts, predict.py gave the run's fp32 probabilities to within ...
        >>> (folder / "predict.py").is_file()
        True
    """
    from hlv.jobs.export import export as write_folder

    with as_user_error():
        return write_folder(run, out, policy=policy, int8=int8)
