"""The learning curve of one of a plan's encoders, whose vectors its jobs have left in the cache."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hlv.analysis.learning_curve import FEWEST_ITEMS, learning_curve
from hlv.core.splits import units_of
from hlv.jobs.multirun.runner import Outcome
from hlv.jobs.sections import more_labels
from hlv.jobs.train.job import Job
from hlv.methods.stack import Stack
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained
from hlv.runs.folder import Run


def store_learning_curve(outcome: Outcome, hardware: Hardware) -> None:
    """Keep the curve beside the runs, where this report and every later one find it."""
    stacks_first = sorted(outcome.finished.items(), key=lambda pair: not isinstance(pair[1].method, Stack))
    for folder, job in stacks_first:
        corpus = job.data.corpus
        unit = units_of(corpus.train)
        if unit.max() + 1 >= FEWEST_ITEMS and (vectors := _vectors(job, folder, hardware)) is not None:
            curve = learning_curve(corpus.train, vectors.astype(np.float64), unit)
            more_labels.store(curve, folder, corpus.hash)
            return
    more_labels.store(None, folder, corpus.hash)


def _vectors(job: Job, folder: Path, hardware: Hardware) -> np.ndarray | None:
    """Each training item's vector from the job's own encoder, or from the one that its stack weighs most."""
    corpus, method = job.data.corpus, job.method
    texts = corpus.train.texts
    if job.spec:
        spec = replace(job.spec, freeze=True)
        encoder = FrozenEncoder(spec, Pretrained.find(spec.name), hardware, len(texts.fields))
        return encoder.prepare(texts).values.detach().numpy()
    if isinstance(method, Stack) and (names := method.encoder_names(corpus)):
        shares = Run.open(folder).record["shares"]
        viewer = method.with_trainer(job.config.get("trainer", {})).viewer(max(names, key=shares.get))
        return viewer.views(texts, ["all.mean"])["all.mean"]
    return None
