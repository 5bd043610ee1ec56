"""Which column plays which part, where the settings leave it open and the table has one sensible reading."""

import re
from typing import NoReturn

import numpy as np

from hlv.core.errors import InputError
from hlv.reading.cells import as_text, key, matching
from hlv.reading.codes import FEW_VALUES, NEARLY_UNIQUE, RECURRING, combine, distinct
from hlv.reading.columns import ANNOTATOR, BOOKKEEPING, ID, LABEL, find_texts, usual
from hlv.reading.contents import holds, holds_text, listed_votes, sample, words
from hlv.reading.nested import children, parents
from hlv.reading.options import OFF, TableOptions
from hlv.reading.remarks import Remedy, Unclear, note, remedy
from hlv.reading.sources import SPLIT_NAMES
from hlv.reading.tables import CellTable, name_key, shown
from hlv.reading.tools import Tool, named
from hlv.reading.votes.numbered_columns import are_slots, are_voters
from hlv.reading.votes.roles import ROW, ColumnRoles, as_told, check_roles
from hlv.reading.votes.shapes import TOTAL, Shape

_FULL_NAME = r"^\p{Lu}\S*( \S+){0,3} \p{Lu}\pL*$"  # as in `Jan van der Berg`


def assign_roles(
    table: CellTable, tool: Tool, options: TableOptions, by_file: bool, has_splits: bool, needs_votes: bool
) -> ColumnRoles:
    """`by_file` says that the files' names may be annotators, and `has_splits` that they are splits."""
    roles = as_told(table, options)
    _by_name(table, tool, roles, options, has_splits)
    if by_file and options.annotator is None and roles.annotator and distinct(table[roles.annotator]) == 1:
        roles.annotator = None  # each person worked in a project of their own, as its first user
    ids = [column for column in table.columns if usual([column], ID) and column not in parents(table)]
    if options.text is None:
        roles.text = _texts(table, tool, roles, ids)
    if not roles.text and not roles.id:
        own = [ROW] if ROW in table.frame else named(table, tool.id)
        roles.id = own or usual(ids, ID)[:1] or _ask_for_id(table, roles)
    items = combine([table[column] for column in roles.id or roles.text])
    if options.annotator is None and options.layout in (None, "long") and not roles.annotator:
        roles.annotator = _annotator(table, roles, items, by_file)
    shape = Shape(table, items, roles.annotator, options.layout, by_file)
    if not roles.label and options.label != OFF:
        answers = named(table, tool.label)
        possible = [c for c in roles.free(table) if (c in answers if answers else c not in ids)]
        if not needs_votes:
            possible = [c for c in possible if not any(text.startswith(f"{c}.") for text in roles.text)]
            possible = _with_known_classes(table, possible, options)
        if len(possible) == 1 and (answers or not needs_votes):
            roles.label = possible
        elif possible or needs_votes:
            roles.label = shape.label(possible)
    if roles.label:
        _layout(table, roles, options, shape)
    if options.id is None and roles.text:
        roles.id = _id(table, tool, roles, ids, shape)
    check_roles(roles, options)
    return roles


def _texts(table: CellTable, tool: Tool, roles: ColumnRoles, ids: list[str]) -> list[str]:
    ruled_out = {column for column in ids if column.lower() != "item"} | (set(roles.columns) - set(roles.id))
    ruled_out |= set(named(table, tool.label) or usual(table.columns, LABEL[:1]))
    possible = [column for column in named(table, tool.text) or table.columns if column not in ruled_out]
    return find_texts(table, possible, annotator=roles.annotator)


def _with_known_classes(table: CellTable, columns: list[str], options: TableOptions) -> list[str]:
    """The columns that may hold votes for a model's classes. New items may well have none."""
    known = {key(as_text(name)) for name in [*(options.classes or ()), *(options.label_map or ())]}
    likely = {*parents(table), *(column for column in usual(columns, LABEL) if words(table, column))}
    return [c for c in columns if c in likely or (listed_votes(table, c) or words(table, c)) & known]


