"""The table of cells that every format becomes."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from hlv.core.errors import InputError, listing, suggest
from hlv.core.hashing import hide_emails
from hlv.reading import limits
from hlv.reading.cells import quoted, tidy, trimmed
from hlv.reading.remarks import Remedy, Unclear

_REPEAT = re.compile(r" \(repeat \d+\)$")
_PART = 1 << 32
_P = ParamSpec("_P")
_T = TypeVar("_T")


@lru_cache(maxsize=limits.COLUMNS)
def name_key(name: str) -> str:
    """What spellings of a column's name have in common: `Item ID`, `item_id` and `itemId`."""
    return re.sub(r"(?<=[^\W_])[\s_]+|(?<=[^\W_])-(?=[^\W\d])", "", hide_emails(tidy(name)).casefold())


def common_start(columns: Sequence[str]) -> str:
    return os.path.commonprefix(columns)  # noqa: RUF071


def remembered(
    function: Callable[Concatenate["CellTable", _P], _T],
) -> Callable[Concatenate["CellTable", _P], _T]:
    """Work out a fact about a table only once. Callers must not change the result."""

    @wraps(function)
    def once(table: "CellTable", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if (asked := (function, args, *kwargs.items())) not in table.facts:
            table.facts[asked] = function(table, *args, **kwargs)
        return table.facts[asked]

    return once


def shown(columns: Iterable[str], most: int = 12) -> str:
    """Columns, for a message. An address in a header is an annotator's."""
    return listing(map(hide_emails, columns), most)


@dataclass(frozen=True, eq=False)
class CellTable:
    """Cells as text, blank where missing. The index says where a row is: its part, and its number there."""

    name: str
    frame: pd.DataFrame
    parts: tuple[str, ...]  # each file or sheet, and what its row numbers count
    dropped: Counter[str] = field(default_factory=Counter)
    attrs: Mapping[str, Any] = field(default_factory=dict)  # see `frames.ATTRS`
    blank_rows: Mapping[int, int] = field(default_factory=dict)  # each that was left out, to its cells

    @classmethod
    def of(cls, header: Sequence[str], cells: Sequence[Any], rows: Any, name: str, unit: str) -> "CellTable":
        """Every column gets a distinct name. One with neither name nor cells goes."""
        columns, seen = {}, Counter[str]()
        for position, (title, column) in enumerate(zip(header, cells, strict=True)):
            if title or (trimmed(pd.Series(column)) != "").any():
                title = title or f"Unnamed: {position}"
                columns[f"{title} (repeat {seen[title]})" if seen[title] else title] = column
                seen[title] += 1
        return cls(name, pd.DataFrame(columns, np.array(rows, np.int64), copy=False), (f"{name}, {unit}",))

    @classmethod
    def stacked(cls, tables: Sequence["CellTable"], name: str) -> "CellTable":
        """The tables' rows, one after the other, with columns matched by name."""
        usual = {name_key(column): column for table in tables[::-1] for column in table.columns}
        limits.check_shape(sum(map(len, tables)), len(usual), name)
        frames = [t.frame.set_axis(t.frame.index + part * _PART) for part, t in enumerate(tables)]
        frames[1:] = [frame.rename(columns=lambda c: usual[name_key(c)]) for frame in frames[1:]]
        frame = pd.concat(frames).fillna("") if len(frames) > 1 else frames[0]
        table = cls(name, frame, tuple(table.parts[0] for table in tables), attrs=tables[0].attrs)
        if len(tables) == 1:
            table = replace(table, blank_rows=tables[0].blank_rows)
        if frame.empty:
            raise InputError(f"{name} has no rows below its header ({shown(table.columns)}).")
        for column in table.columns:
            long = frame[column].str.len() > limits.CELL_CHARACTERS
            table.refuse(long, column, f"A cell may have {limits.CELL_CHARACTERS:,} characters. Shorten it.")
        return table

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    @cached_property
    def header(self) -> set[str]:
        return set(map(name_key, self.columns))

    @property
    def part(self) -> np.ndarray:
        return self.frame.index.to_numpy() // _PART

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, column: str) -> pd.Series:
        """The column's cells without outer spaces."""
        if column not in self._trimmed:
            cells = trimmed(own := self.frame[column])
            self._trimmed[column] = own if cells.equals(own) else cells  # most need no copy
        return self._trimmed[column]

    @cached_property
    def _trimmed(self) -> dict[str, pd.Series]:
        return {}

    @cached_property
    def facts(self) -> dict[Any, Any]:
        """What `remembered` functions found. Each remedy that is tried would find the same again."""
        return {}

    def holding(self, frame: pd.DataFrame) -> "CellTable":
        """The same source, with other rows or columns."""
        return replace(self, frame=frame)

    def without(self, rows: Any, reason: str) -> "CellTable":
        """The table without the marked rows, which are counted."""
        if (rows := np.asarray(rows, bool)).all():
            raise InputError(f"{self.name} has no votes: every row is left out ({reason}).")
        if not rows.any():
            return self
        return replace(
            self, frame=self.frame[~rows], dropped=self.dropped + Counter({reason: int(rows.sum())})
        )

    def where(self, row: Any) -> str:
        part, number = divmod(self.frame.index[row], _PART)
        return f"{self.parts[part]} {number}"

    def refuse(self, rows: Any, column: str, why: str, *remedies: Remedy) -> None:
        """Stop at the first marked row, if there is one."""
        if (rows := np.asarray(rows, bool)).any():
            cell = quoted(self[column].iloc[rows.argmax()])
            raise Unclear(f"{self.where(rows.argmax())}: {hide_emails(column)} is {cell}. {why}", *remedies)

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for column in self.columns:
            keys.setdefault(name_key(_REPEAT.sub("", column)), []).append(column)
        return keys

    def find(self, name: str) -> str | None:
        """The column of that name, however it is spelt."""
        found = self._keys.get(name_key(name), [])
        if name in self.frame and f"{name} (repeat 1)" not in found:
            return name
        if len(found) > 1 and not all(self[found[0]].equals(self[other]) for other in found[1:]):
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}. Rename or remove one.")
        return found[0] if found else None

    def column(self, name: str, setting: str) -> str:
        """The column that a setting names, in full or by the end of its dotted name."""
        ending = [column for column in self.columns if name_key(column).endswith("." + name_key(name))]
        ending = [column for column in ending if column.startswith("answer.")] or ending
        if found := self.find(name) or (len(ending) == 1 and ending[0]):
            return found
        advice = suggest(name, map(hide_emails, self.columns))
        raise InputError(f"{setting}: no column of {self.name} matches {name!r}. {advice}")

    def select(self, names: Iterable[str], setting: str) -> list[str]:
        """The columns that a setting's names, globs and `FIRST..LAST` ranges stand for."""
        found = []
        for name in names:
            if column := self.find(name):
                found.append(column)
            elif ".." in name:
                ends = sorted(self.columns.index(self.column(end, setting)) for end in name.split("..", 1))
                found += self.columns[ends[0] : ends[1] + 1]
            else:
                matches = [c for c in self.columns if fnmatchcase(c.casefold(), name.casefold())]
                found += [self.find(_REPEAT.sub("", c)) or c for c in matches] or [self.column(name, setting)]
        return list(dict.fromkeys(found))

    def shorthand(self, chosen: list[str]) -> list[str]:
        """A glob or a range that `select` reads as just these columns, where there is one."""
        columns = self.columns
        if (
            chosen[2:]
            and "@" not in "".join(chosen)
            and re.fullmatch(r"[^*?[]+", stem := common_start(chosen))
        ):
            for glob, pattern in (("*", ".*"), ("[0-9]*", r"\d.*")):
                if [c for c in columns if re.fullmatch(f"(?is){re.escape(stem)}{pattern}", c)] == chosen:
                    return [stem + glob]
        start = columns.index(chosen[0]) if chosen and chosen[0] in columns else 0
        is_range = len(chosen) > 6 and columns[start : start + len(chosen)] == chosen
        return [f"{hide_emails(chosen[0])}..{hide_emails(chosen[-1])}"] if is_range else chosen
