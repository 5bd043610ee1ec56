"""The mean of the predictions of finished runs on the same data: other seeds, methods or models."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.console import note, warn
from hlv.core.errors import InputError, listing
from hlv.core.hashing import digest
from hlv.core.votes import ANONYMOUS, Corpus
from hlv.methods.baseline import Baseline
from hlv.models.average import Average
from hlv.models.base import Saved
from hlv.runs.folder import Run
from hlv.runs.kinds import Kind
from hlv.runs.places import find_runs
from hlv.runs.versions import of_edited_methods


@dataclass(frozen=True, kw_only=True)
class Ensemble(Baseline):
    kind = Kind("averages the predictions of several runs", members=True)
    reads_text = False

    runs: str | list[str]
    of: list[str] | None = None  # the methods whose runs are members

    def accepts(self, method: str, kind: Kind) -> bool:
        """Whether a run of this method is a member. One that ignores the text joins only if `of` names it."""
        if kind.members:
            return False
        if self.of is not None:
            return method in self.of
        return kind.in_ensembles and not kind.trivial

    @cached_property
    def _found(self) -> dict[str, list[Run]]:
        roots = [self.runs] if isinstance(self.runs, str) else self.runs
        return {root: _with_models(root) for root in roots}

    def _members(self, corpus: Corpus) -> dict[str, Run]:
        """By a name that stays the same if their folders move."""
        members: dict[str, Run] = {}
        for root, runs in self._found.items():
            own = self._accepted([run for run in runs if run.record["data_hash"] == corpus.hash], root)
            if len(own) < (2 if len(self._found) == 1 else 1):
                raise InputError(
                    f"method={self.name} averages two or more finished runs on this data, and {root} has "
                    f"{len(own)}. Train them first with the same `data` and `folds`, or set method.runs."
                )
            members |= {run.name: run for run in own}
        return dict(sorted(members.items()))

    def _accepted(self, runs: list[Run], root: str) -> list[Run]:
        """Those of the runs at or below `root` that are members."""
        single = [run for run in runs if not run.kind.members]
        if self.of is None:
            named_itself = [run.folder for run in single] == [Path(root).expanduser()]
            # Format 1 holds ensembles with trivial members. Their command must still find them finished.
            finished = [set(run.record["members"]) for run in runs if run.record["method"] == self.name]
            if named_itself or {run.name for run in single} in finished:
                return single
        return [run for run in single if self.accepts(run.record["method"], run.kind)]

    def identify(self, config: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
        """Its members, wherever they are. It has one seed, as copies of it would hide the members' noise."""
        if corpus.folds and config["calibrate"]:
            warn(f"With folds, method={self.name} has no dev items to calibrate on; only its members can be.")
            config = config | {"calibrate": False}
        members = self._members(corpus)
        counts = Counter(run.record["method"] for run in members.values())
        runs = f"{'+'.join(f'{n}×{method}' for method, n in counts.items())}#{digest(list(members), 6)}"
        return config | {"method": config["method"] | {"runs": runs}, "seed": 0}

    def fit(self, corpus: Corpus, seed: int) -> Average:
        members = self._members(corpus)
        note(f"Averaging {len(members)} runs: {listing(members)}")
        return Average([Saved.of(run) for run in members.values()])

    def out_of_fold(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, AnnotatorProbes | None]:
        """The members' saved models have seen every item, so it is their folds' predictions that count."""
        members = self._members(corpus).values()
        each, votes = [run.predictions() for run in members], corpus.train.votes
        crowd = np.mean([items.pred for items in each], axis=0)
        views = crowd[votes.item]
        if own := [items.by_vote.pred for items in each if items.by_vote]:
            views[votes.annotator != ANONYMOUS] = np.mean(own, axis=0)
        return crowd, views, AnnotatorProbes.mean([run.annotator_probes() for run in members])

    def record(self, corpus: Corpus) -> dict[str, Any]:
        members = self._members(corpus)
        totals = {
            key: sum(run.record[key] for run in members.values()) for key in ("steps", "examples", "seconds")
        }
        most_cut = max((run.record for run in members.values()), key=lambda own: own.get("cut_texts", 0))
        cuts = {key: most_cut[key] for key in ("cut_texts", "cut_at") if key in most_cut}
        return totals | cuts | {"members": list(members)}


def _with_models(root: str) -> list[Run]:
    runs = []
    for folder in find_runs(Path(root).expanduser()):
        try:
            run = Run.open(folder)
            Saved.folder_of(run)
            runs.append(run)
        except InputError as error:
            warn(f"Not averaged: {error}")
    superseded = of_edited_methods(runs)
    for reason in dict.fromkeys(superseded.values()):
        warn(f"Not averaged: {reason}")
    return [run for run in runs if run not in superseded]