def _id(table: CellTable, tool: Tool, roles: ColumnRoles, ids: list[str], shape: Shape) -> list[str]:
    """The tool's own id, or else the most varied of those with the surest name."""
    own, free = named(table, tool.id), roles.free(table)
    candidates = [*own, *(column for column in ids if column in free and column not in own)]
    has_lists = any(listed_votes(table, column) for column in roles.label[:1])
    if roles.layout == "long" and shape.repeats and not has_lists:
        for column in [column for column in candidates if table[column].is_unique]:
            note(f"{column} differs in every row while texts repeat, so it is not taken as the item's id.")
            candidates.remove(column)
    by_variety = sorted(usual(candidates, ID), key=lambda column: -table[column].nunique())
    return [column for column in own if column in candidates] or by_variety[:1]


def _one(table: CellTable, name: str, found: list[str]) -> str | None:
    """The only column that can be what a setting names."""
    if len(found := [c for c in found if name_key(c).endswith("id")] or found) > 1:
        raise Unclear(
            f"Cannot tell the {name} in {table.name}.", *(Remedy({name: one}) for one in [*found, OFF])
        )
    return found[0] if found else None


def _by_name(
    table: CellTable, tool: Tool, roles: ColumnRoles, options: TableOptions, has_splits: bool
) -> None:
    """Fill in the parts that a column's name settles."""
    opened = parents(table)
    free = [column for column in roles.free(table) if column not in opened]
    if options.annotator is None and options.layout in (None, "long"):
        people = named(table, tool.annotator) or usual(free, ANNOTATOR[:1])
        if len(people) > 1 and len(roles.label) == 1:  # each question's objects name their own annotators
            question = roles.label[0].rpartition(".")[0]
            people = [column for column in people if column.rpartition(".")[0] == question] or people
        if not roles.label and are_voters(table, people):
            starts = tuple(column.rpartition(".")[0] + "." for column in people)
            if lists := [c for c in free if c.startswith(starts) and listed_votes(table, c)]:
                raise Unclear(
                    f"{table.name} lists votes on several questions.",
                    *(remedy(label=column) for column in lists),
                )
            raise Unclear(
                f"{table.name} has several lists of annotators.",
                remedy("if each lists who chose one class", label=people),
                *(remedy("if it goes with a list of labels", annotator=column) for column in people),
            )
        roles.annotator = _one(table, "annotator", people)
    if options.split is None and not has_splits:
        loose = [c for c in usual(free, ["(sub|data)?set|fold"]) if len(splits_in(table, c)) == 3]
        roles.split = _one(table, "split", usual(free, ["split|partition|(data|dataset)split"]) or loose)
    if options.groups is None:
        roles.groups = [c for c in free if re.fullmatch(r"(?i)(group|cohort)(s|[:._ ].+)?", c)]
        roles.groups = [c for c in roles.groups if c.startswith("group:") or not name_key(c).endswith("id")]
    if options.annotator_groups is None and options.annotator_file is None:  # as `load_votes` names them
        roles.annotator_groups = [column for column in free if column.startswith("trait:")]
    if options.cluster is None and {"id", "split", "cluster"} <= set(table.columns):
        roles.cluster = "cluster"


def _ask_for_id(table: CellTable, roles: ColumnRoles) -> NoReturn:
    varied = sorted(roles.free(table), key=lambda column: -distinct(table[column]))
    varied = [column for column in varied if distinct(table[column]) > min(FEW_VALUES, len(table) / 4)]
    rows = [] if roles.annotator else [remedy("if each row is an item", text=OFF, id=OFF)]
    raise Unclear(
        f"{table.name} has no column of texts, and none named like the items' ids.",
        *(remedy("if that names the item", text=OFF, id=column) for column in varied[:3]),
        *rows,
        otherwise=f"Name one in data.text or data.id: {shown(table.columns)}.",
    )


