"""The user's own votes: a file, a folder of files, or a DataFrame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.core.errors import InputError
from hlv.reading.batches import read_batches
from hlv.reading.frames import ATTRS, as_dataframe
from hlv.reading.options import TableOptions
from hlv.reading.sets.base import DataSet
from hlv.reading.votes import read_vote_table


@dataclass(kw_only=True, eq=False)
class Table(TableOptions, DataSet):
    path: str | list[str] | None  # type: ignore[assignment]

    def read(self) -> VoteTable:
        if isinstance(self.path, list):
            return read_batches([*map(Path, self.path)], self, self.seed)
        source = as_dataframe(self.source())
        if not isinstance(source, Path | str | pd.DataFrame):
            raise InputError(f"The votes must be a DataFrame or a path, not a {type(source).__name__}.")
        return read_vote_table(Path(source) if isinstance(source, str) else source, self, self.seed)

    def source(self) -> Path | str | pd.DataFrame:
        """The votes, in any layout."""
        if not self.path:
            raise InputError(f"data={self.name} needs a file or folder of votes. Add data.path=FILE.")
        return Path(str(self.path))

    def with_votes(self, frame: pd.DataFrame) -> Self:
        """Read a DataFrame in place of `path`."""
        if not isinstance(frame := as_dataframe(frame), pd.DataFrame):
            raise InputError(
                "votes= takes a DataFrame. For a file, give the settings data=table and data.path=FILE."
            )
        applied = frame.attrs.get(ATTRS, {}).get("applied", {})
        if "split" in frame and self.shares and list(self.shares) == applied.get("shares"):
            self.shares = None  # they made the frame's splits
        self._given = read_vote_table(frame, self, self.seed), {}
        return self
