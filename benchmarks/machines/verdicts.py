"""How often `hlv vet` makes each claim, on the real votes of the alternative annotator test's seven sets.

    HLV_DATA_DIR=... python benchmarks/machines/verdicts.py

Each trial draws some items and new folds, and judges one machine alone, so no correction for others helps.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.analysis.against_annotator import against_annotator
from hlv.analysis.machines.verdicts import ASSISTS, NO_USE, REPLACES, Candidate, Judgement, judge_machines
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import Evidence, threshold
from hlv.config.data import open_votes
from hlv.core.console import quietly
from hlv.core.predictions import Predictions
from hlv.core.votes import Texts
from hlv.models.machine import MachineModel

SCALES = ("summeval", "10k_prompts", "cebab_stars")
SETS = ("wax", "mtbench", "framing", "cebab_aspects", *SCALES)
SIZES = (50, 200, 1000)
FOLDS = 5
USEFUL = (ASSISTS, REPLACES)


def answered(answers: np.ndarray) -> Texts:
    return Texts([""] * len(answers), machines={"machine": answers})


def judged(
    items: Predictions, answers: np.ndarray, rng: np.random.Generator, epsilon: float = 0.1
) -> tuple[Judgement, Predictions]:
    """As `method=machine folds=5` and the report do it, without their files. `answers` is [N, K + 1]."""
    pred, fold = np.empty(items.gold.shape), rng.permutation(len(answers)) % FOLDS
    for held in (fold == number for number in range(FOLDS)):
        model = MachineModel.fit(items.labels, ["machine"], answered(answers[~held]), items.gold[~held])
        pred[held] = model.predict(answered(answers[held]))
    items = replace(items, pred=pred, fold=fold)
    # The test for citing has no say in the verdict: with every item blank it is skipped, which saves time.
    blank = np.ones(len(answers), bool)
    candidate = Candidate(items, answers[:, :-1], answers[:, -1] > 0, blank, items.gold.mean(axis=0))
    return judge_machines([candidate], epsilon)[0], items


def breaks_promise(sample: Predictions, own: np.ndarray, everything: Predictions, real: np.ndarray) -> bool:
    """Whether the strictest policy that the sample supports makes too many errors on the whole set."""
    model = MachineModel.fit(sample.labels, ["machine"], answered(own), sample.gold)
    deployed = replace(everything, pred=model.predict(answered(real)))
    for error in np.arange(0.05, 0.41, 0.05):
        rule = Rule(sample.labels, Promise("max_error", float(error)), ())
        if (cut := threshold(Evidence.of(rule, sample, FOLDS))) is not None:
            decided = rule.scores(deployed.pred) >= cut
            return bool(decided.any() and (~rule.hits(deployed)[decided]).mean() > error)
    return False


def trial(everything: Predictions, real: np.ndarray, size: int, rng: np.random.Generator) -> dict[str, bool]:
    kept = rng.permutation(len(real)) < size
    items, own, one_hot = everything.take(kept), real[kept], np.eye(real.shape[1])
    constant, _ = judged(items, one_hot[np.full(size, items.gold.sum(axis=0).argmax())], rng)
    shuffled, _ = judged(items, rng.permutation(own), rng)
    unbiased, _ = judged(items, np.pad(rng.multinomial(1, items.gold), ((0, 0), (0, 1))), rng)
    # With the machine's true shortfall as the allowance, it is exactly on the line.
    shortfall = -against_annotator(everything, real[:, :-1], everything.gold.mean(axis=0)).test.difference
    gpt, calibrated = judged(items, own, rng, shortfall)
    return {
        "A constant is useful": constant.verdict in USEFUL,
        "Shuffled labels are useful": shuffled.verdict in USEFUL,
        "Shuffled labels are of no use": shuffled.verdict == NO_USE,
        "GPT-4o is useful": gpt.verdict in USEFUL,
        "GPT-4o is of no use": gpt.verdict == NO_USE,
        "A machine on the line replaces an annotator": gpt.verdict == REPLACES,
        "A random voter's label leans": any(test.significant for test in unbiased.leans.values()),
        "The policy breaks its promise": breaks_promise(calibrated, own, everything, real),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="for each set and size")
    trials, rng, rows = parser.parse_args().trials, np.random.default_rng(0), []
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
        for size in (size for size in SIZES if size <= len(real)):
            rows += [
                {"set": name, "items": size, **trial(everything, real, size, rng)} for _ in range(trials)
            ]
    said = pd.DataFrame(rows)
    print(f"{len(said):,} trials. Percent of trials, by set and by number of items:")
    for by, other in ("set", "items"), ("items", "set"):
        print((100 * said.drop(columns=other).groupby(by).mean().T).round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
