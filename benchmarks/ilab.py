"""Tables 1 and 2 of Vitsakis et al. (2023) beside what the published data gives.

python benchmarks/ilab.py                 Table 1, and the baseline of Table 2 under each kind of F1
python benchmarks/ilab.py REPORT.json     Table 2 beside a report on `experiment=ilab`
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import hlv
from hlv.core.files import data_dir

TITLES = {
    "hs_brexit": "HS-Brexit",
    "armis": "ArMIS",
    "convabuse": "ConvAbuse",
    "md_agreement": "MD-Agreement",
}
LENGTHS = ("18.623 ± 4.578", "19.510 ± 12.042", "27.322 ± 18.830", "22.614 ± 14.777")
ANNOTATORS_PER_ITEM = (6, 3, 4, 5)
TABLE_2 = {  # F1 / cross-entropy, in the order of TITLES
    "majority": ("0.89 / 2.71", "0.59 / 8.23", "0.95 / 3.38", "0.78 / 7.74"),
    "svm": ("0.86 / 0.62", "0.68 / 2.57", "0.90 / 0.49", "0.88 / 0.62"),
    "mv": ("0.47 / 0.43", "0.78 / 1.77", "0.88 / 0.37", "0.74 / 0.61"),
    "multitask": ("0.46 / 0.76", "0.58 / 1.89", "0.77 / 0.50", "0.41 / 1.28"),
}


def words(texts):
    lengths = [len(text.split()) for text in texts]
    return f"{np.mean(lengths):.3f} ± {np.std(lengths):.3f}"


def described(place, name):
    votes = hlv.load_votes(f"data={name}")  # which also downloads the files
    items = votes.groupby(["split", "id"])
    folder = data_dir() / "lewidi-2023" / f"{TITLES[name]}_dataset"
    splits = {
        split: list(json.loads((folder / f"{TITLES[name]}_{split}.json").read_bytes()).values())
        for split in ("train", "dev", "test")
    }
    facts = {
        "length, published": LENGTHS[place],
        "words in the file's text field": words(item["text"] for own in splits.values() for item in own),
        "words that a model reads": words(items["text"].first()),
        "annotators an item, published": ANNOTATORS_PER_ITEM[place],
        "mean, median, range": "{:.3f}, {:.0f}, {:.0f}-{:.0f}".format(
            *items.size().agg(["mean", "median", "min", "max"])
        ),
        "baseline, published": TABLE_2["majority"][place],
    }
    for split, records in splits.items():
        hard = np.array([int(item["hard_label"]) for item in records])
        kinds = [f1_score(hard, 0 * hard, pos_label=0)]
        kinds += [f1_score(hard, 0 * hard, average=kind) for kind in ("micro", "macro", "weighted")]
        facts[f"always 0, {split}: F1 of class 0, micro, macro, weighted"] = " ".join(
            f"{f:.3f}" for f in kinds
        )
        against = np.mean([float(item["soft_label"]["1"]) for item in records])
        facts[f"always 0, {split}: cross-entropy"] = f"{-against * np.log(1e-12 + 1e-9):.3f}"
    return facts


def beside(report):
    cells = {}
    for study in report["studies"]:
        for variant in study["variants"]:
            method, scores = variant["method"], variant["scores"]
            if study["data"] in TITLES and method in TABLE_2:
                ours = f"{scores['micro_f1']:.2f} / {scores['cross_entropy']:.2f}"
                published = TABLE_2[method][list(TITLES).index(study["data"])]
                cells.setdefault(study["data"], {})[variant["label"]] = f"{ours} ({published})"
    return pd.DataFrame(cells)


if __name__ == "__main__":
    if sys.argv[1:]:
        print("Test F1 / cross-entropy, and in brackets as published:")
        print(beside(json.loads(Path(sys.argv[1]).read_bytes())).fillna("-").to_string())
    else:
        print(pd.DataFrame({name: described(place, name) for place, name in enumerate(TITLES)}).to_string())
