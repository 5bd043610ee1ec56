"""Cells that list several things: the classes of one vote, or the votes on one item."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from hlv.reading import limits
from hlv.reading.cells import (
    as_column,
    as_text,
    find_separator,
    key,
    label,
    matching,
    number,
    parts,
    quoted,
    structure,
)
from hlv.reading.codes import RECURRING, distinct
from hlv.reading.contents import holds, sample
from hlv.reading.remarks import Remedy, Unclear, doubt, note, remedy
from hlv.reading.tables import CellTable, shown
from hlv.reading.votes.numbered_columns import are_voters
from hlv.reading.votes.roles import ANNOTATOR_ELSEWHERE, ColumnRoles


def _either(otherwise: str) -> tuple[Remedy, Remedy]:
    several = remedy("if that is several classes", multilabel=True)
    return several, remedy(f"if it is {otherwise}", multilabel=False)


def labels_in(cells: Sequence[str], known: set[str], multilabel: bool | None, where: str) -> list[list[str]]:
    """The labels in each of a column's distinct cells. `known` are the keys of those that the user named."""
    open_ = [cell for cell in cells if multilabel is not False and key(cell) not in known]
    mark = find_separator(open_)
    if mark and mark != "] [" and multilabel is None and not _lists_classes(cells, mark, where, known):
        mark = None
    found = [[cell] if key(cell) in known else parts(cell, mark) for cell in cells]
    # Other marks are as often part of a name. They join labels if what they join are labels too.
    alone = known | set(map(key, cells))
    for joint in () if mark else ("#", " and ", "+", "&", "/", "_", " "):
        joined = {
            cell: parts(cell, joint)
            for cell in open_
            if joint in cell.strip(joint) and cell[0] != "[" and not structure(cell)
        }
        whole = {cell: names for cell, names in joined.items() if set(map(key, names)) <= alone}
        if joint == "#" and (whole or {n[0] for n in joined.values()} & {n[-1] for n in joined.values()}):
            return [joined.get(cell, names) for cell, names in zip(cells, found, strict=True)]  # doccano
        if 2 * len(whole) > len(joined) and multilabel:
            return [whole.get(cell, names) for cell, names in zip(cells, found, strict=True)]
        if 2 * len(whole) > len(joined) and multilabel is None:
            doubt(f"The class {quoted(min(whole))} combines other classes.", *_either("one class"))
    return found


def _lists_classes(cells: Sequence[str], mark: str, where: str, known: set[str]) -> bool:
    """Whether `a, b` is two classes or one class with a comma in its name."""
    joined = [cell for cell in cells if mark in cell and key(cell) not in known]
    alone = known | {key(cell) for cell in cells if mark not in cell}
    uses = Counter(key(part) for cell in set(map(str.casefold, joined)) for part in cell.split(mark))
    if not joined or len(uses) > max(len(joined), 20):  # free text is refused later, with that reason
        return False
    if not any(np.isnan(number(cell)) for cell in joined):
        # These are decimal commas, unless varied numbers follow them that are all labels too.
        if not set(uses) <= alone or not {cell.partition(",")[2] for cell in joined} - {"0", "5"}:
            return False
    elif sum(part in alone or count > 1 for part, count in uses.items()) > 0.7 * len(uses):
        if mark == "," and not alone & set(uses):
            doubt(
                f"{quoted(joined[0])} is read as several classes.", remedy("if it is one", multilabel=False)
            )
        return True
    elif (mark == ",") != bool(alone & set(uses)):
        return mark != ","
    raise Unclear(f"{where} has labels such as {quoted(joined[0])}.", *_either("the name of one"))


