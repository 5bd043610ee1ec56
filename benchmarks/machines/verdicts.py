"""How often `hlv vet`'s verdict is wrong, on the real votes of the alternative annotator test's seven sets.

    HLV_DATA_DIR=... python benchmarks/machines/verdicts.py

Each trial draws some items and new folds, and judges one machine alone, so no correction for others helps.
"""

import argparse
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from hlv.analysis.machines.verdicts import ASSISTS, NO_USE, REPLACES, Candidate, judge_machines
from hlv.config.data import open_votes
from hlv.core.console import quietly
from hlv.core.predictions import Predictions
from hlv.core.votes import Texts
from hlv.models.machine import MachineModel

SCALES = ("summeval", "10k_prompts", "cebab_stars")
SETS = ("wax", "mtbench", "framing", "cebab_aspects", *SCALES)
SIZES = (50, 200, 1000)
FOLDS = 5


def verdict(items: Predictions, answers: np.ndarray, rng: np.random.Generator) -> str:
    """As `method=machine folds=5` and the report give it, without their files. `answers` is [N, K + 1]."""
    texts, pred = Texts(items.ids, machines={"machine": answers}), np.empty(items.gold.shape)
    fold = rng.permutation(len(answers)) % FOLDS
    for held in range(FOLDS):
        train, test = (np.flatnonzero(side).tolist() for side in (fold != held, fold == held))
        model = MachineModel.fit(items.labels, ["machine"], texts.take(train), items.gold[train])
        pred[test] = model.predict(texts.take(test))
    unusable = answers[:, -1] > 0
    # The test for citing has no say in the verdict: with every item blank it is skipped, which saves time.
    blank = np.ones(len(answers), bool)
    candidate = Candidate(
        replace(items, pred=pred), answers[:, :-1], unusable, blank, items.gold.mean(axis=0)
    )
    return judge_machines([candidate], epsilon=0.1)[0].verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="for each set and size")
    trials, rng = parser.parse_args().trials, np.random.default_rng(0)
    print(
        "| Data | Trials | Constant: useful | Shuffled: useful | Shuffled: no use | GPT-4o: useful | no use |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in SETS:
        folder = Path(os.environ["HLV_DATA_DIR"]) / "alt-test" / name
        words = [
            *("data=table", f"data.path={folder / 'human_annotations.json'}", "data.text=none", "folds=5"),
            *(f"data.machine_file={folder / 'llm_annotations.json'}", f"data.ordered={name in SCALES}"),
        ]
        with quietly():
            corpus = open_votes(words, None)[1].corpus
        everything, real = (
            Predictions.of(corpus, "test", corpus.train.gold),
            corpus.train.texts.machines["gpt-4o"],
        )
        said, count = Counter(), 0
        for size in (size for size in SIZES if size <= len(real)):
            for _ in range(trials):
                kept = rng.permutation(len(real)) < size
                items, own = everything.take(kept), real[kept]
                constant = np.eye(real.shape[1])[np.full(size, items.gold.sum(axis=0).argmax())]
                machines = {"constant": constant, "shuffled": rng.permutation(own), "real": own}
                said.update((kind, verdict(items, answers, rng)) for kind, answers in machines.items())
                count += 1
        useful = {kind: said[kind, ASSISTS] + said[kind, REPLACES] for kind in machines}
        cells = [useful["constant"], useful["shuffled"], said["shuffled", NO_USE], useful["real"]]
        cells.append(said["real", NO_USE])
        print(f"| {name} | {count} | " + " | ".join(f"{cell / count:.1%}" for cell in cells) + " |")


if __name__ == "__main__":
    main()
