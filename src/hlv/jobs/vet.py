"""From a file of people's votes and machines' labels to a verdict on each machine. No torch loads here."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.analysis.machines.vetting import VetSettings
from hlv.config import settings
from hlv.config.composer import Composer, JobSettings
from hlv.config.data import naming_file
from hlv.config.grid import key_of
from hlv.core.console import note, quietly, warn
from hlv.core.errors import InputError, listing
from hlv.core.labels import looks_like_scale
from hlv.core.votes import Corpus
from hlv.jobs import report
from hlv.jobs.multirun.runner import prepare
from hlv.jobs.sections.machines import store
from hlv.reading.machines import looks_like_model
from hlv.report.machines.sections import machine_sections
from hlv.report.section import Section

_DEFAULTS = {"folds": "5", "logger": "none"}  # every voted item is tested, and W&B would load torch
_HEEDED = ("data", "folds", "fairness", "report", "out", "overwrite", "logger", "objective", "--config-dir")


def vet(source: Path | str | pd.DataFrame | None, words: Sequence[str]) -> dict[str, Any]:
    """Make a run for each machine and one for them all, report on those, and return `report.json`."""
    words, asked = _split_settings(words)
    if source is None and "data" not in map(_section_of, words):
        raise InputError("Name a file of votes, as in `hlv vet votes.csv 'data.machines=[gpt-4o]'`.")
    is_file = isinstance(source, Path | str)
    composer = Composer() if is_file or source is None else Composer(votes=source)
    keys = set(map(key_of, words))
    defaults = [f"{key}={value}" for key, value in _DEFAULTS.items() if key not in keys]
    file_words = naming_file(source, words) if isinstance(source, Path | str) else []
    shared = composer.job([*file_words, *words, *defaults, "method=machine"])
    out = Path(shared.config["out"]).expanduser() / "report"
    report.check_destination(out)

    corpus = _corpus_with_machines(shared)
    if "data.ordered" not in keys and "ordered" in shared.config["data"] and looks_like_scale(corpus.labels):
        note(f"The classes {listing(corpus.labels.classes)} are read as a scale (data.ordered=true).")
        shared = shared.with_words("data.ordered=true")
        with quietly():  # the data has been described once
            composer.data(shared.config)
    together = [list(corpus.machines)] if len(corpus.machines) > 1 else []
    jobs = []
    for named in [*corpus.machines, *together]:
        config = shared.config
        config["method"]["annotator"] = named
        jobs.append(prepare(shared, config))
    runs = [job.run() for job in jobs]
    store(asked, runs[0])

    found, skipped = report.examine([run.folder for run in runs])
    sections = machine_sections([(result, asked) for result in found], leads=True)
    if is_file and corpus.has_texts:
        sections.append(_way_to_a_model(str(source), words))
    return report.write_report(found, skipped, out, sections)


def _section_of(word: str) -> str:
    return key_of(word).partition(".")[0]


def _split_settings(words: Sequence[str]) -> tuple[list[str], VetSettings]:
    """The words that the runs take, and the `vet.*` settings, which only the report uses."""
    if not all(isinstance(word, str) for word in words):
        raise InputError("After the file or DataFrame, each setting is a KEY=VALUE string of its own.")
    words = [one for word in words for one in ([word] if "=" in word else settings.expand([word]))]
    own = [word for word in words if _section_of(word) == "vet"]
    given = settings.as_mapping(own).get("vet", {})
    if not isinstance(given, dict):
        raise InputError("The settings of `hlv vet` are vet.epsilon and vet.margin, as in vet.epsilon=0.15.")
    if chosen := [word for word in words if _section_of(word) == "method"]:
        raise InputError(
            f"`hlv vet` judges every machine, so {chosen[0]} cannot be set. data.machines names the machines."
        )
    words = [word for word in words if word not in own]
    if idle := [word for word in words if _section_of(word) not in _HEEDED]:
        warn(f"Vetting trains no encoder, so these settings change no verdict: {listing(idle)}.")
    return words, settings.check(VetSettings, given, "vet")


def _corpus_with_machines(job: JobSettings) -> Corpus:
    corpus = job.composer.data(job.config).corpus
    if corpus.machines:
        return corpus
    likely = [name for name in corpus.annotators if looks_like_model(name)]
    example = shlex.quote(f"data.machines=[{','.join(likely or ['NAME'])}]")
    raise InputError(
        "No machine is named, so every label would count as a person's vote. Say which annotators or columns "
        f"are machines, as in {example}, or add a table of their labels with data.machine_file=FILE."
    )


def _way_to_a_model(file: str, words: Sequence[str]) -> Section:
    sentence = "This trains models with and without the machines, and compares them:"
    command = shlex.join(["hlv", "auto", file, *(word for word in words if key_of(word) != "overwrite")])
    return Section(None, None, "Would a model of your own do better?", [sentence], [command], leads=True)
