"""Annotation tools' exports, each declared as a mapping onto a row per vote."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from hlv.core.errors import InputError
from hlv.reading.cells import matching
from hlv.reading.nested import unnest
from hlv.reading.options import TableOptions
from hlv.reading.tables import CellTable, name_key
from hlv.reading.tools import flat, packed, surveys


@dataclass(frozen=True)
class Tool:
    """Columns are patterns over `name_key`. A blank one leaves the column to be found as in any table."""

    name: str = ""
    signs: str = ""  # columns that its exports have, separated by spaces
    reshape: Callable[[CellTable, TableOptions], CellTable | None] = lambda table, _: table  # None: not its
    id: str = ""
    annotator: str = "annotator"
    text: str = ""
    label: str = r"answer\..+"


_TOOLS = (
    Tool("Label Studio", "annotations|completions data", packed.label_studio, "id", text=r"data\..+"),
    Tool("Label Studio", "annotator id", flat.label_studio, "id", label=""),
    Tool("MTurk", r"workerid hitid answer\..+", flat.mturk, "hitid", "workerid", r"input\..+"),
    Tool("Toloka", "input:.+ output:.+", annotator="assignment:workerid", text="input:.+", label="output:.+"),
    Tool("Appen", "_unitid _workerid", annotator="_workerid", label=""),
    Tool("Potato", "(instance)?id displayedtext", flat.potato, "", "user", "displayedtext", ""),
    Tool("Potato", r"instanceid userid .+\..+", flat.potato, annotator="userid", label=""),
    Tool("Prodigy", "_inputhash answer", flat.prodigy, "_inputhash", "_annotatorid"),
    Tool("doccano", "id text|data label comments", flat.doccano, label="label"),
    Tool("Qualtrics", "responseid finished", surveys.qualtrics, text="text"),
    Tool("Google Forms", "timestamp", surveys.google_forms, text="text"),
    Tool("Argilla", "", packed.argilla, "id", text=r"fields\..+"),
    Tool("", "annotations|annotators|responses|labels|votes", packed.by_annotator),
    Tool("", "", packed.by_item, annotator="", label=""),
)
_NO_VOTES = (  # in any table: a column, its cells, and what such a row is
    ("assignment:?status", "rejected|skipped|expired", "rejected assignment"),
    ("_tainted", "true|1", "tainted judgment"),
    ("wascancelled", "true", "cancelled annotation"),
)


def recognise(table: CellTable, options: TableOptions) -> tuple[CellTable, Tool]:
    """The table without work that does not count, and with its JSON cells opened."""
    for pattern, cells, reason in _NO_VOTES:
        for column in named(table, pattern):
            table = table.without(matching(table[column], f"(?i)^({cells})$"), reason)
    for tool in (tool for tool in _TOOLS if all(named(table, sign) for sign in tool.signs.split())):
        try:
            if (long := tool.reshape(table, options)) is not None:
                return unnest(long), tool
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(
                f"{table.name} looks like an annotation tool's export, but some of its answers have "
                f"another form ({type(error).__name__}: {error}). Export it again, unedited."
            ) from error
    return unnest(table), Tool(annotator="", label="")


def named(table: CellTable, pattern: str) -> list[str]:
    return [column for column in table.columns if re.fullmatch(pattern, name_key(column))]
