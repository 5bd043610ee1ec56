"""What a job costs beside the encoder: a frozen job once its vectors are cached, and a head per annotator.

Usage: python benchmarks/jobs.py [KEY=VALUE...], where the settings choose the frozen jobs' data.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from lightning import Callback

from hlv.config import settings
from hlv.core.console import messages
from hlv.core.process import free_memory
from hlv.jobs.train.job import Job


def frozen_jobs(out, data):
    print("Seconds for a whole frozen job, offline W&B included:")
    for method, seed in [("sl", 0), *((name, 1) for name in ("mv", "rel", "sl", "jsd", "smf1"))]:
        started = time.perf_counter()
        words = [
            *data,
            f"method={method}",
            f"seed={seed}",
            "model.freeze=true",
            f"out={out}",
            "logger.mode=offline",
        ]
        Job.prepare(settings.compose(words)).run()
        free_memory()
        print(f"  {method if seed else 'the first':10}{time.perf_counter() - started:6.2f}", flush=True)


class Enough(Exception):
    pass


class Steps(Callback):
    def __init__(self):
        self.times = []

    def on_train_batch_start(self, *_):
        self.started = time.perf_counter()

    def on_train_batch_end(self, *_):
        self.times.append(time.perf_counter() - self.started)

    def on_validation_start(self, *_):
        raise Enough


def heads(out):
    """The same batches, in turn. Each step counts at its fastest."""
    methods = {"sl": [], "multitask": ["method.min_votes=1"]}
    times = {method: [] for method in methods}
    for method, options in 2 * [*methods.items()]:
        words = ["data=md_agreement", f"method={method}", *options, "+trainer.limit_train_batches=16"]
        steps = Steps()
        try:
            Job.prepare(settings.compose(words)).train(Path(out), None, [steps])
        except Enough:
            times[method].append(steps.times[1:])
    sl, multitask = (statistics.mean(map(min, *rounds)) for rounds in times.values())
    print(f"A MiniLM step: sl {sl:.3f} s, multitask {multitask:.3f} s ({multitask / sl - 1:+.1%})")


if __name__ == "__main__":
    messages.quiet = True
    with tempfile.TemporaryDirectory() as folder:
        frozen_jobs(folder, sys.argv[1:])
        heads(folder)
