"""An export's encoders in 8 bits, and what that costs on the run's own texts."""

from pathlib import Path
from typing import Any

import numpy as np

from hlv.config.run_data import read_again
from hlv.core.console import warn
from hlv.core.errors import HlvError
from hlv.core.votes import Texts
from hlv.jobs.export.checking import run_export
from hlv.report.prose.card import Loss
from hlv.runs.folder import Run
from hlv.scores.soft import SCORES, Items

_MOST = 1000  # texts on which the loss is measured


def shrink(folder: Path, settings: dict[str, Any], run: Run, probes: Texts) -> Loss:
    """Quantise in place. The loss is measured on test items, or on the probes if the data is gone."""
    from hlv.models.exporting.graphs import quantise

    try:
        texts, gold = _test_items(run)
    except HlvError as error:
        warn(f"The loss from int8 is measured on synthetic texts only, as the data is not at hand. {error}")
        texts, gold = probes, None
    shape = len(run.labels.classes), bool(settings["policy"])
    size, full = _bytes(folder), run_export(folder, texts, *shape)
    for member in settings["members"]:
        if member["kind"] == "encoder":
            quantise(folder / member["folder"] / "model.onnx")
    small = run_export(folder, texts, *shape)

    brier = None
    if gold is not None and not run.record.get("folds"):  # with folds, the model has trained on every item
        before, after = (
            float(SCORES["brier"](Items(run.labels, gold, o.probabilities))) for o in (full, small)
        )
        brier = before, after
    differences = np.abs(full.probabilities - small.probabilities)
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


def _test_items(run: Run) -> tuple[Texts, np.ndarray]:
    test = read_again(run).corpus.splits["test"]
    chosen = np.random.default_rng(0).permutation(len(test))[:_MOST].tolist()
    return test.texts.take(chosen), test.gold[chosen]


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
