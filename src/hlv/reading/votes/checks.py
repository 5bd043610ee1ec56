"""Whether what was read looks like votes. Each check names the likely cause, and a setting."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import combinations

import pandas as pd

from hlv.core.hashing import hide_emails
from hlv.core.votes import field_columns
from hlv.reading.cells import is_edited_copy, quoted
from hlv.reading.codes import combine, distinct
from hlv.reading.columns import are_questions
from hlv.reading.contents import holds_text, is_wordy, words
from hlv.reading.machines import looks_like_model
from hlv.reading.options import OFF, TableOptions, as_list
from hlv.reading.remarks import Remedy, Unclear, confirming, doubt, note, object_to, remedy, warn
from hlv.reading.tables import CellTable, name_key, shown
from hlv.reading.votes.roles import ColumnRoles
from hlv.reading.votes.shapes import names_people
from hlv.reading.votes.subquestions import as_part_of_item, second_question

_EASILY_OMITTED = re.compile(
    r"(?<=[^\W\d])[\s_-]|[.!?,;'\"]+$|^['\"]|(?<=[a-z])[\u0300-\u036f]"
)  # and accents
_KINDS_OF_MACHINE = ["llm", "ai", "model", "machine", "bot", "gpt", "auto", "automatic"]
_MOST_COMPARED = 60  # items, each with each


def check_items(table: CellTable, roles: ColumnRoles, options: TableOptions, items: pd.DataFrame) -> None:
    """Items that share a text may be one item, or may differ in a field that is not read."""
    if not roles.text or not roles.id or options.id is not None:
        return
    copies = items.duplicated(
        [name for name in (*field_columns(len(roles.text)), "split") if name in items]
    ).sum()
    if not copies:
        return
    are_many, remedies = copies >= len(items) / 4, []
    texts = combine([table[column] for column in roles.text])
    for column in roles.free(table) if are_many else ():
        if is_wordy(table, column) and len(items) - copies / 2 < distinct(texts, table[column]) <= len(items):
            remedies.append(remedy(f"if {column} is part of the item", text=[*roles.text, column]))
    anonymous = {"annotator": OFF} if roles.layout == "wide" and not roles.anonymous else {}
    remedies.append(remedy("to pool them", id=OFF, **anonymous))
    (doubt if are_many else note)(
        f"{copies:,} × item with another's text and its own {roles.id[0]}.", *remedies
    )


def check_copies(roles: ColumnRoles, options: TableOptions, texts: pd.DataFrame, votes: pd.DataFrame) -> None:
    """With no ids, a text that one annotator edited makes two items, each short of votes."""
    if roles.id or options.id is not None or "annotator" not in votes:
        return
    sizes = votes["item"].value_counts()
    short = sizes.index[sizes < sizes.median()]
    if len(short) > min(0.3 * len(sizes), _MOST_COMPARED):
        return
    voters = votes[votes["item"].isin(short)].groupby("item")["annotator"].agg(set)
    text = {item: "\n".join(texts.iloc[item]) for item in short}
    apart = [
        (a, b)
        for a, b in combinations(short, 2)
        if not voters[a] & voters[b] and sizes[a] + sizes[b] == sizes.median()
    ]
    if copies := sum(is_edited_copy(text[a], text[b], is_rare=True) for a, b in apart):
        doubt(
            f"{copies:,} × pair of items has nearly the same text, and votes from different annotators. If "
            "each is one item, make its texts equal, or give the table a column of ids."
        )


def _models(table: CellTable, roles: ColumnRoles, people: list[str]) -> list[str]:
    """The annotators who are models by their names, or by a column such as `annotator_type`."""
    models = [who for who in people if looks_like_model(who) or who.casefold() == "claude"]
    for column in roles.free(table) if roles.annotator else ():
        if not 1 < len(words(table, column)) <= 4:
            continue
        marks = _KINDS_OF_MACHINE
        if asked := re.fullmatch(rf"(is)?(human|person|{'|'.join(marks)})", name_key(column)):
            marks = ["false", "no", "0"] if asked[2] in ("human", "person") else ["true", "yes", "1"]
        who, is_model = table[str(roles.annotator)], table[column].str.lower().isin(marks)
        if distinct(who, is_model) == distinct(who):
            models += who[is_model].unique().tolist()
    return [who for who in people if who in models]


def check_annotators(
    table: CellTable, roles: ColumnRoles, options: TableOptions, votes: pd.DataFrame
) -> None:
    """Models and questions are no annotators."""
    people = [str(who) for who in votes["annotator"].dropna().unique()] if "annotator" in votes else []
    if options.machines != OFF and (models := _models(table, roles, people)):
        told = remedy("if they are machines", machines=[*as_list(options.machines), *models])
        may_be_person = options.machines is None and not any(map(looks_like_model, models))
        denied = [confirming(machines=OFF)] if may_be_person else []
        doubt(f"{shown(models)}: this seems to be a model, but is counted as a person.", told, *denied)
    if roles.layout == "wide" and options.layout is None and not roles.anonymous and are_questions(people):
        raise Unclear(
            f"{shown(people)} of {table.name} are named like questions, and would be read as annotators.",
            *(remedy("to read one question", label=column) for column in roles.label[:4]),
            remedy("if they are annotators", layout="wide"),
        )


def check_votes(table: CellTable, roles: ColumnRoles, options: TableOptions, votes: pd.DataFrame) -> None:
    """`votes` has each vote's `item`, `row`, `answer` and perhaps `annotator`."""
    named = votes.dropna() if "annotator" in votes else votes[:0].assign(annotator="")
    pairs = combine([named["item"], named["annotator"]])
    has_repeats = distinct(pairs) < 0.95 * len(named)
    if (votes["item"].value_counts() == 1).mean() > 0.9:
        _lone_votes(table, roles, options, named)
    slots = [remedy("if the columns are numbered votes", annotator=OFF)] if roles.layout == "wide" else []
    is_open = options.text is None and options.id is None
    if (is_open or has_repeats) and (column := second_question(table, roles, votes, has_repeats)):
        said = f"An item's votes fall into sets by {column}."
        (object_to if has_repeats else doubt)(said, as_part_of_item(table, roles, column), *slots)
        return
    if roles.multilabel:
        return
    _agreement(roles, options, votes)
    if distinct(pairs, named["answer"]) > 1.05 * distinct(pairs) + 2:
        object_to(
            "Annotators often give an item different labels, and only the last counts.",
            *slots or [remedy("if each row is one of a vote's classes", multilabel=True)],
        )


