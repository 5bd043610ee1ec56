"""Running an export as its user will, and comparing it with the run."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.analysis.policies.stored import Policy
from hlv.core.errors import HlvError
from hlv.core.votes import Texts
from hlv.reading.cells import tidy
from hlv.reading.output import unescape

TOLERANCE = 1e-4
_SENTENCES = (
    "Thanks, that was kind of you!",
    "I can't believe they let THOSE people in... what a disgrace.",
    "My landlord kept the deposit, and the court date is on 3/4/2021.",
    '=1+1, "quoted"\nand a second line\twith a tab',
    "Ça coûte 5 € à Zürich; İstanbul’da değil 🙂",
    "مرحباً بكم @user في https://example.com ١٢٣",
    "今日はいい天気ですね。 Привет, мир",
    "[SEP] </s> <|endoftext|> <pad> [PAD]",
    "a",
    "",
)


@dataclass(frozen=True, eq=False)
class Output:
    probabilities: np.ndarray  # [N, K]
    decisions: np.ndarray | None  # [N]
    seconds: float


def probes(paired: bool, export: Path) -> Texts:
    """Synthetic texts, as a run holds none: odd ones, and ones from a word to beyond most models' limit."""
    rng, words = np.random.default_rng(0), " ".join(_SENTENCES[:3]).split()
    for path in sorted(export.glob("*/vocabulary.json")):  # a linear model ignores all other words
        terms = json.loads(path.read_bytes())
        words += [terms[i] for i in rng.permutation(len(terms))[:500]]
    lengths = [*range(1, 13), 20, 21, 40, 90, 600]
    texts = [tidy(text) for text in (*_SENTENCES, *(" ".join(rng.choice(words, n)) for n in lengths))]
    return Texts(texts, texts[3:] + texts[:3]) if paired else Texts(texts)


def run_export(folder: Path, texts: Texts, classes: int, decides: bool) -> Output:
    """In a process of its own, from a file to a file."""
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text", "pair"][: 1 + (texts.second is not None)], *texts.rows()])
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-B", folder / "predict.py", source, target], capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1][:300]
            raise HlvError(f"The export does not run ({cause}), so none was written.")
        table = pd.read_csv(target, dtype=str, keep_default_na=False).to_numpy()
    decisions = np.array([unescape(cell) for cell in table[:, -1]]) if decides else None
    return Output(table[:, : -1 if decides else None][:, -classes:].astype(float), decisions, seconds)


def difference(output: Output, expected: np.ndarray, policy: Policy | None) -> float:
    """The largest difference from the run's probabilities. Too large a one is an error."""
    largest = float(np.abs(output.probabilities - expected).max())
    if not largest <= TOLERANCE:
        raise HlvError(
            f"The export's probabilities differ from the run's by up to {largest:.2g}, more than "
            f"{TOLERANCE:g}, so none was written. `hlv predict` still runs this model."
        )
    if policy and (policy.decide(output.probabilities) != output.decisions).any():
        raise HlvError("The export's decisions differ from the policy's, so none was written.")
    return largest
