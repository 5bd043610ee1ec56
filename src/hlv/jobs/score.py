"""Another system's test predictions as a run folder."""

from pathlib import Path

import numpy as np
import pandas as pd

from hlv.config import old_default, settings
from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.folds import tested
from hlv.reading.predictions import read_predictions
from hlv.reading.sets.base import DataSet
from hlv.runs import writing
from hlv.runs.folder import Run, is_finished
from hlv.runs.identity import run_folder
from hlv.runs.kinds import Kind
from hlv.runs.places import claimed, making
from hlv.scores.summary import summarise

KEPT_SETTINGS = ("data", "folds", "seed", "objective", "fairness", "out")


def score(source: Path | pd.DataFrame, name: str, composed: settings.Config, data: DataSet) -> Run:
    if not (name := name.strip()):
        raise InputError("The name is blank. Give the one that reports should call this system by.")
    corpus = data.corpus
    config = {"method": {"name": name}} | {key: composed[key] for key in KEPT_SETTINGS}
    weighting = settings.weighting(config, corpus)
    settings.check_objective(config, corpus, "test")

    test = corpus.splits["test"]
    items = tested(corpus, read_predictions(source, test, sampled=data.limit is not None))
    folder = run_folder(config, corpus)
    old_default.mention_runs(config, corpus)
    with claimed(folder):
        if not is_finished(folder) or composed["overwrite"]:
            with making(folder) as place:
                writing.write_config(place, config, corpus)
                writing.write_predictions(place, "test", items)
                writing.finish(place, config, corpus, summarise("test", items, weighting), Kind(), {})
        elif np.allclose(Run.open(folder).predictions().pred, items.pred, rtol=0, atol=1e-12):
            note("These predictions have been scored already, and their run folder is unchanged.")
        else:
            raise InputError(
                f"{folder} holds other predictions for {name!r} with seed={config['seed']}. Give these "
                "another seed= to add them as a repeat, another name, or overwrite=true to replace them."
            )
        return Run.open(folder)
