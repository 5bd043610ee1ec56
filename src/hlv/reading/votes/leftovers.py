"""Accounting for the columns that a reading left unused, by what they hold.

Each may be the annotator, a part of the item, or more labels. Where only one reading is sensible it is taken.
Otherwise the column is named, with the setting that would use it.
"""

import re
from itertools import chain

import numpy as np

from hlv.reading.cells import matching, parts, quoted
from hlv.reading.codes import FEW_VALUES, RECURRING, combine, distinct
from hlv.reading.columns import BOOKKEEPING, REASON, leaf
from hlv.reading.contents import (
    SUMMARY,
    holds,
    holds_text,
    holds_turns,
    is_wordy,
    listed_votes,
    sample,
    words,
)
from hlv.reading.machines import looks_like_model
from hlv.reading.nested import parents
from hlv.reading.options import TableOptions, as_list
from hlv.reading.remarks import Remedy, confirming, doubt, note, propose, remedy
from hlv.reading.tables import CellTable, name_key, shown
from hlv.reading.votes.detection import possible_annotators, splits_in
from hlv.reading.votes.roles import ColumnRoles
from hlv.reading.votes.shapes import is_derived

_UNFINISHED = "rejected|draft|discarded|cancell?ed|skipped|tainted|spam|returned|timed.out|incomplete"


def _in_order(table: CellTable, columns: list[str]) -> list[str]:
    return [column for column in table.columns if column in columns]


def _unused_texts(table: CellTable, roles: ColumnRoles) -> list[str]:
    """Unused prose that varies and is mostly filled in, unlike instructions and occasional remarks."""
    free = [column for column in roles.free(table) if holds_text(table, column)]
    # Each text counts once: a dialogue without its fields, and two answers without their list.
    dialogues = {column for column in free if holds_turns(table, column)}
    free = [c for c in free if c.rpartition(".")[0] not in dialogues and f"{c}.0" not in table.frame]
    return [c for c in free if (table.frame[c] != "").mean() > 0.5 and sample(table, c).nunique() > 1]


def _has_row_per_vote(table: CellTable, roles: ColumnRoles) -> bool:
    if roles.annotator:
        return not holds(table, roles.annotator, list)
    return roles.layout == "long" and not (roles.label and holds(table, roles.label[0], (list, dict)))


def with_fields(table: CellTable, roles: ColumnRoles) -> list[str]:
    """The text's columns, and any others without which different items would look the same."""
    per_vote = _has_row_per_vote(table, roles)
    if not roles.text or (per_vote and not (roles.annotator or roles.id)):
        return roles.text
    if not (prose := _unused_texts(table, roles)):
        return roles.text
    seen = text = combine([table[column] for column in roles.text])
    if roles.id:
        count = distinct(item := combine([table[column] for column in roles.id]))
        prose = [column for column in prose if distinct(item, table[column]) == count]
    else:  # no one votes twice on an item, so the rows should all differ
        count = len(table)
        if per_vote:  # a field is shared by those who voted on it, unlike their remarks
            seen = combine([text, table[str(roles.annotator)]])
            prose = [column for column in prose if distinct(text, table[column]) <= RECURRING * count]
        prose = [c for c in prose if distinct(table[c]) > 1.2 * count / distinct(seen)]  # unlike classes
    alike, still_alike = count - distinct(seen), count - distinct(seen, *(table[c] for c in prose))
    if alike < count / 4 or still_alike > alike / 2:
        return roles.text
    note(f"{shown(roles.text)} does not tell the items apart, so {shown(prose)} is read as a part of them.")
    return _in_order(table, [*roles.text, *prose])


