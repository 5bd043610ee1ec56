"""Running a list of jobs. All are checked before any trains, and one job's failure spares the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hlv.config import settings
from hlv.config.composer import JobSettings
from hlv.config.quoting import stated
from hlv.core.console import messages, note
from hlv.core.errors import HlvError, InputError, listing
from hlv.core.process import free_memory
from hlv.jobs.multirun.failures import Failure
from hlv.jobs.multirun.launchers import launch, needs_launcher
from hlv.jobs.train.job import Job
from hlv.runs.folder import Run


@dataclass(frozen=True)
class Outcome:
    """What became of a command's jobs."""

    finished: dict[Path, Job] = field(default_factory=dict)  # by run folder
    failed: dict[str, Failure] = field(default_factory=dict)  # by the words that tell the job from the others

    def raise_failures(self) -> None:
        if self.failed:
            heading = f"{len(self.failed)} failed, and {len(self.finished)} finished."
            lines = [f"  {name}: {failure.summary}" for name, failure in self.failed.items()]
            statuses = {failure.exit_status for failure in self.failed.values()}
            error = InputError if statuses == {InputError.exit_status} else HlvError
            raise error("\n".join([heading, *lines]))


def run_jobs(asked: Sequence[JobSettings]) -> Outcome:
    """Run these jobs, in this process or wherever their `launcher` says. Finished runs are skipped."""
    at_once, ensembles = in_turn(asked)
    jobs = _distinct(at_once)
    members = [_members(ensemble, list(jobs.values())) for ensemble in ensembles]
    results = _run_all(jobs, first=0)

    # A member that failed is left out of its ensembles, and is named by its own failure.
    averages = []
    for ensemble, folders in zip(ensembles, members, strict=True):
        finished = [str(folder) for folder in folders if folder in results.values()]
        if len(finished) > 1:
            averages.append(ensemble.with_words(stated("method.runs", finished)))
    later = _distinct(averages)
    results |= _run_all(later, first=len(jobs))

    outcome = Outcome()
    for job, result in results.items():
        if isinstance(result, Failure):
            outcome.failed[_own_words(job, list(results))] = result
        else:
            outcome.finished[result] = (jobs | later)[job]
    return outcome


def prepare(asked: JobSettings, config: settings.Config | None = None) -> Job:
    """The job with its data read and checked. `config` replaces its settings, as in a sweep's trial."""
    config = config or asked.config
    return Job.prepare(config, asked.composer.data(config), asked.config_dirs)


def in_turn(asked: Sequence[JobSettings]) -> tuple[list[JobSettings], list[JobSettings]]:
    """The jobs that can start at once, and the ensembles that must wait for them."""
    ensembles = [job for job in asked if settings.build(job.config, "method").kind.members]
    if len(ensembles) == len(asked):  # these average the runs of earlier commands
        return ensembles, []
    return [job for job in asked if job not in ensembles], ensembles


def attempt(job: Job | JobSettings, number: int) -> Path | Failure:
    """Run one job of several, and say how it went. It gives its run folder, or its failure."""
    try:
        ready = job if isinstance(job, Job) else prepare(job)
        note(f"Job {number + 1}: {ready.label}, on {ready.data.corpus.name}")
        run = ready.run()
        _say_score(run)
        return run.folder
    except Exception as error:
        failure = Failure.of(error)
        messages.print(f"  failed: {failure.message}", style="red")
        return failure
    finally:
        if not isinstance(job, Job) or job.spec:
            free_memory()


def _distinct(asked: Sequence[JobSettings]) -> dict[JobSettings, Job]:
    """Each job, prepared. Settings that a method ignores can make two jobs the same run: one is kept."""
    by_folder = {}
    for one in asked:
        job = prepare(one)
        by_folder[job.folder] = one, job
    return dict(by_folder.values())


def _run_all(jobs: dict[JobSettings, Job], first: int) -> dict[JobSettings, Path | Failure]:
    if any(map(needs_launcher, jobs)):
        return dict(zip(jobs, launch(list(jobs), first), strict=True))
    return {asked: attempt(job, number) for number, (asked, job) in enumerate(jobs.items(), first)}


def _members(ensemble: JobSettings, jobs: Sequence[Job]) -> list[Path]:
    """The run folders of those jobs that this ensemble averages."""
    config = ensemble.config
    method, data_hash = settings.build(config, "method"), ensemble.composer.data(config).corpus.hash
    members = [
        job.folder
        for job in jobs
        if job.data.corpus.hash == data_hash and method.accepts(job.method.name, job.method.kind)
    ]
    if len(members) < 2:
        of = f" of {listing(method.of)}" if method.of else ""
        raise InputError(
            f"method={method.name} averages two or more of this command's other runs{of}, and it has "
            f"{len(members)}. Add some, or average earlier runs with `hlv train method={method.name}` and "
            "the same `data` and `out`."
        )
    return members


def _own_words(job: JobSettings, jobs: Sequence[JobSettings]) -> str:
    """The words that tell this job from the others."""
    own = [word for word in job.words if not all(word in other.words for other in jobs)]
    return " ".join(word for word in own if not word.startswith("method.runs=")) or "the job"


def _say_score(run: Run) -> None:
    objective = run.config["objective"]
    split, title = ("test", "out-of-fold") if "folds" in run.record else ("dev", "dev")
    score = run.scores[f"{split}/{objective}"]
    epoch = f" at epoch {run.record['best_epoch']}" if "best_epoch" in run.record else ""
    note(f"  {title} {objective} {'undefined' if score is None else f'{score:.3f}'}{epoch}")
