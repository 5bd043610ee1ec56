"""How well `hlv auto` does on real votes. HLV_DATA_DIR must hold the data, and OUT keeps the runs, to resume.

python benchmarks/auto.py time OUT [ITEMS]   the whole command on MD-Agreement items, with no cached vectors
python benchmarks/auto.py picks OUT          how often it names a pick on 600 items, real and shuffled
python benchmarks/auto.py table OUT [NAME…]  its pick against plain `sl` on a frozen MiniLM
python benchmarks/auto.py labels OUT         the forecasts of "would more labels help?" against the outcome
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import hlv
from hlv.analysis.learning_curve import learning_curve
from hlv.config import settings
from hlv.config.data import data_of
from hlv.core.console import messages, results
from hlv.core.files import data_dir
from hlv.core.process import free_memory
from hlv.core.splits import units_of
from hlv.jobs.auto import make_plan
from hlv.jobs.report import examine
from hlv.jobs.train.job import Job
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained
from hlv.report.prose.summary import summarise
from hlv.scores.soft import SCORES

HATECHECK = data_dir() / "hatecheck"
DATA = {
    **{name: f"data={name} objective=brier" for name in ("hs_brexit", "armis", "paraphrase", "varierr")},
    "chaosnli": f"data=table data.path={data_dir()}/chaosnli/chaosNLI_snli.jsonl",
    "hatexplain": f"data=table data.path={data_dir()}/hatexplain/dataset.json",
    "hatecheck": f"data=table data.path={HATECHECK}/test_suite_annotations.csv data.cluster=templ_id",
    "sbic": f"data=sbic data.path={data_dir()}/sbic-small",
    **{
        name: f"data={name} objective=brier"
        for name in ("convabuse", "convabuse_types", "md_agreement", "csc", "multipico")
    },
}


@cache
def votes_of(data: str):
    return hlv.load_votes(f"data={data}", "folds=5")[["id", "text", "annotator", "label"]]


def sample(items: int, seed: int, shuffled: bool = False):
    """Shuffling gives each text another item's votes."""
    votes, rng = votes_of("md_agreement"), np.random.default_rng(seed)
    texts = votes.groupby("id")["text"].first()
    texts = texts.iloc[rng.choice(len(texts), items, replace=False)]
    texts[:] = rng.permutation(texts.to_numpy()) if shuffled else texts
    return votes[votes["id"].isin(texts.index)].assign(text=votes["id"].map(texts))


def run_plan(words: list[str], out: Path):
    """The plan's jobs and their verdict, without the page."""
    plan, _ = make_plan(None, [*words, "logger=none", f"out={out}"])
    folders = [Job.prepare(job.config).run().folder for job in plan.jobs]
    free_memory()
    [result], _ = examine(list(dict.fromkeys(folders)))
    return plan, result, summarise(result).choice


def timed(out: Path, items: str = "600") -> None:
    sample(int(items), 0).to_csv(file := out / f"{items}.csv", index=False)
    own = out / f"timed-{time.time_ns()}"
    started = time.perf_counter()
    command = [sys.executable, "-c", "import sys, hlv.cli; sys.exit(hlv.cli.main())", "auto", file]
    subprocess.run([*command, f"out={own}"], env=os.environ | {"HLV_CACHE_DIR": str(own)}, check=True)
    print(f"{items} items: {time.perf_counter() - started:.0f} s")


def picks(out: Path) -> None:
    named = {False: Counter(), True: Counter()}
    for seed in range(20):
        for shuffled, counts in named.items():
            name = f"{'shuffled' if shuffled else 'real'}-{seed}"
            sample(600, seed, shuffled).to_csv(out / f"{name}.csv", index=False)
            _, _, choice = run_plan(["data=table", f"data.path={out / name}.csv"], out / name)
            counts[choice.best.label if choice.picked else None] += 1
    print(f"Picks in 20 samples: real {dict(named[False])}, shuffled {dict(named[True])}")


def table(out: Path, *names: str) -> None:
    print("| Data | Test items | The pick | Its Brier score | Plain `sl` | The prior |")
    for name in names or DATA:
        plan, result, choice = run_plan(DATA[name].split(), out / name)
        folds = plan.settings.get("folds", "null")
        words = [
            *DATA[name].split(),
            f"folds={folds}",
            "model.freeze=true",
            "logger=none",
            f"out={out}/plain",
        ]
        plain = Job.prepare(settings.compose(words)).run().scores["test/brier"]
        best, prior = (row.scores["brier"].mean for row in (choice.best, result.prior))
        items = f"{len(result.study.items.ids):,}{' in folds' * (folds != 'null')}"
        pick = choice.best.label if choice.picked else f"none (best: {choice.best.label})"
        print(f"| {name} | {items} | {pick} | {best:.4f} | {plain:.4f} | {prior:.4f} |", flush=True)


def labels(out: Path) -> None:
    """The outcome is what the plan's `sl` gains on up to 1,000 other items, with all their votes."""
    words = ("data=table", "data.path=null", "model.freeze=true", "lr=0.03", "keep_epoch=last", "logger=none")
    config, answers = settings.compose(words), Counter()

    def job_on(train, test) -> Job:
        parts = {"train": train, "dev": test[test["id"] == test["id"].iloc[0]].assign(id="dev"), "test": test}
        votes = pd.concat([part.assign(split=name) for name, part in parts.items()], ignore_index=True)
        return Job.prepare(config, data_of(deepcopy(config), votes))

    def brier(job: Job) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            return SCORES["brier"](job.judge(job.train(Path(scratch), None)[0], "test"))

    print("| Data | Items | Twice the items: forecast | Outcome | Twice the votes: forecast | Outcome |")
    for data, items in (("md_agreement", 300), ("md_agreement", 1000), ("hs_brexit", 300), ("csc", 600)):
        rows = []
        for seed in range(5, 10):
            votes = votes_of(data).sample(frac=1, random_state=seed)
            votes = votes[votes.groupby("id")["id"].transform("size") >= 4]
            ids = np.random.default_rng(seed).permutation(votes["id"].unique())
            place = votes["id"].map(pd.Series(range(len(ids)), ids))
            turn, test = votes.groupby("id").cumcount(), votes[place.between(2 * items, 2 * items + 999)]
            now, *more = (
                job_on(votes[(place < n) & (turn < k)], test)
                for n, k in ((items, 2), (2 * items, 2), (items, 4))
            )
            encoder = FrozenEncoder(now.spec, Pretrained.find(now.spec.name), Hardware.detect())
            train = now.data.corpus.train
            curve = learning_curve(
                train, encoder.prepare(train.texts).values.double().numpy(), units_of(train)
            )
            by_items, by_votes = 1 - np.array([brier(job) for job in more]) / brier(now)
            rows.append([curve.items_gain / curve.brier, by_items, curve.votes_gain / curve.brier, by_votes])
            answers[curve.answer, "items" if by_items > by_votes else "votes"] += 1
        print(
            f"| {data} | {items} | {' | '.join(f'{gain:.1%}' for gain in np.mean(rows, axis=0))} |",
            flush=True,
        )
    print("(answer, what gained more):", dict(answers))


if __name__ == "__main__":
    messages.quiet = results.quiet = True
    (folder := Path(sys.argv[2])).mkdir(parents=True, exist_ok=True)
    {"time": timed, "picks": picks, "table": table, "labels": labels}[sys.argv[1]](folder, *sys.argv[3:])
