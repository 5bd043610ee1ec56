"""Saving a DataFrame of votes as a file, for jobs in other processes and for later commands."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hlv.config import settings
from hlv.config.composer import Composer
from hlv.config.data import naming_file
from hlv.config.grid import key_of
from hlv.core.console import note, quietly
from hlv.core.files import replacing
from hlv.core.hashing import digest
from hlv.reading.files import read_table
from hlv.reading.frames import ATTRS, as_dataframe


def kept_in_file(votes: pd.DataFrame, words: Sequence[str]) -> list[str]:
    """Save the votes in `out`. Returns the words with which a command reads them as it would the frame."""
    composer = Composer(votes)
    about_data = [
        word for word in composer.overrides(words) if key_of(word).startswith(("data", "out", "hydra.se"))
    ]
    config = composer.jobs(about_data)[0].config
    with quietly():  # the data is described when its file is read
        composer.data(config)
        table = read_table(as_dataframe(votes))
    cells = table.frame
    cells.attrs = {ATTRS: dict(table.attrs)}  # what the cells cannot say, such as the order of the classes
    content = [list(cells), pd.util.hash_pandas_object(cells, index=False).tolist()]
    name = digest([*content, dict(table.attrs)] if table.attrs else content, 8)
    path = Path(config["out"]).expanduser() / f"votes-{name}.parquet"
    if not path.exists():
        with replacing(path) as partial:
            cells.to_parquet(partial, index=False)
    note(f"The DataFrame, texts included, is kept as {path} for the jobs to read.")
    return [*naming_file(path, settings.expand(words)), *words]
