"""Reading a run folder: what everything that predicts leaves behind, and all that analysis reads."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.errors import InputError
from hlv.core.labels import LabelSpace
from hlv.core.predictions import Predictions, VotePredictions
from hlv.runs.identity import variant_id
from hlv.runs.kinds import Kind, of_first_runs
from hlv.scores.summary import Scores

FORMAT_VERSION = 1
FAILURE = "failure.txt"  # in a run that failed, with the reason

_NEEDED = re.compile(r"config\.yaml|scores\.json|predictions/[a-z]+\.parquet")  # users may delete the others
_RECORD = {"seed": int, "method": str, "data": str, "data_hash": str, "items": dict, "prior": list}


def is_finished(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def read_mapping(path: Path) -> dict[str, Any]:
    """What can be read of a JSON or YAML file, in a run that may be damaged."""
    parse = json.loads if path.suffix == ".json" else yaml.safe_load
    try:
        return dict(parse(path.read_bytes()))
    except (OSError, ValueError, TypeError, yaml.YAMLError):
        return {}


def checksum(path: Path) -> int:
    if path.name == "model.json":  # users may edit its `pretrained` entry, when the base model has moved
        return zlib.crc32(re.sub(rb'"pretrained": \{[^}]*\}', b"", path.read_bytes()))
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run folder. Opening one reads data only: nothing in it is ever run."""

    folder: Path
    record: dict[str, Any]  # run.json
    config: dict[str, Any]
    scores: Scores
    labels: LabelSpace
    kind: Kind

    @property
    def name(self) -> str:
        """What tells this run from the others on its data. It stays the same if the folder moves."""
        return "{method}-{variant}/seed-{seed}".format(**self.record)

    @classmethod
    def open(cls, folder: Path | str) -> "Run":
        folder = Path(folder)
        if not is_finished(folder):
            cause = "is unfinished" if (folder / "config.yaml").exists() else "is not a run folder"
            why = f" It failed, and its {FAILURE} says why." if (folder / FAILURE).exists() else ""
            raise InputError(f"{folder} {cause}: it has no run.json.{why}")
        with reading(folder / "run.json") as path:
            record = json.loads(path.read_bytes())
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{folder} is in format {record['format_version']}, and this release of hlv reads "
                    f"formats up to {FORMAT_VERSION}. Upgrade hlv to open it."
                )
            for key, expected in _RECORD.items():
                if not isinstance(record[key], expected):
                    raise TypeError(f"{key} is {record[key]!r}")
            labels = LabelSpace(tuple(record["classes"]), record["multilabel"], record["ordered"])
            if np.array(record["prior"], float).shape != (len(labels.classes),):
                raise ValueError("its prior does not match its classes")
            kind = Kind.read(record["kind"]) if "kind" in record else None
        with reading(folder / "config.yaml") as path:
            config = dict(yaml.safe_load(path.read_bytes()))
            kind = kind or of_first_runs(config["method"].get("_target_"))
        with reading(folder / "scores.json") as path:
            scores = dict(json.loads(path.read_bytes()))
            if not all(value is None or isinstance(value, int | float) for value in scores.values()):
                raise TypeError("a score is not a number")
        run = cls(folder, record, config, scores, labels, kind)
        run.verify(("config.yaml", "scores.json"))
        if "kind" not in record:
            run._verify_settings_by_id()
        return run

    def _verify_settings_by_id(self) -> None:
        """The first release's runs have no checksum of their settings, but their id is a hash of them.

        That check is skipped where such a run has a pseudonym in place of a setting that held an `@`.
        """
        with reading(self.folder / "config.yaml"):
            masked = re.search(r"annotator-[0-9a-f]{10}", repr(self.config))
            if not masked and variant_id(self.config, self.record["data_hash"]) != self.record["variant"]:
                raise ValueError("these are not the settings that the run was made with")

    def verify(self, prefix: str | tuple[str, ...] = "") -> None:
        """Compare the files whose paths start with `prefix` with their recorded checksums."""
        with reading(self.folder / "run.json"):
            stored = dict(self.record.get("crc32", {}))
        for name in (name for name in stored if name.startswith(prefix)):
            with reading(self.folder / name) as path:
                if (path.is_file() or _NEEDED.fullmatch(name)) and checksum(path) != stored[name]:
                    raise ValueError("its checksum differs")

    def predictions(self, split: str = "test") -> Predictions:
        self.verify(f"predictions/{split}")
        with reading(self.folder / "predictions" / f"{split}.parquet") as path:
            items = Predictions.from_frame(pd.read_parquet(path), self.labels)
            if not len(items.ids) == len(set(items.ids)) == self.record["items"][split]:
                raise ValueError(f"it should have one row for each of {self.record['items'][split]} items")
        with reading(self.folder / "predictions" / f"{split}_votes.parquet") as path:
            if not path.exists() or (frame := pd.read_parquet(path)).empty:
                return items
            votes = VotePredictions.from_frame(frame, items)
        return replace(
            items, by_vote=votes, votes=_counted(items, votes) if items.votes is None else items.votes
        )

    def annotator_probes(self) -> AnnotatorProbes | None:
        self.verify("predictions/test_people")
        with reading(self.folder / "predictions" / "test_people.parquet") as path:
            return AnnotatorProbes(pd.read_parquet(path)) if path.exists() else None


def _counted(items: Predictions, votes: VotePredictions) -> np.ndarray | None:
    """Each item's number of votes, for an early run that lacks that column.

    It counts the votes with an annotator id, and is None unless those explain the gold distribution.
    """
    counts, sums = np.bincount(votes.item, minlength=len(items.ids)), np.zeros_like(items.gold)
    np.add.at(sums, votes.item, votes.vote)
    # A benchmark's own gold is rounded, and can count the odd vote twice.
    explained = (counts > 0) & (abs(sums - counts[:, None] * items.gold) <= 0.01 * counts[:, None]).all(
        axis=1
    )
    return counts if explained.mean() > 0.999 else None


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[Path]:
    """Turn whatever a damaged file of a run causes into a message that names it."""
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, yaml.YAMLError, pa.ArrowException, *also) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path} is missing or damaged ({type(error).__name__}: {cause}). "
            "Restore it, or make the run again with overwrite=true."
        ) from error
