"""A run's data, read again: a run folder holds no text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from hlv.config import settings
from hlv.config.data import data_of, for_reading
from hlv.config.presets import ROOT
from hlv.core.errors import InputError
from hlv.core.traits import with_groups
from hlv.reading.sets.base import DataSet
from hlv.runs.folder import Run, reading

_FILES = ("path", "item_file", "annotator_file")


def stored_settings(run: Run, words: Sequence[str]) -> settings.Config:
    """The run's `data`, `folds` and `flag`, as these words change them."""
    if not all(isinstance(word, str) for word in words):
        raise InputError("Each setting is a KEY=VALUE string. A DataFrame goes in votes= or texts=.")
    words = settings.expand(words)
    choice = [word for word in words if word.startswith(("data=", "--config-dir="))]
    given = settings.as_mapping([word for word in words if word not in choice])
    flag = given.pop("fairness") if list(_section(given, "fairness")) == ["flag"] else {}
    changed = given.pop("data") if _section(given, "data") else {}
    if given:
        raise InputError(
            f"The run is taken as it is, so {next(iter(given))} cannot be set. Settings say where the "
            "data is, as in data.path=FILE, and which classes are strict, as in 'fairness.flag=[CLASS,...]'."
        )
    with reading(run.folder / "config.yaml"):
        data = _located(dict(run.config["data"]), run.folder)
    if re.search(r"annotator-[0-9a-f]{10}", str(data.get("label"))):
        data["label"] = None  # its columns were e-mail addresses, which a run does not keep
    allowed = {
        yaml.safe_load(path.read_bytes()).get("_target_") for path in (ROOT / "conf/data").glob("[!_]*")
    }
    if any(word.startswith("data=") for word in choice):
        named = settings.compose([word for word in words if not word.startswith("fairness.")])["data"]
        data = data if named["_target_"] == data.get("_target_") else named
    elif "_target_" not in changed and str(data.get("_target_")) not in allowed:
        raise InputError(
            f"{run.folder} was trained on data that {data.get('_target_')} reads, and hlv runs no code that "
            "a run folder names. If that class is yours, name it again: data=NAME --config-dir FOLDER."
        )
    flag = settings.fairness_settings(flag) if flag else _section(run.config, "fairness")
    return {"data": data | changed, "folds": run.record.get("folds"), "flag": flag.get("flag")}


def read_again(run: Run, config: settings.Config | None = None, votes: pd.DataFrame | None = None) -> DataSet:
    """The data that the run was made from, in its folds. `config` is from `stored_settings`.

    Raises InputError if the data cannot be read, or is no longer what the run saw.
    """
    config = config or stored_settings(run, ())
    try:
        data = data_of(for_reading(config), votes)
    except InputError as error:
        raise InputError(
            f"Cannot read the data of {run.folder} again. {error}\n"
            "Add data.path=FILE if the votes have moved, or votes= in Python."
        ) from error
    corpus, table = data.corpus, data.vote_table()
    grouping = map(run.config["data"].get, ("trait_bins", "cross_traits"))  # a review may have its own
    if with_groups(corpus, table.trait_numbers, *grouping).hash != run.record["data_hash"]:
        then, now = sum(run.record["items"].values()), sum(map(len, corpus.splits.values()))
        how = (
            f"It had {then:,} items, and now has {now:,}"
            if then != now
            else "A vote, text, group or split differs"
        )
        raise InputError(
            f"The data has changed since {run.folder} was made. {how}. "
            "Name the data as it was with data.path=FILE, or train again."
        )
    return data


def _located(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A relative path is from where the run was trained, which is usually above its folder."""
    path = data.get("path")
    if not isinstance(path, str) or Path(path).exists():
        return data
    if not (home := next((place for place in folder.resolve().parents if (place / path).exists()), None)):
        return data
    return data | {key: str(home / data[key]) for key in _FILES if isinstance(data.get(key), str)}


def _section(config: settings.Config, name: str) -> dict[str, Any]:
    return config[name] if isinstance(config.get(name), dict) else {}
