"""Reading back a frame that `hlv.load_votes` made, whose `attrs` hold what its cells cannot."""

from dataclasses import fields
from typing import Any

import numpy as np

from hlv.core.votes import field_columns
from hlv.reading.cells import key, number, parts, per_value
from hlv.reading.options import OFF, TableOptions, as_list
from hlv.reading.remarks import note
from hlv.reading.tables import CellTable


def restored(table: CellTable, options: TableOptions) -> tuple[CellTable, TableOptions]:
    """The table, and the settings that read it as it was made. Any other table stays as it is.

    A run's stored settings describe the file that the frame came from, so those have done their work.
    """
    if "labels" not in table.attrs or "label" not in table.frame:
        return table, options
    given = {field.name: getattr(options, field.name) for field in fields(TableOptions)}
    given = {
        name: value for name, value in given.items() if value not in (None, table.attrs["applied"].get(name))
    }
    for name in ("text", "label", "annotator", "id"):
        if as_list(given.get(name)) and not any(map(table.find, as_list(given[name]))):
            note(f"data.{name} names no column of a table that hlv.load_votes made, so its own is read.")
            del given[name]
    if "label" not in given:
        given.pop("layout", None)
    texts = [column for column in field_columns(len(table.columns)) if column in table.frame]
    own: dict[str, Any] = {
        "text": texts or OFF,
        "label": "label",
        "id": "id" if "id" in table.frame else None,
    }
    if not given.keys() & {"label", "label_map", "classes"}:
        classes = set(map(key, table.attrs["labels"]["classes"]))
        is_multilabel = table.attrs["labels"]["multilabel"]
        used = (parts(cell, None) if is_multilabel else [cell] for cell in table["label"].unique() if cell)
        if all(key(name) in classes for names in used for name in names):  # or else the user relabelled it
            own |= table.attrs["labels"]
    if "repeats" in table.frame:
        repeats = per_value(table["repeats"], number, float).fillna(1).to_numpy(int)
        table = table.holding(table.frame.drop(columns="repeats").iloc[np.repeat(range(len(table)), repeats)])
    return table, TableOptions(**own | given)
