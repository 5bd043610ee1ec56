"""The learning curve of one of a plan's encoders, whose vectors its jobs have left in the cache."""

from dataclasses import replace

import numpy as np

from hlv.analysis.learning_curve import FEWEST_ITEMS, learning_curve
from hlv.core.splits import units_of
from hlv.jobs.multirun.runner import Outcome
from hlv.jobs.sections import more_labels
from hlv.jobs.train.job import Job
from hlv.methods.stack import Stack
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.presets import frozen_spec
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec


def store_learning_curve(outcome: Outcome, hardware: Hardware) -> None:
    """Keep the curve beside the runs, where this report and every later one find it."""
    jobs = list(outcome.finished.values())
    job = next((job for job in jobs if _encoder_of(job)), jobs[0])
    train, spec, curve = job.data.corpus.train, _encoder_of(job), None
    unit = units_of(train)
    if spec and unit.max() + 1 >= FEWEST_ITEMS:
        encoder = FrozenEncoder(spec, Pretrained.find(spec.name), hardware, len(train.texts.fields))
        vectors = encoder.prepare(train.texts).values.detach()
        curve = learning_curve(train, vectors.numpy().astype(np.float64), unit)
    more_labels.store(curve, job.folder, job.data.corpus.hash)


def _encoder_of(job: Job) -> ModelSpec | None:
    """The job's own encoder, frozen, or a stack's first."""
    if job.spec:
        return replace(job.spec, freeze=True)
    stack = job.method
    if isinstance(stack, Stack) and (names := stack.encoder_names(job.data.corpus)):
        return replace(frozen_spec(names[0], stack.max_tokens, stack.long), pooling="mean")
    return None
