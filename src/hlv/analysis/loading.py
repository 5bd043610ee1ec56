"""Finding run folders, and reading those that are whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hlv.analysis.significance import FEWEST_UNITS
from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.console import warn
from hlv.core.errors import InputError, listing
from hlv.core.predictions import Predictions
from hlv.core.traits import grouped
from hlv.runs.folder import Run
from hlv.runs.places import find_runs
from hlv.scores.summary import scores_of


@dataclass(frozen=True, eq=False)
class Tested:
    """A run with what it predicted for the test split."""

    run: Run
    items: Predictions
    probes: AnnotatorProbes | None = None

    def on_dev(self, metric: str) -> float | None:
        """The score on dev, if the run has one, without texts from train. It may be newer than the run."""
        run, key = self.run, f"dev/{metric}"
        leaked = run.record.get("dev_in_train") and not run.record.get("repeats_by_design")
        if (key in run.scores and not leaked) or not (run.folder / "predictions/dev.parquet").exists():
            return run.scores.get(key)
        try:
            items = run.predictions("dev")
        except InputError as error:
            warn(str(error))
            return None
        if leaked and items.in_train is not None and len((items := items.unseen()).ids) < FEWEST_UNITS:
            return None
        scores = scores_of(items)
        value = float(scores[metric](items)) if metric in scores else math.nan
        return value if math.isfinite(value) else None


def annotator_traits(runs: Sequence[Tested]) -> Mapping[str, np.ndarray]:
    """The traits behind each test vote, for runs on the same data. The first runs left numbers unbinned."""
    known = [(tested.run.config.get("data") or {}, tested.items.by_vote) for tested in runs]
    data, votes = max(known, key=lambda one: (bool(one[1]), "trait_bins" in one[0]))
    if votes is None or "trait_bins" in data:
        return votes.traits if votes else {}
    _, first, who = np.unique(votes.annotators, return_index=True, return_inverse=True)
    binned = grouped({trait: tuple(values[first]) for trait, values in votes.traits.items()})
    return {trait: np.array(values, object)[who] for trait, values in binned.items()}


def asked_of_reports(runs: Sequence[Tested], setting: str) -> Any:
    """One of the `report.*` settings, if the runs that have a value for it agree."""
    values = [(tested.run.config.get("report") or {}).get(setting) for tested in runs]
    stated = [value for value in values if value]
    return stated[0] if stated and all(value == stated[0] for value in stated) else None


def load(folders: Sequence[Path]) -> tuple[list[Tested], list[str]]:
    """The runs at or below these folders, and a sentence for each folder that had to be skipped."""
    found: dict[Path, Path] = {}
    skipped = []
    for root in folders:
        if not root.is_dir():
            raise InputError(f"{root} is not a folder. Name a run folder, or one above it such as `runs`.")
        below = find_runs(root)
        if not below:
            skipped.append(f"{root} holds no run folder.")
        found |= {folder.resolve(): folder for folder in below}
    runs = []
    for folder in found.values():
        try:
            run = Run.open(folder)
            runs.append(Tested(run, run.predictions(), run.annotator_probes()))
        except InputError as error:
            skipped.append(str(error))
    if not runs:
        causes = "\n".join(skipped[:5])
        raise InputError(
            f"No finished run was found below {listing(folders)}.\n{causes}\n"
            "Make runs with `hlv train` or `hlv score`; their `out` setting says where they go."
        )
    return runs, skipped