def possible_annotators(table: CellTable, roles: ColumnRoles, items: np.ndarray) -> list[str]:
    """The unused columns that tell an item's rows apart, and whose values recur across items."""
    if not 5 <= distinct(items) <= RECURRING * len(table):
        return []
    free = [c for c in roles.free(table) if not usual([c], [BOOKKEEPING, ".*time.*"])]
    free = [c for c in free if not holds_text(table, c) or matching(sample(table, c), _FULL_NAME).all()]
    recurring = [column for column in free if distinct(table[column]) <= RECURRING * len(table)]
    return [column for column in recurring if distinct(items, table[column]) >= NEARLY_UNIQUE * len(table)]


def _annotator(table: CellTable, roles: ColumnRoles, items: np.ndarray, by_file: bool) -> str | None:
    """A column that is named a little like an annotator's and acts as one, or can be nothing else."""
    opened = parents(table)
    loose = [c for c in roles.free(table) if usual([c], ANNOTATOR[1:]) and c not in opened]
    if found := _one(table, "annotator", usual([c for c in loose if _may_vote(table, items, c)], ANNOTATOR)):
        return found
    # Questions, aspects and positions recur in the same few values. People come as many codes.
    many = 2 * len(table) / distinct(items)
    codes = [
        c for c in ([] if by_file else possible_annotators(table, roles, items)) if distinct(table[c]) > many
    ]
    codes = [c for c in codes if matching(sample(table, c), r"^\S*(\pL\S*\d|\d\S*\pL|@)\S*$").mean() > 0.8]
    if len(codes) != 1:
        return None
    note(
        f"{codes[0]} tells each item's rows apart, so it is read as the annotator.",
        remedy("if not", annotator=OFF),
    )
    return codes[0]


def _layout(table: CellTable, roles: ColumnRoles, options: TableOptions, shape: Shape) -> None:
    """Settle the layout, now that the votes' columns are known."""
    if is_object := len(roles.label) == 1 and holds(table, roles.label[0], dict):
        lists = [c for c in table.columns if c.startswith(f"{roles.label[0]}.") and listed_votes(table, c)]
        inside = children(table, roles.label[0])
        if (
            not lists and inside and all(holds(table, column, dict) for column in inside)
        ):  # an object for each question
            inside = children(table, shape.one_question(inside)[0]) or inside
        roles.label = shape.one_question(lists) or inside or roles.label
        is_object = not lists
    of_machines = {column for columns in roles.machines.values() for column in columns}
    if not (people := [column for column in roles.label if column not in of_machines]):
        raise InputError(f"data.machines takes in {shown(roles.label)}, which leaves no person's votes.")
    roles.label = people
    if roles.annotator and not options.annotator and (is_object or len(roles.label) > 1):
        lists_people = sample(table, roles.annotator).str.contains(r"[,;|\[]").mean() > 0.5
        roles.annotator = shape.annotator = None if lists_people else roles.annotator
    has_total = roles.total and not roles.annotator
    roles.layout = options.layout or ("counts" if has_total else shape.layout(roles.label))
    if roles.layout == "wide":
        is_open = options.annotator is None and options.layout is None
        roles.anonymous = options.annotator == OFF or (is_open and are_slots(table, roles.label))
    if roles.layout == "counts" and options.total is None and options.multilabel:
        roles.total = _one(table, "total", usual(roles.free(table), TOTAL))


def splits_in(table: CellTable, column: str) -> set[str]:
    """The splits that a column names, if it holds nothing else."""
    is_near = words(table, column) <= SPLIT_NAMES.keys()
    found = {SPLIT_NAMES.get(key(cell), "") for cell in table[column].unique() if cell} if is_near else {""}
    return set() if "" in found else found


def _may_vote(table: CellTable, items: object, column: str) -> bool:
    """A `user` who wrote the text is the same in all of an item's rows. One who voted is not."""
    if holds(table, column, list):
        return "." in column  # a field of a list of objects, beside the label
    size, pairs = distinct(items), distinct(items, table[column])
    return size <= RECURRING * len(table) and pairs - size > (len(table) - pairs) / 4
