"""Running an export as its user will, and comparing it with the run."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


def probes(settings: Mapping[str, Any], export: Path) -> Texts:
    """Synthetic items, as a run holds none: odd texts, and ones from a word to beyond most models' limit."""
    rng, words = np.random.default_rng(0), " ".join(_SENTENCES[:3]).split()
    for path in sorted(export.rglob("vocabulary.json")):  # a linear model ignores all other words
        terms = json.loads(path.read_bytes())
        words += [terms[i] for i in rng.permutation(len(terms))[:500]]
    lengths = [*range(1, 13), 20, 21, 40, 90, 600]
    texts = [tidy(text) for text in (*_SENTENCES, *(" ".join(rng.choice(words, n)) for n in lengths))]
    shifts = [3 * field % len(texts) for field in range(settings["fields"] or 1)]
    machines = {name: _synthetic_answers(settings, len(texts), rng) for name in settings["machines"]}
    return Texts(*(texts[shift:] + texts[:shift] for shift in shifts), machines=machines)


def _synthetic_answers(settings: Mapping[str, Any], items: int, rng: np.random.Generator) -> np.ndarray:
    """A machine's, [N, K + 1]: in turn a label, probabilities, and no usable answer."""
    classes = len(settings["classes"])
    answers = np.zeros((items, classes + 1))
    answers[np.arange(0, items, 3), rng.integers(classes, size=len(answers[::3]))] = 1
    answers[1::3, :classes] = rng.dirichlet(np.ones(classes), len(answers[1::3]))
    answers[2::3, classes] = 1
    return answers


def _as_table(texts: Texts, classes: list[str]) -> pd.DataFrame:
    columns: dict[str, Any] = {"id": range(len(texts)), **texts.columns()}
    for machine, answers in texts.machines.items():
        for k, name in enumerate(classes):
            columns[f"{machine}.{name}"] = np.where(answers[:, -1] == 1, np.nan, answers[:, k])
    return pd.DataFrame(columns)


def run_export(folder: Path, settings: Mapping[str, Any], texts: Texts) -> Output:
    """In a process of its own, from a file to a file. `settings` is the export's model.json."""
    classes, decides = len(settings["classes"]), bool(settings["policy"])
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        _as_table(texts, settings["classes"]).to_csv(source, index=False)
        command: list[Any] = [
            sys.executable,
            "-B",
            folder / "predict.py",
            source,
            target,
            "--text",
            *texts.columns(),
        ]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        seconds = time.perf_counter() - started
        if done.returncode:
            raise HlvError(f"The export does not run ({cause_of_failure(done)}), so none was written.")
        table = pd.read_csv(target, dtype=str, keep_default_na=False).to_numpy()
    decisions = np.array([unescape(cell) for cell in table[:, -1]]) if decides else None
    return Output(table[:, : -1 if decides else None][:, -classes:].astype(float), decisions, seconds)


def cause_of_failure(process: subprocess.CompletedProcess[str]) -> str:
    return (process.stderr.strip().splitlines() or [f"status {process.returncode}"])[-1][:300]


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
