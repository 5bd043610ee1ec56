"""How `hlv auto` does on real votes. HLV_DATA_DIR must hold the data, and OUT keeps the runs, to resume.

python benchmarks/auto.py time OUT [ITEMS]     the whole command on MD-Agreement items, with no cached
                                               vectors, and then again on its finished runs
python benchmarks/auto.py shuffled OUT [K=V…]  how often it names a pick when each text has another's votes
python benchmarks/auto.py labels OUT [NAME…]   the forecasts of "would more labels help?" against the outcome

With PYTHONPATH set to another version of hlv, `time` measures that one.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import hlv


@cache
def votes_of(data: str) -> pd.DataFrame:
    return hlv.load_votes(f"data={data}", "folds=5")[["id", "text", "annotator", "label"]]


def sample(items: int) -> pd.DataFrame:
    votes = votes_of("md_agreement")
    ids = np.random.default_rng(0).permutation(np.sort(votes["id"].unique()))
    return votes[votes["id"].isin(ids[:items])]


def timed(out: Path, items: str = "600") -> None:
    sample(int(items)).to_csv(file := out / f"{items}.csv", index=False)
    own = out / f"timed-{time.time_ns()}"
    command = [sys.executable, "-c", "import sys, hlv.cli; sys.exit(hlv.cli.main())", "auto", file]
    for state in ("new", "finished"):
        started, environment = time.perf_counter(), os.environ | {"HLV_CACHE_DIR": str(own)}
        subprocess.run([*command, f"out={own}"], env=environment, check=True, capture_output=True)
        print(f"{items} items, {state}: {time.perf_counter() - started:.1f} s", flush=True)


def shuffled(out: Path, *settings: str) -> None:
    """The plan's jobs with one seed, and their verdict without the page."""
    from hlv.analysis.choice import choose
    from hlv.jobs.auto import make_plan
    from hlv.jobs.auto.request import read_request
    from hlv.jobs.multirun.runner import run_jobs
    from hlv.jobs.report import examine

    votes, picks = sample(600), Counter()
    texts = votes.groupby("id")["text"].first()
    for trial in range(20):
        others = pd.Series(np.random.default_rng(trial).permutation(texts.to_numpy()), texts.index)
        votes.assign(text=votes["id"].map(others)).to_csv(file := out / f"{trial}.csv", index=False)
        plan, _ = make_plan(read_request(file, ["seed=0", "logger=none", f"out={out}/{trial}", *settings]))
        [result], _ = examine(list(run_jobs(plan.jobs).finished))
        choice = choose(result)
        picks[choice.best.label if choice.picked else None] += 1
        print(f"Picks after {trial + 1} shuffles: {dict(picks)}", flush=True)


def labels(out: Path, *names: str) -> None:
    """The outcome is what a frozen `sl` gains on up to 1,000 other items, with all their votes."""
    from hlv.analysis.learning_curve import learning_curve
    from hlv.config.composer import Composer
    from hlv.core.splits import units_of
    from hlv.jobs.multirun.runner import prepare
    from hlv.models.views import Viewer
    from hlv.scores.soft import SCORES

    def job_on(train, test):
        parts = {"train": train, "dev": test[test["id"] == test["id"].iloc[0]].assign(id="dev"), "test": test}
        votes = pd.concat([part.assign(split=name) for name, part in parts.items()], ignore_index=True)
        return prepare(
            Composer(votes).job(["model.freeze=true", "lr=0.03", "keep_epoch=last", "logger=none"])
        )

    def brier(job) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            return SCORES["brier"](job.judge(job.train(Path(scratch), None)[0], "test"))

    answers = Counter()
    print("| Data | Items | Twice the items: forecast | Outcome | Twice the votes: forecast | Outcome |")
    for data, items in (("md_agreement", 300), ("md_agreement", 1000), ("hs_brexit", 300), ("csc", 600)):
        if names and data not in names:
            continue
        rows = []
        for seed in range(5, 10):
            votes = votes_of(data).sample(frac=1, random_state=seed)
            votes = votes[votes.groupby("id")["id"].transform("size") >= 4]
            ids = np.random.default_rng(seed).permutation(votes["id"].unique())
            place = votes["id"].map(pd.Series(range(len(ids)), ids))
            turn, test = votes.groupby("id").cumcount(), votes[place.between(2 * items, 2 * items + 999)]
            sizes = ((items, 2), (2 * items, 2), (items, 4))
            now, *more = (job_on(votes[(place < count) & (turn < each)], test) for count, each in sizes)
            train = now.data.corpus.train
            vectors = Viewer.named("minilm").views(train.texts, ["all.mean"])["all.mean"]
            curve = learning_curve(train, vectors.astype(np.float64), units_of(train))
            by_items, by_votes = 1 - np.array([brier(job) for job in more]) / brier(now)
            rows.append([curve.items_gain / curve.brier, by_items, curve.votes_gain / curve.brier, by_votes])
            answers[curve.answer, "items" if by_items > by_votes else "votes"] += 1
        gains = " | ".join(f"{gain:.1%}" for gain in np.mean(rows, axis=0))
        print(f"| {data} | {items} | {gains} |", flush=True)
    print("(answer, what gained more):", dict(answers))


if __name__ == "__main__":
    (folder := Path(sys.argv[2])).mkdir(parents=True, exist_ok=True)
    {"time": timed, "shuffled": shuffled, "labels": labels}[sys.argv[1]](folder, *sys.argv[3:])
