"""The record of the search that chose a variant's settings.

It lies beside the variant's runs and not in them, as it also holds for seeds that finished before the search,
and for those that are trained later from `best.yaml`.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from hlv.core.files import write_json
from hlv.runs.folder import Run

TUNING = "tuning.json"


@dataclass(frozen=True, kw_only=True)
class Tuning:
    study: str
    trials: int  # that used the budget, in each of the studies
    pruned: int
    failed: int
    studies: int  # more than one with folds, where each fold has its own
    space: Mapping[str, str]  # each searched setting's range, in words
    sampler: str  # the name of Optuna's class
    pruner: str | None
    objectives: list[str]  # scores on dev

    def save(self, variant: Path) -> None:
        write_json(variant / TUNING, asdict(self))

    @classmethod
    def of(cls, run: Run) -> "Tuning | None":
        try:
            recorded = json.loads((run.folder.resolve().parent / TUNING).read_bytes())
            return cls(**{field.name: recorded[field.name] for field in fields(cls)})
        except (OSError, ValueError, KeyError, TypeError):
            return None
