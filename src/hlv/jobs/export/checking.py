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
_WORDS_OF_A_VOCABULARY = 500
_LENGTHS = (*range(1, 13), 20, 21, 40, 90, 600)  # in words; the last passes a limit of 512 tokens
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
    """Make synthetic items to check an export on, since a run folder holds no texts.

    Some are odd sentences, and the rest are random words, from one word to more than most models read.
    `settings` is the content of the export's model.json, and `export` its folder.
    """
    rng, words = np.random.default_rng(0), " ".join(_SENTENCES[:3]).split()
    for path in sorted(export.rglob("vocabulary.json")):  # a linear model ignores all other words
        terms = json.loads(path.read_bytes())
        words += [terms[i] for i in rng.permutation(len(terms))[:_WORDS_OF_A_VOCABULARY]]
    random_texts = [" ".join(rng.choice(words, length)) for length in _LENGTHS]
    texts = [tidy(text) for text in (*_SENTENCES, *random_texts)]

    # Each field gets the same texts in another order, so that swapped fields would show.
    field_count = max(settings["fields"], 1)  # a model that reads only machines still gets a text
    starts = [3 * field % len(texts) for field in range(field_count)]
    machines = {name: _synthetic_answers(settings, len(texts), rng) for name in settings["machines"]}
    return Texts(*(texts[start:] + texts[:start] for start in starts), machines=machines)


def _synthetic_answers(settings: Mapping[str, Any], items: int, rng: np.random.Generator) -> np.ndarray:
    """Make up one machine annotator's answers: a column for each class, and a last for "no usable answer".

    The items take turns at having a label, probabilities, and no answer.
    """
    classes = len(settings["classes"])
    answers = np.zeros((items, classes + 1))
    answers[np.arange(0, items, 3), rng.integers(classes, size=len(answers[::3]))] = 1
    answers[1::3, :classes] = rng.dirichlet(np.ones(classes), len(answers[1::3]))
    answers[2::3, classes] = 1
    return answers


def _as_table(texts: Texts, classes: list[str]) -> pd.DataFrame:
    """The items as a user would give them to predict.py, with blank cells where a machine gave no answer."""
    columns: dict[str, Any] = {"id": range(len(texts)), **texts.columns()}
    for machine, answers in texts.machines.items():
        is_unanswered = answers[:, -1] == 1
        for place, name in enumerate(classes):
            columns[f"{machine}.{name}"] = np.where(is_unanswered, np.nan, answers[:, place])
    return pd.DataFrame(columns)


def run_export(folder: Path, settings: Mapping[str, Any], texts: Texts) -> Output:
    """Run the export's predict.py on these items, in a process of its own. `settings` is its model.json."""
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        _as_table(texts, settings["classes"]).to_csv(source, index=False)
        script: list[Any] = [sys.executable, "-B", folder / "predict.py"]
        command = [*script, source, target, "--text", *texts.columns()]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        seconds = time.perf_counter() - started
        if done.returncode:
            raise HlvError(f"The export does not run ({cause_of_failure(done)}), so none was written.")
        table = pd.read_csv(target, dtype=str, keep_default_na=False).to_numpy()

    # The last columns are the classes' probabilities, and then the decision if there is a policy.
    decisions = None
    if settings["policy"]:
        decisions = np.array([unescape(cell) for cell in table[:, -1]])
        table = table[:, :-1]
    return Output(table[:, -len(settings["classes"]) :].astype(float), decisions, seconds)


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
