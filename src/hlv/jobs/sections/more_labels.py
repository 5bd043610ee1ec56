"""Would more labels help? `hlv auto` measures that, and keeps the curve beside the data's runs."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from hlv.analysis.learning_curve import FEWEST_ITEMS, Curve
from hlv.analysis.results import Results
from hlv.core.console import warn
from hlv.core.files import write_json
from hlv.report.prose.learning_curve import QUESTION, answer
from hlv.report.render.drawing import style
from hlv.report.render.learning_curve import plot
from hlv.report.section import Section

_KEY = "more_labels"


def store(curve: Curve | None, run_folder: Path, data_hash: str) -> None:
    """None records that the curve could not be measured."""
    write_json(_file(run_folder, data_hash), {"curve": curve and asdict(curve)})


def sections(found: Sequence[Results]) -> list[Section]:
    runs = [tested.run for result in found for variant in result.study.variants for tested in variant.runs]
    files = (_file(run.folder, run.record["data_hash"]) for run in runs)
    if not (path := next((file for file in files if file.is_file()), None)):
        return []
    try:
        stored = json.loads(path.read_bytes())["curve"]
        curve = stored and Curve(**stored)
    except (ValueError, KeyError, TypeError):
        warn(f"{path} is damaged, so the report does not say whether more labels would help.")
        return []
    if curve is None:
        needs = f"an encoder, and {FEWEST_ITEMS} distinct items or clusters to learn from"
        return [Section(_KEY, None, QUESTION, [f"That cannot be judged: a learning curve needs {needs}."])]
    with style():
        figure = plot(curve)
    value = {"answer": curve.answer, "sentence": answer(curve), **asdict(curve)}
    picture = {"more_labels.png": lambda path: figure.savefig(path, dpi=160)}
    return [Section(_KEY, value, QUESTION, [answer(curve)], figures={"more-labels": figure}, files=picture)]


def _file(run_folder: Path, data_hash: str) -> Path:
    """A run folder is `<out>/<data>/<variant>/seed-N`."""
    return run_folder.parent.parent / f"more-labels-{data_hash}.json"
