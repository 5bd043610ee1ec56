"""An export's encoders in 8 bits, and what that costs on the run's own texts."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from hlv.config.run_data import read_again
from hlv.core.console import warn
from hlv.core.errors import HlvError
from hlv.core.votes import Texts
from hlv.jobs.export.checking import cause_of_failure, run_export
from hlv.models.exporting import quantising
from hlv.report.prose.card import Loss
from hlv.runs.folder import Run
from hlv.scores.soft import SCORES, Items

_MOST = 1000  # texts on which the loss is measured
_NOTABLE_ERROR = 0.25  # in one probability
_BROKEN_MEAN_ERROR = 0.15  # in each text's most changed probability; rounding alone gives about 0.03


def shrink(folder: Path, settings: dict[str, Any], run: Run, probes: Texts) -> Loss:
    """Quantise in place. The loss is measured on test items, or on the probes if the data is gone."""
    try:
        texts, gold = _test_items(run)
    except HlvError as error:
        warn(f"The loss from int8 is measured on synthetic texts only, as the data is not at hand. {error}")
        texts, gold = probes, None
    size, full = _bytes(folder), run_export(folder, settings, texts)
    for path in folder.rglob("model.onnx"):
        _quantise(path)
    small = run_export(folder, settings, texts)

    brier = None
    if gold is not None and not run.record.get("folds"):  # with folds, the model has trained on every item
        before, after = (
            float(SCORES["brier"](Items(run.labels, gold, o.probabilities))) for o in (full, small)
        )
        brier = before, after
    differences = np.abs(full.probabilities - small.probabilities)
    check_error(differences)
    answers = (run.labels.harden(output.probabilities) for output in (full, small))
    return Loss(
        texts=len(texts),
        synthetic=gold is None or run.record["synthetic"],
        mean=float(differences.mean()),
        largest=float(differences.max()),
        answers=int(np.not_equal(*answers).any(axis=1).sum()),
        decisions=int(np.sum(full.decisions != small.decisions)) if settings["policy"] else None,
        brier=brier,
        seconds=(full.seconds, small.seconds),
        bytes=(size, _bytes(folder)),
    )


def _quantise(path: Path) -> None:
    command = [sys.executable, "-P", quantising.__file__, str(path)]
    environment = {"ORT_DISABLE_TELEMETRY": "1", **os.environ}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise HlvError(f"The encoder could not be quantised ({cause_of_failure(done)}). Leave out --int8.")


def check_error(differences: np.ndarray) -> None:
    """`differences`, [N, K], are between the probabilities in int8 and in fp32."""
    typical, largest = differences.max(axis=1).mean(), differences.max()
    if not typical <= _BROKEN_MEAN_ERROR:
        raise HlvError(
            f"In int8 this model's probabilities move by {typical:.2f} on average, and by up to "
            f"{largest:.2f}, so no export was written. Leave out --int8."
        )
    if largest > _NOTABLE_ERROR:
        warn(f"In int8 one text's probability moves by {largest:.2f}. If that matters, leave out --int8.")


def _test_items(run: Run) -> tuple[Texts, np.ndarray]:
    test = read_again(run).corpus.splits["test"]
    chosen = np.random.default_rng(0).permutation(len(test))[:_MOST].tolist()
    return test.texts.take(chosen), test.gold[chosen]


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