def _lone_votes(table: CellTable, roles: ColumnRoles, options: TableOptions, named: pd.DataFrame) -> None:
    if 1 < named["annotator"].nunique() < len(named) / 3:
        recurring = [
            c for c in roles.free(table) if holds_text(table, c) and 3 < distinct(table[c]) <= len(table) / 2
        ]
        remedies = [remedy("if that is the text", text=column, id=OFF) for column in recurring]
        said = "Nearly every item has one vote, although annotators recur. The text or the id may be wrong."
        (object_to if remedies else doubt)(said, *remedies)
    elif options.label is None:
        doubt("Nearly every item has one vote. If other columns hold the votes, name them in data.label.")


def _agreement(roles: ColumnRoles, options: TableOptions, votes: pd.DataFrame) -> None:
    sizes, same = votes["item"].value_counts(), votes.value_counts(["item", "answer"])
    pairs, agreeing = (sizes * (sizes - 1)).sum(), (same * (same - 1)).sum()
    by_chance = pairs * (votes["answer"].value_counts(normalize=True) ** 2).sum()
    may_be_questions = roles.layout == "wide" and options.layout is None and not names_people(roles.label)
    remedies: list[Remedy] = []
    if may_be_questions:
        remedies = [remedy("if each column is a question", label=column) for column in roles.label[:3]]
    if by_chance > 15 and agreeing < by_chance / 3:
        said = (
            "Votes agree far less than by chance. They may be ids, one vote's classes or several questions."
        )
        object_to(said, *remedies)
    elif may_be_questions and by_chance > 50 and agreeing - by_chance < 0.05 * (pairs - by_chance):
        said = f"{shown(roles.label, 4)} are read as annotators, but agree no more than by chance."
        doubt(said, *remedies, remedy("if they are annotators", layout="wide"))


def lookalikes(names: Iterable[str]) -> tuple[str, str] | None:
    """`yes` beside `yes.`, or `not sure` beside `not_sure`, is more often a slip than two things."""
    seen: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFD", name.casefold()).replace("\N{COMBINING DIAERESIS}", "e")
        first = seen.setdefault(_EASILY_OMITTED.sub("", plain), name)
        if first != name:
            return first, name
    return None


def warn_of_lookalikes(names: Iterable[str], kind: str) -> None:
    if found := lookalikes(map(hide_emails, names)):
        warn(f"{quoted(found[0])} and {quoted(found[1])} are read as two {kind}. If one, spell them alike.")
