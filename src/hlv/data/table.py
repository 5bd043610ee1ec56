"""The DataModule of a user's own votes."""

from hlv.data.module import VotesDataModule
from hlv.reading.sets import table


class Table(table.Table, VotesDataModule):
    """`data=table`: a user's own votes. A subclass overrides `source` to return them as a DataFrame.

    Args:
        path: A file or folder of votes. This, every other `data.*` setting and a subclass's own fields are
            the keys of its YAML file.

    Example:
        >>> from dataclasses import dataclass
        >>> import pandas as pd
        >>> from hlv.extend import Table
        >>> @dataclass(kw_only=True, eq=False)
        ... class Recent(Table):
        ...     since: int
        ...
        ...     def source(self):
        ...         return pd.read_csv(self.path).query("year >= @self.since")
    """
