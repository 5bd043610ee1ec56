"""A run's data, read again: a run folder holds no text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from hlv.config import settings
from hlv.config.data import data_of, for_reading
from hlv.config.presets import ROOT
from hlv.core.assemble import VoteTable, assemble
from hlv.core.errors import InputError
from hlv.core.traits import with_groups
from hlv.core.votes import Corpus
from hlv.reading.frames import ATTRS
from hlv.reading.joining import with_items
from hlv.reading.options import is_file_name
from hlv.reading.regroup import names_columns, regroup
from hlv.reading.sets.base import DataSet
from hlv.runs.folder import Run, reading
from hlv.runs.origin import started_in

_FILES = ("path", "item_file", "annotator_file", "machine_file")
_GROUPING = {"groups", "group_share", "annotator_groups"}
_SECOND_FILES = {"item_file", "annotator_file"}
_TABLE = "hlv.data.table.Table"
_ROUNDING = 0.011  # a benchmark publishes its gold to two places


@dataclass(frozen=True)
class RunSettings:
    """What a command's words make of a finished run's settings."""

    data: dict[str, Any]  # the run's own
    changed: dict[str, Any] = field(default_factory=dict)  # the `data.*` settings that the words give
    flag: list[str] | None = None

    @property
    def regroups(self) -> bool:
        """Whether the words put items or annotators into new groups, and don't just say where files are."""
        new_files = {key for key in _SECOND_FILES if not self.data.get(key)}
        return bool(self.changed.keys() & (_GROUPING | new_files))


def stored_settings(run: Run, words: Sequence[str] = ()) -> RunSettings:
    """The run's `data` section and flagged classes, and what a command's words change in them."""
    if not all(isinstance(word, str) for word in words):
        raise InputError("Each setting is a KEY=VALUE string. A DataFrame goes in votes= or texts=.")
    words = settings.expand(words)
    choice = [word for word in words if word.startswith(("data=", "--config-dir="))]
    given = settings.as_mapping([word for word in words if word not in choice])
    flag = given.pop("fairness") if list(_section(given, "fairness")) == ["flag"] else {}
    changed = given.pop("data") if _section(given, "data") else {}
    if given:
        raise InputError(
            f"The run is taken as it is, so {next(iter(given))} cannot be set. Settings describe the data, "
            "as in data.path=FILE or data.groups=COLUMN, or name the classes on which you would act, as in "
            "'fairness.flag=[CLASS,...]'."
        )
    with reading(run.folder / "config.yaml"):
        data = _located(dict(run.config["data"]), run)
    if re.search(r"annotator-[0-9a-f]{10}", str(data.get("label"))):
        data["label"] = None  # its columns were e-mail addresses, which a run does not keep
    if any(word.startswith("data=") for word in choice):
        named = settings.compose([word for word in words if not word.startswith("fairness.")])["data"]
        data = data if named["_target_"] == data.get("_target_") else named
        changed["_target_"] = named["_target_"]
    flag = settings.fairness_settings(flag) if flag else _section(run.config, "fairness")
    return RunSettings(data, changed, flag.get("flag"))


def read_again(run: Run, chosen: RunSettings | None = None, votes: pd.DataFrame | None = None) -> DataSet:
    """The data that the run was made from, in its folds, and with any new groups that `chosen` gives.

    Raises InputError if the data cannot be read, or is no longer what the run saw.
    """
    chosen = chosen or stored_settings(run)
    changed = dict(chosen.changed)
    # Keywords and files of groups apply to any data, so they are added after it has been read as it was.
    given_groups = None if names_columns(changed.get("groups")) else changed.pop("groups")
    chosen = replace(chosen, changed=changed)
    data = _as_it_is_now(run, chosen, votes)
    # A run's hash covers its groups, and all that its file stated. With new groups, or with a frame from
    # `load_votes`, which lacks a benchmark's own gold, only the items and their votes can be compared.
    is_same = _has_same_hash(run, data.vote_table(), data.corpus)
    if not is_same and (chosen.regroups or _is_from_load_votes(votes)):
        is_same = _has_same_votes(run, data.corpus)
    if not is_same:
        then, now = sum(run.record["items"].values()), sum(map(len, data.corpus.splits.values()))
        how = "A vote, text, group or split differs"
        if then != now:
            how = f"It had {then:,} items, and now has {now:,}"
        raise InputError(
            f"The data has changed since {run.folder} was made. {how}. "
            "Name the data as it was with data.path=FILE, or train again." + _about_earlier_releases(run)
        )
    return data if given_groups is None else data.holding(regroup(data.corpus, given_groups))


