"""Do GPT-4o's labels help a model of 711 reviews, when people voted on only some of them?

    HLV_DATA_DIR=... python benchmarks/machines/teaching.py

Each cell is the ranked probability score against people's votes, out of fold. Lower is better.
"""

import tempfile

import numpy as np
from reviews import reviews

from hlv.config.composer import Composer
from hlv.core.console import quietly
from hlv.jobs.multirun.runner import prepare

METHODS = ("prior", "text_stack", "taught", "machine", "stack")
SAMPLES = 3
WORDS = ("data.label=stars", "data.machines=[gpt-4o]", "data.ordered=true", "folds=5", "logger=none")

print(f"| Voted | {' | '.join(METHODS)} |\n|--:|{'--:|' * len(METHODS)}")
for voted in (100, 300):
    scores = []
    for seed in range(SAMPLES):
        composer = Composer(reviews(voted, ["gpt-4o"], seed))
        with tempfile.TemporaryDirectory() as out, quietly():
            runs = [prepare(composer.job([*WORDS, f"method={name}", f"out={out}"])).run() for name in METHODS]
        scores.append([run.scores["test/ranked_probability"] for run in runs])
    print(f"| {voted} | {' | '.join(f'{mean:.4f}' for mean in np.mean(scores, axis=0))} |", flush=True)
