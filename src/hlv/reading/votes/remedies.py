"""Trying each remedy before it is printed, so that a setting that hlv offers is one that works."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from hlv.core.assemble import VoteTable
from hlv.core.errors import InputError
from hlv.core.hashing import hide_emails
from hlv.core.votes import SPLITS
from hlv.reading.codes import distinct
from hlv.reading.options import TableOptions, as_list
from hlv.reading.remarks import Remark, Remedy, Unclear, collecting, say, with_remedies

_MOST_OFFERED = 8
_MOST_STEPS = 3  # a remedy can lead to a further question, whose answer then becomes a part of it
_MOST_TRIALS = 40  # for one message; each reads the whole table
_ONE_VOTE = "1 vote each"
_LARGE = 200_000  # votes; a mere note on so many is not worth reading them again


@dataclass(frozen=True)
class _Attempt:
    """One reading. `result` is the votes, or the reason why there are none."""

    result: VoteTable | InputError
    remarks: list[Remark]


def read_with_remedies(read: Callable[[TableOptions], VoteTable], options: TableOptions) -> VoteTable:
    """Read, and print the remarks. Those, and any error, keep only the remedies that work."""
    first = _attempt(read, options)
    if isinstance(table := first.result, InputError):
        for remark in first.remarks:
            if not remark.remedies:  # the error's remedies come first
                say(remark)
        if not isinstance(table, Unclear):
            raise table
        trials = _Trials(read, accepted=set())
        working = trials.working(options, table.remedies) or trials.doubtful[:_MOST_OFFERED]
        # Almost any column loads as one vote on each item, so those come last.
        working.sort(key=lambda one: "label" in one.settings and _ONE_VOTE in one.outcome)
        raise InputError(with_remedies(table.problem, working, table.otherwise)) from None
    doubts = []
    for remark in first.remarks:
        trials = _Trials(read, accepted={other.problem for other in first.remarks if other is not remark})
        is_skipped = remark.kind == "note" and len(table.item) > _LARGE
        tried = replace(
            remark, remedies=() if is_skipped else tuple(trials.working(options, remark.remedies))
        )
        if remark.kind != "proposal" or any(not one.keeps_reading for one in tried.remedies):
            say(tried)
            if tried.is_doubt:
                doubts.append(hide_emails(str(tried)))
    return replace(table, doubts=tuple(doubts))


def _attempt(read: Callable[[TableOptions], VoteTable], options: TableOptions) -> _Attempt:
    with collecting() as remarks:
        try:
            return _Attempt(read(options), remarks)
        except InputError as error:
            return _Attempt(error, remarks)


@dataclass
class _Trials:
    """The trials for one message."""

    read: Callable[[TableOptions], VoteTable]
    accepted: set[str]  # objections that the user is told of anyway, and that this message need not cure
    doubtful: list[Remedy] = field(default_factory=list)  # those that load, but draw an objection
    count: int = 0

    def working(
        self,
        options: TableOptions,
        remedies: Iterable[Remedy],
        so_far: tuple[Remedy, ...] = (),
        most: int = _MOST_OFFERED,
    ) -> list[Remedy]:
        """The remedies that load without objection, each with its outcome. `so_far` led to these."""
        found: list[Remedy] = []
        for remedy in remedies:
            if len(found) >= most or self.count >= _MOST_TRIALS:
                break
            if all(getattr(options, name) == value for name, value in remedy.settings.items()):
                continue
            if any(_takes_back(remedy, step) for step in so_far):
                continue
            self.count += 1
            changed, steps = replace(options, **remedy.settings), (*so_far, remedy)
            attempt = _attempt(self.read, changed)
            if isinstance(table := attempt.result, VoteTable) and _can_be_split(table):
                if {said.problem for said in attempt.remarks if said.kind == "objection"} - self.accepted:
                    self.doubtful.append(_joined(steps, f"{_outcome(table)}, with a warning"))
                else:
                    found.append(_joined(steps, _outcome(table)))
            elif isinstance(table, Unclear) and len(steps) < _MOST_STEPS:
                # The first remedy shows the answers to the further question. For the others, one will do.
                found += self.working(
                    changed, table.remedies, steps, 1 if found else min(most, _MOST_OFFERED // 2)
                )
        return list({repr(sorted(one.settings.items())): one for one in found}.values())[:most]


def _takes_back(later: Remedy, earlier: Remedy) -> bool:
    """A further step may narrow down the label, or add to a list of columns, but change nothing else."""
    for name in (later.settings.keys() - {"label"}) & earlier.settings.keys():
        old, new = earlier.settings[name], later.settings[name]
        if name not in ("text", "id") or not set() < set(as_list(old)) < set(as_list(new)):
            return True
    return False


def _joined(steps: tuple[Remedy, ...], outcome: str) -> Remedy:
    settings = {name: value for step in steps for name, value in step.settings.items()}
    return Remedy(
        settings,
        ", and ".join(dict.fromkeys(step.when for step in steps if step.when)),
        outcome,
        steps[0].keeps_reading,
    )


def _can_be_split(table: VoteTable) -> bool:
    """Whether each split gets an item. A file of a few votes is excused, as no reading of it could."""
    return len(np.unique(table.item)) >= len(SPLITS) or len(table.item) < 20


def _outcome(table: VoteTable) -> str:
    """As in "250 items, 3 votes each, 12 annotators, 2 classes"."""
    items, votes, people = len(np.unique(table.item)), len(table.item), 0
    if table.annotator is not None:
        named, people = table.annotator.notna().to_numpy(), table.annotator.nunique()
        votes = int((~named).sum()) + distinct(table.item[named], table.annotator[named])
    each = f"{votes / max(items, 1):.1f}".removesuffix(".0")
    parts = [f"{items:,} items", _ONE_VOTE if each == "1" else f"{each} votes each"]
    if people:
        parts.append(f"{people:,} {'annotator' if people == 1 else 'annotators'}")
    parts.append(f"{len(table.labels.classes):,} {'multi-label ' if table.labels.multilabel else ''}classes")
    return ", ".join(parts)
