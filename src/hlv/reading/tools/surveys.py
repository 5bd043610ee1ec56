"""Surveys: a row per annotator, and a column per item, whose question holds its text."""

import re
from collections import Counter

import numpy as np

from hlv.reading.cells import matching, tidy
from hlv.reading.columns import ANNOTATOR, TEXT, usual
from hlv.reading.contents import is_prose, sample
from hlv.reading.options import TableOptions
from hlv.reading.remarks import note
from hlv.reading.tables import CellTable, name_key, shown
from hlv.reading.tools.packed import row_per_vote

_ABOUT = (  # what Qualtrics records of a response
    "(start|end|recorded)date|status|ipaddress|progress|duration.*|finished|responseid|recipient.*"
    "|external.*|location.*|distributionchannel|userlanguage|.*(click|clickcount|pagesubmit)"
)


def google_forms(table: CellTable, _: TableOptions) -> CellTable | None:
    if table.find("Timestamp") != table.columns[0] or usual(table.columns, TEXT):
        return None
    asked = {column: column for column in table.columns if len(column.split()) > 1}
    return _by_question(table, asked, None, r"(?s)(.*?) \[(.+)\]")


def qualtrics(table: CellTable, options: TableOptions) -> CellTable | None:
    """Below the header come a row with each question's text, and one with import ids."""
    who, finished = str(table.find("ResponseId")), str(table.find("Finished"))
    if not (is_header := matching(table[who], r"^Response\W?ID$|ImportId"))[:2].any():
        return None
    asked = {c: tidy(table[c].iloc[0]) for c in table.columns if not re.fullmatch(_ABOUT, name_key(c))}
    table = table.holding(table.frame[~is_header & (np.arange(len(table)) > 0)])
    if status := table.find("Status"):
        is_trial = matching(table[status], "Preview|Test|Spam|^(1|2|8|9|12|17)$")
        table = table.without(is_trial, "preview or spam")
    table = table.without(matching(table[finished], "(?i)^(false|0)$"), "unfinished response")
    if not any("-99" in map(str, named or ()) for named in (options.label_map, options.classes)):
        table = table.holding(table.frame.replace("-99", ""))  # seen, and not answered
    return _by_question(table, asked, who, r"(?s)(.*?) - (.+)") or table


def _by_question(table: CellTable, asked: dict[str, str], who: str | None, in_grid: str) -> CellTable | None:
    """The items are the questions whose answers many others have too, unlike those about the respondent."""
    answers = {column: set(sample(table, column)) for column in asked}
    spread = Counter(answer for given in answers.values() for answer in given)
    is_sure = who is not None  # of the tool, as a column `Timestamp` is little to go by
    common = {answer for answer, count in spread.items() if count > max(len(asked) / 10, 2 - is_sure)}
    questions = [column for column, given in answers.items() if 2 * len(given & common) >= len(given) > 0]
    questions = _like_most(questions, asked) if is_sure else questions
    others = [column for column in table.columns if column not in questions]
    who = who or next(iter(usual(others, ANNOTATOR)), None)
    # A column of texts means that rows are votes, and the columns are questions about each text.
    has_texts = any(is_prose(table[c]) and table[c].nunique() > 20 for c in others if c != who)
    if len(questions) < 2 or (not is_sure and (has_texts or len(questions) < 10)):
        return None
    if unread := [column for column in asked if column not in questions and column != who]:
        note(f"{table.name}: these are unlike the other questions, so are no items: {shown(unread)}.")
    grid = [found for column in questions if (found := re.fullmatch(in_grid, asked[column]))]
    one_grid = len(grid) == len(questions) and len({found[1] for found in grid}) == 1
    texts = [found[2] for found in grid] if one_grid else [asked[column] for column in questions]
    people = table[who].tolist() if who else [f"respondent_{row + 1}" for row in range(len(table))]
    votes = [
        (row, people[row], {"text": text, "answer": answer})
        for column, text in zip(questions, texts, strict=True)
        for row, answer in enumerate(table[column].tolist())
    ]
    long = row_per_vote(table, votes, questions)
    return long.holding(long.frame.rename(columns={"answer.text": "text"}))


def _like_most(questions: list[str], asked: dict[str, str]) -> list[str]:
    """Where answers are numbers, consent and gender look like votes. Their names or wording do not."""
    wordings = Counter(asked[column] for column in questions)
    questions = [column for column in questions if wordings[asked[column]] < 3] or questions
    stems = {column: re.sub(r"[\d._]+", "", column) for column in questions}
    [(stem, count)] = Counter(stems.values()).most_common(1) or [("", 0)]
    questions = [column for column in questions if stems[column] == stem or count < 0.7 * len(stems)]
    of_you = [
        c
        for c in questions
        if re.search(r"(?i)\b(consent|your (gender|age|sex)|how old are you)\b.*\?$", asked[c])
    ]
    return [column for column in questions if column not in of_you]
