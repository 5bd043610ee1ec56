"""Synthetic files of the kind that Kurniawan et al. offer for TAG: distributions, and no text."""

import numpy as np
import pandas as pd
from simulated import TAG_GROUPS, Model, draw_membership, draw_votes, label_space

COHORTS = ("ATS", "HOM", "LGB", "LOW", "PUB", "SEN")
SETTINGS = (
    *("data=table", "data.text=none", "data.layout=counts", "data.multilabel=true"),
    *("data.label=share_*", "data.total=votes", "data.groups=cohort_*", "data.dev_share=0.1"),
)


def write(folder, models: dict[str, Model], items=1100, classes=33, seeds=3):
    """`gold.csv`, and `METHOD-SEED.csv` for each run. Returns test's gold, cohorts and predictions."""
    rng, labels = np.random.default_rng(0), label_space([f"area{k:02}" for k in range(classes)], True)
    chosen, voters = draw_votes(rng, 2 * items, labels, 8), rng.integers(3, 9, 2 * items)  # 5.5 on average
    gold = (chosen * (np.arange(8) < voters[:, None])[..., None]).sum(axis=1) / voters[:, None]
    sizes = [(inside * items // 1100 + 1, outside * items // 1100 + 1) for inside, outside in TAG_GROUPS]
    cohorts = np.vstack([draw_membership(rng, items, sizes) for _ in range(2)])

    table = pd.DataFrame(gold, columns=[f"share_{name}" for name in labels.classes])
    table["id"], table["split"] = np.arange(2 * items), np.repeat(["train", "test"], items)
    # The files do not say how many people voted, so this is the fewest that give an item's shares.
    table["votes"] = [
        next(n for n in range(1, 100) if np.allclose(row * n, (row * n).round())) for row in gold
    ]
    for name, column in zip(COHORTS, cohorts.T, strict=True):
        table[f"cohort_{name}"] = pd.Series(column).map({1: "1", 0: "0", -1: ""})
    table.to_csv(folder / "gold.csv", index=False)

    gold, cohorts, predictions = gold[items:], cohorts[items:], {}
    for method, model in models.items():
        predictions[method] = list(model.predict(rng, labels, gold, cohorts, seeds))
        for seed, predicted in enumerate(predictions[method]):
            frame = pd.DataFrame(predicted, columns=labels.classes).assign(id=np.arange(items, 2 * items))
            frame.to_csv(folder / f"{method}-{seed}.csv", index=False)
    return gold, cohorts, predictions


def performance(gold, predicted, axis=None):
    """Equation 3 of the paper for each class, with axis=0, or else its soft micro F1."""
    overlap, total = 2 * np.minimum(gold, predicted).sum(axis), (gold + predicted).sum(axis)
    return overlap / total


def fairness(gold, predicted, cohorts, class_weights=None, cohort_weights=None):
    """Equations 1 and 2, with p = 1."""
    cells = []
    for cohort in cohorts.T:
        sides = np.array([performance(gold[cohort == side], predicted[cohort == side], 0) for side in (0, 1)])
        best = sides.max(axis=0)
        cells.append(np.divide(sides.min(axis=0), best, out=np.ones_like(best), where=best > 0))
    return np.average(np.average(cells, axis=0, weights=cohort_weights), weights=class_weights)
