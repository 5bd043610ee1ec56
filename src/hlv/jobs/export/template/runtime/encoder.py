"""An encoder in ONNX. Its head and calibration are in the same graph, unless it reads windows or views."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from .tokens import Batch, Batches, Rows

_TOKENS = 256  # in a batch: few enough for its activations to stay in a core's cache


class Views:
    """Rows of texts to the wanted views by name, each [N, H]."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.batches, self.session = Batches(folder, settings, _TOKENS), _session(folder / "model.onnx")

    def __call__(self, rows: Rows, wanted: Sequence[str]) -> dict[str, np.ndarray]:
        with _threads() as pool:
            return self.batches.views(self.run, rows, wanted, pool.map)

    def run(self, batch: Batch) -> np.ndarray:
        return self.session.run(None, batch)[0]


class Member:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.encoder, self.views = Views(folder, settings), settings["views"]
        self.head = _session(folder / "head.onnx") if self.views else None

    def __call__(self, rows: Rows) -> np.ndarray:
        if self.head:
            vectors = np.hstack(list(self.encoder(rows, self.views).values()))
            return self.head.run(None, {"vectors": vectors})[0]
        with _threads() as pool:
            return self.encoder.batches.apply(self.encoder.run, rows, pool.map)


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core takes whole batches, and so never waits for another
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1))
