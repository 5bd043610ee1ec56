"""The search for slices in a run's data, for `hlv review` and for the count on a report's first screen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hlv.analysis.review.slices import FEWEST_ITEMS, Candidates, Slice, find_slices, searchable
from hlv.analysis.words import Words
from hlv.config.run_data import read_again
from hlv.core.console import quietly
from hlv.core.errors import InputError
from hlv.jobs.review.gathering import OutOfSample, out_of_sample
from hlv.models.hub import is_downloaded
from hlv.models.presets import frozen_spec
from hlv.reading.sets.download import only_local
from hlv.runs.folder import Run

_USUAL_ENCODER = "minilm"
_MOST_FOR_THE_USUAL_ENCODER = 10_000  # items; more would add minutes to a run that took seconds


def search(
    covered: OutOfSample, encoder: str | None = None, trainer: Mapping[str, Any] | None = None
) -> list[Slice]:
    """By words, by topics of the words and, given an encoder's name, by topics of its vectors."""
    if not searchable(covered.errors):
        return []
    vectors: list[np.ndarray] = []
    if encoder:
        from hlv.models.views import Viewer  # which loads torch

        vectors += Viewer.named(encoder, trainer=trainer).views(covered.texts, ["all.mean"]).values()
    candidates = Candidates.of(Words.of(covered.texts.rows()), vectors)
    return find_slices(covered.errors, candidates, covered.clusters)


def encoder_for(run: Run, items: int) -> str | None:
    """The run's own encoder, or else the usual one, if it is on this machine. A review downloads nothing.

    A model that was tuned through adapters is too large to run for this alone.
    """
    model = run.config.get("model") or {}
    own = [model["name"]] if model and not model.get("lora") else run.config["method"].get("encoders")
    names = [frozen_spec(name).name for name in own or [] if isinstance(name, str)]
    if items <= _MOST_FOR_THE_USUAL_ENCODER:
        names.append(frozen_spec(_USUAL_ENCODER).name)
    return next(filter(is_downloaded, names), None)


def count_slices(run: Run) -> int | None:
    """How many slices a search without an encoder finds. It prints and downloads nothing.

    None where no search is possible: the data is gone or has no texts, or too few items have two votes.
    """
    if sum(run.record["items"].get(split, 0) for split in ("dev", "test")) < FEWEST_ITEMS:
        return None
    try:
        with quietly(), only_local():
            corpus = read_again(run).corpus
            covered = out_of_sample(run, corpus)
    except InputError:
        return None
    return len(search(covered)) if corpus.has_texts and searchable(covered.errors) else None
