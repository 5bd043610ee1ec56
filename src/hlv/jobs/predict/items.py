"""What a user gives to be labelled, a file, a table or a list, as the items that a run's model reads."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.votes import Texts
from hlv.models.predictor import Predictor
from hlv.reading.cells import quoted, tidy
from hlv.reading.frames import as_dataframe
from hlv.reading.texts import Needs, hashed_ids, read_items
from hlv.runs.folder import Run

_FILE_NAME = re.compile(r"[^\s\0~][^\n\0]{0,200}\.[a-zA-Z]{2,7}")


def needs_of(run: Run, predictor: Predictor) -> Needs:
    data = run.config.get("data", {})
    # A run that does not record its columns still has them in its settings, if the user named them.
    named = run.record.get("text_columns") or data.get("text") or []
    columns = [named] if isinstance(named, str) else list(named)
    return Needs(
        fields=predictor.fields if predictor.model.reads_text else 0,
        text_columns=columns if len(columns) == predictor.fields else [],
        id_column=data["id"] if isinstance(data.get("id"), str) else None,
        machines=predictor.model.machines,
        labels=run.labels,
        label_map=data.get("label_map"),
    )


def items_from(
    given: Any, needs: Needs, text: Sequence[str] | None, id: str | None
) -> tuple[list[str], Texts]:
    """The items' ids and texts. `text` and `id` may name a table's columns."""
    given = as_dataframe(given)
    if isinstance(given, pd.DataFrame):
        return read_items(given, needs, text, id)
    if isinstance(given, str | os.PathLike):
        if isinstance(given, str) and not _names_a_file(given):
            raise InputError(f"There is no file named {quoted(given)}. To label one text, put it in a list.")
        return read_items(Path(given), needs, text, id)
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise InputError(f"The texts must be a list, a DataFrame or a file, not a {type(given).__name__}.")
    if text or id:
        raise InputError("`text` and `id` name the columns of a table. A list of texts has none.")
    needs.refuse_texts_alone()
    texts = _from_list(given, needs)
    return hashed_ids(texts), texts


def _names_a_file(given: str) -> bool:
    """Whether it does, or was meant to. Unlike a Path's methods, these functions take any text."""
    path = os.path.expanduser(given)  # noqa: PTH111
    without_sheet = path.rpartition(":")[0]
    return os.path.exists(path) or os.path.isfile(without_sheet) or bool(_FILE_NAME.fullmatch(path))  # noqa: PTH110, PTH113


def _from_list(given: Iterable[Any], needs: Needs) -> Texts:
    rows = [tuple(row) if isinstance(row, tuple | list | np.ndarray) else (row,) for row in given]
    if not rows:
        raise InputError("The list of texts is empty.")
    for place, row in enumerate(rows):
        if len(row) != needs.fields or not all(isinstance(field, str) for field in row):
            raise InputError(f"This model takes a list of {needs.describe()}, and texts[{place}] is not one.")
    rows = [tuple(map(tidy, row)) for row in rows]
    if blank := [place for place, row in enumerate(rows) if not any(row)]:
        warn(f"{len(blank):,} × blank text, first in texts[{blank[0]}]. Each is labelled as is.")
    return Texts(*map(list, zip(*rows, strict=True)))
