"""Whether what was read looks like votes. Each check names the likely cause, and a setting."""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd

from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.core.hashing import hide_emails
from hlv.core.votes import field_columns
from hlv.reading.cells import matching, quoted
from hlv.reading.codes import combine, distinct
from hlv.reading.columns import BOOKKEEPING, REASON, is_prose, leaf, sample, usual, words
from hlv.reading.options import OFF, TableOptions, one_of, setting
from hlv.reading.tables import CellTable, shown
from hlv.reading.votes.plan import Plan, splits_in
from hlv.reading.votes.shapes import is_derived

_CLASS = r".*(label|class|category|emotion|topic|tag|type|frame|foundation)(name)?"
_ASKED = "target|aspect|topic|term|entity|claim|question"
_CONTEXT = "context|premise|hypothesis|claim|evidence|target|question|response|reply"
_BATCH = "(batch|round|wave|session|phase)(id|no|num|number)?"
_UNFINISHED = "rejected|draft|discarded|cancell?ed|skipped|tainted|spam|returned|timed.out|incomplete"


def column_of_classes(table: CellTable, plan: Plan, item: np.ndarray, is_yes_no: bool) -> str | None:
    """The column that names a class in each row, if a row is a yes or no to one class.

    Any other column that splits the items' rows is a second part of the question.
    """
    vote = combine([item, *([table[plan.annotator]] if plan.annotator else [])])
    each, is_named = len(table) / (vote.max() + 1), bool(plan.annotator) or plan.layout == "wide"
    free = plan.free(table) if each > 1.5 and plan.multilabel is not False else []
    few = (c for c in free if not usual([c], [BOOKKEEPING]) and 2 <= len(words(table, c)) <= 1.2 * each)
    # A second text is shared by those who voted on it, unlike their remarks.
    prose = (c for c in free if is_named and is_prose(sample(table, c)) and not re.fullmatch(REASON, leaf(c)))
    shared = (c for c in prose if not plan.annotator or distinct(item, table[c]) < 0.75 * len(table))
    splitting = (c for c in chain(few, shared) if distinct(vote, table[c]) > 0.95 * len(table))
    if not (column := next(splitting, None)):
        return None
    is_yes_no &= len(words(table, column)) <= 1.2 * each
    if is_yes_no and is_named and (plan.multilabel or re.fullmatch(_CLASS, leaf(column))):
        note(f"{table.name} has a row for each item and {column}, so {column} is read as the class.")
        return column
    readings = {
        "data.multilabel=true if it is a class, and a vote says yes or no to it": is_yes_no and is_named,
        f"{setting('annotator', column)} if it says who voted": not is_named and plan.layout == "long",
        f"{_apart(plan, column)} if each of its values makes an item of its own": True,
        "data.multilabel=false if the rows are all votes on one question": not plan.multilabel,
    }
    said = "\n  ".join([f"Each item has a row for each {column}. Add", *filter(readings.get, readings)])
    if is_named and not plan.multilabel:
        raise InputError(said)
    warn(said)
    return None


def _apart(plan: Plan, column: str) -> str:
    """The settings that make the column a part of the item."""
    apart = [setting("text", [*plan.text, column])] if len(plan.text) < 2 else []
    return " ".join(apart + [setting("id", [*(plan.id or plan.text), column])] * bool(plan.id or not apart))


def check_columns(table: CellTable, plan: Plan, may_split: bool) -> None:
    """Columns that were not used, but that say something about the votes."""
    for column in plan.free(table):
        is_mark = re.fullmatch(f"_?(is|was)?({_UNFINISHED})", leaf(column)) and not leaf(column).endswith(
            "spam"
        )
        marks = "true|yes|1" if is_mark else _UNFINISHED if re.search("status|state", leaf(column)) else None
        if marks and (rows := matching(table[column], rf"(?i)\b({marks})\b")).any():
            first = f"{table.where(rows.argmax())}: {column} is {quoted(table[column].iloc[rows.argmax()])}"
            warn(f"{first}. Such rows ({rows.sum():,} in all) count. If they should not, delete them.")
        if may_split and not plan.split and {"train", "test"} <= (found := splits_in(table, column)):
            told = setting("split", column) + " data.dev_share=0.1" * ("dev" not in found)
            warn(f"{column} names splits, but they are drawn anew. To use it, add {told}")


def check_items(table: CellTable, plan: Plan, options: TableOptions, items: pd.DataFrame) -> None:
    copies = items.duplicated(
        [name for name in (*field_columns(len(plan.text) or 1), "split") if name in items]
    ).sum()
    if copies and plan.text and plan.id and options.id is None:
        pool = f"data.id={OFF}" + f" data.annotator={OFF}" * (plan.layout == "wide" and not plan.anonymous)
        said = f"{copies:,} × item with another's text and its own {plan.id[0]}. To pool them, add {pool}"
        asked = (c for c in plan.free(table) if usual([c], [_ASKED]) or is_prose(sample(table, c)))
        for column in asked if (are_many := copies >= len(items) / 4) and len(plan.text) == 1 else ():
            if len(items) - copies / 2 < distinct(table[plan.text[0]], table[column]) <= len(items):
                said += f"\nIf {column} is part of the item, add {setting('text', [*plan.text, column])}"
        (warn if are_many else note)(said)


