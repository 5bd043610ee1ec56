"""Which columns hold the votes, and in which layout."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from hlv.core.errors import InputError
from hlv.reading.cells import number, parts, per_value, truth
from hlv.reading.codes import NEARLY_UNIQUE, RECURRING, combine, distinct
from hlv.reading.columns import ANNOTATOR, BOOKKEEPING, LABEL, PERSON, are_questions, leaf, usual
from hlv.reading.contents import SUMMARY, holds, is_prose, listed_votes, sample, words
from hlv.reading.nested import parents
from hlv.reading.options import Layout, as_list
from hlv.reading.remarks import Unclear, remedy
from hlv.reading.tables import CellTable, shown
from hlv.reading.votes.numbered_columns import SLOT, voters_beside

TOTAL = ("total(votes|annotators|count)?|(n|num|numberof)(annotators|annotations|raters|votes)",)
_DERIVED = re.compile(  # beside annotators' columns, these are no annotator's
    r"(?i)(.*[\W_])?((dis)?agree(d|ment)?|resol(ved|ution)|reconciled|adjudication|aggregated?|avg|average"
    r"|comb(ined)?|median|mode|(ground)?truth|pred(icted|iction)?|model|count)([\W_].*)?"
)
_FEW_ANNOTATORS = 10  # with so few, some item gets all their ticks, and so shows how many they are
_OPTION = r"(?<=:::).*|(?<!answer\.)(?<=\.)[^.]*(\.on)?$|\d+"  # names a class, in its column
_COUNT = re.compile(r"(?i)(.*[\W_])?(counts?|counter|votes|num|n)([\W_].*)?")
_SOMEONE = re.compile(rf"(?i).*@.*|({PERSON}|expert)(?!s).+|.*(ann|annot|user|\b[arw])[\W_]*\d+|{SLOT}")


@dataclass
class Shape:
    table: CellTable
    items: np.ndarray  # each row's item
    annotator: str | None
    told: Layout | None
    by_file: bool

    def __post_init__(self) -> None:
        self.repeats = self.items.max() + 1 <= RECURRING * len(self.table)
        # Files that share no item are more likely batches than annotators.
        self.by_file = self.by_file and self.items.max() + 1 <= 0.98 * len(self.table)

    def label(self, columns: list[str]) -> list[str]:
        table, opened = self.table, parents(self.table)
        # A grade is called `note` in German and French, so lists of votes count whatever their name.
        lists = [column for column in columns if not self.annotator and listed_votes(table, column)]
        columns = [c for c in columns if [c] == lists or not usual([c], (BOOKKEEPING, *TOTAL))]
        if self.annotator and holds(table, self.annotator, list):  # the votes are fields of the same objects
            parent = self.annotator.rpartition(".")[0]
            beside = [c for c in columns if parent and c.startswith(f"{parent}.")]
            columns = beside or columns
            if not usual(beside, LABEL) and len(lists := [c for c in beside if listed_votes(table, c)]) == 1:
                return lists
        lists = [
            c for c in columns if not self.annotator and self.told != "counts" and listed_votes(table, c)
        ]
        lists = [column for column in lists if not _COUNT.fullmatch(column.rpartition(".")[2])]
        if not (per_vote := self.annotator or self.by_file or self.told == "long"):
            people = [column for column in columns if _SOMEONE.fullmatch(column) and column not in opened]
            people = [c for c in people if "@" in c or not is_derived(c)]
            if self.repeats and len(_alike({c: words(table, c) for c in people})) <= len(people) / 2:
                people = []  # `annotator_age` and `annotator_gender` describe the annotator of a row
            if self.told != "counts" and len(people) > 1 and not lists[1:]:
                families_beside = [family for family in _families(columns) if voters_beside(table, family)]
                if len(families_beside) > 1:
                    raise self._unsure("each annotator has several", families_beside)
                return (
                    families_beside[0] if families_beside else self._of_one_question(people, are_people=True)
                )
            counts = [column for column in columns if _COUNT.fullmatch(column) and column in opened]
            counts = [column for column in counts if holds(table, column, dict)]
            if self.told != "wide" and (counts := counts if len(counts) == 1 else self._summed()):
                return counts
        used = {c: words(table, c) for c in columns if c not in opened and not SUMMARY.fullmatch(c)}
        used = {c: values for c, values in used.items() if not _is_about_text(table, c)}
        named = usual([c for c in columns if not (c in opened and holds(table, c, list))], LABEL)
        if lists and not per_vote:
            if named and holds(table, named[0], (list, dict)):
                lists = [column for column in lists if column.startswith(f"{named[0]}.")]
            elif named:  # a label beside a list of the same labels sums it up
                lists = [column for column in lists if listed_votes(table, column) & words(table, named[0])]
            if lists:
                return self.one_question(lists)
        if len(named) == 1 and (self.told in (None, "long") or holds(table, named[0], (list, dict))):
            if len(table) - self.items.max() < 20 or _varies(table[named[0]], self.items):
                return named
            # Every item's rows agree in it, as in a gold label that came with the texts.
            rivals = [column for column in self._varying(used) if column != named[0]]
            if not rivals or (len(rivals) == 1 and len(used[rivals[0]] & words(table, named[0])) > 1):
                return rivals or named
            why = f"{named[0]} is the same in all of an item's rows, unlike {shown(rivals)}"
            raise self._unsure(why, [*rivals[:5], *named])
        if self.told in (None, "long") and (per_vote or self.repeats):
            is_plain = len(used) < 2 or all(map(_is_binary, used.values()))
            found = list(used) if is_plain else self._varying(used)
            families = {re.sub(r"[^.:]*$|^[-\d.]+$", "", column.removesuffix(".on")) for column in found}
            if len(found) == 1 or (len(families) == 1 and all(_is_binary(used[c]) for c in found)):
                return found
            if self._one_in_each_file(alike := _alike({column: used[column] for column in found})):
                return alike
        else:
            used = {c: values for c, values in used.items() if not _is_no_label(table, c)}
            numeric = [column for column, values in used.items() if _is_numeric(values)]
            if self.told == "wide" or numeric != list(used):  # `agree` can be a class, above its counts
                used = {c: values for c, values in used.items() if not _DERIVED.fullmatch(c)} or used
                numeric = [column for column in numeric if column in used]
            is_counts = self.told == "counts" or (not self.told and numeric == list(used))
            found = numeric if is_counts else _alike(used)
            if len(found) > 1 or len(used) == 1:
                return self._of_one_question(found or list(used), are_people=False)
        marks = [column for column in found or used if _is_binary(used[column])]  # may be a column per class
        others = [[column] for column in found or used if column not in marks]
        options = sorted(
            [*_families(marks, _OPTION), *others],
            key=lambda own: (not self._is_like_vote(own), columns.index(own[0])),
        )
        alike = _alike({column: values for column, values in used.items() if 1 < len(values) <= 100})
        as_people = [] if per_vote or len(alike) < 2 or marks == alike else [alike]
        raise self._unsure(f"it could be {shown(found or used) or 'none'}", options, as_people)

    def one_question(self, lists: list[str]) -> list[str]:
        """Several lists of votes on each item answer several questions."""
        if len(lists) > 1:
            raise self._unsure(f"each of {shown(lists, 4)} lists the votes on a question", lists)
        return lists

    def layout(self, columns: list[str]) -> Layout:
        table = self.table
        if len(columns) == 1 or self.annotator:
            is_counts = holds(table, columns[0], list) and (
                "count" in columns[0].lower() or _lists_counts(table, columns[0])
            )
            return "counts" if is_counts and not self.annotator else "long"
        used = set().union(*(words(table, column) for column in columns))
        if self._one_in_each_file(columns) or voters_beside(table, columns):
            return "wide"
        if _is_binary(used) and self.by_file:
            return "long"
        cells = self._numbers(columns[:101]) if "0" in used else np.full((1, 1), np.nan)
        totals, vary = (filled := np.nan_to_num(cells)).sum(axis=0), np.ptp(filled, axis=1).any()
        # Counts add up to the number of annotators, and one rises as the others fall. Labels rise together.
        if len(totals) >= 10 and not np.ptp(totals) and totals[0] > 1 and vary and not self.repeats:
            return "counts"
        whole, slot = cells[:, np.isfinite(cells).all(axis=0)], re.fullmatch(SLOT, columns[0].lower())
        from_zero = slot and slot[2] == "0" and not _is_binary(used)  # as classes are numbered
        fewest, bound = (3, 1.25) if from_zero else (30, 0.5)
        compete = whole.shape[1] >= fewest and whole.sum(axis=0).var() < bound * whole.var(axis=1).sum()
        if all(map(_SOMEONE.fullmatch, columns)) and not compete:
            return "wide"
        if _is_binary(used) and self.repeats:
            return "long"
        if _is_numeric(used) and (all(map(_COUNT.fullmatch, columns)) or columns == self._summed()):
            return "counts"
        if not _is_numeric(used) or sum(number(word) < 0 for word in used) > 1:
            return "wide"
        remedies = [
            remedy("if each column is an annotator, and holds their label", layout="wide"),
            remedy("if each column is a class, and holds its votes", layout="counts"),
        ]
        if _is_binary(used):
            remedies.append(remedy("if each column is a class, and each row is one vote", layout="long"))
        elif "0" in used and (most := np.nanmax(cells)) <= _FEW_ANNOTATORS:
            when = f"if each column counts how many of {most:g} annotators ticked that class"
            remedies.append(remedy(when, layout="counts", multilabel=True, total=int(most)))
        singly = [remedy("to read one question", label=column) for column in columns[:4]]
        remedies = singly + remedies if are_questions(columns) else remedies + singly
        raise Unclear(
            f"The numbers in {shown(columns, 6)} of {table.name} could be labels or counts.", *remedies
        )

    def _unsure(self, why: str, options: Sequence[Any], as_people: Sequence[list[str]] = ()) -> InputError:
        """`options` are values for `data.label`. So is each of `as_people`, with a column per annotator."""
        short = self.table.shorthand
        return Unclear(
            f"Cannot tell which column of {self.table.name} holds the votes: {why}. "
            f"The columns are {shown(self.table.columns, 40)}.",
            *(remedy("if each is an annotator's", label=short(own), layout="wide") for own in as_people),
            *(remedy(label=short(as_list(option))) for option in options),
            otherwise="Name it in data.label.",
        )

    def _varying(self, used: dict[str, set[str]]) -> list[str]:
        """A label takes few values, and differs among an item's annotators and among an annotator's items."""
        keys = [self.items, *([self.table[self.annotator]] if self.annotator else [])]
        few = [column for column, values in used.items() if len(values) <= 100]
        found = [column for column in few if all(_varies(self.table[column], codes) for codes in keys)]
        # Some of an item's votes agree. Its annotators' ids never do.
        agreeing = [c for c in found if distinct(self.items, self.table[c]) < NEARLY_UNIQUE * len(self.table)]
        return agreeing if agreeing and distinct(self.items) >= 10 else found

    def _is_like_vote(self, columns: list[str]) -> bool:
        """Votes often differ within an item, unlike its source, and within an annotator, unlike a trait."""
        keys = [self.items, *([self.table[self.annotator]] if self.annotator else [])]
        cells = combine([self.table[column] for column in columns])
        return all(distinct(codes, cells) > 1.1 * distinct(codes) for codes in keys)

    def _numbers(self, columns: list[str]) -> np.ndarray:
        head = self.table.holding(self.table.frame.head(2000))
        return np.array([per_value(head[column], number, float) for column in columns])

    def _summed(self) -> list[str]:
        """Adjacent columns of counts, known by a column that holds their sum."""
        totals = usual(self.table.columns, (*TOTAL, "count|n"))[:1] if len(self.table) >= 5 else []
        columns = [column for column in self.table.columns[:200] if totals and column not in totals]
        cells = np.nan_to_num(self._numbers([*columns, *totals]))
        cells[[not _is_numeric(words(self.table, column)) for column in [*columns, *totals]]] = np.nan
        for start in range(len(columns)):
            if last := (cells[start:-1].cumsum(axis=0) == cells[-1]).all(axis=1).argmax():
                return columns[start : start + last + 1]
        return []

    def _one_in_each_file(self, columns: list[str]) -> bool:
        """Whether each column is filled in a file of its own, as `label_anna` is in Anna's."""
        files = [tuple(np.unique(self.table.part[self.table[c] != ""])) for c in columns if self.by_file]
        return len(files) > 1 and len(set(files)) == len(files) and all(len(own) == 1 for own in files)

    def _of_one_question(self, columns: list[str], are_people: bool) -> list[str]:
        """The columns, unless each annotator has several, or some hold ids and comments."""
        numbered = [column for column in columns if re.search(r"\d", column) and "@" not in column]
        numbers, families = {re.sub(r"\D", "", column) for column in numbered}, _families(columns)
        doubled = len(numbers) < len(numbered) > len(columns) / 2
        alike = _alike({column: words(self.table, column) for column in columns}) if are_people else []
        if len(families) > 1 and (doubled or (alike not in ([], columns) and "@" not in columns[0])):
            options = [family for family in families if family[1:]] or [alike or columns]
            raise self._unsure(f"they could be among {shown(columns)}", [], options)
        return columns


