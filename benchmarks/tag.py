"""The analysis of Kurniawan et al. from TAG's distributions alone, on synthetic files of TAG's size.

python benchmarks/tag.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import tag_like
from simulated import Model

import hlv

MODELS = {
    "mv": Model(sharpness=2),
    "rel": Model(skill=4),
    "sl": Model(skill=3.9),
    "jsd": Model(skill=3.6, sharpness=1.2),
    "smf1": Model(sharpness=1.8),
}


def main(folder):
    folder.mkdir(parents=True)
    gold, cohorts, predictions = tag_like.write(folder, MODELS)
    data = [*tag_like.SETTINGS, f"data.path={folder / 'gold.csv'}", f"out={folder / 'runs'}"]
    for method, seeds in predictions.items():
        for seed in range(len(seeds)):
            hlv.score(folder / f"{method}-{seed}.csv", *data, f"seed={seed}", name=method)
    areas, weights = np.linspace(1, 3, gold.shape[1]), np.arange(1.0, 7)
    priorities = {
        "class_weights": {f"area{k:02}": weight for k, weight in enumerate(areas.tolist())},
        "group_weights": dict(zip(tag_like.COHORTS, weights.tolist(), strict=True)),
    }
    [study] = hlv.compare(folder / "runs", judge="soft_micro_f1", fairness=priorities)["studies"]

    differences = []
    for variant in study["variants"]:
        for seed, predicted in enumerate(predictions[variant["method"]]):
            expected = {
                "soft_micro_f1": tag_like.performance(gold, predicted),
                "fairness": tag_like.fairness(gold, predicted, cohorts, areas, weights),
            }
            differences += [abs(variant["scores_by_seed"][name][seed] - v) for name, v in expected.items()]
    print(
        f"Largest difference from the paper's formulas, in {len(differences)} scores: {max(differences):.1e}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