def check_context(table: CellTable, plan: Plan) -> None:
    """An unused text that goes with each item may be half of what was judged."""
    keys, pairs = [table[column] for column in plan.id or plan.text], []
    for column in (c for c in plan.free(table) if usual([c], [_CONTEXT]) and is_prose(sample(table, c))):
        size, slack = distinct(*keys), 1 if plan.id else 1.05  # beyond that, it is a second question
        if distinct(table[column]) > max(size / 10, 1) and distinct(*keys, table[column]) <= slack * size:
            pairs.append([c for c in table.columns if c in (column, *plan.text)])
    if pairs:
        told = one_of("text", pairs)
        warn(f"Only {plan.text[0]} is read as the text. If annotators judged a pair, add {told}")


def check_votes(table: CellTable, plan: Plan, options: TableOptions, votes: pd.DataFrame) -> None:
    """`votes` has each vote's `item`, `answer` and perhaps `annotator`."""
    sizes, named = votes["item"].value_counts(), votes.dropna() if "annotator" in votes else None
    is_lone = (sizes == 1).mean() > 0.9
    if is_lone and named is not None and 1 < named["annotator"].nunique() < len(votes) / 3:
        prose = (column for column in plan.free(table) if is_prose(sample(table, column)))
        other = next((column for column in prose if 3 < distinct(table[column]) <= len(table) / 2), None)
        told = f"If it is {other}, add {setting('text', other)} data.id={OFF}" if other else ""
        warn(f"Nearly every item has one vote, although annotators recur. Is the text right? {told}")
    elif is_lone and options.label is None:
        alike = _like_the_votes(table, plan)
        told = f"add {setting('label', alike)} data.layout=wide" if alike[1:] else "name them in data.label."
        warn(f"Nearly every item has one vote. If other columns hold the annotators' own, {told}")
    elif plan.layout == "wide" and options.label is None:
        people = [column for column in _like_the_votes(table, plan) if not is_derived(column)]
        if people:
            told = setting("label", [*plan.label, *people])
            warn(
                f"{shown(people)} holds the same labels, and is not read. If those are votes too, add {told}"
            )
    if options.text is None and (column := _second_question(table, plan, votes)):
        is_batch = usual([column], [_BATCH])  # it says when a text was asked, and is no part of the text
        told = setting("id", [*(plan.id or plan.text), column]) if is_batch else _apart(plan, column)
        if is_batch and plan.layout == "wide":
            told += f"\nIf the columns are numbered votes, not people, add data.annotator={OFF}"
        warn(f"An item's votes fall into sets by {column}. If each set is an item, add {told}")
        return
    if plan.multilabel:
        return
    same, shares = votes.value_counts(["item", "answer"]), votes["answer"].value_counts(normalize=True)
    by_chance = (sizes * (sizes - 1)).sum() * (shares**2).sum()
    if by_chance > 15 and (same * (same - 1)).sum() < by_chance / 3:
        warn("Votes agree far less than by chance. They may be ids, one vote's classes or several questions.")
    if named is not None and len(named):
        pairs = combine([named["item"], named["annotator"]])
        if distinct(pairs, named["answer"]) > 1.05 * pairs.max() + 3:
            slots = f"the columns are numbered votes, add data.annotator={OFF}"
            told = slots if plan.layout == "wide" else "each row is one class, add data.multilabel=true"
            warn(f"Annotators often give an item different labels, and only the last counts. If {told}")


def _like_the_votes(table: CellTable, plan: Plan) -> list[str]:
    classes = set().union(*(words(table, column) for column in plan.label[:20]))
    return [
        column for column in plan.free(table) if len(found := words(table, column)) > 1 and found <= classes
    ]


def _second_question(table: CellTable, plan: Plan, votes: pd.DataFrame) -> str | None:
    """An unused column that splits items into sets of several votes, and so is no remark of one annotator."""
    item = votes["item"].to_numpy()
    repeats = "annotator" in votes and distinct(item, votes["annotator"].fillna("")) < 0.95 * len(votes)
    for column in plan.free(table):
        if usual([column], [_ASKED]) or (repeats and not usual([column], [BOOKKEEPING, REASON])):
            sizes = np.bincount(sets := combine([item, table[column].iloc[votes["row"]]]))
            once_each = not repeats or distinct(sets, votes["annotator"].fillna("")) > 0.98 * len(votes)
            if once_each and len(sizes) > 1.05 * distinct(item) and (sizes > 1).mean() > 0.9:
                return column
    return None


def check_classes(classes: list[str], options: TableOptions) -> None:
    broken = [name for name in classes if sum(map(name.count, "([{")) != sum(map(name.count, ")]}"))]
    if broken[1:] and options.classes is None:
        warn(f"The class {quoted(broken[0])} looks like a piece of a list. Write several classes as a|b.")
    spelt = {
        name: name.rstrip("0") for name in classes if "." in name and name != name.rstrip("0") in classes
    }
    if spelt and options.classes is None:
        told = setting("label_map", {**(options.label_map or {}), **spelt})
        warn(
            f"{min(spelt)} and {spelt[min(spelt)]} are read as two classes. If they are one number, add "
            f"{told}"
        )


def warn_of_lookalikes(names: Iterable[str], kind: str) -> None:
    """`yes` beside `yes.`, or `not sure` beside `not_sure`, is more often a slip than two things."""
    seen: dict[str, str] = {}
    for name in map(hide_emails if kind == "annotators" else str, names):
        first = seen.setdefault(re.sub(r"(?<=[^\W\d])[\s_-]|[.!?,;'\"]+$|^['\"]", "", name.casefold()), name)
        if first != name:
            warn(f"{quoted(first)} and {quoted(name)} are read as two {kind}. If one, spell them alike.")
            return
