"""Labels that cannot be classes, and classes that look like slips."""

import math
import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from hlv.core.errors import listing
from hlv.reading.cells import key, number, quoted, structure
from hlv.reading.nested import children
from hlv.reading.options import OFF, TableOptions
from hlv.reading.remarks import Remedy, Unclear, doubt, remedy
from hlv.reading.tables import CellTable
from hlv.reading.votes.checks import lookalikes
from hlv.reading.votes.roles import ColumnRoles

_PLACEHOLDER = re.compile(r"(?i)skip(ped)?|nan|n/?a|<na>|null|\\n|[-?]+|#n/a|#[\w/]+[!?]")
_MISSING_CODE = re.compile(r"-1|-?9+[89]?|-?77+|-?88+")  # as surveys write "no answer"


def mapping(options: TableOptions, when: str, entries: Mapping[str, Any]) -> Remedy:
    """The user's own `data.label_map`, with these entries more."""
    return remedy(when, label_map={**(options.label_map or {}), **entries})


def refuse_non_votes(
    table: CellTable, roles: ColumnRoles, options: TableOptions, cells: Sequence[list[str]], uses: np.ndarray
) -> None:
    """JSON, rankings and lists of votes are no sets of classes. `cells` has each distinct cell's labels."""
    column, total = roles.label[0] if roles.label else "", uses.sum()
    where = f"{column} of {table.name}"
    is_json = [any(name[0] in "[{" and structure(name) for name in names) for names in cells]
    if uses[is_json].sum() > total / 10 and options.classes is None:
        raise Unclear(
            f"{where} holds lists or objects where there should be labels.",
            *(remedy(label=field) for field in children(table, column)),
            otherwise="Spans and rankings are no votes on a whole text. Name another column in data.label.",
        )
    sets = [frozenset(map(key, names)) for names in cells]
    has_repeats = [len(unique) < len(names) for unique, names in zip(sets, cells, strict=True)]
    if uses[has_repeats].sum() > total / 10 and options.multilabel is None:
        remedies = [remedy("if each entry is a vote", annotator=OFF)] if roles.annotator else []
        if uses[has_repeats].sum() < total / 2:
            remedies.append(remedy("to count each class once", multilabel=True))
        raise Unclear(
            f"{where} lists a label several times in one vote, so it is no set of classes.",
            *remedies,
            otherwise="If its entries are about parts of a text, give each part a row of its own.",
        )
    _refuse_rankings(table, column, options, cells, uses)


def _refuse_rankings(
    table: CellTable, column: str, options: TableOptions, cells: Sequence[list[str]], uses: np.ndarray
) -> None:
    """Sets of classes differ in size. Rankings are equally long, and list the same labels in other orders."""
    if all(len(names) == 1 and names[0].count(">") > 1 for names in cells if names):  # `a>b` is a class
        cells = [[part.strip() for name in names for part in name.split(">")] for names in cells]
    orders = [tuple(map(key, names)) for names in cells]
    sizes = np.array([len(order) if len(set(order)) == len(order) else -1 for order in orders])
    longest = {order for order in orders if len(order) == sizes.max() > 1}
    is_reordered = len(set(map(frozenset, longest))) < len(longest)
    if options.classes is not None or not is_reordered:
        return
    is_full = sizes.max() == len(set().union(*orders))
    if uses[sizes == sizes.max()].sum() > 0.9 * uses[sizes != 0].sum() and (
        is_full or not options.multilabel
    ):
        single = {"multilabel": False} if options.multilabel else {}
        raise Unclear(
            f"{column} of {table.name} holds rankings: each vote puts {sizes.max()} labels in an order.",
            remedy("to take the first choice as the vote", label=f"{column}.0", **single),
            *([] if is_full else [remedy("if the order means nothing", multilabel=True)]),
            otherwise="hlv learns classes. Put each vote's first choice in a column of its own.",
        )


