"""One reading of a table, from its cells to its votes, under one set of settings."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.core.votes import field_columns
from hlv.reading import limits
from hlv.reading.cells import as_column, as_text, per_value, truth
from hlv.reading.codes import combine, distinct, firsts
from hlv.reading.columns import usual
from hlv.reading.nested import with_positions
from hlv.reading.options import OFF, TableOptions, as_list
from hlv.reading.remarks import doubt, note, remedy, warn
from hlv.reading.sources import Source, join_items
from hlv.reading.tables import CellTable, shown
from hlv.reading.tools import Tool, recognise
from hlv.reading.votes.checks import check_annotators, check_copies, check_items, check_votes
from hlv.reading.votes.classes import classify
from hlv.reading.votes.detection import assign_roles
from hlv.reading.votes.edges import with_header, with_marks, with_objects, without_footer
from hlv.reading.votes.given_groups import groups_from, names_columns
from hlv.reading.votes.groups import read_groups, read_traits
from hlv.reading.votes.items import read_items, with_dev
from hlv.reading.votes.layouts import amounts, melt
from hlv.reading.votes.leftovers import account_for_columns, with_fields
from hlv.reading.votes.lists import explode
from hlv.reading.votes.machine_labels import Machines
from hlv.reading.votes.own_frames import restored
from hlv.reading.votes.roles import ANNOTATOR_ELSEWHERE, ROW, ColumnRoles, tell
from hlv.reading.votes.subquestions import column_of_classes


def read_votes(source: Source, options: TableOptions, seed: int, needs_votes: bool) -> VoteTable:
    cells, options = restored(source.table, options)
    file_splits = source.splits if options.split is None else []
    cells, tool, detected = _with_roles(Source(cells, file_splits, source.people), options, needs_votes)
    table, roles = explode(cells, replace(detected))
    votes = melt(table, roles, options)
    limits.check(len(votes), limits.VOTES, "votes", table.name)

    machines = Machines(table, roles, options)
    votes = machines.take_from(votes)
    voted = np.isin(np.arange(len(machines.table)), votes["row"][votes["cell"] != ""])
    items, item_of_row = read_items(machines.table, roles, file_splits, voted)
    votes = _by_class(table, roles, votes.assign(item=item_of_row[votes["row"]]), item_of_row[: len(table)])
    texts = items[field_columns(len(roles.text) or 1)]
    has_text = (texts != "").any(axis=1).to_numpy() | (not roles.text)
    usable = has_text[votes["item"]]
    if (lost := (~usable & (votes["cell"] != "")).sum()) > len(votes) / 10:
        doubt(f"{lost:,} votes are left out, as {shown(roles.text)} is blank in their rows.")

    if len(roles.text) > 1:
        for column, blank in zip(roles.text, (texts[has_text] == "").sum(), strict=True):
            if blank:
                warn(f"{column} is blank in {blank:,} of {has_text.sum():,} items.")

    labels, kept, choices, dropped = classify(
        table, votes[usable], roles, options, needs_votes, machines.mapped_labels()
    )
    dropped += table.dropped + Counter({"vote on an item with no text": int((~usable).sum())})
    answers = machines.answers(item_of_row, labels)
    roles.multilabel = detected.multilabel = labels.multilabel
    detected.class_column = roles.class_column
    tell(cells, tool, detected, options)
    account_for_columns(cells, detected, options, options.split is None and not file_splits)
    traits = read_traits(table, roles, votes[usable], options)
    check_annotators(table, roles, options, kept)
    kept, choice = _one_row_each(kept, choices, roles, options)
    check_items(table, roles, options, items[has_text])
    if len(kept):
        check_votes(table, roles, options, kept)
        check_copies(roles, options, texts, kept)

    groups, rule = read_groups(machines.table, roles, options, item_of_row)
    if not names_columns(options.groups):
        groups = dict(groups_from(options.groups, items["id"].tolist(), [*map("\n".join, texts.to_numpy())]))
    items = with_dev(pd.concat([items, pd.DataFrame(groups)], axis=1), options.dev_share, seed)
    # An item that only machines labelled counts towards the classes' shares, even without its text.
    is_labelled = np.any([~own.blank for own in answers.values()], axis=0)
    is_kept = has_text | (is_labelled & ~np.isin(items.index, votes["item"]))
    return VoteTable(
        labels,
        items[is_kept],
        item=(is_kept.cumsum() - 1)[kept["item"]],
        choice=choice,
        annotator=kept.get("annotator"),
        traits=traits,
        dropped=dropped,
        group_rule=rule,
        machines={name: own.values[is_kept] for name, own in answers.items()},
        blanks={name: own.blank[is_kept] for name, own in answers.items()},
        text_columns=tuple(roles.text),
    )


def _with_roles(
    source: Source, options: TableOptions, needs_votes: bool
) -> tuple[CellTable, Tool, ColumnRoles]:
    """The table with its JSON opened and its items' file joined, and the part that each column plays."""
    people = source.people if options.annotator is None else []
    table, tool = recognise(with_objects(with_header(source.table)), options)
    table = join_items(table if tool.name else with_marks(without_footer(table)), options)
    table = with_positions(table, as_list(options.label))
    if isinstance(options.total, int):  # every item has as many annotators, unless a column has that name
        options = replace(options, total=(total := str(options.total)))
        if not table.find(total):
            table = table.holding(table.frame.assign(**{total: as_column([total] * len(table))}))
    if options.text == options.id == OFF:
        table = table.holding(table.frame.assign(**{ROW: as_column([str(n + 1) for n in range(len(table))])}))
    roles = assign_roles(table, tool, options, bool(people), bool(source.splits), needs_votes)
    if people and not roles.annotator and roles.layout == "long":
        note(
            f"Each table's name is taken as its annotator: {shown(people, 4)}.",
            remedy("if not", annotator=OFF),
        )
        table = table.holding(table.frame.assign(**{ANNOTATOR_ELSEWHERE: as_column(people).take(table.part)}))
        roles.annotator = ANNOTATOR_ELSEWHERE
    if options.text is None:
        roles.text = with_fields(table, roles)
    return table, tool, roles


