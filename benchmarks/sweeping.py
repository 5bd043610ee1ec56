"""Pruned TPE against unpruned random search on HS-Brexit with MiniLM, and what the sweeper itself costs.

The encoder is frozen, which makes repeats affordable. --fine-tune takes about a minute a trial on two cores.
"""

import argparse
import statistics
import tempfile
import time
from itertools import pairwise
from unittest.mock import patch

import optuna
import psutil

from hlv import cli
from hlv.core.console import messages
from hlv.jobs.multirun.runner import Outcome
from hlv.jobs.train.job import Job

SEARCHES = {"pruned TPE": [], "random": ["hydra/sweeper/sampler=random", "hydra.sweeper.pruner=null"]}


def search(words):
    """The study, and for each trial when its training began and ended, and the memory then in use."""
    marks, train = [], Job.train

    def watched(*arguments):
        began, memory = time.perf_counter(), psutil.Process().memory_info().rss / 1e6
        try:
            return train(*arguments)
        finally:
            marks.append((began, time.perf_counter(), memory))

    # Without run_jobs there is no final training, so test plays no part.
    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(Job, "train", watched),
        patch("hlv.jobs.tuning.sweep.run_jobs", return_value=Outcome()),
    ):
        assert (
            cli.main(["train", "sweeps=lr_batch", "data=hs_brexit", "logger=none", f"out={out}", *words]) == 0
        )
        study = optuna.load_study(study_name=None, storage=f"sqlite:///{out}/optuna.db")
        return study.best_value, sum(trial.user_attrs["steps"] for trial in study.trials), marks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--fine-tune", action="store_true")
    args = parser.parse_args()
    messages.quiet = True
    common = [f"model.freeze={not args.fine_tune}", f"hydra.sweeper.n_trials={args.trials}"]
    for name, own in SEARCHES.items():
        found = [
            search([*common, *own, f"hydra.sweeper.sampler.seed={seed}"]) for seed in range(args.repeats)
        ]
        scores, steps, marks = zip(*found, strict=True)
        each = ", ".join(f"{score:.4f}" for score in scores)
        print(f"{name}: best dev cross-entropy {statistics.mean(scores):.4f} ({each})")
        print(f"  {statistics.mean(steps):,.0f} training steps a study")
        gaps = [after[0] - before[1] for own in marks for before, after in pairwise(own)]
        print(f"  {statistics.mean(gaps):.2f} s between one trial's training and the next's")
        print(
            f"  {marks[-1][1][2]:,.0f} MB at the second trial, {marks[-1][-1][2]:,.0f} MB at the last",
            flush=True,
        )


if __name__ == "__main__":
    main()
