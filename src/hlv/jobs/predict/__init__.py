"""Labelling new texts with a run's saved model."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.analysis.policies.stored import COLUMN, Policy
from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.core.hashing import text_id
from hlv.core.votes import Texts
from hlv.jobs.predict.newcomer import newcomer, view_of
from hlv.models.base import Saved
from hlv.models.hardware import memory_advice
from hlv.models.predictor import Predictor
from hlv.reading.cells import tidy
from hlv.reading.texts import read_texts
from hlv.runs.one_run import open_run

_SEAT = r"([^:]*:[^,]*|[^:]+),?"  # a group's name may hold a comma


@memory_advice("Close other programs, or label the texts on a machine with more.")
def label(
    folder: Path | str,
    texts: Path | str | pd.DataFrame | Sequence[str] | Sequence[tuple[str, str]],
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    annotator: str | None = None,
    jury: str | Mapping[str, float] | None = None,
    policy: Path | str | Mapping[str, Any] | None = None,
    votes: Path | str | pd.DataFrame | None = None,
    traits: str | Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """A row per text: its `id`, the `text`, and a column of probabilities per class.

    `text` and `id` may name a table's columns. With a model of annotators, `annotator` gives one's view,
    and `jury` that of annotator groups with these weights. `votes` and `traits` describe a new person.
    A `policy` adds a `decision` column.
    """
    run = open_run(folder)
    chosen = None if policy is None else Policy.read(policy, run)
    is_new = votes is not None or traits is not None
    if (views := is_new + (annotator is not None) + (jury is not None)) > 1:
        raise InputError("Ask for one view: an annotator's, a jury's, or a new person's by votes and traits.")
    if chosen and views:
        raise InputError(
            "A policy's promise is for the crowd's view. Leave out the annotator, group, jury or person."
        )
    predictor = Predictor.load(Saved.of(run))
    columns = [text] if isinstance(text, str) else text
    person = newcomer(predictor, votes, traits, columns) if is_new else None
    if isinstance(texts, Path | str | pd.DataFrame):
        source = Path(texts) if isinstance(texts, str) else texts
        ids, read = read_texts(source, columns, id, predictor.paired)
    elif text or id:
        raise InputError("`text` and `id` name the columns of a table. A list of texts has none.")
    else:
        ids, read = _from_memory(texts, predictor.paired)

    if person:
        probabilities = view_of(person, predictor, read)
    elif annotator is not None:
        weights = predictor.pool().annotator_weights(annotator)
        if not weights @ predictor.pool().modelled:
            why = "had too few training votes for a view of their own"
            if run.config.get("data", {}).get("unseen_annotators"):
                why = f"was kept out by data.unseen_annotators, or {why}"
            note(f"This annotator {why}, so this is the crowd's view.")
        probabilities = predictor.predict_jury(read, weights)
    elif jury is not None:
        probabilities = predictor.predict_jury(read, predictor.pool().group_weights(_seats(jury)))
    else:
        probabilities, _ = predictor.predict(read)
    if run.record["synthetic"]:
        note("This model was trained on synthetic data.")

    known = {"id": ids, **read.columns()}
    items = pd.DataFrame({name: values for name, values in known.items() if name not in run.labels.classes})
    table = pd.concat([items, pd.DataFrame(probabilities, columns=list(run.labels.classes))], axis=1)
    if chosen:
        table[COLUMN] = chosen.decide(probabilities)
    return table


def _from_memory(texts: Sequence[str] | Sequence[tuple[str, str]], paired: bool) -> tuple[list[str], Texts]:
    rows = [tuple(row) if isinstance(row, tuple | list) else (row,) for row in texts]
    if not rows:
        raise InputError("The list of texts is empty.")
    for at, row in enumerate(rows):
        if len(row) != 1 + paired or not all(isinstance(part, str) for part in row):
            wanted = "pairs of texts" if paired else "texts"
            raise InputError(f"This model takes a list of {wanted}, and texts[{at}] is not one.")
    rows = [tuple(map(tidy, row)) for row in rows]
    if blank := [at for at, row in enumerate(rows) if not row[0]]:
        warn(f"{len(blank):,} × blank text, first in texts[{blank[0]}]. Each is labelled as is.")
    return [text_id(*row) for row in rows], Texts(*map(list, zip(*rows, strict=True)))


def _seats(jury: str | Mapping[str, float]) -> Mapping[str, float]:
    """From a mapping, a group's name, or `GROUP:WEIGHT,...`."""
    try:
        if isinstance(jury, str) and ":" not in jury:
            return {jury: 1.0}
        listed = (
            [seat.rpartition(":")[::2] for seat in re.findall(_SEAT, jury.strip("{} "))]
            if isinstance(jury, str)
            else None
        )
        seats = {str(group).strip(): float(weight) for group, weight in listed or dict(jury).items()}  # type: ignore[arg-type]
        if len(seats) == len(listed or jury):
            return seats
    except (TypeError, ValueError):
        pass
    raise InputError(f"Cannot read the jury {jury}. Give each group once, as in target:3,control:1.")
