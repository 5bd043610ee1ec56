"""Which column plays which part: as the settings say, else where names or structure leave one reading."""

import re
from dataclasses import asdict, dataclass, field
from typing import NoReturn

import numpy as np

from hlv.core.errors import InputError
from hlv.reading.cells import as_text, key, matching
from hlv.reading.codes import combine, distinct
from hlv.reading.columns import (
    ANNOTATOR,
    BOOKKEEPING,
    ID,
    LABEL,
    SUMMARY,
    find_texts,
    holds,
    holds_text,
    listed_votes,
    sample,
    usual,
    words,
)
from hlv.reading.machines import PREFIX, columns_of
from hlv.reading.nested import children, parents
from hlv.reading.options import OFF, Layout, TableOptions, as_list, is_file_name, setting
from hlv.reading.remarks import Remedy, Unclear, doubt, note, remedy
from hlv.reading.sources import SPLIT_NAMES
from hlv.reading.tables import CellTable, name_key, shown
from hlv.reading.tools import Tool, named
from hlv.reading.votes.numbered_columns import are_slots, are_voters, voters_beside
from hlv.reading.votes.shapes import TOTAL, Shape

ANNOTATOR_ELSEWHERE = "(annotator)"
"""The column that holds annotators whom the file names elsewhere: in objects' keys, or in files' names."""
ROW = "(row)"
"""The column that numbers the rows of a table with neither texts nor ids."""


@dataclass(kw_only=True)
class Plan:
    """The settings with nothing left open, and columns under their own names."""

    text: list[str]
    label: list[str]
    annotator: str | None = None
    id: list[str]
    split: str | None = None
    groups: list[str]
    annotator_groups: list[str] = field(default_factory=list)
    total: str | None = None
    cluster: str | None = None
    layout: Layout = "long"
    multilabel: bool | None = None
    class_column: str | None = None  # where each row is about one class
    anonymous: bool = False  # a wide table's columns are not people
    classes: list[str] = field(default_factory=list)  # those that exist whether or not anyone chose them
    machines: dict[str, list[str]] = field(default_factory=dict)  # those that have columns, to these

    @property
    def item_columns(self) -> list[str]:
        """Those that describe an item, whoever labelled it."""
        return list(dict.fromkeys(filter(None, [*self.text, *self.id, *self.groups, self.cluster])))

    @property
    def columns(self) -> list[str]:
        single = [self.annotator, self.split, self.total, self.cluster, self.class_column]
        listed = [*self.text, *self.label, *self.id, *self.groups, *self.annotator_groups, *single]
        listed += [column for columns in self.machines.values() for column in columns]
        return list(dict.fromkeys(column for column in listed if column))

    def free(self, table: CellTable) -> list[str]:
        """The columns that play no part, and are no field of one that does."""
        taken = set(self.columns)
        opened = {*self.text, *(own[0] for own in self.machines.values())}
        return [c for c in table.columns if c not in taken and c.rpartition(".")[0] not in opened]


