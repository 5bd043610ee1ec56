"""What every data set extends with one method, `read`."""

import re
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field, PositiveFloat, PositiveInt

from hlv.core.assemble import CONFLICTING, VoteTable, assemble
from hlv.core.console import note, warn
from hlv.core.errors import listing
from hlv.core.people import with_unseen
from hlv.core.predictions import Predictions, VotePredictions
from hlv.core.traits import values_of, with_groups
from hlv.core.votes import Corpus
from hlv.reading.options import is_file_name

_Read = tuple[VoteTable, dict[int | None, Corpus]]  # what was read, and its corpus for each number of folds
_recent: dict[str, _Read] = {}


@dataclass(kw_only=True, eq=False)
class DataSet(ABC):
    """A subclass's fields are its `data.*` settings."""

    name: str
    path: str | None
    limit: PositiveInt | None
    seed: int
    shares: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None
    trait_bins: dict[str, list[float] | None] | None = None
    cross_traits: list[str] | list[list[str]] | None = None
    unseen_annotators: Annotated[float, Field(ge=0, lt=1)] | None = None

    synthetic: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._given: _Read | None = None  # votes from memory, in place of what `read` would give

    @abstractmethod
    def read(self) -> VoteTable:
        """The items and votes, as the files have them."""

    def submissions(self, items: Predictions, votes: VotePredictions | None) -> dict[str, str]:
        """A benchmark's official files for these test predictions: name to content."""
        return {}

    def vote_table(self) -> VoteTable:
        return self._remembered()[0]

    @cached_property
    def corpus(self) -> Corpus:
        """In the data's own splits, unless this data set came from `in_folds` or `holding`."""
        return self.in_folds(None).corpus

    def in_folds(self, folds: int | None) -> Self:
        """The same data set, pooled and divided into this many folds. None keeps its splits."""
        table, corpora = self._remembered()
        if folds not in corpora:
            corpora[folds] = self._assemble(table, folds)
        return self.holding(corpora[folds])

    def _remembered(self) -> _Read:
        """Read once for all the jobs of a process, unless a file changes."""
        if self._given:
            return self._given
        kind = reader_of(f"{type(self).__module__}.{type(self).__qualname__}")
        key = repr([kind, asdict(self), self._file_stamps()])
        if key not in _recent:
            table = self.read()
            if len(_recent) >= 4:
                del _recent[next(iter(_recent))]
            _recent[key] = table, {}
        return _recent[key]

    def holding(self, corpus: Corpus) -> Self:
        """The same data set around a part of its corpus."""
        other = copy(self)
        other.corpus = corpus
        return other

    def _assemble(self, table: VoteTable, folds: int | None) -> Corpus:
        corpus = assemble(table, self.name, self.seed, self.limit, self.synthetic, self.shares, folds)
        corpus = with_groups(corpus, table.trait_numbers, self.trait_bins, self.cross_traits)
        _describe(corpus, pooled="split" in table.items)
        if self.unseen_annotators:
            whole, corpus = corpus, with_unseen(corpus, self.unseen_annotators)
            _describe_unseen(whole, corpus)
        return corpus

    def _file_stamps(self) -> list[tuple[str, int, int]]:
        named = [
            str(value)
            for key, values in asdict(self).items()
            for value in (values if isinstance(values, list) else [values])
            if isinstance(value, Path) or (value and key.endswith(("path", "_file"))) or is_file_name(value)
        ]
        # A path may end in `:SHEET`.
        paths = {
            Path(form).expanduser() for name in named for form in (name, name.rpartition(":")[0]) if form
        }
        files = sorted(file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
        return [(str(file.resolve()), file.stat().st_mtime_ns, file.stat().st_size) for file in files]


def reader_of(target: str) -> str:
    """For a built-in DataModule, the base that reads its votes and needs no torch. A user's class stays."""
    return re.sub(r"^hlv\.data\.", "hlv.reading.sets.", target)


def forget_corpora() -> None:
    """A user's own reader can depend on anything, so what it read lasts for one command only."""
    _recent.clear()


def _describe(corpus: Corpus, pooled: bool) -> None:
    sizes = ", ".join(f"{len(split):,} {name}" for name, split in corpus.splits.items()) + " items"
    if corpus.folds:
        source = ", from all its splits" if pooled else ""
        sizes = f"{len(corpus.train):,} items in {corpus.folds.count} folds{source}"
    votes = sum(len(split.votes) for split in corpus.splits.values())
    kind = " (synthetic)" if corpus.synthetic else ""
    note(f"Data {corpus.name}{kind}: {sizes}; {votes:,} votes; {len(corpus.labels.classes)} classes.")
    if corpus.machines:
        note(f"Machines, whose labels are no votes: {listing(corpus.machines)}.")
    for name, unusable in corpus.unusable.items():
        if unusable:
            note(f"{name}: {'; '.join(f'{count:,} × {reason}' for reason, count in unusable.items())}.")
    if corpus.machines and corpus.unvoted:
        note(f"{len(corpus.unvoted):,} more items have no vote, and are kept for the machines' labels.")
    for trait, stated in corpus.stated.items():
        if stated != (own := corpus.traits[trait]):
            note(f"The trait {trait} is in bins, which data.trait_bins sets: {listing(values_of(own))}.")
    for reason, count in corpus.dropped.items():
        (warn if reason == CONFLICTING else note)(f"Left out {count:,} × {reason}.")


def _describe_unseen(whole: Corpus, corpus: Corpus) -> None:
    lost = sum(len(split) - len(corpus.splits[name]) for name, split in whole.splits.items())
    so = f", so {lost:,} train and dev items that only they voted on are left out" if lost else ""
    note(
        f"{len(corpus.unseen):,} of {len(corpus.annotators):,} annotators are unseen: no model learns from "
        f"their votes{so}."
    )
