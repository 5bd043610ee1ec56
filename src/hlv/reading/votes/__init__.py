"""From a table of cells to a table of votes."""

import re
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.core.console import note, warn
from hlv.core.hashing import hide_emails
from hlv.core.votes import field_columns
from hlv.reading import limits
from hlv.reading.cells import as_column, as_text, number, per_value, truth
from hlv.reading.codes import combine, distinct, firsts
from hlv.reading.columns import usual
from hlv.reading.options import OFF, TableOptions
from hlv.reading.sources import join_items, read_source
from hlv.reading.tables import CellTable, shown
from hlv.reading.tools import recognise
from hlv.reading.votes.checks import check_columns, check_context, check_items, check_votes, column_of_classes
from hlv.reading.votes.classes import classify
from hlv.reading.votes.given_groups import groups_from, names_columns
from hlv.reading.votes.groups import read_groups, read_traits
from hlv.reading.votes.items import read_items, with_dev
from hlv.reading.votes.layouts import amounts, melt
from hlv.reading.votes.lists import ANNOTATOR, explode
from hlv.reading.votes.machine_labels import (
    by_item,
    join_machine_file,
    machines_in_file,
    machines_in_table,
    refuse_unknown,
)
from hlv.reading.votes.own_frames import restored
from hlv.reading.votes.plan import Plan, make_plan, tell


def read_vote_table(
    source: Path | pd.DataFrame, options: TableOptions, seed: int = 0, needs_votes: bool = True
) -> VoteTable:
    """From a file, a folder or a DataFrame. What the options leave open is detected, and printed."""
    options = TableOptions(**{field.name: getattr(options, field.name) for field in fields(TableOptions)})
    cells, splits, people = read_source(source, options)
    cells, options = restored(cells, options)
    splits, people = splits if options.split is None else [], people if options.annotator is None else []
    cells, tool = recognise(cells, options)
    cells = join_items(cells if tool.name else _without_footer(cells), options)
    told = make_plan(cells, tool, options, bool(people), bool(splits), needs_votes)
    check_columns(cells, told, options.split is None and not splits)
    if options.text is None and len(told.text) == 1:
        check_context(cells, told)
    table, plan = explode(*_named_by_file(cells, replace(told), people))

    votes = melt(table, plan, options)
    limits.check(len(votes), limits.VOTES, "votes", table.name)
    names = [*table.columns, *(votes["annotator"].dropna().unique() if "annotator" in votes else ())]
    machines, votes = machines_in_table(table, plan, votes, options)
    whole = table
    if options.machine_file:
        whole, other, rows = join_machine_file(table, plan, options)
    voted = np.isin(np.arange(len(whole)), votes["row"][votes["cell"] != ""])
    items, item_of_row = read_items(whole, plan, splits, voted)
    votes = _by_class(table, plan, votes.assign(item=item_of_row[votes["row"]]), item_of_row[: len(table)])
    has_text = (items[field_columns(len(plan.text))] != "").any(axis=1).to_numpy() | (not plan.text)
    usable = has_text[votes["item"]]
    labels, kept, choices, dropped = classify(table, votes[usable], plan, options, needs_votes)
    dropped += table.dropped + Counter({"vote on an item with no text": int((~usable).sum())})
    if options.machine_file:
        machines |= machines_in_file(other, rows, plan, labels, options)
        names += other.columns
    refuse_unknown(machines, [*map(hide_emails, names)], options)
    answers = by_item(machines, item_of_row, labels, options)
    plan.multilabel = told.multilabel = labels.multilabel
    told.class_column = plan.class_column
    tell(cells, tool, told, options)
    traits = read_traits(table, plan, votes[usable], options)

    choice = choices[kept["answer"]]
    one_a_row = plan.class_column or (len(plan.label) == 1 and not _lists_several(kept, choices, options))
    if "annotator" in kept and labels.multilabel and one_a_row:
        kept, choice = _merge_rows(kept, choice)
    kept = kept.drop(columns="annotator") if plan.anonymous and "annotator" in kept else kept
    if "annotator" in kept and (anonymous := kept["annotator"].isna().sum()):
        warn(f"{anonymous:,} × vote with a blank annotator. Each counts, as a vote by nobody known.")
    check_items(table, plan, options, items[has_text])
    if len(kept):
        check_votes(table, plan, options, kept)
    groups, rule = read_groups(whole, plan, options, item_of_row)
    if not names_columns(options.groups):
        texts = ["\n".join(row) for row in items[field_columns(len(plan.text) or 1)].to_numpy()]
        groups = dict(groups_from(options.groups, items["id"].tolist(), texts))
    items = pd.concat([items, pd.DataFrame(groups)], axis=1)
    # An item that only machines labelled counts towards the shares of the classes, even without its text.
    is_kept = has_text.copy()
    if answers:
        is_kept |= ~np.all([own.blank for own in answers.values()], axis=0) & ~np.isin(
            items.index, votes["item"]
        )
    return VoteTable(
        labels,
        with_dev(items, options.dev_share, seed)[is_kept],
        (is_kept.cumsum() - 1)[kept["item"]],
        choice,
        kept.get("annotator"),
        traits,
        dropped,
        rule,
        machines={name: own.values[is_kept] for name, own in answers.items()},
        blanks={name: own.blank[is_kept] for name, own in answers.items()},
        text_columns=tuple(plan.text),
    )


