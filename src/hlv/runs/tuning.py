"""The record of the search that chose a variant's settings.

It lies beside the variant's runs and not in them, as it also holds for seeds that finished before the search.
The study's folder has it too, for the runs that are trained elsewhere from `best.yaml`.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

import pandas as pd
import yaml

from hlv.core.files import write_json
from hlv.runs.folder import Run, read_mapping
from hlv.runs.identity import flatten, slug
from hlv.runs.places import out_of

TUNING = "tuning.json"


@dataclass(frozen=True, kw_only=True)
class Tuning:
    study: str
    trials: int  # that used the budget, in each of the studies
    pruned: int
    failed: int
    studies: int  # more than one with folds, where each fold has its own
    space: Mapping[str, str]  # each searched setting's range, in words
    sampler: str | None  # the name of Optuna's class
    pruner: str | None
    objectives: list[str]  # scores on dev
    variants: list[str] = field(default_factory=list)  # the ids of those that it was made for
    borrowed: bool = False  # whether it was made for other code, data or settings than these runs have

    def save(self, folder: Path) -> None:
        write_json(folder / TUNING, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "Tuning | None":
        """The record in a variant's or a study's folder."""
        recorded = read_mapping(folder / TUNING)
        known = {one.name for one in fields(cls)} & recorded.keys()
        try:
            return cls(**{name: recorded[name] for name in known})
        except TypeError:  # there is no record, or it lacks a field
            return None

    @classmethod
    def of(cls, run: Run) -> "Tuning | None":
        return cls.read(run.folder.resolve().parent) or _from_earlier_study(run)


def _from_earlier_study(run: Run) -> Tuning | None:
    """An earlier release's study has only its trials and its best settings, which may be this run's."""
    if "finished" in run.record or not (out := out_of(run.folder)):  # only later runs have that key
        return None
    settings = flatten(run.config)
    name = slug("-".join(filter(None, (run.record[key] for key in ("data", "method", "model")))))
    for table in sorted(out.glob(f"studies/*{name}-{'[0-9a-f]' * 8}/trials.csv")):
        with suppress(OSError, ValueError, KeyError, TypeError, yaml.YAMLError):
            trials = pd.read_csv(table, dtype=str, keep_default_na=False)
            searched = [column for column in trials if column in settings]
            objectives = [column for column in trials if column.startswith("dev/")]
            own = {f"{key}={'null' if settings[key] is None else repr(settings[key])}" for key in searched}
            if own and any(
                own <= set(yaml.safe_load(best.read_bytes())) for best in table.parent.glob("*.yaml")
            ):
                return Tuning(
                    study=table.parent.name,
                    trials=len(trials),
                    pruned=int((trials["state"] == "pruned").sum()),
                    failed=int((trials["state"] == "failed").sum()),
                    studies=run.record.get("folds", 0) + 1,
                    space=dict.fromkeys(searched, "range not recorded"),
                    sampler=None,
                    pruner=None,
                    objectives=[column.removeprefix("dev/") for column in objectives],
                )
    return None
