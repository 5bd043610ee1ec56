"""From a file of votes to a verdict: audit it, choose a multirun, say which, and run it.

What needs torch is imported once the settings have been read, so that a misspelt one does not wait for it.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from hlv.config import settings
from hlv.config.data import for_reading, naming_file, open_data, unread_data
from hlv.core.console import messages, note
from hlv.core.errors import InputError
from hlv.core.files import replacing, write_json
from hlv.core.hashing import digest
from hlv.jobs.audit import audit
from hlv.jobs.auto.words import jobs_of, key_of
from hlv.jobs.multirun.launch import launch
from hlv.reading.files import read_table

if TYPE_CHECKING:
    from hlv.jobs.auto.cost import Estimator
    from hlv.jobs.auto.plan import Plan

_PLANNED = ("method", "model.lora", "sweeps", "hydra")  # which may make sense only beside the plan's words


def auto(source: Path | str | pd.DataFrame | None, words: Sequence[str], votes: pd.DataFrame | None) -> Any:
    """The content of `report.json`."""
    plan, estimate = make_plan(source, words, votes)

    from hlv.jobs.auto.more_labels import more_labels
    from hlv.jobs.auto.plan import with_encoder

    launch(["-m", *plan.words])
    folder = Path(settings.compose(jobs_of(plan.words)[0])["out"]).expanduser() / "report"
    report = json.loads((folder / "report.json").read_bytes())
    report["more_labels"] = more_labels(with_encoder(plan.words), estimate.corpus, estimate.hardware, folder)
    write_json(folder / "report.json", report)
    return json.loads((folder / "report.json").read_bytes())


def make_plan(
    source: Path | str | pd.DataFrame | None, words: Sequence[str], votes: pd.DataFrame | None = None
) -> tuple[Plan, Estimator]:
    """Audit the data, choose the plan, and print both."""
    if isinstance(source, str) and "=" in source and not Path(source).exists():
        words, source = [source, *words], None
    if not all(isinstance(one, str) for one in words):
        raise InputError("After the file or DataFrame, each setting is a KEY=VALUE string of its own.")
    given = [one for one in words if key_of(one) != "time"]
    seconds = _seconds([one.partition("=")[2] for one in words if key_of(one) == "time"])
    given = [*_data_words(source, votes, settings.expand(given)), *given]
    unplanned = [one for one in jobs_of(given)[0] if not key_of(one).startswith(_PLANNED)]
    unread_data(for_reading(settings.compose(unplanned)))

    from hlv.jobs.auto.announcing import announce
    from hlv.jobs.auto.cost import Estimator
    from hlv.jobs.auto.plan import choose, choose_folds
    from hlv.models.language import language_of
    from hlv.training.trainer import check_trainer, find_hardware

    config = settings.compose([one for one in unplanned if not key_of(one).startswith("model")])
    data = unread_data(config)
    data = data.in_folds(choose_folds(config, data, given))
    found, language = audit(data.corpus), language_of(data.corpus)
    check_trainer(config["trainer"])
    estimate = Estimator(data.corpus, find_hardware(config["trainer"])[0])
    plan = choose(estimate, found, language, given, seconds)
    announce(plan, estimate, found, language, seconds)
    return plan, estimate


def _seconds(times: list[str]) -> float | None:
    if not times or times[-1] == "null":
        return None
    text = times[-1].strip("'\"")
    span = pd.to_timedelta(text + "s" * text[-1:].isdigit(), errors="coerce")
    if not span > pd.Timedelta(0):
        raise InputError(f"time={text} is not a length of time. Write it as time=90s, time=10m or time=2h.")
    return span.total_seconds()


def _data_words(source: Any, votes: Any, given: Sequence[str]) -> list[str]:
    if source is not None and votes is not None:
        raise InputError("Give the votes once: as a file, as a DataFrame, or in votes=.")
    if isinstance(source, Path | str):
        return naming_file(source, given)
    if (frame := source if votes is None else votes) is not None:
        return naming_file(_saved(frame, given), given)
    if "data" not in map(key_of, given):
        raise InputError("Name a file of votes, as in `hlv auto votes.csv`, or a data set, as in data=demo.")
    return []


def _saved(frame: pd.DataFrame, given: Sequence[str]) -> Path:
    """Jobs may run in other processes, and later commands need the data, so a DataFrame becomes a file."""
    with messages.capture():  # the file is described when it is read
        config, _ = open_data([one for one in given if key_of(one).startswith(("data", "out", "-"))], frame)
        cells = read_table(frame).frame
    name = digest([list(cells), pd.util.hash_pandas_object(cells, index=False).tolist()], 8)
    if not (path := Path(config["out"]).expanduser() / f"votes-{name}.parquet").exists():
        with replacing(path) as partial:
            cells.to_parquet(partial, index=False)
    note(f"The DataFrame, texts included, is kept as {path} for the jobs to read.")
    return path
