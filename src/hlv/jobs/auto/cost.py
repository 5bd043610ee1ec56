"""What a multirun will take in time and memory, from the sizes of its data and models.

Nothing is timed, so the same command always makes the same plan, and resumes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch

from hlv.config import settings
from hlv.config.composer import JobSettings
from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.methods.stack import Stack
from hlv.methods.stack.encoders import reads_each_field
from hlv.methods.taught import Taught, lessons
from hlv.models.hardware import Hardware
from hlv.models.hub import download_bytes
from hlv.models.pretrained import Pretrained, fetching
from hlv.models.spec import FOUR_BITS
from hlv.models.truncation import MOST_WINDOWS

# Seconds, as measured on a Xeon at 2.6 GHz. The GPU's speed is a guess at a modest one.
_START_AND_REPORT = 20
_JOB, _FIT, _EPOCH, _STEP = 0.8, 0.1, 0.015, 0.003  # the fixed cost of each
_ANNOTATORS_CLASS = 8e-8  # for one annotator's probability of one class
_UPDATING_A_WEIGHT, _GPU_STEP = 2e-9, 0.04
_CORE_FLOPS, _GPU_FLOPS = 60e9, 5e12
_TRAINING_PASSES = 3  # a step's cost, in forward passes
_AFTER_PRUNING = 0.5  # of a sweep's trials, in whole runs

# Bytes.
_LIBRARIES, _A_CHARACTER, _A_VOTE, _A_TOKEN = 1e9, 20, 200, 4
_A_TUNED_WEIGHT = 20  # with its gradient, the optimiser's two moments and the best epoch's copy
_AN_ACTIVATION = 100  # all that one layer keeps for one token and one dimension
_A_CACHED_NUMBER = 16  # with its copies
_USABLE = 0.8  # a share of the memory


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float  # at the peak
    fits: bool
    encoders: tuple[str, ...]  # the hub names or folders of all that it loads


@dataclass(frozen=True, eq=False)
class Estimator:
    corpus: Corpus
    hardware: Hardware

    def __call__(self, jobs: Sequence[JobSettings], seeds: int = 1) -> Cost:
        """The cost of these jobs, with each that has a training loop repeated for that many seeds."""
        trials = jobs[0].hydra.sweeper.n_trials or 0
        fits = self.corpus.folds.count + 1 if self.corpus.folds else 1
        seconds, host, device = float(_START_AND_REPORT), [0.0], [0.0]
        encodings: dict[str, float] = {}  # the seconds of each encoder, whose vectors all jobs share
        baselines = set()
        for config in (job.config for job in jobs):
            method, model = settings.build(config, "method"), config["model"]
            if not isinstance(method, Baseline):
                fit, needed = self._neural(config)
                seconds += (seeds + round(trials * _AFTER_PRUNING)) * (_JOB + fits * fit)
                encodings.setdefault(model["name"], self._forward(model["name"], model) * self._items)
                (host if self._on_cpu else device).append(needed)
            elif repr(method) not in baselines:
                baselines.add(repr(method))
                fit, needed = method.cost(self.corpus)
                seconds += _JOB + fits * fit * self._share
                names = method.encoder_names(self.corpus) if isinstance(method, Stack) else []
                taught = len(lessons(self.corpus)) if isinstance(method, Taught) else 0
                for name in names:
                    passes = self._forward(name, config["method"], each_field=reads_each_field(name))
                    encodings[name] = max(encodings.get(name, 0), passes * (self._items + taught))
                host.append(needed + sum(4 * _shape(name).weights for name in names))
        data = _A_CHARACTER * self._bytes.sum() + _A_VOTE * len(self.corpus.train.votes)
        peak = _LIBRARIES + max(host) + data
        has_room = peak < _USABLE * Hardware.detect("cpu").memory()
        has_room = has_room and max(device) < _USABLE * self.hardware.memory()
        return Cost(seconds + sum(encodings.values()), max(peak, *device), has_room, tuple(encodings))

    @property
    def tokens_of_items(self) -> np.ndarray:
        """A rough count of each training item's tokens, in all its fields, before any are cut."""
        return self._bytes.sum(axis=1) / _A_TOKEN + 2

    @property
    def _on_cpu(self) -> bool:
        return self.hardware.device.type == "cpu"

    @property
    def _items(self) -> int:
        return sum(map(len, self.corpus.splits.values()))

    @cached_property
    def _bytes(self) -> np.ndarray:
        """The size of each field of each training item, [items, fields]."""
        rows = self.corpus.train.texts.rows()
        return np.array([[len(text.encode(errors="replace")) for text in row] for row in rows])

    @property
    def _share(self) -> float:
        """The share of the training items that the average fit learns from."""
        folds = self.corpus.folds
        return folds.count / (folds.count + 1) if folds else 1

    def _tokens(self, reading: dict[str, Any], each_field: bool = False) -> np.ndarray:
        """How many tokens are read of each item, under the settings `max_tokens` and `long`."""
        most = reading["max_tokens"] * (MOST_WINDOWS if reading["long"] == "windows" else 1)
        tokens = self.tokens_of_items.clip(max=most)
        if each_field and self.corpus.field_count > 1:
            return tokens + (self._bytes / _A_TOKEN + 2).clip(max=most).sum(axis=1)
        return tokens

    def _forward(self, name: str, reading: dict[str, Any], each_field: bool = False) -> float:
        """The seconds to encode one item."""
        flops = _CORE_FLOPS * torch.get_num_threads() ** 0.9 if self._on_cpu else _GPU_FLOPS
        return 2 * _shape(name).layers_weights * self._tokens(reading, each_field).mean() / flops

    def _neural(self, config: settings.Config) -> tuple[float, float]:
        """The seconds of one fit, and its bytes."""
        model, shape = config["model"], _shape(config["model"]["name"])
        method, epochs = settings.build(config, "method"), config["epochs"]
        examples = len(method.examples(self.corpus)) * self._share
        steps = epochs * np.ceil(examples / config["batch_size"])
        seconds = _FIT + epochs * _EPOCH + steps * _STEP
        if method.kind.annotators and self._on_cpu:
            outputs = len(self.corpus.annotators) * len(self.corpus.labels.classes)
            seconds += epochs * examples * outputs * _ANNOTATORS_CLASS

        size = 4 if model["base_dtype"] == "float32" else 2
        weights: float = shape.weights * size
        if model["quantize"]:
            weights -= shape.layers_weights * (size - FOUR_BITS)
        if model["freeze"]:
            numbers = _AN_ACTIVATION * model["micro_batch_tokens"] + _A_CACHED_NUMBER * self._items
            return seconds, weights + shape.width * numbers

        update = _GPU_STEP
        if self._on_cpu:
            update = 0 if model["lora"] else _UPDATING_A_WEIGHT * shape.weights
        seconds += _TRAINING_PASSES * epochs * examples * self._forward(model["name"], model) + steps * update
        tokens = min(model["micro_batch_tokens"], config["batch_size"] * self._tokens(model).max())
        kept_layers = 2 if model["gradient_checkpointing"] else shape.layers
        if not model["lora"]:
            weights = _A_TUNED_WEIGHT * shape.weights
        return seconds, weights + _AN_ACTIVATION * tokens * shape.width * kept_layers


@dataclass(frozen=True)
class _Shape:
    """A transformer's sizes."""

    width: int
    layers: int
    vocabulary: int

    @property
    def layers_weights(self) -> int:
        return 12 * self.layers * self.width**2  # four square matrices for attention, and eight after it

    @property
    def weights(self) -> int:
        return self.layers_weights + self.vocabulary * self.width


@cache
def _shape(name: str) -> _Shape:
    config = Pretrained.find(name).config
    return _Shape(config.hidden_size, config.num_hidden_layers, config.vocab_size)


def bytes_to_download(name: str) -> int:
    """The size of an encoder's weights, or 0 if they are here. Raises InputError if they cannot be had."""
    with fetching(name):
        return download_bytes(name)
