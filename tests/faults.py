"""A program that runs one job many times, each under a real fault, and prints what came of each as JSON.

    python faults.py kills|disks|read_only FOLDER KEY=VALUE...

The last two mount file systems, so they run in a mount namespace of their own.
"""

import contextlib
import io
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import transformers.models.bert.modeling_bert  # noqa: F401 (once, rather than in every fork)

import hlv.jobs.train.job
import hlv.training.fit
from hlv import cli
from hlv.runs.folder import Run


def command(*words):
    with contextlib.redirect_stderr(io.StringIO()) as errors, contextlib.redirect_stdout(io.StringIO()):
        status = cli.main([str(word) for word in words])
    return {"status": status, "errors": errors.getvalue()}


def finished(out):
    """Each finished run's test predictions, and its saved model's for a new text."""
    runs = [Run.open(path.parent) for path in out.rglob("run.json")]
    return [[run.predictions().pred.tolist(), hlv.predict(run.folder, ["red"])["red"][0]] for run in runs]


def recovery(out, words):
    before = finished(out)
    status = command("train", *words, f"out={out}")["status"]
    litter = [path.name for path in out.rglob("*") if path.name.startswith((".partial", "checkpoint"))]
    return {"before": before, "again": status, "after": finished(out), "litter": litter}


def kills(folder, words):
    """`kill -9` as each file takes its place, in turn just before or after, until the job gets through."""
    for moment in itertools.count():
        out = folder / str(moment)
        if not (child := os.fork()):
            replace, moments = Path.replace, itertools.count()

            def fatal(source, target, replace=replace, moments=moments, moment=moment):
                if (now := next(moments)) == moment:
                    if now % 2 or target.name == "run.json":
                        replace(source, target)
                    os.kill(os.getpid(), signal.SIGKILL)
                return replace(source, target)

            Path.replace = fatal
            os._exit(command("train", *words, f"out={out}")["status"])
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        yield {"status": status, "out": str(out)}
        if status != -signal.SIGKILL:
            return


def mount(folder, options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)


def disks(folder, words):
    """Ever larger disks, until the job fits."""
    for step in itertools.count():
        (disk := folder / str(step)).mkdir()
        mount(disk, f"size={int(4 * 1.5**step)}k")
        first = command("train", *words, f"out={disk}")
        mount(disk, "remount,size=50m")
        yield first | recovery(disk, words)
        if first["status"] == 0:
            return


def read_only(folder, words):
    (disk := folder / "disk").mkdir()
    mount(disk, "size=50m")
    command("train", *words, f"out={disk}")
    mount(disk, "remount,ro")
    yield command("train", *words, "seed=1", f"out={disk}")
    yield command("train", "-m", *words, "seed=1,2", f"out={disk}")
    yield command("report", disk)
    yield command("report", disk, "--out", folder / "report") | {"after": finished(disk)}


if __name__ == "__main__":
    scenario, folder, *words = sys.argv[1:]
    outcomes = list(globals()[scenario](Path(folder), words))
    if scenario == "kills":  # only now, as it is unsafe to fork once torch has started threads
        outcomes = [outcome | recovery(Path(outcome["out"]), words) for outcome in outcomes]
    print(json.dumps(outcomes))
