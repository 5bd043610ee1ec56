"""Exports with a record per item, in which the votes lie packed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hlv.core.errors import InputError
from hlv.reading.cells import as_column, as_text, matching, structure
from hlv.reading.columns import ANNOTATOR, BOOKKEEPING, LABEL, PERSON, REASON, are_questions, usual
from hlv.reading.contents import sample
from hlv.reading.options import TableOptions, as_list
from hlv.reading.remarks import note
from hlv.reading.tables import CellTable

Vote = tuple[int, str, dict[str, Any]]
"""A row's position, the annotator, and the answer to each question."""


def row_per_vote(table: CellTable, votes: list[Vote], used: list[str], absent: Any = "") -> CellTable:
    """A row per vote, with `annotator` and `answer.<question>` in place of the columns that were used."""
    if not (questions := dict.fromkeys(question for _, _, answers in votes for question in answers)):
        raise InputError(f"{table.name} holds no submitted choices or ratings. Export annotated tasks.")
    cells = {f"answer.{q}": [as_text(answers.get(q, absent)) for _, _, answers in votes] for q in questions}
    cells["annotator"] = [who for _, who, _ in votes]
    frame = table.frame.drop(columns=used).iloc[[row for row, _, _ in votes]]
    return table.holding(frame.assign(**{name: as_column(column) for name, column in cells.items()}))


def _counted(table: CellTable, votes: list[Vote], dropped: Counter[str], unvoted: str) -> CellTable:
    dropped[unvoted] = len(table) - len({row for row, _, _ in votes})
    return replace(table, dropped=table.dropped + dropped)


def parsed(table: CellTable, column: str) -> Iterator[Any]:
    return map(structure, table[column].tolist())


def label_studio(table: CellTable, _: TableOptions) -> CellTable | None:
    column = table.find("annotations") or str(table.find("completions"))
    if not matching(table[column], """["']result["']""").any():
        return None
    votes: list[Vote] = []
    dropped, others = Counter[str](), Counter[str]()
    for row, annotations in enumerate(parsed(table, column)):
        for annotation in annotations or []:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                dropped["cancelled annotation"] += 1
                continue
            who, answers = annotation.get("completed_by"), {}
            for result in annotation.get("result") or []:
                value = result.get("value") or {}
                if (answer := chosen(value)) is not None and not value.keys() & {"start", "x"}:
                    answers[result["from_name"]] = answer
                else:
                    others[result.get("type", "other")] += 1
            who = who.get("id", who.get("email")) if isinstance(who, dict) else who
            votes.append((row, as_text(who), answers))
    for kind, count in others.items():
        note(f"{table.name}: left out {count:,} × result of type {kind}, which is no vote on a whole text.")
    unused = [name for name in table.columns if name.lower() not in ("data", "id", "meta")]
    return row_per_vote(_counted(table, votes, dropped, "task with no annotation"), votes, unused, absent=[])


