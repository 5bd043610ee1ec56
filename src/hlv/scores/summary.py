"""Every score, under the name that `scores.json`, W&B and reports use."""

import math
from dataclasses import replace

import numpy as np

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.predictions import Predictions
from hlv.scores import fairness
from hlv.scores.individual import INDIVIDUAL_SCORES, by_trait
from hlv.scores.soft import NEED_VOTES, OUT_OF_100, SCORES, SOFT_CLASS_F1, Meaning, Score, scores_for

Scores = dict[str, float | None]

MEANINGS: dict[str, Meaning] = {
    **SCORES,
    **INDIVIDUAL_SCORES,
    "fairness": Meaning(title="fairness", **OUT_OF_100),
    "fairness_gap": Meaning(title="fairness gap", **OUT_OF_100),
}


def scores_of(items: Predictions) -> dict[str, Score]:
    """The scores that these predictions have terms for."""
    scores = scores_for(items.labels) | (INDIVIDUAL_SCORES if items.by_vote else {})
    return {
        name: score for name, score in scores.items() if items.votes is not None or name not in NEED_VOTES
    }


def summarise(split: str, items: Predictions, weighting: fairness.Weighting) -> Scores:
    """Plain numbers under `<split>/<name>`, with None for an undefined score."""
    classes = items.labels.classes
    scores = {name: score(items) for name, score in scores_of(items).items()}
    scores |= {f"soft_f1/{name}": f1 for name, f1 in zip(classes, SOFT_CLASS_F1(items), strict=True)}
    cells = fairness.cells(*fairness.side_totals(items.gold, items.pred, items.membership))
    scores["fairness"] = fairness.aggregate(cells, weighting)
    scores |= {f"fairness/{classes[k]}/{items.groups[g]}": cell for (k, g), cell in np.ndenumerate(cells)}
    scores |= by_trait(items.by_vote) if items.by_vote else {}
    return {f"{split}/{name}": float(v) if math.isfinite(v) else None for name, v in scores.items()}


def apart(items: Predictions, probes: AnnotatorProbes) -> Scores:
    """Each per-vote score as `test/seen/<name>`, and as `test/unseen/<name>/shown=<votes>`, with traits."""
    assert items.by_vote
    scores: Scores = {}
    for shown in probes.levels():
        votes = replace(items, by_vote=probes.votes(items, shown, probes.has_traits))
        scores |= {
            f"test/unseen/{name}/shown={shown}": float(f(votes)) for name, f in INDIVIDUAL_SCORES.items()
        }
    if scores and (seen := ~np.isin(items.by_vote.annotators, probes.unseen)).any():
        votes = replace(items, by_vote=items.by_vote.take(seen))
        scores |= {f"test/seen/{name}": float(f(votes)) for name, f in INDIVIDUAL_SCORES.items()}
    return scores