def account_for_columns(table: CellTable, roles: ColumnRoles, options: TableOptions, may_split: bool) -> None:
    if roles.text and not roles.free(table):
        return
    item = combine([table[column] for column in roles.id or roles.text])
    _marks(table, roles, may_split)
    if options.text is None and roles.text:
        _fields(table, roles, item)
    if options.text is None and not roles.text and holds_text(table, roles.id[0]):
        note(f"{roles.id[0]} is read as an id, not as a text.", remedy("if it is the text", text=roles.id[0]))
    if options.id is None and not roles.id:
        _ids(table, roles, item)
    if options.annotator is None and not roles.annotator and roles.layout == "long":
        each = len(table) / distinct(item)  # a column with no more values than that is `column_of_classes`'s
        if found := [c for c in possible_annotators(table, roles, item) if distinct(table[c]) > 1.2 * each]:
            remedies = (remedy("if it says who voted", annotator=column) for column in found)
            propose(f"The votes are anonymous, but {shown(found)} tells each item's votes apart.", *remedies)
        for column in _beside_listed_votes(table, roles):
            propose(
                f"The votes are anonymous, but {column} has an entry for each.",
                remedy("if it says who voted", annotator=column),
            )
    if roles.label and roles.layout != "counts":
        _labels(table, roles, options, item)


def _beside_listed_votes(table: CellTable, roles: ColumnRoles) -> list[str]:
    """Lists beside a list of votes, whose entries differ within an item and recur across items."""
    if len(roles.label) != 1 or not holds(table, roles.label[0], list):
        return []
    found, sizes = [], [len(parts(cell, None)) for cell in table[roles.label[0]].head(200)]
    for column in (c for c in roles.free(table) if c not in parents(table)):
        lists = [parts(cell, None) for cell in table[column].head(200)] if holds(table, column, list) else []
        if (
            [len(set(entries)) for entries in lists] == sizes
            and max(sizes) > 1
            and len(set(chain(*lists))) < RECURRING * sum(sizes)
        ):
            found.append(column)
    return found


def _marks(table: CellTable, roles: ColumnRoles, may_split: bool) -> None:
    """Columns that mark work as unfinished, or name splits."""
    for column in roles.free(table):
        is_mark = re.fullmatch(f"_?(is|was)?({_UNFINISHED})", leaf(column)) and "spam" not in leaf(column)
        marks = "true|yes|1" if is_mark else _UNFINISHED if re.search("status|state", leaf(column)) else None
        if marks and (rows := matching(table[column], rf"(?i)\b({marks})\b")).any():
            first = (
                f"{table.where(rows.argmax())}: {column} is {quoted(table[column].iloc[rows.argmax()], 30)}"
            )
            doubt(f"{first}. Such rows ({rows.sum():,} in all) count. If they should not, delete them.")
        if may_split and not roles.split and {"train", "test"} <= splits_in(table, column):
            doubt(f"{column} names splits, but they are drawn anew.", remedy("to use them", split=column))