def refuse_open_ended(found: list[str], column: str, votes: int, other_columns: list[str]) -> None:
    if len(found) <= 20 and not (votes >= 10 and len(found) > 0.9 * votes):
        return
    values, size = np.array([number(name) for name in found]), len(found)
    if np.isfinite(values).mean() > 0.9:
        is_open = (values % 1 > 0).any() or size > min(max(votes / 10, 20), 101)
        kind = "continuous. Round or bin it"
    else:
        is_open = size > votes / 2 or (size > votes / 10 and np.mean([name.count(" ") for name in found]) > 3)
        kind = "like free text. Code it"
    if is_open:
        raise Unclear(
            f"{column} has {size:,} different values in {votes:,} votes, such as "
            f"{listing(map(quoted, found[:: size // 3][:3]))}: it looks {kind}, or name another column in "
            "data.label. If they really are classes, list them in data.classes.",
            *(remedy(label=other) for other in other_columns),
        )


def check_classes(votes: Mapping[str, int], options: TableOptions) -> None:
    """`votes` counts those for each class that the file has."""
    broken = [name for name in votes if sum(map(name.count, "([{")) != sum(map(name.count, ")]}"))]
    if broken[1:]:
        doubt(f"The class {quoted(broken[0])} looks like a piece of a list. Write several classes as a|b.")
    if slips := _misspellings(votes):
        slip, meant = next(iter(slips.items()))
        said = f"{quoted(meant)} and {quoted(slip)} are read as two classes."
        doubt(said, mapping(options, "if they are one", slips))
    if odd := _placeholders(votes):
        said = f"{quoted(odd[0])} is read as a class."
        doubt(said, mapping(options, "if it means no vote", dict.fromkeys(odd[:5])))


def _misspellings(votes: Mapping[str, int]) -> dict[str, str]:
    """Each class that may be a slip, to the one that was meant."""
    common_first = sorted(votes, key=lambda name: (-votes[name], len(name)))
    slips = {name: name.rstrip("0") for name in votes if "." in name and name != name.rstrip("0") in votes}
    while found := lookalikes(name for name in common_first if name not in slips):
        slips[found[1]] = found[0]
    for name in common_first[:200]:
        usual = [k for k in common_first[:200] if votes[k] >= 4 * votes[name] > 0 and _may_stand_for(name, k)]
        if usual and name not in slips:
            slips[name] = usual[0]
    return slips


def _may_stand_for(slip: str, name: str) -> bool:
    """`netural`, `yse` and `neg` may be slips. `irrelevant` and `level 2` are classes of their own."""
    if slip[0] != name[0] or not slip[0].isalpha() or re.findall(r"\d", slip) != re.findall(r"\d", name):
        return False
    is_close = (
        len(slip) > 3 and abs(len(slip) - len(name)) < 3 and SequenceMatcher(None, slip, name).ratio() >= 0.85
    )
    return (
        is_close
        or sorted(slip) == sorted(name)
        or (len(slip) < 4 and name.startswith(slip) and name.isalpha() and slip != "no")
    )


def _placeholders(votes: Mapping[str, int]) -> list[str]:
    """Words among numbers or the reverse, `n/a` and its like, and a code such as -99 far from a scale."""
    if set(votes) == {"-1", "0", "1"} and votes["-1"] < min(votes["0"], votes["1"]) / 4:
        return ["-1"]  # too rare for the end of a scale
    words = [name for name in votes if math.isnan(number(name))]
    numbers = [name for name in votes if name not in words]
    if words:
        return min(words, numbers, key=len) or [name for name in words if _PLACEHOLDER.fullmatch(name)]
    scale = sorted(number(name) for name in numbers if not _MISSING_CODE.fullmatch(name))
    if len(scale) < 2:
        return []
    # A slip such as 44 among 1 to 5 is rare, and far from the rest.
    gaps, top = np.diff(scale), max(numbers, key=number)
    if len(gaps) > 2 and gaps[-1] > 4 * max(gaps[:-1]) and votes[top] < sum(votes.values()) / 50:
        scale = scale[:-1]
    step = max(np.diff(scale))
    return [name for name in numbers if not scale[0] - step <= number(name) <= scale[-1] + step]
