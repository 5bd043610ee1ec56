"""From a table of cells to a table of votes."""

from dataclasses import fields
from pathlib import Path

import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.reading.options import TableOptions
from hlv.reading.remarks import Remark, collecting, say
from hlv.reading.sources import Source, read_source, second_files
from hlv.reading.tables import CellTable
from hlv.reading.votes.reader import read_votes
from hlv.reading.votes.remedies import read_with_remedies


def read_vote_table(
    source: Path | pd.DataFrame | CellTable, options: TableOptions, seed: int = 0, needs_votes: bool = True
) -> VoteTable:
    """From a file, a folder or a DataFrame. What the options leave open is detected, and printed.

    Without `needs_votes`, `options.classes` are a model's: labels are optional, and others are left out.
    """
    parsed: dict[tuple[str, ...], tuple[Source, list[Remark]]] = {}

    def read(options: TableOptions) -> VoteTable:
        # Trying a remedy parses nothing again, unless it takes a file out of a folder.
        if (key := second_files(options)) not in parsed:
            with collecting() as remarks:
                parsed[key] = read_source(source, options), remarks
        table, remarks = parsed[key]
        for remark in remarks:
            say(remark)
        return read_votes(table, options, seed, needs_votes)

    plain = TableOptions(**{field.name: getattr(options, field.name) for field in fields(TableOptions)})
    return read_with_remedies(read, plain)
