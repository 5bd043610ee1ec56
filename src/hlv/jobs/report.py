"""From run folders to the verdict: in the terminal, as a page and as JSON."""

import json
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hlv.analysis.loading import load
from hlv.analysis.results import Results, analyse
from hlv.analysis.studies import arrange, named
from hlv.config.settings import fairness_settings
from hlv.core.console import note, results, warn
from hlv.core.errors import InputError, suggest
from hlv.core.files import replacing_files, write_json
from hlv.jobs.sections import all_sections
from hlv.report.prose.summary import summarise
from hlv.report.render.document import document
from hlv.report.render.drawing import style
from hlv.report.render.page import STALE, write_page
from hlv.report.render.table import printable
from hlv.report.render.terminal import show, show_section
from hlv.report.section import Section

_drawing = threading.RLock()  # matplotlib has one style for all threads


def examine(
    folders: Sequence[Path],
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
) -> tuple[list[Results], list[str]]:
    """The result on each data set at or below these folders, and a sentence for each skipped folder.

    `fairness` holds those of the `fairness.*` settings that replace the runs' own, such as `{"group_p": -5}`.
    """
    fairness = fairness_settings(fairness or {})
    runs, skipped = load(folders)
    studies, repeated = arrange(runs)
    for sentence in skipped + repeated:
        warn(f"Skipped: {printable(sentence)}")
    if baseline is not None and not any(named(study, baseline) for study in studies):
        names = (name for study in studies for v in study.variants for name in (v.method, v.label))
        raise InputError(
            f"--baseline {baseline!r} is not among the runs. {suggest(baseline, dict.fromkeys(names))}"
        )
    if len(studies) > 1:
        note(f"The runs are on {len(studies)} different data sets or test splits. Each is judged by itself.")
    found = []
    for study in studies:
        try:
            found.append(analyse(study, baseline, fairness, judge))
        except InputError as error:
            if len(studies) == 1:
                raise
            raise InputError(f"On {study.name}: {error} Or report on one data set at a time.") from None
    return found, skipped + repeated


def publish(
    folders: Sequence[Path],
    out: Path,
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
) -> list[Results]:
    """Print the verdict on the runs at or below these folders, and write the report into `out`."""
    check_destination(out)
    found, skipped = examine(folders, baseline, fairness, judge)
    write_report(found, skipped, out)
    return found


def check_destination(out: Path) -> None:
    if file := next((path for path in (out, *out.parents) if path.is_file()), None):
        raise InputError(f"{file} is a file. The report needs a folder: name one with --out.")


def write_report(
    found: Sequence[Results],
    skipped: Sequence[str],
    out: Path,
    sections: Sequence[Section] = (),
) -> dict[str, Any]:
    """The only writer of a report: it prints the verdict, writes the page, and returns `report.json`.

    `sections` join those that every report looks for, and replace those of the module named by a key.
    """
    with _drawing:
        given = {section.key for section in sections if section.key}
        sections = [*sections, *all_sections(found, without=given)]
        summaries = [summarise(result) for result in found]
        content = document(found, summaries, skipped, sections)
        try:
            leading = [section for section in sections if section.leads]
            if not leading:
                for result, summary in zip(found, summaries, strict=True):
                    show(result, summary)
            for section in leading or sections:
                if not section.appendix:
                    show_section(section)
        finally:  # a pipe that closes early, as `| head` does, must not cost the page
            with replacing_files(out, STALE) as draft:
                write_json(draft / "report.json", content)
                write_page(found, summaries, skipped, draft, sections)
                _write_files(sections, draft)
        results.print(f"Report: {out / 'report.html'}", soft_wrap=True)
        return json.loads((out / "report.json").read_bytes())


def _write_files(sections: Sequence[Section], folder: Path) -> None:
    with style():
        for section in sections:
            for name, write in section.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                write(folder / name)