def _fields(table: CellTable, roles: ColumnRoles, item: np.ndarray) -> None:
    """Prose that goes with the item may be a part of what was judged, or the very thing."""

    def is_copy(column: str) -> bool:  # a cleaned text, or the template that it was made from
        some = slice(None, None, len(table) // 50 + 1)
        pairs = zip(table[column].iloc[some], table[roles.text[0]].iloc[some], strict=True)
        shared = [
            len(a & b) / max(len(a), len(b))
            for one, other in pairs
            if (a := _terms(one)) and (b := _terms(other))
        ]
        return bool(shared and np.mean(shared) > 0.7)

    size = distinct(item)
    found = [
        c for c in _unused_texts(table, roles) if distinct(item, table[c]) <= 1.05 * size and not is_copy(c)
    ]
    if size > RECURRING * len(table):
        # With a row per item, only its name tells a voter's remark from a field.
        remarks = [c for c in found if re.fullmatch(rf"\d*({REASON}|.*(comments?|notes?))\d*", leaf(c))]
        # But one full column beside several voters is no voter's own.
        is_shared = len(remarks) == 1 < len(roles.label) and (table[remarks[0]] != "").all()
        found = found if is_shared else [column for column in found if column not in remarks]
    # A few short phrases are categories.
    found = [
        c
        for c in found
        if distinct(table[c]) > max(size / 10, FEW_VALUES) or sample(table, c).str.count(" ").mean() > 4
    ]
    # Where the votes name columns, as `left` and `right` do, those hold what was compared, however short.
    chosen = words(table, roles.label[0]) if roles.label else set()
    compared = [c for c in roles.free(table) if c.casefold() in chosen and is_wordy(table, c)]
    if found := list(dict.fromkeys([*found, *(compared if len(compared) > 1 else [])])):
        propose(
            f"Only {shown(roles.text)} is read as the text, but each item has prose in {shown(found)} too.",
            remedy("if the annotators saw it all", text=_in_order(table, [*roles.text, *found])),
            *(remedy(text=_in_order(table, [*roles.text, column])) for column in found[:3] if len(found) > 1),
            *(remedy("if that is what they judged", text=column) for column in found[:2]),
            confirming(text=roles.text),
        )


def _terms(cell: str) -> set[str]:
    return set(re.findall(r"\w+", cell.casefold()))


def _ids(table: CellTable, roles: ColumnRoles, item: np.ndarray) -> None:
    """A column that is an id in all but a few items, whose text someone may have edited."""
    size = distinct(item)
    for column in roles.free(table) if size <= RECURRING * len(table) else ():
        is_near = 0.7 * size <= distinct(table[column]) < size == distinct(item, table[column])
        if is_near and not holds_text(table, column) and (table[column] != "").all():
            said = f"Some rows with the same {column} have different texts, so are different items."
            propose(said, remedy("if they are one item", id=column))
            return


def _labels(table: CellTable, roles: ColumnRoles, options: TableOptions, item: np.ndarray) -> None:
    """Columns with the votes' own labels, or lists of them: more votes, a machine, or another question."""
    classes = set().union(*(listed_votes(table, c) or words(table, c) for c in roles.label[:20]))
    free = [column for column in roles.free(table) if column not in parents(table)]
    alike = [c for c in free if len(found := words(table, c)) > 1 and len(found & classes) > 0.6 * len(found)]
    alike = [column for column in alike if not re.fullmatch(BOOKKEEPING, name_key(column))]
    machines = [c for c in alike if looks_like_model(c) or re.search(r"(?i)(?<![a-z])(pred|model)", c)]
    if machines:
        told = remedy("to judge it as a machine", machines=[*as_list(options.machines), *machines])
        note(f"{shown(machines)} holds the votes' labels, and is not read.", told)
    if options.label is not None:
        return
    others, remedies = _other_votes(table, roles, [c for c in alike if c not in machines], item)
    lists = [
        c for c in free if (found := listed_votes(table, c)) and found <= classes and not SUMMARY.fullmatch(c)
    ]
    remedies += [remedy("if that lists the votes", label=column) for column in lists[:3]]
    if remedies:
        propose(
            f"{shown([*others, *lists])} holds the same labels as {shown(roles.label, 3)}, and is not read.",
            *remedies,
            confirming(label=table.shorthand(roles.label)),
        )


def _other_votes(
    table: CellTable, roles: ColumnRoles, alike: list[str], item: np.ndarray
) -> tuple[list[str], list[Remedy]]:
    """Which of the columns with the votes' labels may hold votes too, and the settings that read them."""
    if roles.layout != "wide" and listed_votes(table, roles.label[0]):
        return [], []  # one label beside a list of them sums it up
    has_row_per_item = distinct(item) > 0.9 * len(table)
    if roles.layout == "long" and (roles.annotator or not has_row_per_item):
        # What all of an item's rows share came with the item. Even a `gold` that differs is votes.
        others = [c for c in alike if has_row_per_item or distinct(item, table[c]) > distinct(item)]
        others = others if len(roles.label) == 1 else []
        return others, [remedy("if that is the question", label=column) for column in others[:3]]
    others = [c for c in alike if not is_derived(c) and (roles.layout != "wide" or name_key(c) != "label")]
    if not others:
        return [], []
    if roles.layout == "wide":
        return others, [remedy("if they are votes too", label=table.shorthand([*roles.label, *others]))]
    both = table.shorthand(_in_order(table, [*roles.label, *others]))
    remedies = [remedy("if all are votes", label=both, layout="wide")]
    if len(others) > 1:
        remedies.insert(0, remedy("if they are the votes", label=table.shorthand(others), layout="wide"))
    return others, remedies
