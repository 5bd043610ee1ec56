"""Filling in a check: first what needs no votes, and then what does."""

from collections.abc import Sequence

import numpy as np

from hlv.analysis.check.drift import MOST_TEXTS, prediction_drift, text_drift
from hlv.analysis.check.outcome import Checked
from hlv.analysis.check.promise import check_promise, decision_shares
from hlv.analysis.check.quality import measure_quality
from hlv.analysis.machines.sampling import find_imbalance
from hlv.analysis.machines.shares import corrected_shares
from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.review.findings import gaps_of
from hlv.analysis.review.slices import Candidates, find_slices, searchable
from hlv.analysis.words import Words
from hlv.core.hashing import draws
from hlv.core.predictions import Predictions
from hlv.core.votes import Split
from hlv.jobs.check.new_items import NewItems, lots_of, plain_texts
from hlv.runs.folder import Run


def measure_without_votes(found: Checked, new: NewItems, trained_on: Split | None) -> None:
    """Without the items that the model was `trained_on`, only predictions can be compared."""
    reported, rows = _as_reported(found.run), np.flatnonzero(new.is_new)
    if trained_on:
        old_rows = _sample_by(lots_of(plain_texts(trained_on.texts.rows())))
        sampled = _sample_by(new.lot[rows])
        old_clusters, new_clusters = trained_on.clusters, new.clusters(new.is_new)
        found.drift = text_drift(
            trained_on.texts.take(old_rows.tolist()).rows(),
            new.texts(rows[sampled]).rows(),
            None if old_clusters is None else old_clusters[old_rows],
            None if new_clusters is None else new_clusters[sampled],
        )
    else:
        old_sample = reported.pred[draws(reported.ids, 0, "check").argsort()[:MOST_TEXTS]]
        new_sample = new.pred[
            rows[draws(new.table.items["id"].iloc[rows], 0, "check").argsort()[:MOST_TEXTS]]
        ]
        found.drift = prediction_drift(old_sample, new_sample)
    if found.policy:
        found.decisions = decision_shares(found.policy, reported.pred, new.pred[rows])


def measure_with_votes(found: Checked, new: NewItems, flagged: Sequence[int] | None) -> None:
    """`flagged` are the classes on which the user would act. A policy's stand in for them."""
    reported, (split, items) = _as_reported(found.run), new.voted
    found.voted = items
    found.quality = measure_quality(items, reported, found.run.record["prior"])
    if found.policy:
        found.promise = check_promise(found.policy, items, reported)
        flagged = flagged or found.policy.rule.flag
    found.gaps = gaps_of(items, flagged or None)
    errors = ItemErrors(items.labels, items.gold, items.pred, split.votes_per_item)
    if searchable(errors):
        found.slices = find_slices(errors, Candidates.of(Words.of(split.texts.rows())), split.clusters)

    features = {
        f"the model's probability of “{name}”": column
        for name, column in zip(items.labels.classes, new.pred[new.is_new].T, strict=True)
    }
    for name in new.table.groups:
        inside = new.table.items[f"group:{name}"].fillna(False).to_numpy(bool)
        features[f"the share in the group “{name}”"] = inside[new.is_new]
    found.imbalance = find_imbalance(features, new.has_vote[new.is_new], new.clusters(new.is_new))
    if found.imbalance is None and not found.counts.has_other_classes:
        unvoted = new.is_new & ~new.has_vote
        found.shares = corrected_shares(items, new.pred[unvoted], new.clusters(unvoted))


def _as_reported(run: Run) -> Predictions:
    """The test predictions that a report judges."""
    items = run.predictions()
    unseen = items.unseen()
    return unseen if unseen.ids and not run.record.get("repeats_by_design") else items


def _sample_by(lots: np.ndarray) -> np.ndarray:
    """The positions of a random sample of distinct texts. A text that recurs would be easy to tell apart."""
    return np.unique(lots, return_index=True)[1][:MOST_TEXTS]
