"""Machine annotators. `hlv vet` keeps its settings beside the data's runs, so that later reports agree."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from hlv.analysis.machines.vetting import VetSettings
from hlv.analysis.results import Results
from hlv.config import settings
from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.files import write_json
from hlv.report.machines.sections import machine_sections
from hlv.report.section import Section
from hlv.runs.folder import Run


def store(asked: VetSettings, run: Run) -> None:
    write_json(_file(run), asdict(asked))


def sections(found: Sequence[Results]) -> list[Section]:
    return machine_sections([(result, _stored(result)) for result in found])


def _stored(result: Results) -> VetSettings:
    files = (_file(variant.runs[0].run) for variant in result.study.variants)
    if path := next((file for file in files if file.is_file()), None):
        try:
            return settings.check(VetSettings, dict(json.loads(path.read_bytes())), "vet")
        except (ValueError, TypeError, InputError):
            warn(f"{path} is damaged, so machines are judged with the default vet.epsilon and vet.margin.")
    return VetSettings()


def _file(run: Run) -> Path:
    """A run folder is `<out>/<data>/<variant>/seed-N`."""
    return run.folder.parent.parent / f"vet-{run.record['data_hash']}.json"
