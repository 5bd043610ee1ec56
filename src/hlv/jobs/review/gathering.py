"""The items that a review covers: those that the run predicted out of sample, and texts with no vote yet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hlv.analysis.review.errors import ItemErrors
from hlv.core.console import note, warn
from hlv.core.votes import ANONYMOUS, Corpus, Texts, Votes
from hlv.jobs.predict.items import items_from, needs_of
from hlv.models.base import Saved
from hlv.models.predictor import Predictor
from hlv.runs.folder import Run, reading


@dataclass(frozen=True, eq=False)
class OutOfSample:
    """N items that the model did not learn from: any dev items, and then the test items."""

    ids: list[str]
    texts: Texts
    votes: Votes
    errors: ItemErrors
    clusters: np.ndarray | None  # [N] codes
    splits: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)


def out_of_sample(run: Run, corpus: Corpus) -> OutOfSample:
    has_dev = "dev" in corpus.splits and (run.folder / "predictions" / "dev.parquet").exists()
    names = ("dev", "test") if has_dev else ("test",)
    splits = [corpus.splits[name] for name in names]
    starts = np.cumsum([0, *map(len, splits)])[:-1]

    preds = []
    for name, split in zip(names, splits, strict=True):
        stored = run.predictions(name)
        with reading(run.folder / "predictions" / f"{name}.parquet"):
            preds.append(pd.DataFrame(stored.pred, stored.ids).loc[split.ids].to_numpy())
    gold = np.concatenate([corpus.labels.by_class(split.distribution) for split in splits])
    cast = np.concatenate([split.votes_per_item for split in splits])
    errors = ItemErrors(corpus.labels, gold, np.concatenate(preds), cast)

    ids = [id_ for split in splits for id_ in split.ids]
    if len(set(ids)) < len(ids):  # they restart in each split, so name them as folds do
        ids = [f"{name}/{id_}" for name, split in zip(names, splits, strict=True) for id_ in split.ids]
    rows = [row for split in splits for row in split.texts.rows()]
    texts = Texts(*map(list, zip(*rows, strict=True)))

    shifted = [replace(s.votes, item=s.votes.item + start) for s, start in zip(splits, starts, strict=True)]
    votes = Votes(**{part: np.concatenate([vars(own)[part] for own in shifted]) for part in vars(shifted[0])})
    codes = [s.clusters + start for s, start in zip(splits, starts, strict=True) if s.clusters is not None]
    clusters = np.concatenate(codes) if codes else None
    return OutOfSample(ids, texts, votes, errors, clusters, names)


def warn_of_training_items(covered: OutOfSample, corpus: Corpus) -> None:
    left_out = sum(map(len, corpus.splits.values())) - len(covered)
    if not left_out:
        return
    absent = len(corpus.annotators) - len(set(covered.votes.annotator) - {ANONYMOUS})
    people = f", and so {absent:,} of the annotators" if absent else ""
    warn(
        f"The lists cover the {len(covered):,} {' and '.join(covered.splits)} items only. They leave out the "
        f"other {left_out:,} and their votes{people}: a model cannot check the votes that it was trained "
        "on. To cover all, train again with folds=5."
    )


def unvoted_texts(
    run: Run, corpus: Corpus, offered: Any, text: str | Sequence[str] | None, id: str | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """The ids and texts of the data's items without a vote and of those on offer, and their predictions.

    `offered` is whatever `hlv.predict` takes, or None. `text` and `id` name its columns.
    """
    if offered is None and any(reason.startswith("task with no") for reason in corpus.dropped):
        note("To rank the tasks that have no annotation too, give the same export to --texts.")
    nothing = pd.DataFrame(), np.zeros((0, len(corpus.labels.classes)))
    if offered is None and not corpus.unvoted:
        return nothing
    if offered is None and not (run.folder / "model").is_dir():
        note("Left out the items with no vote, as this run has no model to judge them by.")
        return nothing
    predictor = Predictor.load(Saved.of(run))
    parts = [(corpus.unvoted.ids, corpus.unvoted.texts)] if corpus.unvoted else []
    if offered is not None:
        columns = [text] if isinstance(text, str) else text
        parts.append(items_from(offered, needs_of(run, predictor), columns, id))
    named = pd.concat([pd.DataFrame({"id": ids, **texts.columns()}) for ids, texts in parts])
    kept = _really_new(named, corpus)
    preds = [
        predictor.predict(texts.take(np.flatnonzero(own).tolist()))[0]
        for (_, texts), own in zip(parts, np.split(kept, [len(parts[0][0])]), strict=False)
        if own.any()
    ]
    return (named[kept], np.concatenate(preds)) if preds else nothing


def _really_new(offered: pd.DataFrame, corpus: Corpus) -> np.ndarray:
    """Whether each of these ids and texts is worth a first vote."""
    texts, kept = offered.drop(columns="id"), np.ones(len(offered), bool)
    voted = {row for split in corpus.splits.values() for row in split.texts.rows()}
    reasons = {
        "that is blank": (texts == "").all(axis=1).to_numpy(),
        "that has votes already": np.array([row in voted for row in texts.itertuples(False, None)], bool),
        "that repeats another": texts.duplicated().to_numpy(),
    }
    for reason, applies in reasons.items() if corpus.has_texts else ():
        if (kept & applies).any():
            note(f"Left out {(kept & applies).sum():,} × new text {reason}.")
        kept &= ~applies
    ids = offered["id"][kept]
    taken = ids[ids.isin({id_ for split in corpus.splits.values() for id_ in split.ids}) | ids.duplicated()]
    if len(taken):
        warn(
            f"{len(taken):,} × new text with another item's id, such as {taken.iloc[0]}. "
            "When their votes join the old, hlv tells them apart by their texts."
        )
    return kept