def explode(table: CellTable, roles: ColumnRoles) -> tuple[CellTable, ColumnRoles]:
    """A row per vote, if each row lists all the votes on an item. Otherwise the table as it is."""
    if not roles.label:
        return table, roles
    column, annotator = roles.label[0], roles.annotator
    is_named = are_voters(table, roles.label)
    if roles.layout == "wide" and (is_named or _lists_voters(table, roles.label)):
        note(f"{table.name}: each of {shown(roles.label, 4)} is read as a class, and lists who chose it.")
        classes = [name.split(".")[-2 if is_named else -1] for name in roles.label]
        rows = list(zip(*(_split(table, name) for name in roles.label), strict=True))
        labels = [[k for k, people in zip(classes, row, strict=True) for _ in people] for row in rows]
        lists = {(annotator := ANNOTATOR_ELSEWHERE): [list(chain(*row)) for row in rows], column: labels}
        if (
            is_named
            and roles.multilabel is None
            and any(len(set(row)) < len(row) for row in lists[ANNOTATOR_ELSEWHERE])
        ):
            roles = replace(roles, multilabel=True)
    elif len(roles.label) > 1 or roles.layout == "counts":
        return table, roles
    elif holds(table, column, dict):
        votes = [structure(cell) or {} for cell in table[column].tolist()]
        labels = [[*map(as_text, given.values())] for given in votes]
        lists = {(annotator := ANNOTATOR_ELSEWHERE): [list(given) for given in votes], column: labels}
    elif annotator and _runs_parallel(table, annotator, column):
        lists = {name: _split(table, name) for name in (annotator, column)}
        sizes = [*map(len, lists[annotator])]
        unequal = np.not_equal(sizes, [*map(len, lists[column])])
        table.refuse(unequal, column, f"It must have one entry for each of those in {annotator}.")
        lists |= {c: found for c in roles.annotator_groups if [*map(len, found := _split(table, c))] == sizes}
    elif not annotator and _lists_votes(table, roles):
        note(f"{table.name}: each entry in a cell of {column} is read as one vote.")
        lists = {column: _split(table, column)}
    else:
        return table, roles
    sizes = [len(entries) or 1 for entries in lists[column]]
    limits.check(sum(sizes), limits.VOTES, "votes", table.name)
    # The other columns stay, as one of them may tell apart the rows that seem to be one item.
    others = [
        c
        for c in table.columns
        if c not in lists and (c in roles.columns or not holds(table, c, (list, dict)))
    ]
    frame = table.frame[[c for c in others if c not in roles.label]].iloc[np.repeat(range(len(table)), sizes)]
    flat = {name: as_column([entry for row in rows for entry in row or [""]]) for name, rows in lists.items()}
    roles = replace(roles, layout="long", label=[column], annotator=annotator)
    return table.holding(frame.assign(**flat)), roles


def _split(table: CellTable, column: str, size: int | None = None) -> list[list[str]]:
    separator = find_separator(cells := table[column].head(size).tolist())
    return [parts(cell, separator) if cell else [] for cell in cells]


def _lists_voters(table: CellTable, columns: list[str]) -> bool:
    """Annotators who list classes sometimes list the same one. Classes never list the same annotator."""
    if len(table) < 10 or len(columns) < 2 or not all(holds(table, c, list) for c in columns[:2]):
        return False
    rows = [list(chain(*row)) for row in zip(*(_split(table, c, 500) for c in columns), strict=True)]
    return all(len(set(row)) == len(row) for row in rows) and max(map(len, rows)) > 2


def _runs_parallel(table: CellTable, annotator: str, column: str) -> bool:
    if (is_list := holds(table, annotator, list)) or not matching(table[annotator], "[,;|]").any():
        return is_list
    # `Surname, Name` is one annotator, unless the labels come in step.
    sizes = [[len(row) for row in _split(table, name, 2000)] for name in (annotator, column)]
    return bool(np.mean([a == b for a, b in zip(*sizes, strict=True) if a > 1] or [0]) > 0.9)


def _lists_votes(table: CellTable, roles: ColumnRoles) -> bool:
    mark = find_separator(cells := sample(table, roles.label[0]).unique().tolist())
    if mark == "," and all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in cells):
        mark = None  # decimal commas
    rows = [[label(entry) for entry in parts(cell, mark)] for cell in cells]
    if any(re.match(r"[\[{]|-?\d+\.\d{3}", entry) for row in rows for entry in row):  # no class looks so
        return True
    is_free_text = mark and len(set().union(*rows)) > 100
    if roles.multilabel or is_free_text or all(len(row) < 2 for row in rows):
        return False
    if any(len(set(row)) < len(row) for row in rows):
        return True
    if distinct(*(table[column] for column in roles.id or roles.text)) < RECURRING * len(table):
        return roles.multilabel is False and cells[0].startswith("[")
    if mark == "," and not (roles.multilabel is False or _lists_classes(cells, mark, table.name, set())):
        return False
    if roles.multilabel is False:  # a comma may be part of a class's name
        return mark != "," or any(len(row) > 1 and [row[-1]] in rows for row in rows)
    example = quoted(max(cells, key=len))
    remedies = [*_either("several votes")]
    if len(set(map(len, rows))) == 1:
        remedies.append(remedy("if it is a ranking, to take its first choice", label=f"{roles.label[0]}.0"))
    raise Unclear(f"{table.name} has a row per item, with {example}.", *remedies)
