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
from hlv.config.composer import Composer, JobSettings
from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained
from hlv.models.spec import FOUR_BITS

# Seconds, as measured on a Xeon at 2.6 GHz. The GPU's speed is a guess at a modest one.
_START_AND_REPORT, _JOB, _FIT, _EPOCH, _STEP = 25, 0.8, 0.1, 0.015, 0.003
_VIEW = 8e-8  # for one annotator's probability of one class
_CORE_FLOPS, _GPU_FLOPS, _GPU_STEP = 60e9, 5e12, 0.04
_AFTER_PRUNING = 0.5
_LIBRARIES, _USABLE = 1e9, 0.8  # bytes; a share of the memory


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float  # at the peak
    fits: bool


@dataclass(frozen=True, eq=False)
class Estimator:
    corpus: Corpus
    hardware: Hardware
    composer: Composer

    def __call__(self, jobs: Sequence[JobSettings]) -> Cost:
        trials = jobs[0].hydra.sweeper.n_trials or 0
        runs: dict[str, set[int]] = {}  # each variant's seeds
        configs = {}
        for job in jobs:
            config = job.config
            seed = config.pop("seed")
            neural = not isinstance(settings.build(config, "method"), Baseline)
            variant = repr(config if neural else config["method"])
            runs.setdefault(variant, set()).add(seed)
            configs[variant] = config, neural

        fits = self.corpus.folds.count + 1 if self.corpus.folds else 1
        seconds, encodings = _START_AND_REPORT + 0.0, {}
        host, device = [0.0], [0.0]
        for variant, (config, neural) in configs.items():
            repeats = len(runs[variant])
            if neural:
                fit, needed = self._neural(config)
                repeats += round(trials * _AFTER_PRUNING)
                encodings[config["model"]["name"]] = self._forward(config["model"]) * self._items
                (host if self._on_cpu else device).append(needed)
            else:
                fit, needed = settings.build(config, "method").cost(self.corpus)
                fit *= self._share
                host.append(needed)
            seconds += repeats * (_JOB + fits * fit)
        peak = _LIBRARIES + max(host) + 20 * self._bytes.sum() + 200 * len(self.corpus.train.votes)
        has_room = peak < _USABLE * Hardware.detect("cpu").memory()
        has_room = has_room and max(device) < _USABLE * self.hardware.memory()
        return Cost(seconds + sum(encodings.values()), max(peak, *device), has_room)

    @property
    def _on_cpu(self) -> bool:
        return self.hardware.device.type == "cpu"

    @property
    def _items(self) -> int:
        return sum(map(len, self.corpus.splits.values()))

    @cached_property
    def _bytes(self) -> np.ndarray:
        """Of each training item's text."""
        rows = self.corpus.train.texts.rows()
        return np.array([len(" ".join(row).encode(errors="replace")) for row in rows])

    @property
    def _share(self) -> float:
        """Of the training items, in the average fit."""
        folds = self.corpus.folds
        return folds.count / (folds.count + 1) if folds else 1

    def _tokens(self, model: dict[str, Any]) -> np.ndarray:
        return np.minimum(self._bytes / 4 + 2, model["max_tokens"])

    def _forward(self, model: dict[str, Any]) -> float:
        """The seconds to encode one text."""
        flops = _CORE_FLOPS * torch.get_num_threads() ** 0.9 if self._on_cpu else _GPU_FLOPS
        return 2 * _shape(model["name"]).layers_weights * self._tokens(model).mean() / flops

    def _neural(self, config: settings.Config) -> tuple[float, float]:
        """The seconds of one fit, and its bytes."""
        model, shape = config["model"], _shape(config["model"]["name"])
        method = settings.build(config, "method")
        examples = len(method.examples(self.corpus)) * self._share
        steps = config["epochs"] * -(-examples // config["batch_size"])
        seconds = _FIT + config["epochs"] * _EPOCH + steps * _STEP
        if method.kind.annotators and self._on_cpu:
            views = len(self.corpus.annotators) * len(self.corpus.labels.classes)
            seconds += config["epochs"] * examples * views * _VIEW
        tokens = min(model["micro_batch_tokens"], config["batch_size"] * self._tokens(model).max())
        size = 4 if model["base_dtype"] == "float32" else 2
        weights = shape.weights * size - shape.layers_weights * (size - FOUR_BITS) * bool(model["quantize"])
        if model["freeze"]:
            return seconds, weights + shape.width * (100 * model["micro_batch_tokens"] + 16 * self._items)
        update = 2e-9 * shape.weights * (not model["lora"]) if self._on_cpu else _GPU_STEP
        seconds += 3 * config["epochs"] * examples * self._forward(model) + steps * update
        kept_layers = 2 if model["gradient_checkpointing"] else shape.layers
        return seconds, (
            weights if model["lora"] else 20 * shape.weights
        ) + 100 * tokens * shape.width * kept_layers


@dataclass(frozen=True)
class _Shape:
    width: int
    layers: int
    vocabulary: int

    @property
    def layers_weights(self) -> int:
        return 12 * self.layers * self.width**2

    @property
    def weights(self) -> int:
        return self.layers_weights + self.vocabulary * self.width


@cache
def _shape(name: str) -> _Shape:
    config = Pretrained.find(name).config
    return _Shape(config.hidden_size, config.num_hidden_layers, config.vocab_size)