def names_people(columns: list[str]) -> bool:
    """Whether the columns are named like annotators, or like numbered votes."""
    return all(_SOMEONE.fullmatch(column.rpartition(".")[2]) or "@" in column for column in columns)


def is_derived(column: str) -> bool:
    """Whether its name says that it sums up the votes."""
    return bool(_DERIVED.fullmatch(column) or SUMMARY.fullmatch(column))


def _families(columns: list[str], varying: str = r"\d+") -> list[list[str]]:
    """Columns whose names differ only in that part are likely one question."""
    families: dict[str, list[str]] = {}
    for column in columns:
        families.setdefault(re.sub(varying, "#", column.casefold()), []).append(column)
    return list(families.values())


def _lists_counts(table: CellTable, column: str) -> bool:
    """Whether varied lists of numbers have one length and one sum, as votes would only by a miracle."""
    lists = [tuple(map(number, parts(cell, None))) for cell in sample(table, column, 200)]
    sizes = {(len(numbers), sum(numbers)) for numbers in lists}
    is_varied = len({frozenset(numbers) for numbers in lists}) > 1
    return len(lists) >= 10 and len(sizes) == 1 and is_varied and sum(lists[0]) > 1 and 0 in chain(*lists)


def _is_about_text(table: CellTable, column: str) -> bool:
    """Whether it holds prose that is too long, or too varied, to name classes."""
    cells = sample(table, column)
    is_long = is_prose(cells) and cells.head(50).str.count(" ").mean() > 5
    return (
        is_long
        and not holds(table, column, list)
        and (cells.nunique() > 20 or cells.str.count(" ").mean() > 15)
    )


def _is_no_label(table: CellTable, column: str) -> bool:
    if usual([column], ANNOTATOR) and leaf(column).endswith("id"):
        return True
    cells = sample(table, column)
    return column.endswith("(repeat 1)") or (is_prose(cells) and cells.nunique() > max(0.9 * len(cells), 10))


def _varies(cells: object, within: object) -> bool:
    return distinct(within, cells) > distinct(within)


def _is_binary(used: set[str]) -> bool:
    """One stray word among 0 and 1 is allowed here, so that it is refused later with its row."""
    stray = [word for word in used if truth(word) is None]
    return not stray or (len(stray) == 1 and bool(used & {"0", "1"} and np.isnan(number(stray[0]))))


def _is_numeric(used: set[str]) -> bool:
    return 2 * sum(np.isnan(number(word)) for word in used) <= len(used)


def _alike(used: dict[str, set[str]]) -> list[str]:
    """The columns that draw on one set of values, as annotators' columns do and their comments don't."""
    parts = {c: {part for word in values for part in re.findall(r"\w+", word)} for c, values in used.items()}
    spread = Counter(part for values in parts.values() for part in values)
    return [c for c, values in parts.items() if sum(spread[part] > 1 for part in values) >= len(values) / 2]
