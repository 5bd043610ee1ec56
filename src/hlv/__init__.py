"""Train on annotators' disagreement, and find out whether the model is fair.

The names here, in `hlv.metrics` and in `hlv.extend` are the public API. Every other module is private.
"""

from importlib import import_module
from types import ModuleType

import hlv.runs  # noqa: F401  # first, so that the function of that name takes the subpackage's place
from hlv.api.check import check
from hlv.api.compare import compare
from hlv.api.data import audit, load_votes
from hlv.api.decide import decide
from hlv.api.export import export
from hlv.api.predict import load, predict
from hlv.api.review import review
from hlv.api.runs import runs
from hlv.api.score import score
from hlv.api.training import auto, multirun, train
from hlv.api.vet import vet
from hlv.core.errors import HlvError, InputError

__all__ = [
    "HlvError",
    "InputError",
    "audit",
    "auto",
    "check",
    "compare",
    "decide",
    "export",
    "load",
    "load_votes",
    "multirun",
    "predict",
    "review",
    "runs",
    "score",
    "train",
    "vet",
]


def __getattr__(name: str) -> ModuleType:
    """These load torch, so they are imported on first use."""
    if name in ("extend", "metrics"):
        return import_module(f"hlv.{name}")
    raise AttributeError(f"module 'hlv' has no attribute {name!r}")
