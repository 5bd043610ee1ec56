"""A variant is the runs that differ only in seed. A study is the variants that can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hlv.analysis.loading import Tested
from hlv.core.predictions import Predictions
from hlv.runs.kinds import Kind

_ROUNDING = 1e-5  # two probabilities that are closer than this are the same prediction


@dataclass(frozen=True, eq=False)
class Variant:
    """Runs that differ only in seed."""

    label: str  # its name in a report, which no other variant of the study has
    method: str
    model: str | None  # the encoder, if the method has one
    settings: Mapping[str, Any]  # by dotted name, such as `method.temperature`
    runs: tuple[Tested, ...]  # one for each seed, with its test predictions
    kind: Kind = field(default_factory=Kind)

    @property
    def has_views(self) -> bool:
        """Whether the variant predicts something else for some annotator than for the crowd."""
        for tested in self.runs:
            votes, for_crowd = tested.items.by_vote, tested.items.pred
            if votes and not np.allclose(votes.pred, for_crowd[votes.item], rtol=0, atol=_ROUNDING):
                return True
        return False

    @property
    def trained(self) -> bool:
        """Whether hlv made the predictions. `hlv score` imports those of other systems."""
        return self.recorded("steps") is not None

    @property
    def depends_on_seed(self) -> bool:
        """Whether another seed could give other predictions."""
        record = self.runs[0].run.record
        return not (record.get("deterministic") or record.get("machines_alone"))

    def on_dev(self, metric: str) -> float | None:
        """A score on the dev split, as the mean over seeds. None unless every run has it."""
        values: list[Any] = [tested.on_dev(metric) for tested in self.runs]
        return float(np.mean(values)) if values and None not in values else None

    def recorded(self, key: str) -> float | None:
        """A number from `run.json` or `scores.json`, as the mean over seeds. None unless every run has it."""
        values: list[Any] = [(tested.run.record | tested.run.scores).get(key) for tested in self.runs]
        known = values and all(isinstance(value, int | float) for value in values)
        return float(np.mean(values)) if known else None


@dataclass(frozen=True, eq=False)
class Study:
    """Variants with the same data, and the same test items, gold values and groups."""

    name: str
    variants: tuple[Variant, ...]
    repeated: int | None = None  # how many test texts are also in train; None if no run recorded that
    left_out: int = 0  # how many test items were dropped for that reason

    @property
    def tainted(self) -> bool:
        """Whether test texts that leaked from train had to be kept, as too few items would be left.

        Some benchmarks repeat texts on purpose, which is no leak.
        """
        leaked = bool(self.repeated) and not self.record.get("repeats_by_design")
        return leaked and not self.left_out

    @property
    def has_seeds(self) -> bool:
        """Whether any variant was run with more than one seed."""
        return any(len(variant.runs) > 1 for variant in self.variants)

    @property
    def runs(self) -> list[Tested]:
        """The runs of all variants."""
        return [tested for variant in self.variants for tested in variant.runs]

    @property
    def items(self) -> Predictions:
        """The test items, with their votes and groups: from a run that knows who voted, if any does."""
        each = [tested.items for tested in self.runs]
        return next((items for items in each if items.by_vote), each[0])

    @property
    def record(self) -> dict[str, Any]:
        """A `run.json`, for facts about the data. Those of the first release lack some, so they come last."""
        each = [tested.run.record for tested in self.runs]
        return next((record for record in each if "group_rule" in record), each[0])


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names of the settings on which several variants do not all agree."""
    keys = dict.fromkeys(key for one in settings for key in one)
    return [key for key in keys if len({repr(one.get(key)) for one in settings}) > 1]


def spelled(settings: Mapping[str, Any], keys: Sequence[str]) -> list[str]:
    """Some of a variant's settings as short words for a label, such as `temperature=0.5`."""
    words = []
    for key in keys:
        if key in settings and key != "fold_settings":
            value = f"{settings[key]:g}" if isinstance(settings[key], float) else settings[key]
            words.append(f"{key.removeprefix('method.')}={value}")
    return words
