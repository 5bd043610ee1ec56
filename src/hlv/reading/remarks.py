"""What a reader has to say, and the settings that it offers.

While votes are read, remarks are collected and not printed, so that each remedy can be tried first.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from hlv.core import console
from hlv.core.errors import InputError
from hlv.reading.options import setting


@dataclass(frozen=True)
class Remedy:
    """`data.*` settings to add. `when` says in which case, and `outcome` what they gave when tried."""

    settings: Mapping[str, Any]
    when: str = ""
    outcome: str = ""
    keeps_reading: bool = False  # it changes nothing, and only ends the doubt

    def __str__(self) -> str:
        words = " ".join(setting(name, value) for name, value in self.settings.items())
        start = f"{self.when[0].upper()}{self.when[1:]}, add" if self.when else "Add"
        return f"{start} {words}  ({self.outcome})" if self.outcome else f"{start} {words}"


def remedy(when: str = "", **settings: Any) -> Remedy:
    return Remedy(settings, when)


def confirming(**settings: Any) -> Remedy:
    return Remedy(settings, "to keep this reading", keeps_reading=True)


def with_remedies(problem: str, remedies: Sequence[Remedy], otherwise: str = "") -> str:
    if not remedies:
        return f"{problem} {otherwise}".rstrip()
    return "\n  ".join([problem, *map(str, remedies)])


class Unclear(InputError):
    """A table that cannot be read as it is. `otherwise` is the advice if none of the remedies works."""

    def __init__(self, problem: str, *remedies: Remedy, otherwise: str = "") -> None:
        super().__init__(with_remedies(problem, remedies, otherwise))
        self.problem, self.remedies, self.otherwise = problem, remedies, otherwise


@dataclass(frozen=True)
class Remark:
    """Each kind has a function below, which says what it is for."""

    kind: Literal["note", "warning", "doubt", "proposal", "objection"]
    problem: str
    remedies: tuple[Remedy, ...] = ()

    @property
    def is_doubt(self) -> bool:
        return self.kind not in ("note", "warning")

    def __str__(self) -> str:
        return with_remedies(self.problem, self.remedies)

    def show(self) -> None:
        (console.note if self.kind == "note" else console.warn)(str(self))


_collected: ContextVar[list[Remark] | None] = ContextVar("remarks", default=None)


@contextmanager
def collecting() -> Iterator[list[Remark]]:
    remarks: list[Remark] = []
    token = _collected.set(remarks)
    try:
        yield remarks
    finally:
        _collected.reset(token)


def say(remark: Remark) -> None:
    if (remarks := _collected.get()) is None:
        remark.show()
    else:
        remarks.append(remark)


def note(text: str, *remedies: Remedy) -> None:
    say(Remark("note", text, remedies))


def warn(text: str, *remedies: Remedy) -> None:
    say(Remark("warning", text, remedies))


def doubt(text: str, *remedies: Remedy) -> None:
    """A warning that the votes may be misread. Reports repeat it, so it must quote no item's text or id."""
    say(Remark("doubt", text, remedies))


def propose(text: str, *remedies: Remedy) -> None:
    """A doubt that stands only if one of these other readings works."""
    say(Remark("proposal", text, remedies))


def object_to(text: str, *remedies: Remedy) -> None:
    """A doubt that these are votes at all. A remedy that would draw it is not offered."""
    say(Remark("objection", text, remedies))
