"""The learning curve of a plan's first encoder, whose vectors its jobs have left in the cache."""

from dataclasses import replace

import numpy as np

from hlv.analysis.learning_curve import FEWEST_ITEMS, learning_curve
from hlv.core.splits import units_of
from hlv.jobs.multirun.runner import Outcome
from hlv.jobs.sections import more_labels
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained


def store_learning_curve(outcome: Outcome, hardware: Hardware) -> None:
    """Keep the curve beside the runs, where this report and every later one find it."""
    jobs = list(outcome.finished.values())
    job = next((job for job in jobs if job.spec), jobs[0])
    train, curve = job.data.corpus.train, None
    unit = units_of(train)
    if job.spec and unit.max() + 1 >= FEWEST_ITEMS:
        spec = replace(job.spec, freeze=True)
        encoder = FrozenEncoder(spec, Pretrained.find(spec.name), hardware, len(train.texts.fields))
        vectors = encoder.prepare(train.texts).values.detach()
        curve = learning_curve(train, vectors.numpy().astype(np.float64), unit)
    more_labels.store(curve, job.folder, job.data.corpus.hash)