def chosen(value: Any) -> Any:
    """What one of Label Studio's results says, if it is a vote."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, dict) and len(value.get("ranker") or ()) == 1:
        return next(iter(value["ranker"].values()))
    if isinstance(value, dict) and "taxonomy" in value:
        return ["/".join(path) for path in value["taxonomy"]]
    return (
        value.get("choices", value.get("rating", value.get("selected"))) if isinstance(value, dict) else None
    )


def argilla(table: CellTable, _: TableOptions) -> CellTable | None:
    used: list[str] = []
    responses: list[tuple[int, str, dict[str, Any]]] = []
    for column in table.columns:
        if column.endswith(".responses") and f"{column}.users" in table.frame:
            ends = {"value": "", "user_id": ".users", "status": ".status"}
            parts = {name: column + end for name, end in ends.items() if column + end in table.frame}
            used += parts.values()
            lists = [[cell or [] for cell in parsed(table, part)] for part in parts.values()]
            sizes = np.array([[*map(len, cells)] for cells in lists])
            table.refuse(np.ptp(sizes, axis=0), column, "Its users are not as many. Export it again.")
            for row, cells in enumerate(zip(*lists, strict=True)):
                given = (dict(zip(parts, fields, strict=True)) for fields in zip(*cells, strict=True))
                responses += [(row, column.removesuffix(".responses"), response) for response in given]
        elif matching(table.frame[column], r"""(?s)^\s*[{\[].*["']user_id["']:""").any():
            fields = ["value", *([] if column == "responses" else ["status"])]
            if all(matching(table.frame[column], f"""["']{name}["']:""").any() for name in fields):
                used.append(column)
                for row, cell in enumerate(parsed(table, column)):
                    asked = cell if isinstance(cell, dict) else {column: cell}  # the second is Argilla 1
                    responses += [(row, name, one) for name, given in asked.items() for one in given or []]
    answers: dict[tuple[int, str], dict[str, Any]] = {}
    dropped = Counter[str]()
    for row, question, response in responses:
        if (status := response.get("status") or "submitted") == "submitted":
            answers.setdefault((row, as_text(response.get("user_id"))), {})[question] = response.get("value")
        else:
            dropped[f"{status} response"] += 1
    if not any(response.get("status") for _, _, response in responses) and used:
        note(f"{table.name} gives no status, so drafts cannot be told from submitted responses. All count.")
    votes = [(row, who, given) for (row, who), given in answers.items()]
    unused = [column for column in table.columns if "suggestion" in column or column == "vectors"]
    table = _counted(table, votes, dropped, "record with no submitted response")
    return row_per_vote(table, votes, used + unused) if used else None


def by_annotator(table: CellTable, options: TableOptions) -> CellTable | None:
    """An object from each annotator to their answers: an object, or a list with one for each class."""
    for column in usual(table.columns, ["annotations|annotators|responses|labels|votes"]):
        cells = [structure(cell) for cell in sample(table, column, 200)]
        inner = [given for cell in cells if isinstance(cell, dict) for given in cell.values() if given]
        inner = [one for given in inner for one in (given if isinstance(given, list) else [given])]
        if not inner or not all(isinstance(one, dict) for one in inner):
            continue
        # It may as well map each question to an object of annotators, or say in a field who voted.
        fields = list({name for one in inner for name in one})
        people = [name for name in fields if re.fullmatch(rf"(?i)({PERSON}|ann|\w\d).*|.*@.*|\d+", name)]
        is_told = any(name.startswith(f"{column}.") for name in as_list(options.label))
        keys = list({name for cell in cells if isinstance(cell, dict) for name in cell})
        has_votes = any(_lists_votes(value) for one in inner for value in one.values())
        if (
            is_told
            or (people and not usual(fields, LABEL))
            or has_votes
            or len(keys) < 2
            or are_questions(keys)
        ):
            continue
        votes: list[Vote] = []
        for row, cell in enumerate(parsed(table, column)):
            for who, given in (cell or {}).items():
                if isinstance(given, list):
                    given = {name: [one[name] for one in given if name in one] for name in sorted(fields)}
                votes.append((row, who, given or {}))
        return row_per_vote(_counted(table, votes, Counter(), "item with no vote"), votes, [column])
    return None


def _lists_votes(value: Any) -> bool:
    """Whether this is a list that repeats a label. One vote never names a class twice."""
    labels = [entry for entry in value if isinstance(entry, str | bool)] if isinstance(value, list) else []
    return len(set(labels)) < len(labels) and len(set(labels)) <= 10


def _names_voters(name: str, value: Any) -> bool:
    """Whether this field holds several votes: as objects, or as an object from annotator to label."""
    if isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict):
        return not value[0].keys() & {"start", "begin", "offset"}  # those are spans
    return isinstance(value, dict) and len(value) > 1 and bool(usual([name], LABEL))


def by_item(table: CellTable, _: TableOptions) -> CellTable | None:
    """A list of objects that are items and not votes: each has a text, and votes of its own."""
    for column in (c for c in table.columns if "[{" in "".join(table.frame[c].head(20).tolist())):
        cells = [structure(cell) for cell in sample(table, column, 200)]
        inner = [one for cell in cells if isinstance(cell, list) for one in cell if isinstance(one, dict)]
        fields = [(name, value) for one in inner for name, value in one.items()]
        single = list({name for name, value in fields if not isinstance(value, list)})
        texts = {name for name, value in fields if isinstance(value, str) and " " in value}
        if usual(single, ANNOTATOR) or all(usual([name], [REASON, BOOKKEEPING]) for name in texts):
            continue
        if any(_lists_votes(value) or _names_voters(name, value) for name, value in fields):
            note(f"{table.name}: each entry of {column} has its own votes, so it is read as an item.")
            rows = [cell or [{}] for cell in parsed(table, column)]
            frame = table.frame.iloc[[row for row, cell in enumerate(rows) for _ in cell]]
            items = as_column([as_text(one) for cell in rows for one in cell])
            return table.holding(frame.assign(**{column: items}))
    return None
