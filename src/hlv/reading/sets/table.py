"""The user's own votes: a file, a folder of files, or a DataFrame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.core.errors import InputError
from hlv.reading.options import TableOptions
from hlv.reading.sets.base import DataSet
from hlv.reading.sets.frame import options_for
from hlv.reading.votes import read_vote_table


@dataclass(kw_only=True, eq=False)
class Table(TableOptions, DataSet):
    def read(self) -> VoteTable:
        source = self.source()
        if not isinstance(source, Path | str | pd.DataFrame):
            raise InputError(f"The votes must be a DataFrame or a path, not a {type(source).__name__}.")
        return read_vote_table(Path(source) if isinstance(source, str) else source, self, self.seed)

    def source(self) -> Path | str | pd.DataFrame:
        """The votes, in any layout."""
        if not self.path:
            raise InputError(f"data={self.name} needs a file or folder of votes. Add data.path=FILE.")
        return Path(self.path)

    def with_votes(self, frame: pd.DataFrame) -> Self:
        """Read a DataFrame in place of `path`."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                "votes= takes a DataFrame. For a file, give the settings data=table and data.path=FILE."
            )
        self._given = read_vote_table(frame, options_for(frame, self), self.seed), {}
        return self
