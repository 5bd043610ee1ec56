"""Gathering the items that a run predicted out of sample, and writing the lists."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.analysis.review.lists import Review
from hlv.analysis.review.traits import shared_traits
from hlv.config.run_data import read_again, stored_settings
from hlv.core.assemble import VoteTable
from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.core.files import replacing_files
from hlv.core.votes import Corpus, Texts, Votes
from hlv.jobs.predict import label
from hlv.jobs.review.label_studio import write_project
from hlv.reading.output import write_table
from hlv.reading.texts import read_texts
from hlv.report.prose import review as prose
from hlv.report.prose.wording import count
from hlv.runs.folder import Run, is_finished, reading
from hlv.runs.one_run import open_run
from hlv.scores.decisions import flagged_classes

_NO_FILE = re.compile("(?!)")


def review(
    folder: Path | str,
    words: Sequence[str] = (),
    *,
    votes: pd.DataFrame | None = None,
    texts: pd.DataFrame | Path | str | None = None,
    out: Path | str = "review",
    text: Sequence[str] | None = None,
    id: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Write `items`, `annotators` and `next` into a new folder. `text` and `id` name columns of `texts`."""
    run, out = open_run(folder), Path(out).expanduser()
    _check_destination(out)
    if not isinstance(texts, pd.DataFrame | Path | str | None):
        raise InputError(f"texts= takes a file or a DataFrame, not a {type(texts).__name__}.")
    config = stored_settings(run, words)
    flagged = None if config["flag"] is None else flagged_classes(run.labels, config["flag"])
    data = read_again(run, config, votes)
    corpus, unvoted = data.corpus, _unvoted(data.vote_table())
    named, cast, pred = _out_of_sample(run, corpus)

    if texts is not None:
        offered = read_texts(Path(texts) if isinstance(texts, str) else texts, text, id, corpus.paired)
        unvoted = pd.concat([unvoted, _named(*offered)])
    elif len(unvoted) and not (run.folder / "model").is_dir():
        note(
            f"Left out {count(len(unvoted), 'item')} with no vote, as this run has no model to judge them by."
        )
        unvoted = unvoted[:0]
    if texts is None and any(reason.startswith("task with no") for reason in corpus.dropped):
        note("To rank the tasks that have no annotation too, give the same export to --texts.")
    if len(new := _really_new(unvoted, corpus)):
        guessed = label(run.folder, new.drop(columns="id").to_numpy().tolist())
        named = pd.concat([named, new], ignore_index=True)
        pred = np.concatenate([pred, guessed[list(run.labels.classes)].to_numpy(np.float64)])

    tables = _tables(Review(corpus.labels, cast, pred, len(corpus.annotators)), named, corpus, flagged)
    _check_destination(out)
    with replacing_files(out, _NO_FILE) as draft:
        for name, table in tables.items():
            write_table(table, draft / f"{name}.csv", "utf-8-sig")  # Excel needs the mark to read UTF-8
        write_project(draft, tables["next"], corpus.labels)
    return tables


def _unvoted(table: VoteTable) -> pd.DataFrame:
    items = table.items.reset_index(drop=True).drop(index=pd.unique(table.item))
    return items[[column for column in ("id", "text", "pair") if column in items]].sort_values("id")


def _check_destination(out: Path) -> None:
    if inside := next(filter(is_finished, [out.resolve(), *out.resolve().parents]), None):
        raise InputError(
            f"{out} is in the run folder {inside}. The lists hold texts and annotators' ids, and run folders "
            "get shared. Choose another place with --out."
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} exists already, and may hold your notes. Remove it, or choose another --out."
        )


def _out_of_sample(run: Run, corpus: Corpus) -> tuple[pd.DataFrame, Votes, np.ndarray]:
    """The ids and texts, votes and predictions of the items that the model did not learn from."""
    has_dev = "dev" in corpus.splits and (run.folder / "predictions" / "dev.parquet").exists()
    splits = {name: corpus.splits[name] for name in (["dev", "test"] if has_dev else ["test"])}
    frames, votes, preds, start = [], [], [], 0
    for name, split in splits.items():
        items = run.predictions(name)
        with reading(run.folder / "predictions" / f"{name}.parquet"):
            preds.append(pd.DataFrame(items.pred, items.ids).loc[split.ids].to_numpy())
        frames.append(_named(split.ids, split.texts))
        votes.append(vars(replace(split.votes, item=split.votes.item + start)).values())
        start += len(split)
    named = pd.concat(frames, keys=splits)
    if named["id"].duplicated().any():  # as folds name them
        named["id"] = named.index.get_level_values(0) + "/" + named["id"]
    cast = Votes(*map(np.concatenate, zip(*votes, strict=True)))
    if left_out := sum(map(len, corpus.splits.values())) - start:
        absent = len(corpus.annotators) - len(set(cast.annotator[cast.annotator >= 0]))
        warn(
            f"The lists cover the {start:,} {' and '.join(splits)} items only. They leave out the other "
            f"{left_out:,} and their votes{f', and so {absent:,} of the annotators' if absent else ''}: "
            "a model cannot check the votes that it was trained on. To cover all, train again with folds=5."
        )
    return named.reset_index(drop=True), cast, np.concatenate(preds)


def _named(ids: list[str], texts: Texts) -> pd.DataFrame:
    return pd.DataFrame({"id": ids, **texts.columns()})


def _really_new(offered: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    rows = list(offered.drop(columns="id").itertuples(index=False, name=None))
    voted = {row for split in corpus.splits.values() for row in split.texts.rows()}
    reasons = {
        "that is blank": np.array([not any(row) for row in rows], bool),
        "that has votes already": np.array([row in voted for row in rows], bool),
        "that repeats another": offered.drop(columns="id").duplicated().to_numpy(),
    }
    kept = np.ones(len(rows), bool)
    for reason, applies in reasons.items():
        if (kept & applies).any():
            note(f"Left out {(kept & applies).sum():,} × new text {reason}.")
        kept &= ~applies
    new = offered[kept]
    taken = (
        new["id"].isin({id_ for split in corpus.splits.values() for id_ in split.ids})
        | new["id"].duplicated()
    )
    if taken.any():
        warn(
            f"{taken.sum():,} × new text with another item's id, such as {new['id'][taken].iloc[0]}. "
            "Give them ids of their own before you add their votes to the data."
        )
    return new


def _tables(
    found: Review, named: pd.DataFrame, corpus: Corpus, flagged: list[int] | None
) -> dict[str, pd.DataFrame]:
    severity = found.severity(flagged)
    shared = shared_traits(found.annotators, corpus.traits) if found.annotators else []
    if found.annotators:
        note(prose.strictness_note(corpus.labels, severity, bool(flagged)))
    for one in shared:
        warn(prose.trait_warning(one))
    return {
        "items": prose.item_table(found, named),
        "annotators": prose.annotator_table(found, corpus.annotators, severity, shared),
        "next": prose.next_table(found, named),
    }
