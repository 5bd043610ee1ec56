"""`hlv train`, for the command line and Python alike: one job, or a grid or sweep and the report on it.

Torch takes seconds to load, so whatever needs it is imported once the settings and the data have passed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.config import own_code, settings
from hlv.config.composer import Composer, JobSettings
from hlv.config.grid import divide
from hlv.jobs.multirun.launchers import on_first_rank
from hlv.training.trainer_settings import check_trainer

if TYPE_CHECKING:
    from hlv.jobs.multirun.runner import Outcome
    from hlv.runs.folder import Run

_LOGGED = ("method", "baseline", "metric", "difference", "low", "high", "p", "verdict")


def train_one(asked: JobSettings) -> tuple[Path, Run | None]:
    """The job's run folder, and its run. A process that only helps rank 0 gets no run."""
    settings.refuse_multirun(asked.hydra)
    with own_code.importable(asked.config_dirs):
        check_early(asked)
        from hlv.jobs.multirun.runner import prepare

        job = prepare(asked)
        return job.folder, on_first_rank(asked.config["trainer"], job.run)


def multirun(
    composer: Composer, words: Sequence[str], before_report: Callable[[Outcome], None] | None = None
) -> dict[str, Any] | None:
    """Run the grid or sweep that these words describe, and report on its runs.

    Returns `report.json`. A process that only helps rank 0 gets None. If any job failed, the report on
    the others is still written, and an error then names the failures.
    """
    jobs = composer.jobs(words)

    def run_and_report() -> dict[str, Any] | None:
        from hlv.jobs.report import check_destination

        check_destination(_report_folder(jobs[0].config))
        if composer.hydra_settings(words).sweeper.n_trials is None:
            from hlv.jobs.multirun.runner import run_jobs

            outcome = run_jobs(jobs)
        else:
            from hlv.jobs.tuning.sweep import sweep

            outcome = sweep(jobs, ranges=divide(composer.overrides(words))[1])
        report = None
        if outcome.finished:
            if before_report:
                before_report(outcome)
            report = _report(outcome)
        outcome.raise_failures()
        return report

    with own_code.importable(jobs[0].config_dirs):
        for job in jobs:
            check_early(job)
        return on_first_rank(jobs[0].config["trainer"], run_and_report)


def check_early(asked: JobSettings) -> None:
    """The part of `Job.prepare`'s checks that needs no torch. The data that it reads is kept for the job."""
    config = asked.config
    settings.build(config, "model")
    settings.build(config, "logger")
    check_trainer(config["trainer"])
    corpus = asked.composer.data(config).corpus
    if corpus.folds or "dev" in corpus.splits:
        settings.check_objective(config, corpus, "test" if corpus.folds else "dev")
    settings.weighting(config, corpus)
    settings.check_report(config, corpus)


def _report_folder(config: settings.Config) -> Path:
    return Path(config["out"]).expanduser() / "report"


def _report(outcome: Outcome) -> dict[str, Any]:
    """Write the report, and give its comparisons to the logger."""
    from hlv.jobs.report import check_destination, examine, write_report
    from hlv.jobs.sections import paper
    from hlv.report.render.appendix_figures import differences, trade_offs
    from hlv.report.render.drawing import style
    from hlv.tracking.trackers import Subject

    job = next(iter(outcome.finished.values()))
    out = _report_folder(job.config)
    flag = job.config["fairness"]["flag"]  # a run that had finished already may hold another
    check_destination(out)
    found, skipped = examine(
        list(outcome.finished), fairness={"flag": flag} if flag else None, judge=job.config["report"]["judge"]
    )
    defined = {name for result in found for row in result.rows for name in row.scores}
    scores = [name for name in job.config["report"]["scores"] or () if name in defined]
    report = write_report(found, skipped, out, paper.sections(found, scores))

    subject = Subject(job.config, out, "comparison", "comparisons", "summary", job.data.synthetic)
    rows = [[one.study.name, *attrgetter(*_LOGGED)(pair)] for one in found for pair in one.comparisons]
    figures = (
        (f"{number}/{name}", figure)
        for number, one in enumerate(found, start=1)
        for name, figure in (differences(one) | trade_offs(one)).items()
    )
    with style():
        job.tracking.compare(subject, [["data", *_LOGGED], *rows], figures)
    return report
