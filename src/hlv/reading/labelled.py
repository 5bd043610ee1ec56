"""Tables with one label for each row: another system's decisions, or one person's own votes."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.console import note, warn
from hlv.core.errors import InputError, suggest
from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts, field_columns
from hlv.reading.cells import key, parts, quoted
from hlv.reading.columns import ANNOTATOR, ID, LABEL, find_texts, read_ids, read_text, usual
from hlv.reading.files import read_table
from hlv.reading.nested import unnest
from hlv.reading.output import unescape
from hlv.reading.tables import CellTable, shown


def hard_labels(table: CellTable, column: str, labels: LabelSpace) -> np.ndarray:
    """1 for each class that a row names, [rows, K]. Several are a list, or are joined by `|`, `;` or `,`."""
    positions = {key(name): k for k, name in enumerate(labels.classes)}
    codes, cells = pd.factorize(table[column])
    values = np.zeros((len(cells), len(positions)))
    for code, cell in enumerate(map(unescape, cells)):
        is_one = key(cell) in positions or not labels.multilabel
        for name in [cell] if is_one else parts(cell if cell[:1] == "[" else re.sub("[;,]", "|", cell), "|"):
            if key(name) not in positions:
                for_none = " For no class, write []." if labels.multilabel else ""
                raise InputError(
                    f"{table.where((codes == code).argmax())}: {column} is {quoted(cell)}, which is not a "
                    f"class. {suggest(name, labels.classes)}{for_none}"
                )
            values[code, positions[key(name)]] = 1
    return values[codes]


def read_own_votes(
    source: Path | pd.DataFrame, labels: LabelSpace, fields: int, text: Sequence[str] | None = None
) -> tuple[Texts, np.ndarray]:
    """The M texts that one person voted on, in a fixed order, and their choices, [M, V].

    `text` names the columns of the texts to label, which this table may share.
    """
    table = unnest(read_table(source))
    label_columns, annotator = usual(table.columns, LABEL), usual(table.columns, ANNOTATOR)[:1]
    others = [c for c in table.columns if c not in (*label_columns, *annotator, *usual(table.columns, ID))]
    try:
        (label,) = label_columns
        shared = [column for column in map(table.find, text or ()) if column]
        own = [column for column in map(table.find, field_columns(fields)) if column]
        columns = (
            shared
            if len(shared) == fields
            else own
            if len(own) == fields
            else find_texts(table, others, fields > 1)
        )
        if len(columns) != fields:
            raise ValueError(columns)
    except (ValueError, InputError):
        wanted = ", ".join(f"`{column}`" for column in field_columns(fields)) + " and `label`"
        raise InputError(
            f"{table.name} needs the columns {wanted}, with a row for each of the person's votes. "
            f"It has {shown(table.columns)}."
        ) from None
    if annotator and (people := len(set(read_ids(table, annotator[0])) - {""})) > 1:
        raise InputError(
            f"{table.name} has the votes of {people:,} people in {annotator[0]}. Keep one person's rows."
        )
    if (blank := (table[label] == "").to_numpy()).all():
        raise InputError(f"{table.name} has no votes: {label} is blank in every row.")
    if blank.any():
        note(f"{table.name}: left out {blank.sum():,} × blank label, which is no vote.")
        table = table.holding(table.frame[~blank])
    choices = labels.by_variable(hard_labels(table, label, labels)).argmax(-1)
    cells = [read_text(table, column) for column in columns]
    table.refuse(
        np.all([own == "" for own in cells], axis=0), columns[0], "A vote needs the text that it was cast on."
    )
    rows = list(zip(*cells, strict=True))
    last = {row: position for position, row in enumerate(rows)}
    if changed := int((choices != choices[[last[row] for row in rows]]).any(axis=1).sum()):
        warn(f"{table.name}: left out {changed:,} × vote that a later row changes.")
    kept = sorted(last)
    return Texts(*map(list, zip(*kept, strict=True))), choices[[last[row] for row in kept]]
