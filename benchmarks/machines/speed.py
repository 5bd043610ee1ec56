"""The time of `hlv vet` on synthetic votes: 10,000 voted items, five classes, six machines and two groups.

python benchmarks/machines/speed.py [--probabilities]
"""

import argparse
import resource
import subprocess
import tempfile
import time

import numpy as np
import pandas as pd
from scipy.special import softmax

ITEMS, PEOPLE, VOTES, CLASSES = 10_000, 100, 3, list("abcde")
MACHINES = [f"llm{number}" for number in range(6)]


def synthetic_tables(probabilities: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(ITEMS, len(CLASSES)))
    item = np.arange(ITEMS).repeat(VOTES)
    votes = {
        "id": item,
        "text": [f"synthetic item {number}" for number in item],
        "region": np.where(item % 3, "north", "south"),
        "annotator": (rng.integers(PEOPLE, size=ITEMS)[item] + np.arange(len(item)) % VOTES) % PEOPLE,
        "label": np.take(CLASSES, (logits[item] + rng.gumbel(size=logits[item].shape)).argmax(axis=1)),
    }
    answers = {"id": np.arange(ITEMS)}
    for noise, name in enumerate(MACHINES, 1):
        own = softmax(3 * (logits + noise * rng.normal(size=logits.shape)), axis=1)
        if probabilities:
            answers |= {f"{name}_{label}": column for label, column in zip(CLASSES, own.T, strict=True)}
        else:
            answers[name] = np.take(CLASSES, own.argmax(axis=1))
    return pd.DataFrame(votes), pd.DataFrame(answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probabilities", action="store_true", help="in place of labels")
    votes, answers = synthetic_tables(parser.parse_args().probabilities)
    with tempfile.TemporaryDirectory() as folder:
        votes.to_csv(f"{folder}/votes.csv", index=False)
        answers.to_csv(f"{folder}/machines.csv", index=False)
        machines = ["data.machine_file=machines.csv", f"data.machines=[{','.join(MACHINES)}]"]
        started = time.perf_counter()
        subprocess.run(["hlv", "vet", "votes.csv", "data.groups=region", *machines], cwd=folder, check=True)
        seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{seconds:.1f} s; {used.ru_utime + used.ru_stime:.1f} s of CPU; {used.ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