def make_plan(
    table: CellTable, tool: Tool, options: TableOptions, by_file: bool, has_splits: bool, needs_votes: bool
) -> Plan:
    """`by_file` says that the files' names may be annotators, and `has_splits` that they are splits."""
    plan, opened = _as_told(table, options), parents(table)
    _by_name(table, tool, plan, options, has_splits)
    if by_file and options.annotator is None and plan.annotator and distinct(table[plan.annotator]) == 1:
        plan.annotator = None  # each person worked in a project of their own, as its first user
    ids = [column for column in table.columns if usual([column], ID) and column not in opened]
    answers = named(table, tool.label)
    if options.text is None:
        ruled_out = {c for c in ids if c.lower() != "item"} | set(plan.columns) - set(plan.id)
        ruled_out |= set(answers or usual(table.columns, LABEL[:1]))
        possible = [column for column in named(table, tool.text) or table.columns if column not in ruled_out]
        plan.text = find_texts(table, possible, annotator=plan.annotator)
    if not plan.text and not plan.id:
        plan.id = (
            [ROW]
            if ROW in table.frame
            else named(table, tool.id) or usual(ids, ID)[:1] or _ask_for_id(table, plan)
        )
    items = combine([table[column] for column in plan.id or plan.text])
    if options.annotator is None and options.layout in (None, "long") and not plan.annotator:
        plan.annotator = _annotator(table, plan, items, by_file)
    shape = Shape(table, items, plan.annotator, options.layout, by_file)
    if not plan.label and options.label != OFF:
        possible = [c for c in plan.free(table) if (c in answers if answers else c not in ids)]
        if not needs_votes:  # the classes are known, so a column of votes is one that holds them
            known = {key(as_text(name)) for name in [*(options.classes or ()), *(options.label_map or ())]}
            named_so = [column for column in usual(possible, LABEL) if words(table, column)]
            possible = [
                c
                for c in possible
                if c in named_so or (listed_votes(table, c) or words(table, c)) & known or c in opened
            ]
        if len(possible) == 1 and (answers or not needs_votes):
            plan.label = possible
        elif possible or needs_votes:
            plan.label = shape.label(possible)
    if plan.label:
        _layout(table, plan, options, shape)
    if options.id is None and plan.text:
        free = plan.free(table)
        own = named(table, tool.id)
        candidates = [*own, *(column for column in ids if column in free and column not in own)]
        for column in [
            c for c in candidates if plan.layout == "long" and shape.repeats and table[c].is_unique
        ]:
            if not any(listed_votes(table, label) for label in plan.label):
                note(
                    f"{column} differs in every row while texts repeat, so it is not taken as the item's id."
                )
                candidates.remove(column)
        plan.id = [c for c in own if c in candidates] or sorted(
            usual(candidates, ID), key=lambda c: -table[c].nunique()
        )[:1]
    _check(plan, options)
    return plan


def _one(table: CellTable, name: str, found: list[str]) -> str | None:
    """The only column that can be what a setting names."""
    if len(found := [c for c in found if name_key(c).endswith("id")] or found) > 1:
        raise Unclear(
            f"Cannot tell the {name} in {table.name}.", *(Remedy({name: one}) for one in [*found, OFF])
        )
    return found[0] if found else None


def _by_name(table: CellTable, tool: Tool, plan: Plan, options: TableOptions, has_splits: bool) -> None:
    """Fill in the parts that a column's name settles."""
    opened = parents(table)
    free = [column for column in plan.free(table) if column not in opened]
    if options.annotator is None and options.layout in (None, "long"):
        people = named(table, tool.annotator) or usual(free, ANNOTATOR[:1])
        if len(people) > 1 and plan.label:  # each question's objects name their own annotators
            people = [
                c
                for c in people
                if c.rpartition(".")[0] == plan.label[0].rpartition(".")[0] and len(plan.label) == 1
            ] or people
        if not plan.label and are_voters(table, people):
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
        plan.annotator = _one(table, "annotator", people)
    if options.split is None and not has_splits:
        loose = [c for c in usual(free, ["(sub|data)?set|fold"]) if len(splits_in(table, c)) == 3]
        plan.split = _one(table, "split", usual(free, ["split|partition|(data|dataset)split"]) or loose)
    if options.groups is None:
        plan.groups = [c for c in free if re.fullmatch(r"(?i)(group|cohort)(s|[:._ ].+)?", c)]
        plan.groups = [c for c in plan.groups if c.startswith("group:") or not name_key(c).endswith("id")]
    if options.annotator_groups is None and options.annotator_file is None:  # as `load_votes` names them
        plan.annotator_groups = [column for column in free if column.startswith("trait:")]
    if options.cluster is None and {"id", "split", "cluster"} <= set(table.columns):
        plan.cluster = "cluster"