def own_items(run: Run, chosen: RunSettings, votes: pd.DataFrame | None) -> tuple[VoteTable, Corpus]:
    """The run's data as a table and as a corpus, even if items have been added to its file since.

    That takes a run with folds, as only such a run lists the ids of all its items. Errors are `read_again`'s.
    """
    try:
        data = read_again(run, chosen, votes)
        return data.vote_table(), data.corpus
    except InputError:
        if not run.record.get("folds"):
            raise
        data = _as_it_is_now(run, chosen, votes)
        grown, ids = data.vote_table(), run.predictions().ids
        table = with_items(grown, grown.items["id"].isin(ids).to_numpy())
        if len(table.items) == len(ids):
            corpus = assemble(table, data.name, data.seed, folds=run.record["folds"])
            if _has_same_hash(run, table, corpus):
                return table, corpus
        raise


def _as_it_is_now(run: Run, chosen: RunSettings, votes: pd.DataFrame | None) -> DataSet:
    section = chosen.data
    if _is_from_load_votes(votes) and section.get("_target_") != _TABLE:  # the frame replaces the reader too
        section = {own.name: section.get(own.name) for own in fields(DataSet)} | {"_target_": _TABLE}
    section = section | chosen.changed
    if "_target_" not in chosen.changed and str(section.get("_target_")) not in _built_in_classes():
        raise InputError(
            f"{run.folder} was trained on data that {section.get('_target_')} reads, and hlv runs no code "
            "that a run folder names. If that class is yours, name it again: data=NAME --config-dir FOLDER."
        )
    try:
        return data_of(for_reading({"data": section, "folds": run.record.get("folds")}), votes)
    except InputError as error:
        raise InputError(
            f"Cannot read the data of {run.folder} again. {error}\n"
            "Add data.path=FILE if the votes have moved, or votes= in Python." + _about_earlier_releases(run)
        ) from error


def _about_earlier_releases(run: Run) -> str:
    """A run that does not record its text columns was read by a release whose detection may differ."""
    if "text_columns" in run.record or run.config["data"].get("_target_") != _TABLE:
        return ""
    return (
        "\nIf the file is unchanged, an earlier hlv may have detected other columns. Name them with "
        "data.text, data.label and data.annotator, as its training printed them."
    )


def _is_from_load_votes(votes: pd.DataFrame | None) -> bool:
    return "labels" in getattr(votes, "attrs", {}).get(ATTRS, {})


def _has_same_hash(run: Run, table: VoteTable, corpus: Corpus) -> bool:
    """Annotators' traits are binned and crossed as in training, since a command may ask for other bins."""
    bins, crosses = (run.config["data"].get(key) for key in ("trait_bins", "cross_traits"))
    return with_groups(corpus, table.trait_numbers, bins, crosses).hash == run.record["data_hash"]


def _has_same_votes(run: Run, corpus: Corpus) -> bool:
    sizes = {name: len(split) for name, split in corpus.splits.items()}
    if sizes != run.record["items"] or corpus.labels != run.labels:
        return False
    tested, split = run.predictions(), corpus.splits["test"]
    rows = pd.Index(split.ids).get_indexer(tested.ids)
    return bool((rows >= 0).all() and np.allclose(split.gold[rows], tested.gold, rtol=0, atol=_ROUNDING))


def _built_in_classes() -> set[str]:
    presets = (ROOT / "conf/data").glob("[!_]*")
    return {yaml.safe_load(path.read_bytes()).get("_target_") for path in presets}


def _located(data: dict[str, Any], run: Run) -> dict[str, Any]:
    """A relative path is from where the run was trained: the place that it records, or one above it."""
    homes = [home for home in (Path(), started_in(run), *run.folder.resolve().parents) if home]

    def found(name: Any) -> Any:
        if isinstance(name, list):
            return [found(one) for one in name]
        if not isinstance(name, str):
            return name
        file = name.rpartition(":")[0] or name  # of FILE:SHEET
        home = next((home for home in homes if (home / name).exists() or (home / file).is_file()), Path())
        return name if home == Path() else str(home / name)

    files = [*_FILES, "groups"] if is_file_name(data.get("groups")) else _FILES
    return data | {key: found(data[key]) for key in files if key in data}


def _section(config: settings.Config, name: str) -> dict[str, Any]:
    return config[name] if isinstance(config.get(name), dict) else {}
