"""`predictions/machine.parquet`: a machine's own answer to every item of the data, with votes or without."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.files import replacing
from hlv.core.predictions import group_columns
from hlv.core.votes import UNKNOWN, Corpus, Items, Split
from hlv.runs.folder import Run, reading

_FILE = "predictions/machine.parquet"


@dataclass(frozen=True, eq=False)
class MachineAnswers:
    """A row for each of the T items of all the splits, and for each that only machines labelled."""

    ids: np.ndarray  # [T]
    tested: np.ndarray  # [T], whether the item is in the test split
    answers: np.ndarray  # [T, K], probabilities; 0 where the answer is unusable
    unusable: np.ndarray  # [T], a blank, a refusal, or a label that no person used
    blank: np.ndarray  # [T], those of the unusable answers that are blanks
    membership: np.ndarray  # [T, G] of IN, OUT or UNKNOWN
    clusters: np.ndarray | None  # [T] codes

    def rows_of(self, test_ids: list[str]) -> np.ndarray:
        rows = np.flatnonzero(self.tested)
        return rows[pd.Index(self.ids[rows]).get_indexer(test_ids)]


def write_answers(folder: Path, corpus: Corpus, machine: str) -> None:
    parts: dict[str, Split | Items] = dict(corpus.splits)
    if corpus.unvoted:
        parts["unvoted"] = corpus.unvoted
    frames, first_code = [], 0
    for name, items in parts.items():
        answers = items.texts.machines[machine]
        columns = {
            "id": items.ids,
            "split": name,
            **{f"answer:{label}": answers[:, k] for k, label in enumerate(corpus.labels.classes)},
            "unusable": answers[:, -1] > 0,
            "blank": items.texts.blanks[machine],
            **group_columns(corpus.groups, items.membership),
        }
        if corpus.train.clusters is not None:  # each part numbers its clusters from 0
            codes = np.arange(len(answers)) if items.clusters is None else pd.factorize(items.clusters)[0]
            columns["cluster"] = codes + first_code
            first_code += len(answers)
        frames.append(pd.DataFrame(columns))
    with replacing(folder / _FILE) as partial:
        pd.concat(frames).to_parquet(partial, index=False)


def read_answers(run: Run, groups: tuple[str, ...]) -> MachineAnswers:
    run.verify(_FILE)
    with reading(run.folder / _FILE) as path:
        frame = pd.read_parquet(path)
        # A report may bring groups that the run never had. They are unknown for the items without votes.
        membership = frame.reindex(columns=[f"group:{name}" for name in groups]).astype("Int8")
        return MachineAnswers(
            frame["id"].to_numpy(object),
            (frame["split"] == "test").to_numpy(bool),
            frame[[f"answer:{label}" for label in run.labels.classes]].to_numpy(np.float64),
            frame["unusable"].to_numpy(bool),
            frame["blank"].to_numpy(bool),
            membership.fillna(UNKNOWN).to_numpy(np.int8),
            frame["cluster"].to_numpy() if "cluster" in frame else None,
        )
