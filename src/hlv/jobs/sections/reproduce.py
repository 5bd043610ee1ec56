"""The commands and versions that make a report again."""

import platform
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import metadata

from hlv.analysis.results import Results
from hlv.analysis.studies import Variant
from hlv.config.moved import from_here
from hlv.config.quoting import stated
from hlv.config.stored import needs_dataframe, own_classes
from hlv.core.files import write_text
from hlv.jobs.runs.superseded import Superseded, superseded
from hlv.report.render.page import FILES
from hlv.report.render.table import printable
from hlv.report.section import Section
from hlv.runs.folder import Run
from hlv.runs.origin import SOURCE, code_is_unchanged, code_root, config_dirs

STALE = rf"{FILES}/reproduce\.sh"
_OUT = "reproduced"  # the new runs' `out`, so that they stand beside the old ones
_USED_BY_THE_REPORT = ("hlv", "numpy", "scipy", "pandas")
_COMPARISON = f"""\
before="$(dirname "$0")/paper_scores.csv" after={_OUT}/report/{FILES}/paper_scores.csv
if [ -f "$before" ] && [ "$(sort "$before")" = "$(sort "$after")" ]; then
    echo "Reproduced: $after has the same scores as $before."
else
    echo "Not the same scores: compare $after with $before."
fi
"""


def sections(found: Sequence[Results], options: Sequence[str] = ()) -> list[Section]:
    """`options` are those of the `hlv report` command that its results do not show, such as --spread."""
    variants = [row.variant for result in found for row in result.rows]
    runs = [tested.run for variant in variants for tested in variant.runs]
    outdated = superseded(runs)
    kept = {variant: why for variant in variants if (why := _why_kept(variant.runs[0].run, outdated))}
    trained = [variant for variant in variants if variant not in kept]
    commands = [_training(variant) for variant in sorted(trained, key=lambda variant: variant.kind.members)]
    folders = [from_here(tested.run.folder) for variant in kept for tested in variant.runs]
    report = ["hlv", "report", *([_OUT] if trained else []), *folders, "--out", f"{_OUT}/report"]
    report += ["--superseded"] if outdated else []
    commands.append(shlex.join([*report, *_options_behind(found), *options]))
    versions = {"runs": _versions(runs), "report": _installed()}
    notes = [
        "Run these in the folder in which this report was made. Each trains a run again from its stored "
        "settings, without repeating any search. The scores repeat exactly on the same kind of CPU, with "
        "the same versions, threads and precision. Elsewhere they can differ a little.",
        *_hardware(runs),
        *(f"{variant.label} is taken as it is: {why}." for variant, why in kept.items()),
        f"The runs were made with {_listed(versions['runs'])}.",
        f"This report was made with {_listed(versions['report'])}.",
    ]
    script = ["#!/bin/sh", *(f"# {printable(note)}" for note in notes), "set -e", *commands, _COMPARISON]
    section = Section(
        "reproduce",
        {"commands": commands, "versions": versions},
        "Make this report again",
        sentences=[*notes, f"The commands are also in {FILES}/reproduce.sh."],
        commands=commands,
        files={f"{FILES}/reproduce.sh": partial(write_text, text="\n".join(script))},
        appendix=True,
    )
    return [section]


def _why_kept(run: Run, outdated: Mapping[Run, Superseded]) -> str | None:
    """Why no command can make this run again, if none can."""
    if "_target_" not in run.config["method"]:
        return "its predictions were made elsewhere"
    if run in outdated and outdated[run].edited == "data":
        return "its data has been edited since"
    if needs_dataframe(run):
        return "it learned from a DataFrame, and hlv.train(RUN, votes=votes) trains it again in Python"
    if own_classes(run) and not config_dirs(run):
        return "it needs code of your own, which `hlv train RUN --config-dir FOLDER` must be given"
    return None


def _training(variant: Variant) -> str:
    run, seeds = variant.runs[0].run, [str(tested.run.record["seed"]) for tested in variant.runs]
    words = ["hlv", "train", from_here(run.folder), f"out={_OUT}"]
    if len(seeds) > 1:
        words += ["-m", f"seed={','.join(seeds)}"]
    if not own_classes(run):
        return shlex.join(words)
    words += ["--config-dir", from_here(config_dirs(run)[0])]
    # The run's copy of the code stands in for a file that has been edited since.
    code = code_root(run) if code_is_unchanged(run) else run.folder / SOURCE
    if code is None or not code.is_dir():
        return shlex.join(words)
    return f"PYTHONPATH={shlex.quote(from_here(code))}${{PYTHONPATH:+:$PYTHONPATH}} {shlex.join(words)}"


def _options_behind(found: Sequence[Results]) -> list[str]:
    """The baseline, judging score and fairness settings that all the data sets were analysed with."""
    options, first = [], found[0]
    if first.baselines and all(result.baseline == first.baseline for result in found):
        options.append(f"--baseline={first.baseline}")
    if all(result.judge == first.judge for result in found):
        options.append(f"--judge={first.judge}")
    stored = first.rows[0].variant.runs[0].run.config.get("fairness") or {}
    for key, value in first.weighting.items():
        if value != stored.get(key) and all(result.weighting[key] == value for result in found):
            options.append(stated(f"fairness.{key}", value))
    return options


def _hardware(runs: Sequence[Run]) -> list[str]:
    """What the runs with an encoder recorded of their machines."""
    used = {
        key: sorted({str(run.record[key]) for run in runs if key in run.record})
        for key in ("device", "threads", "precision")
    }
    known = {key: values for key, values in used.items() if values}
    return [f"The runs were trained with {_listed(known)}."] if known else []


def _versions(runs: Sequence[Run]) -> dict[str, list[str]]:
    used = defaultdict(set)
    for run in runs:
        for name, version in {"python": run.record.get("python"), **run.record.get("versions", {})}.items():
            if version:
                used[name].add(str(version))
    return {name: sorted(versions) for name, versions in used.items()}


def _installed() -> dict[str, list[str]]:
    libraries = {name: [metadata.version(name)] for name in _USED_BY_THE_REPORT}
    return {"python": [platform.python_version()], **libraries}


def _listed(versions: dict[str, list[str]]) -> str:
    return ", ".join(f"{name} {' or '.join(used)}" for name, used in versions.items())
