"""From run folders to the verdict: in the terminal, as a page and as JSON."""

import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.analysis.loading import Tested, asked_of_reports, load
from hlv.analysis.results import Results, analyse
from hlv.analysis.studies import Study, arrange, named
from hlv.config.new_groups import with_new_groups
from hlv.config.settings import fairness_settings
from hlv.core.console import note, results, warn
from hlv.core.errors import InputError, suggest
from hlv.core.files import replacing_files, write_json
from hlv.jobs.runs.superseded import Superseded, superseded
from hlv.jobs.sections import all_sections, paper, reproduce
from hlv.report.paper.scores import SD
from hlv.report.prose.summary import summarise
from hlv.report.prose.wording import count
from hlv.report.render.document import document
from hlv.report.render.drawing import style
from hlv.report.render.page import STALE, write_page
from hlv.report.render.table import printable
from hlv.report.render.terminal import show, show_section
from hlv.report.section import Section
from hlv.runs.folder import Run

_MARKS = {"report.json": b'"paper_comparisons"', "report.html": b"Made by hlv"}  # in those of every release
_STALE = re.compile("|".join([STALE.pattern, paper.STALE, reproduce.STALE]))
_drawing = threading.RLock()  # matplotlib has one style for all threads


def examine(
    folders: Sequence[Path],
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
    *,
    with_superseded: bool = False,
    regroup: Callable[[list[Tested]], list[Tested]] | None = None,
) -> tuple[list[Results], list[str]]:
    """The result on each data set at or below these folders, and a sentence for each skipped folder.

    `fairness` holds those of the `fairness.*` settings that replace the runs' own, such as `{"group_p": -5}`.
    `regroup` gives the runs groups that they were not trained with.
    """
    fairness = fairness_settings(fairness or {})
    runs, skipped = load(folders)
    outdated = superseded([tested.run for tested in runs])
    if not with_superseded:
        named_themselves = {folder.resolve() for folder in folders}
        left_out = {run: why for run, why in outdated.items() if run.folder.resolve() not in named_themselves}
        runs = [tested for tested in runs if tested.run not in left_out]
        skipped += _leaving_out(left_out)
    runs.sort(key=lambda tested: tested.run in outdated)  # the current version comes first
    studies, repeated = arrange(regroup(runs) if regroup else runs)
    studies = _naming_versions(studies, outdated)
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
        own_runs = [tested for variant in study.variants for tested in variant.runs]
        try:
            found.append(analyse(study, baseline, fairness, judge or asked_of_reports(own_runs, "judge")))
        except InputError as error:
            if len(studies) == 1:
                raise
            raise InputError(f"On {study.name}: {error} Or report on one data set at a time.") from None
    return found, skipped + repeated


def _leaving_out(runs: Mapping[Run, Superseded]) -> list[str]:
    reasons = Counter(why.reason for why in runs.values())
    return [
        f"{count(number, 'superseded run')}. {reason} `hlv runs` lists them, and --superseded includes them."
        for reason, number in reasons.items()
    ]


def _naming_versions(studies: Sequence[Study], outdated: Mapping[Run, Superseded]) -> list[Study]:
    """A study on an earlier version of its file says so in its name, which every table and figure shows."""

    def is_outdated(study: Study) -> bool:
        reasons = [outdated.get(tested.run) for variant in study.variants for tested in variant.runs]
        return all(why and why.edited == "data" for why in reasons)

    return [replace(one, name=f"{one.name} (superseded)") if is_outdated(one) else one for one in studies]


def publish(
    folders: Sequence[Path],
    out: Path,
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
    *,
    scores: Sequence[str] = (),
    spread: str = SD,
    with_superseded: bool = False,
    data_words: Sequence[str] = (),
    votes: pd.DataFrame | None = None,
) -> list[Results]:
    """Print the verdict on the runs at or below these folders, and write the report into `out`.

    `scores` and `spread` choose what the tables for a paper show. `data_words` are `data.*` settings that
    give the runs new groups, from their own data or from `votes`.
    """
    check_destination(out)
    paper.check_choices(scores, spread)
    regroup = partial(with_new_groups, words=data_words, votes=votes)
    found, skipped = examine(
        folders, baseline, fairness, judge, with_superseded=with_superseded, regroup=regroup
    )
    options = [f"--scores={','.join(scores)}"] if scores else []
    options += [f"--spread={spread}"] if spread != SD else []
    sections = [*paper.sections(found, scores, spread), *reproduce.sections(found, [*options, *data_words])]
    write_report(found, skipped, out, sections)
    return found


def check_destination(out: Path) -> None:
    if file := next((path for path in (out, *out.parents) if path.is_file()), None):
        raise InputError(f"{file} is a file. The report needs a folder: name one with --out.")
    for name, mark in _MARKS.items():
        if (path := out / name).is_file() and path.stat().st_size and mark not in path.read_bytes():
            raise InputError(
                f"{path} is not a report of hlv's, so it is not replaced. Move it, or choose another folder."
            )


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
        summaries = [summarise(result, sections) for result in found]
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
            with replacing_files(out, _STALE) as draft:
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
