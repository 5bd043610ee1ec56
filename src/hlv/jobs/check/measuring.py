"""Filling in a check: first what needs no votes, and then what does."""

from collections.abc import Sequence

import numpy as np

from hlv.analysis.check.drift import MOST_TEXTS, prediction_drift, text_drift
from hlv.analysis.check.outcome import Checked
from hlv.analysis.check.promise import check_promise, decision_shares
from hlv.analysis.check.quality import measure_quality
from hlv.analysis.machines.sampling import find_imbalance
from hlv.analysis.machines.shares import corrected_shares
from hlv.analysis.review.findings import gaps_of
from hlv.core.hashing import draws
from hlv.core.predictions import Predictions
from hlv.jobs.check.new_items import NewItems, lots_of, plain_texts
from hlv.runs.folder import Run


def measure_without_votes(found: Checked, new: NewItems, old_texts: Sequence[tuple[str, ...]]) -> None:
    """`old_texts` are the training items' fields. Without any, only predictions can be compared."""
    reported, rows = _as_reported(found.run), np.flatnonzero(new.is_new)
    if old_texts:
        old = [old_texts[row] for row in _sample_by(lots_of(plain_texts(old_texts)))]
        found.drift = text_drift(old, new.texts(rows[_sample_by(new.lot[rows])]).rows())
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
    reported, (_, items) = _as_reported(found.run), new.voted
    found.voted = items
    found.quality = measure_quality(items, reported, found.run.record["prior"])
    if found.policy:
        found.promise = check_promise(found.policy, items, reported)
        flagged = flagged or found.policy.rule.flag
    found.gaps = gaps_of(items, flagged or None)

    features = {
        f"the model's probability of “{name}”": column
        for name, column in zip(items.labels.classes, new.pred[new.is_new].T, strict=True)
    }
    for name in new.table.groups:
        inside = new.table.items[f"group:{name}"].fillna(False).to_numpy(bool)
        features[f"the share in the group “{name}”"] = inside[new.is_new]
    found.imbalance = find_imbalance(features, new.has_vote[new.is_new], new.clusters(new.is_new))
    if found.imbalance is None:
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