def _one_row_each(
    votes: pd.DataFrame, choices: np.ndarray, roles: ColumnRoles, options: TableOptions
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each vote, and what each chose, [M, V]. `choices` is for each distinct `answer`."""
    choice = choices[votes["answer"]]
    if "annotator" not in votes:
        return votes, choice
    if roles.multilabel and (
        roles.class_column or (len(roles.label) == 1 and not _lists_several(choices, options))
    ):
        votes, choice = _merge_rows(votes, choice)
    if roles.anonymous:
        return votes.drop(columns="annotator"), choice
    if anonymous := votes["annotator"].isna().sum():
        warn(f"{anonymous:,} × vote with a blank annotator. Each counts, as a vote by nobody known.")
    return votes, choice


def _by_class(table: CellTable, roles: ColumnRoles, votes: pd.DataFrame, item: np.ndarray) -> pd.DataFrame:
    """A row that is about one class of an item holds that class's count, or each annotator's yes or no."""
    counts = usual(roles.free(table), ["counts?|n|freq(uency)?|(n|num)?votes"])
    is_plain = roles.layout == "long" and "annotator" not in votes and distinct(item) < len(table)
    if counts and is_plain and distinct(item, votes["cell"]) == len(table):
        note(f"{table.name} has a row for each item and class, so {counts[0]} is read as its votes.")
        return votes.iloc[np.repeat(votes["row"], amounts(table, counts[0]).astype(int))]
    cells = votes["cell"].unique()
    is_yes_no = len(cells) < 10 and all(truth(cell) is not None for cell in cells if cell)
    if not (column := column_of_classes(table, roles, item, is_yes_no)):
        return votes
    roles.class_column = column
    roles.multilabel, roles.classes = True, [name for name in table[column].unique() if name]
    named = per_value(table[column], lambda name: as_text([name])).iloc[votes["row"]].array
    said = per_value(votes["cell"], lambda cell: "yes" if truth(cell) else cell and "[]")
    return votes.assign(cell=said.mask(said == "yes", named))


def _lists_several(choices: np.ndarray, options: TableOptions) -> bool:
    """Whether some cell has several classes, other than by `data.label_map`."""
    mapped = any(isinstance(new, list) and len(new) > 1 for new in (options.label_map or {}).values())
    return not mapped and bool(choices.sum(axis=1).max(initial=0) > 1)


def _merge_rows(votes: pd.DataFrame, choice: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Multi-label data with a row for each class: an annotator's rows on an item are one vote."""
    alone = np.where(votes["annotator"].isna(), np.arange(len(votes)), -1)
    first = firsts(vote := combine([votes["item"], votes["annotator"], alone]))
    if len(first) < len(votes):
        note(f"{len(votes):,} answers on one class each make {len(first):,} votes, by item and annotator.")
    merged = np.zeros((len(first), choice.shape[1]), choice.dtype)
    rows, classes = np.nonzero(choice)
    merged[vote[rows], classes] = 1
    return votes.iloc[first], merged
