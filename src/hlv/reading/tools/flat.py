"""Exports with a row per annotation, whose cells need unwrapping."""

import re
from typing import Any

import pandas as pd

from hlv.core.errors import InputError, listing
from hlv.reading.cells import STRINGS, as_column, as_text, matching, per_value, structure
from hlv.reading.codes import combine
from hlv.reading.options import TableOptions, as_list
from hlv.reading.remarks import note, propose, remedy, warn
from hlv.reading.tables import CellTable
from hlv.reading.tools.packed import chosen, parsed

_NUMBERED = re.compile(r"(?i)((?:Input|Answer)\.\D*[^\W\d_])[ _-]?(\d+)(\..+|_\D+)?")


def label_studio(table: CellTable, _: TableOptions) -> CellTable | None:
    """Its CSV, TSV and JSON-MIN. One choice is a bare string there, and several are an object."""
    wrapped = r"""^\s*\[?\{\s*["'](?:choices|rating|taxonomy)["']"""
    questions = [column for column in table.columns if matching(table.frame[column], wrapped).any()]
    if not questions and not ("annotationid" in table.header and table.header & {"leadtime", "createdat"}):
        return None

    def unwrap(cell: str) -> str:
        return cell if (answer := chosen(structure(cell))) is None else as_text(answer)

    frame = table.frame.assign(**{column: per_value(table[column], unwrap) for column in questions})
    return table.holding(frame.drop(columns=["annotation_id", "agreement"], errors="ignore"))


def mturk(table: CellTable, options: TableOptions) -> CellTable:
    if marked := table.find("Reject"):  # the column in which a requester gives the reason
        table = table.without(table[marked] != "", "rejected assignment")
    frame = table.frame
    if packed := table.find("Answer.taskAnswers"):  # a form's answers, as a list of one object
        forms = [form[0] if isinstance(form, list) and form else form or {} for form in parsed(table, packed)]
        fields = dict.fromkeys(name for form in forms for name in form)
        cells = {
            f"{packed}.{name}": as_column([as_text(form.get(name)) for form in forms]) for name in fields
        }
        frame = frame.drop(columns=packed).assign(**cells)
    slots: dict[str, dict[str, str]] = {}  # for each number, its columns' names without it
    for found in filter(None, map(_NUMBERED.fullmatch, frame)):
        slots.setdefault(found[2], {})[found[0]] = found[1] + (found[3] or "")
    inputs = [[column for column in names if column[0] in "Ii"] for names in slots.values()]
    is_whole = all(0 < len(some) < len(own) for some, own in zip(inputs, slots.values(), strict=True))
    is_told = any(_NUMBERED.match(f"Input.{name}") for name in as_list(options.text))
    asked, answered = (
        [n for n, own in slots.items() if any(c[0] in side for c in own)] for side in ("Ii", "Aa")
    )
    if not is_told and len(asked) == len(answered) > 1 and set(asked) != set(answered):
        raise InputError(
            f"{table.name} numbers its inputs {listing(asked, 5)} and its answers {listing(answered, 5)}. "
            "Rename the columns, so that each answer has its input's number."
        )
    if is_told or len(slots) < 2 or not is_whole:
        return table.holding(frame)
    note(f"{table.name}: each HIT is read as {len(slots)} items, by the numbers in its columns' names.")
    if slots.keys() == {"1", "2"}:
        propose("Each HIT has two texts.", remedy("if it is one pair", text=[first for first, *_ in inputs]))
    rest = frame.drop(columns=[*(name for names in slots.values() for name in names), table.find("HITId")])
    each = [pd.concat([rest, frame[list(names)].rename(columns=names)], axis=1) for names in slots.values()]
    return table.holding(pd.concat(each).fillna("").sort_index(kind="stable"))


def potato(table: CellTable, _: TableOptions) -> CellTable | None:
    """A column per option, filled with its name or number where it was chosen."""
    options = [c for c in table.columns if ":::" in c or ("." in c and (table[c] == "").any())]
    options = [column for column in options if table[column][table[column] != ""].nunique() < 2]
    if not options and "displayedtext" not in table.header:
        return None
    marks = {column: per_value(table[column], lambda cell: "x" if cell else "") for column in options}
    spans = [column for column in table.columns if column.startswith("span_annotation")]
    return table.holding(table.frame.assign(**marks).drop(columns=spans))


def doccano(table: CellTable, options: TableOptions) -> CellTable | None:
    """Every annotator's file has every item, with `[]` where they gave no label."""
    if table.header & {"annotator", "annotatorid"} or table.find("Comments") != "Comments":
        return None
    if "empty" in (options.label_map or {}):
        return table
    if (empty := table[str(table.find("label"))] == "[]").any():
        kept = remedy("to count it", label_map={**(options.label_map or {}), "empty": []}, multilabel=True)
        warn("doccano writes [] for an item never opened, so it is no vote.", kept)
    return table.without(empty, "item that its annotator never labelled")


def prodigy(table: CellTable, _: TableOptions) -> CellTable:
    answer = str(table.find("answer"))
    table = table.without(~table[answer].isin(["accept", "reject"]), "ignored task")
    who = table.find("_annotator_id") or table.find("_session_id")
    if "accept" in table.frame:
        table = table.without(table[answer] == "reject", "rejected task")
        options = parsed(table, "options") if "options" in table.frame else [None] * len(table)
        tasks = zip(parsed(table, "accept"), options, strict=True)
        question, votes = "accept", as_column([_option_names(*task) for task in tasks])
    elif "label" in table.frame and table["label"].nunique() > 1:
        table = _one_vote(table, [column for column in (table.find("_input_hash"), who) if column], answer)
        question, votes = "label", table["label"].array
    else:
        question, votes = answer, table[answer].array
    frame = table.frame.drop(columns=["options", "spans", "tokens", question], errors="ignore")
    people = {"_annotator_id": table[who].array} if who else {}
    return table.holding(frame.assign(**{f"answer.{question}": votes}, **people))


def _option_names(chosen: list[Any] | None, options: list[dict[str, Any]] | None) -> str:
    texts = {option["id"]: option.get("text") for option in options or [] if str(option["id"]).isdigit()}
    return "" if chosen is None else as_text([texts.get(id_) or id_ for id_ in chosen])


def _one_vote(table: CellTable, keys: list[str], answer: str) -> CellTable:
    """Each task asked about one label. Together they are a vote if every label was asked about."""
    table = table.holding(table.frame.assign(_vote=combine([table[column] for column in keys])))
    asked = table.frame.groupby("_vote")["label"].transform("nunique") == table["label"].nunique()
    if asked[~table.frame["_vote"].duplicated()].mean() < 0.5:
        table = table.without(table[answer] == "reject", "rejected label, which names no class")
        return table.holding(table.frame.drop(columns="_vote"))
    table = table.without(~asked, "answer on an item whose other labels were not answered")
    table = table.without(table.frame.duplicated(["_vote", "label"], keep="last"), "answer given again")
    yes = table.frame[table[answer] == "accept"].groupby("_vote")["label"].agg(lambda c: as_text(list(c)))
    first = table.frame.drop_duplicates("_vote")
    return table.holding(first.assign(label=first.pop("_vote").map(yes).fillna("[]").astype(STRINGS)))
