"""Another system's predictions as a run folder."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.config import old_default, settings
from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.folds import tested
from hlv.core.predictions import Predictions
from hlv.core.votes import SPLITS, Corpus
from hlv.reading.predictions import read_predictions
from hlv.reading.sets.base import DataSet
from hlv.runs import writing
from hlv.runs.folder import Run, is_finished
from hlv.runs.identity import run_folder
from hlv.runs.kinds import Kind
from hlv.runs.places import claimed, find_runs, making
from hlv.scores.summary import Scores, summarise

KEPT_SETTINGS = ("data", "folds", "seed", "objective", "fairness", "out")
_FOLDS = 5  # as in `hlv vet` and `hlv auto`, so that their runs can be compared with this one


def score(source: Path | pd.DataFrame, name: str, composed: settings.Config, data: DataSet) -> Run:
    if not (name := name.strip()):
        raise InputError("The name is blank. Give the one that reports should call this system by.")
    config = {"method": {"name": name}} | {key: composed[key] for key in KEPT_SETTINGS}
    corpus, judged = _judged(source, config, data)
    config["folds"] = corpus.folds and corpus.folds.count
    config["data"] = config["data"] | {"name": corpus.name}  # dev rows are another data set, not an edit
    weighting = settings.weighting(config, corpus)
    settings.check_objective(config, corpus, "test")

    folder = run_folder(config, corpus)
    old_default.mention_runs(config, corpus)
    with claimed(folder):
        if not is_finished(folder) or composed["overwrite"]:
            with making(folder) as place:
                writing.write_config(place, config, corpus)
                scores: Scores = {}
                for split, items in judged.items():
                    writing.write_predictions(place, split, items)
                    scores |= summarise(split, items, weighting)
                writing.finish(place, config, corpus, scores, Kind(), {})
        elif all(_holds(Run.open(folder), split, items) for split, items in judged.items()):
            note("These predictions have been scored already, and their run folder is unchanged.")
        else:
            raise InputError(
                f"{folder} holds other predictions for {name!r} with seed={config['seed']}. Give these "
                "another seed= to add them as a repeat, another name, or overwrite=true to replace them."
            )
        return Run.open(folder)


def _judged(
    source: Path | pd.DataFrame, config: settings.Config, data: DataSet
) -> tuple[Corpus, dict[str, Predictions]]:
    """The corpus that the predictions are judged on, and those for its test split and perhaps for dev."""
    corpus = data.corpus
    given = read_predictions(source, corpus, sampled=data.limit is not None)
    if "test" not in given:
        note("The rows are the dev split's, so they are scored as a data set of their own, apart from test.")
        as_test = {**corpus.splits, "test": corpus.splits["dev"]}
        corpus = replace(corpus, name=f"{corpus.name} (dev)", splits=as_test)
        return corpus, {"test": tested(corpus, given["dev"])}
    if set(given) == set(SPLITS) and _has_no_use_for_splits(config, data):
        note("The rows cover every item, and the data has no splits of its own, so all are scored.")
        pooled = data.in_folds(_FOLDS).corpus
        ids = pd.Index([id_ for split in SPLITS for id_ in corpus.splits[split].ids])
        everything = np.concatenate([given[split] for split in SPLITS])
        return pooled, {"test": tested(pooled, everything[ids.get_indexer(pooled.train.ids)])}
    if "train" in given:
        note(f"The {len(given['train']):,} rows of train are not scored. folds={_FOLDS} scores every item.")
    judged = {"test": tested(corpus, given["test"])}
    if "dev" in given:
        judged["dev"] = Predictions.of(corpus, "dev", given["dev"])
    return corpus, judged


def _has_no_use_for_splits(config: settings.Config, data: DataSet) -> bool:
    """Splits that hlv drew by default matter only if some run was tested on them."""
    if "split" in data.vote_table().items or data.shares or data.limit or data.unseen_annotators:
        return False
    if sum(map(len, data.corpus.splits.values())) < _FOLDS:
        return False
    for folder in find_runs(Path(config["out"]).expanduser()):
        try:
            if Run.open(folder).record["data_hash"] == data.corpus.hash:
                return False
        except InputError:
            continue  # a report names what is unfinished or damaged
    return True


def _holds(run: Run, split: str, items: Predictions) -> bool:
    if not (run.folder / "predictions" / f"{split}.parquet").exists():
        return False
    return np.allclose(run.predictions(split).pred, items.pred, rtol=0, atol=1e-12)
