"""Would retraining help? The run's recipe is trained on old and new votes, and tested on other new items."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hlv.analysis.check.outcome import Retraining
from hlv.analysis.check.quality import beats_a_constant, paired_test
from hlv.config.composer import Composer
from hlv.config.data import for_reading, unread_data
from hlv.core.assemble import VoteTable, assemble
from hlv.core.console import note, quietly
from hlv.core.errors import InputError
from hlv.core.folds import draw_folds
from hlv.core.process import free_memory
from hlv.core.votes import Corpus, Folds, Texts
from hlv.jobs.check.new_items import NewItems, plain_texts
from hlv.jobs.train.folds import of_fold
from hlv.jobs.train.job import Job
from hlv.reading.joining import join_tables, with_items
from hlv.reading.sets.frame import as_frame
from hlv.runs.folder import Run
from hlv.runs.places import find_runs
from hlv.scores.soft import SCORES, default_judge

FEWEST_ITEMS = 30
"""With fewer new items that have votes, retraining is not tried."""
FOLDS = 3
_ENSEMBLES_OUT = "retrained"  # a folder that holds no other runs, which the ensemble would average too


class OldVotes(NamedTuple):
    """The run's own data."""

    table: VoteTable
    corpus: Corpus  # in the run's splits or folds; a split's `file_position` are rows of the table's items


def recipes_of(run: Run) -> list[Run]:
    """The runs to train again: this one, or an ensemble's members."""
    if not run.kind.members:
        return [run]
    names, beside = run.record.get("members", []), {}
    for folder in find_runs(run.folder.resolve().parents[1]):
        if (folder / "run.json").is_file():
            other = Run.open(folder)
            beside[other.name] = other
    if not names or not beside.keys() >= set(names):
        raise InputError("It averages other runs, whose folders are not beside it, so its recipe is unknown.")
    return [beside[name] for name in names]


def old_and_new(old: OldVotes, new: VoteTable, splits: Sequence[str]) -> Corpus:
    """One pooled corpus: the items of these splits of the run's data, and the new items."""
    table = old.table
    positions = np.concatenate([old.corpus.splits[name].file_position for name in splits])
    parts = [with_items(table, np.isin(np.arange(len(table.items)), positions)), new]
    with quietly():
        return assemble(
            join_tables(parts, ["old", "new"]), old.corpus.name, old.corpus.train.tie_seed, folds=FOLDS
        )


def try_retraining(run: Run, old: OldVotes, new: NewItems, config_dirs: Sequence[str]) -> Retraining:
    """Each new item with votes is predicted by a fit that saw neither its text nor its cluster."""
    recipes, (voted, deployed) = recipes_of(run), new.voted
    # The old test items would be more data than the deployed model had. So would dev, unless a fit needs it.
    needs_dev = any("model" in recipe.config or recipe.config.get("calibrate") for recipe in recipes)
    splits = ["test"] if old.corpus.folds else ["train", "dev"] if needs_dev else ["train"]
    pooled, fold = _holding_out(old_and_new(old, new.votes, splits), voted.texts)
    seconds = FOLDS * sum(_seconds_of_a_fit(recipe) for recipe in recipes)
    note(
        f"Training on old and new votes {FOLDS} times, which should take about {max(seconds, 1):,.0f} s. "
        "check.retrain=false skips this."
    )
    each = [_out_of_fold(recipe, pooled, voted.texts, fold, config_dirs) for recipe in recipes]
    retrained = replace(deployed, pred=np.mean(each, axis=0))
    score = SCORES[default_judge(run.labels)]
    return Retraining(
        items=len(voted),
        deployed=float(score(deployed)),
        retrained=float(score(retrained)),
        test=paired_test(retrained, deployed),
        beats_new_shares=beats_a_constant(retrained),
    )


def all_votes(old: OldVotes, new: VoteTable) -> pd.DataFrame:
    """The old and new votes as one table, with no splits, so that a new run is tested on new items too."""
    return as_frame(old_and_new(old, new, list(old.corpus.splits)), {})


def commands(run: Run, config_dirs: Sequence[str]) -> list[list[str]]:
    """The words of those that train the run's recipe on a table of votes, all but its `data.path`."""
    shared = ["data=table", *config_dirs]
    if run.kind.members:
        shared.append(f"out={_ENSEMBLES_OUT}")
    lines = [["hlv", "train", str(recipe.folder), *shared] for recipe in recipes_of(run)]
    if run.kind.members:
        folds = f"folds={run.record.get('folds', 'null')}"
        lines.append(["hlv", "train", "method=ensemble", *shared, folds, "logger=none"])
    return lines


def _holding_out(pooled: Corpus, new: Texts) -> tuple[Corpus, np.ndarray]:
    """The corpus with only the new items dealt into its folds, and the fold of each of those."""
    assert pooled.folds
    texts, unit = plain_texts(pooled.train.texts.rows()), pooled.folds.unit
    unit_of = dict(zip(texts, unit, strict=True))
    new_units, of_new = np.unique([unit_of[text] for text in plain_texts(new.rows())], return_inverse=True)
    dealt = draw_folds(of_new, FOLDS, "the new votes").fold
    fold_of_unit = np.full(unit.max() + 1, FOLDS)  # which is never tested
    fold_of_unit[new_units[of_new]] = dealt
    return replace(pooled, folds=Folds(FOLDS, fold_of_unit[unit], unit)), dealt


def _out_of_fold(
    recipe: Run, pooled: Corpus, new: Texts, fold: np.ndarray, config_dirs: Sequence[str]
) -> np.ndarray:
    words = ["data=table", "data.path=null", "logger=none", f"folds={FOLDS}", "fold_settings=null"]
    config = Composer().job([str(recipe.folder), *words, *config_dirs]).config
    pred = np.empty((len(new), len(pooled.labels.classes)))
    with quietly(), tempfile.TemporaryDirectory(prefix="hlv-check-") as scratch:
        job = Job.prepare(config, unread_data(for_reading(config)).holding(pooled))
        for held_out in range(FOLDS):
            predictor, _ = of_fold(job, held_out).train(Path(scratch) / str(held_out), None)
            rows = np.flatnonzero(fold == held_out)
            pred[rows] = predictor.predict(new.take(rows.tolist()))[0]
            del predictor
            if job.spec:
                free_memory()
    return pred


def _seconds_of_a_fit(run: Run) -> float:
    """A run with folds records the time of all its fits together."""
    return (run.record.get("seconds") or 0) / (run.record.get("folds", 0) + 1)