def _ask_for_id(table: CellTable, plan: Plan) -> NoReturn:
    varied = sorted(plan.free(table), key=lambda column: -distinct(table[column]))
    varied = [column for column in varied if distinct(table[column]) > min(12, len(table) / 4)]
    rows = [] if plan.annotator else [remedy("if each row is an item", text=OFF, id=OFF)]
    raise Unclear(
        f"{table.name} has no column of texts, and none named like the items' ids.",
        *(remedy("if that names the item", text=OFF, id=column) for column in varied[:3]),
        *rows,
        otherwise=f"Name one in data.text or data.id: {shown(table.columns)}.",
    )


def possible_annotators(table: CellTable, plan: Plan, items: np.ndarray) -> list[str]:
    """The unused columns that tell an item's rows apart, and whose values recur across items."""
    if not 5 <= distinct(items) <= 0.75 * len(table):
        return []
    free = [
        c for c in plan.free(table) if not usual([c], [BOOKKEEPING, ".*time.*"]) and not holds_text(table, c)
    ]
    recurring = [column for column in free if distinct(table[column]) <= 0.75 * len(table)]
    return [column for column in recurring if distinct(items, table[column]) >= 0.97 * len(table)]


def _annotator(table: CellTable, plan: Plan, items: np.ndarray, by_file: bool) -> str | None:
    """A column that is named a little like an annotator's and acts as one, or can be nothing else."""
    opened = parents(table)
    loose = [c for c in plan.free(table) if usual([c], ANNOTATOR[1:]) and c not in opened]
    if found := _one(table, "annotator", usual([c for c in loose if _may_vote(table, items, c)], ANNOTATOR)):
        return found
    # Questions, aspects and positions recur in the same few values. People come as many codes.
    many = 2 * len(table) / distinct(items)
    codes = [
        c for c in ([] if by_file else possible_annotators(table, plan, items)) if distinct(table[c]) > many
    ]
    codes = [c for c in codes if matching(sample(table, c), r"^\S*(\pL\S*\d|\d\S*\pL|@)\S*$").mean() > 0.8]
    if len(codes) != 1:
        return None
    note(
        f"{codes[0]} tells each item's rows apart, so it is read as the annotator.",
        remedy("if not", annotator=OFF),
    )
    return codes[0]


def _layout(table: CellTable, plan: Plan, options: TableOptions, shape: Shape) -> None:
    """Settle the layout, now that the votes' columns are known."""
    if is_object := len(plan.label) == 1 and holds(table, plan.label[0], dict):
        lists = [c for c in table.columns if c.startswith(f"{plan.label[0]}.") and listed_votes(table, c)]
        inside = children(table, plan.label[0])
        if (
            not lists and inside and all(holds(table, column, dict) for column in inside)
        ):  # an object for each question
            inside = children(table, shape.one_question(inside)[0]) or inside
        plan.label = shape.one_question(lists) or inside or plan.label
        is_object = not lists
    of_machines = {column for columns in plan.machines.values() for column in columns}
    if not (people := [column for column in plan.label if column not in of_machines]):
        raise InputError(f"data.machines takes in {shown(plan.label)}, which leaves no person's votes.")
    plan.label = people
    if plan.annotator and not options.annotator and (is_object or len(plan.label) > 1):
        lists_people = sample(table, plan.annotator).str.contains(r"[,;|\[]").mean() > 0.5
        plan.annotator = shape.annotator = None if lists_people else plan.annotator
    has_total = plan.total and not plan.annotator
    plan.layout = options.layout or ("counts" if has_total else shape.layout(plan.label))
    if plan.layout == "wide":
        is_open = options.annotator is None and options.layout is None
        plan.anonymous = options.annotator == OFF or (is_open and are_slots(table, plan.label))
    if plan.layout == "counts" and options.total is None and options.multilabel:
        plan.total = _one(table, "total", usual(plan.free(table), TOTAL))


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
    return size <= 0.75 * len(table) and pairs - size > (len(table) - pairs) / 4


