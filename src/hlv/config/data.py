"""From a command's KEY=VALUE words, and perhaps a DataFrame, to its settings and its data."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from hlv.config import own_code, settings
from hlv.config.quoting import word
from hlv.core.errors import InputError
from hlv.reading.sets.base import DataSet, forget_corpora, reader_of
from hlv.reading.sets.table import Table

if TYPE_CHECKING:
    from hlv.data.module import VotesDataModule


def naming_file(file: Path | str, words: Sequence[str]) -> list[str]:
    """What a command's FILE stands for, beside its other words."""
    if any(one.startswith("data.path=") for one in words):
        raise InputError(f"Both {file} and data.path name the data. Keep one of them.")
    path = (
        f"data.path={file}" if lexists(file) else word("data.path", file)
    )  # one that exists is quoted later
    return [path] if any(one.startswith("data=") for one in words) else ["data=table", path]


def open_data(
    words: Sequence[str], votes: pd.DataFrame | None, one_job: bool = False
) -> tuple[settings.Config, VotesDataModule]:
    config = _compose(words, votes, one_job)
    return config, _fresh(config, votes)


def open_votes(words: Sequence[str], votes: pd.DataFrame | None) -> tuple[settings.Config, DataSet]:
    """The same for a command that trains nothing: a built-in data set comes without Lightning."""
    config = _compose(words, votes)
    return config, _fresh(for_reading(config), votes)


def for_reading(config: settings.Config) -> settings.Config:
    """A copy of the settings whose data set is the reader, in place of its DataModule."""
    data = config["data"]
    return config | {"data": data | {"_target_": reader_of(str(data.get("_target_", "")))}}


def _compose(words: Sequence[str], votes: pd.DataFrame | None, one_job: bool = False) -> settings.Config:
    return settings.compose(words if votes is None else ["data=table", *words, "data.path=null"], one_job)


def _fresh(config: settings.Config, votes: pd.DataFrame | None) -> VotesDataModule:
    if own_code.fingerprint(data := unread_data(config, votes)):
        forget_corpora()
    return data.in_folds(config.get("folds"))


def data_of(config: settings.Config, votes: pd.DataFrame | None = None) -> VotesDataModule:
    """The data that a job's settings name, or else these votes, read as the settings say.

    Its corpus is pooled if they have folds, so its test split is always that of `predictions/test.parquet`.
    """
    return unread_data(config, votes).in_folds(config.get("folds"))


def unread_data(config: settings.Config, votes: pd.DataFrame | None = None) -> VotesDataModule:
    """The data set with its settings checked, and no file opened yet."""
    data: VotesDataModule = settings.build(config, "data")
    if votes is not None:
        if not isinstance(data, Table):
            raise InputError(f"data={data.name} has votes of its own. With a DataFrame, leave `data` out.")
        data.with_votes(votes)
    return data
