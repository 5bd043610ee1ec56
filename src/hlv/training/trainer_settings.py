"""Checking the `trainer.*` settings. No torch, unless one of them is unknown."""

import inspect
from collections.abc import Mapping
from typing import Any

from hlv.core.errors import InputError, suggest

_PRECISIONS = ("auto", "bf16-mixed", "32-true")
_SHORT_FORMS = ("bf16", "32")
# The others are set from hlv's own settings, or would break exact batches or the choice of an epoch.
PASSED_ON = ("accelerator", "devices", "limit_train_batches", "deterministic", "detect_anomaly", "profiler")


def check_trainer(settings: Mapping[str, Any]) -> None:
    """All but the hardware, which on a cluster only the job itself can see."""
    allowed = ["precision", "num_nodes", *PASSED_ON]
    for key in settings.keys() - allowed:
        from lightning import Trainer

        known = key in inspect.signature(Trainer).parameters
        problem = "is set by hlv itself (see epochs, batch_size and optimizer)" if known else "is unknown"
        raise InputError(f"trainer.{key} {problem}. {suggest(key, allowed)}")
    if (precision := str(settings.get("precision", "auto"))) not in _PRECISIONS + _SHORT_FORMS:
        raise InputError(f"trainer.precision={precision} is not supported. {suggest(precision, _PRECISIONS)}")
    for key, things in (("limit_train_batches", "batches"), ("num_nodes", "machines")):
        if not (isinstance(number := settings.get(key, 1), int) and number > 0):
            raise InputError(f"trainer.{key}={number} is not allowed: it is a number of {things}.")
