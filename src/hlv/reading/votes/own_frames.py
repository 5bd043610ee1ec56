"""Reading back a frame that `hlv.load_votes` made.

Its `attrs` hold what its cells cannot: under "labels", the classes in order and their kind; and under
"applied", the `data.*` settings with which the original file was read.
"""

from dataclasses import fields
from typing import Any

import numpy as np

from hlv.core.votes import field_columns
from hlv.reading.cells import key, number, parts, per_value
from hlv.reading.options import OFF, TableOptions, as_list
from hlv.reading.remarks import note
from hlv.reading.tables import CellTable


def restored(table: CellTable, options: TableOptions) -> tuple[CellTable, TableOptions]:
    """A frame from `load_votes` with a row per vote, and the settings that give back its corpus.

    Any other table, and its settings, are returned as they are.
    """
    if "labels" not in table.attrs or "label" not in table.frame:
        return table, options
    new = _new_settings(table, options)
    possible_texts = field_columns(len(table.columns))  # no frame has more fields than columns
    own: dict[str, Any] = {
        "text": [column for column in possible_texts if column in table.frame] or OFF,
        "label": "label",
        "id": "id" if "id" in table.frame else None,
    }
    if not new.keys() & {"label", "label_map", "classes"} and _has_original_classes(table):
        own |= table.attrs["labels"]
    return _with_row_per_vote(table), TableOptions(**own | new)


def _new_settings(table: CellTable, options: TableOptions) -> dict[str, Any]:
    """The settings that are meant for this frame.

    A run's stored settings describe the file that the frame came from. To apply a `label_map` of theirs
    again, or to look for that file's columns, would be wrong.
    """
    applied, new = table.attrs["applied"], {}
    for name in (field.name for field in fields(TableOptions)):
        if (value := getattr(options, name)) in (None, applied.get(name)):
            continue
        columns = as_list(value) if name in ("text", "label", "annotator", "id") else []
        if columns and not any(map(table.find, columns)):
            note(f"data.{name} names no column of a table that hlv.load_votes made, so its own is read.")
        else:
            new[name] = value
    if "label" not in new:  # the frame's own `label` is in the long layout
        new.pop("layout", None)
    return new


def _has_original_classes(table: CellTable) -> bool:
    """False if the user has relabelled the frame."""
    labels = table.attrs["labels"]
    cells = [cell for cell in table["label"].unique() if cell]
    used = [name for cell in cells for name in parts(cell, None)] if labels["multilabel"] else cells
    return set(map(key, used)) <= set(map(key, labels["classes"]))


def _with_row_per_vote(table: CellTable) -> CellTable:
    """`repeats` says how many times an annotator gave a vote. Each time gets its row back."""
    if "repeats" not in table.frame:
        return table
    repeats = per_value(table["repeats"], number, float).fillna(1).to_numpy(int)
    rows = np.repeat(np.arange(len(table)), repeats)
    return table.holding(table.frame.drop(columns="repeats").iloc[rows])
