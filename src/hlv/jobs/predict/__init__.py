"""Labelling new texts with a run's saved model. It imports only what that model and that request need."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.votes import Texts
from hlv.jobs.predict.items import items_from, needs_of
from hlv.models.base import Saved
from hlv.models.out_of_memory import memory_advice
from hlv.models.predictor import Predictor
from hlv.reading.output import check_destination
from hlv.runs.folder import Run
from hlv.runs.one_run import open_run

_SEAT = r"([^:]*:[^,]*|[^:]+),?"  # GROUP:WEIGHT, where a group's name may hold a comma


_WITHOUT_MEMORY = "Close other programs, or label the texts on a machine with more."


@memory_advice(_WITHOUT_MEMORY)
def label(folder: Path | str, texts: Any, **options: Any) -> pd.DataFrame:
    """Load a run's model, and give what `label_with` does."""
    run = open_run(folder)
    return label_with(run, Predictor.load(Saved.of(run)), texts, **options)


@memory_advice(_WITHOUT_MEMORY)
def load_whole(folder: Path | str) -> tuple[Run, Predictor]:
    """A run and its model, with every part in memory, so that predicting reads nothing more from the disk."""
    run = open_run(folder)
    predictor = Predictor.load(replace(Saved.of(run), resident=True))
    no_answer = np.eye(len(run.labels.classes) + 1)[-1:]
    machines = dict.fromkeys(predictor.model.machines, no_answer)
    if type(predictor.model).__module__.startswith("hlv."):  # a frozen encoder loads when it is first asked
        predictor.predict(Texts(*[["text"]] * predictor.fields, machines=machines))
    return run, predictor


@memory_advice(_WITHOUT_MEMORY)
def label_with(
    run: Run,
    predictor: Predictor,
    texts: Path | str | pd.DataFrame | Sequence[str] | Sequence[tuple[str, ...]],
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    annotator: str | None = None,
    jury: str | Mapping[str, float] | None = None,
    policy: Path | str | Mapping[str, Any] | None = None,
    votes: Path | str | pd.DataFrame | None = None,
    traits: str | Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """A row for each item: its `id`, its texts, and a column of probabilities for each class.

    `text` and `id` may name a table's columns. With a model of annotators, `annotator` gives one's view,
    and `jury` that of annotator groups with these weights. `votes` and `traits` describe a new person.
    A `policy` adds a `decision` column.
    """
    is_new_person = votes is not None or traits is not None
    views = [is_new_person, annotator is not None, jury is not None].count(True)
    if views > 1:
        raise InputError("Ask for one view: an annotator's, a jury's, or a new person's by votes and traits.")
    if policy is not None:
        from hlv.analysis.policies.stored import COLUMN, Policy  # slow to import

        checked_policy = Policy.read(policy, run)
        if views:
            raise InputError(
                "A policy's promise is for the crowd's view. Leave out the annotator, group, jury or person."
            )
    columns, needs = [text] if isinstance(text, str) else text, needs_of(run, predictor)
    ids, items = items_from(texts, needs, columns, id)

    if is_new_person:
        from hlv.jobs.predict.newcomer import newcomer, view_of

        person = newcomer(predictor, votes, traits, columns or needs.text_columns)
        probabilities = view_of(person, predictor, items)
    elif annotator is not None:
        probabilities = _annotators_view(run, predictor, items, annotator)
    elif jury is not None:
        probabilities = predictor.predict_jury(items, predictor.pool().group_weights(_seats(jury)))
    else:
        probabilities, _ = predictor.predict(items)
    if run.record["synthetic"]:
        note("This model was trained on synthetic data.")

    has_texts = needs.fields or any(items.first)
    described = {"id": ids, **(items.columns() if has_texts else {})}
    classes = run.labels.classes
    table: dict[str, Any] = {name: cells for name, cells in described.items() if name not in classes}
    table |= dict(zip(classes, probabilities.T, strict=True))
    if policy is not None:
        table[COLUMN] = checked_policy.decide(probabilities)
    return pd.DataFrame(table)


def check_output(folder: Path, out: Path, inputs: Mapping[str, Path | None]) -> None:
    """Refuse an `--out` that would destroy something. `inputs` are the command's files, by what they hold."""
    run = open_run(folder)
    files = list(inputs.items())
    for key in ("path", "item_file", "annotator_file", "machine_file"):
        named = run.config.get("data", {}).get(key) or []
        for one in named if isinstance(named, list) else [named]:
            files.append((f"which is the run's data.{key}", Path(one)))
    for what, file in files:
        if file and file.expanduser().resolve() == out.expanduser().resolve():
            raise InputError(f"--out would replace {out}, {what}. Choose another name.")
    check_destination(out, run.labels.classes)


def _annotators_view(run: Run, predictor: Predictor, items: Texts, annotator: str) -> np.ndarray:
    pool = predictor.pool()
    weights = pool.annotator_weights(annotator)
    if not weights @ pool.modelled:
        why = "had too few training votes for a view of their own"
        if run.config.get("data", {}).get("unseen_annotators"):
            why = f"was kept out by data.unseen_annotators, or {why}"
        note(f"This annotator {why}, so this is the crowd's view.")
    return predictor.predict_jury(items, weights)


def _seats(jury: str | Mapping[str, float]) -> Mapping[str, float]:
    """Each group's weight, from a mapping, one group's name, or `GROUP:WEIGHT,...`."""
    if isinstance(jury, str) and ":" not in jury:
        return {jury: 1.0}
    try:
        if isinstance(jury, str):
            given: list[Any] = [seat.rpartition(":")[::2] for seat in re.findall(_SEAT, jury.strip("{} "))]
        else:
            given = list(dict(jury).items())
        seats = {str(group).strip(): float(weight) for group, weight in given}
        if len(seats) == len(given):
            return seats
    except (TypeError, ValueError):
        pass
    raise InputError(f"Cannot read the jury {jury}. Give each group once, as in target:3,control:1.")
