"""A note of each `hlv auto` that finished, so that the same command goes straight to its report. No torch.

The note only saves time. Wherever it is missing or in doubt, the jobs are prepared as usual, and those that
have finished are skipped one by one.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.files import write_json
from hlv.core.hashing import digest
from hlv.jobs.auto.request import Request
from hlv.runs.folder import Run


@dataclass(frozen=True)
class Finished:
    announcement: dict[str, list[str]]  # the audit and the plan, as they were printed
    folders: list[Path]

    def report(self, request: Request) -> dict[str, Any]:
        from hlv.jobs.report import check_destination, examine, write_report

        for folder in self.folders:
            note(f"Already finished: {folder} (overwrite=true trains it again)")
        check_destination(out := _out(request) / "report")
        flag, judge = request.config["fairness"]["flag"], request.config["report"]["judge"]
        found, skipped = examine(self.folders, fairness={"flag": flag} if flag else None, judge=judge)
        return write_report(found, skipped, out)


def remember(
    request: Request, words: Sequence[str], announcement: dict[str, list[str]], folders: Sequence[Path]
) -> None:
    if jobs := _fingerprint(request, words):
        runs = [folder.relative_to(_out(request)).as_posix() for folder in folders]
        write_json(_file(request), {"words": words, "jobs": jobs, "announcement": announcement, "runs": runs})


def find(request: Request) -> Finished | None:
    """What the same command did before, if its jobs' settings are unchanged and all its runs are whole."""
    try:
        stored = json.loads(_file(request).read_bytes())
        if request.config["overwrite"] or stored["jobs"] != _fingerprint(request, stored["words"]):
            return None
        folders = [_out(request) / run for run in stored["runs"]]
        for run in map(Run.open, folders):
            run.verify()
            if run.record["data_hash"] != request.corpus.hash:
                return None
        return Finished(dict(stored["announcement"]), folders)
    except (OSError, ValueError, KeyError, TypeError, InputError):
        return None


def _out(request: Request) -> Path:
    return Path(request.config["out"]).expanduser()


def _file(request: Request) -> Path:
    asked = [metadata.version("hlv"), request.words, request.seconds, request.corpus.hash]
    return _out(request) / ".auto" / f"{digest(asked)}.json"


def _fingerprint(request: Request, words: Sequence[str]) -> str | None:
    """A hash of the jobs' settings and their encoders' folders. None where more than that decides a run."""
    jobs = request.composer.jobs(words)
    configs = [job.config for job in jobs]
    is_own_code = any(not config["method"]["_target_"].startswith("hlv.") for config in configs)
    is_one_study = all(
        (one["out"], one["data"]) == (configs[0]["out"], configs[0]["data"]) for one in configs
    )
    if is_own_code or not is_one_study or jobs[0].hydra.sweeper.n_trials:
        return None
    names = {
        name for one in configs for name in (one["model"]["name"], *(one["method"].get("encoders") or ()))
    }
    files = sorted(file for name in names for file in Path(name).expanduser().glob("*"))
    return digest([configs, [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]])