def _without_footer(table: CellTable) -> CellTable:
    """A last row such as `Total, 15, 12` is no item."""
    words = [(c, cell) for c, cell in table.frame.iloc[-1].items() if cell.strip() and np.isnan(number(cell))]
    if len(words) != 1 or not re.fullmatch(r"(?i)\s*((grand )?totals?|(\S+ )?kappa):?\s*", words[0][1]):
        return table
    rows = table.frame[words[0][0]] == words[0][1]
    return table.without(rows, "row of totals below the table") if rows.sum() == 1 < len(table) - 1 else table


def _named_by_file(table: CellTable, plan: Plan, people: list[str]) -> tuple[CellTable, Plan]:
    if not people or plan.annotator or plan.layout != "long":
        return table, plan
    note(f"Each table's name is taken as its annotator: {shown(people, 4)}. If not, add data.annotator={OFF}")
    frame = table.frame.assign(**{ANNOTATOR: as_column(people).take(table.part)})
    return table.holding(frame), replace(plan, annotator=ANNOTATOR)


def _by_class(table: CellTable, plan: Plan, votes: pd.DataFrame, item: np.ndarray) -> pd.DataFrame:
    """A row that is about one class of an item holds that class's count, or each annotator's yes or no."""
    counts = usual(plan.free(table), ["counts?|n|freq(uency)?|(n|num)?votes"])
    is_plain = plan.layout == "long" and "annotator" not in votes and distinct(item) < len(table)
    if counts and is_plain and distinct(item, votes["cell"]) == len(table):
        note(f"{table.name} has a row for each item and class, so {counts[0]} is read as its votes.")
        return votes.iloc[np.repeat(votes["row"], amounts(table, counts[0]).astype(int))]
    cells = votes["cell"].unique()
    is_yes_no = len(cells) < 10 and all(truth(cell) is not None for cell in cells if cell)
    if not (column := column_of_classes(table, plan, item, is_yes_no)):
        return votes
    plan.class_column = column
    plan.multilabel, plan.classes = True, [name for name in table[column].unique() if name]
    named = per_value(table[column], lambda name: as_text([name])).iloc[votes["row"]].array
    said = per_value(votes["cell"], lambda cell: "yes" if truth(cell) else cell and "[]")
    return votes.assign(cell=said.mask(said == "yes", named))


def _lists_several(votes: pd.DataFrame, choices: np.ndarray, options: TableOptions) -> bool:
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