def _as_told(table: CellTable, options: TableOptions) -> Plan:
    def select(name: str) -> list[str]:
        # `type` stands for `type.*`, as it would if the file were JSON.
        given = [[n] if table.find(n) else children(table, n) or [n] for n in as_list(getattr(options, name))]
        return table.select([one for some in given for one in some], f"data.{name}")

    opened = parents(table)
    named_groups = (
        [] if isinstance(options.groups, dict) or is_file_name(options.groups) else select("groups")
    )
    groups = [c for name in named_groups for c in (children(table, name) if name in opened else [name])]
    plan = Plan(text=select("text"), label=select("label"), id=select("id"), groups=groups)
    plan.multilabel = options.multilabel
    plan.annotator_groups = [] if options.annotator_file else select("annotator_groups")
    for name in ("annotator", "split", "total", "cluster"):
        if len(found := select(name)) == 1:
            setattr(plan, name, found[0])
        elif found and (name != "annotator" or found != voters_beside(table, plan.label)):
            raise InputError(f"data.{name} matches {shown(found)}. Name one column.")
    own = [column.removeprefix(PREFIX) for column in table.columns if column.startswith(PREFIX)]
    own = [name for name in own if PREFIX + name.rpartition(".")[0] not in opened]
    for name in own if options.machines is None else as_list(options.machines):
        if columns := columns_of(table, name):
            plan.machines[name] = columns
    return plan


def _check(plan: Plan, options: TableOptions) -> None:
    misfits = {
        "annotator": plan.annotator and plan.layout != "long",
        "total": plan.total and plan.layout != "counts",
        "annotator_groups": plan.annotator_groups and plan.layout == "wide",
    }
    for name in (name for name, misfit in misfits.items() if misfit):
        traits = " Annotators' traits go in data.annotator_file." * (name == "annotator_groups")
        raise InputError(f"A {plan.layout} table has no place for data.{name}. Leave it out.{traits}")
    if twice := [column for column in plan.label if column in (*plan.text, *plan.id, plan.annotator)]:
        raise InputError(f"data.label takes in {twice[0]!r}, which has another part too. Narrow data.label.")
    summaries = [c for c in plan.label if SUMMARY.fullmatch(c) and c not in as_list(options.label)]
    if summaries and plan.layout != "long":
        rest = remedy("if those sum up the votes", label=[c for c in plan.label if c not in summaries])
        doubt(f"data.label takes in {shown(summaries)}.", rest)


def tell(table: CellTable, tool: Tool, plan: Plan, options: TableOptions) -> None:
    """Say what was detected, as the settings that would fix it."""
    taken = asdict(plan) | ({"annotator": OFF} if plan.anonymous else {})
    taken |= {} if plan.text else {"text": OFF}
    taken = {name: value for name, value in taken.items() if value != ANNOTATOR_ELSEWHERE}
    taken = {name: table.shorthand(v) if isinstance(v, list) else v for name, v in taken.items()}
    guessed = [
        setting(name, value)
        for name, value in taken.items()
        if name not in ("anonymous", "classes", "class_column", "machines") and getattr(options, name) is None
        if value is False or 0 < (len(value) if isinstance(value, list) else bool(value)) <= 50
    ]
    if guessed:
        kind = f"an export of {tool.name}" if tool.name else f"a {plan.layout} table"
        note(f"Read {table.name} as {kind}. To fix what was detected, or to change it:")
        note("  " + " ".join(guessed))
    used = {part for column in plan.columns for part in (column, column.partition(".")[0])}
    inputs = named(table, tool.text) if tool.text else plan.free(table)  # a tool's own columns are known
    if guessed and (unused := [column for column in inputs if column not in used]):
        note(f"Columns not used: {shown(unused)}.")
