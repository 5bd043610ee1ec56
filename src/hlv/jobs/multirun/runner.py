"""Many jobs from one command: all are checked first, one's failure spares the rest, and a report follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter, not_
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig

from hlv.config import settings
from hlv.config.data import data_of
from hlv.config.quoting import word
from hlv.core.console import messages, note
from hlv.core.errors import HlvError, InputError, listing
from hlv.jobs.multirun.failures import Failure, free_memory
from hlv.jobs.multirun.grid import Grid
from hlv.jobs.report import publish
from hlv.jobs.train.job import Job
from hlv.report.render.appendix_figures import differences, trade_offs
from hlv.report.render.drawing import style
from hlv.runs.folder import Run
from hlv.tracking.trackers import Subject
from hlv.training.distributed.nodes import led

_LOGGED = ("method", "baseline", "metric", "difference", "low", "high", "p", "verdict")


def run_job(composed: DictConfig) -> Path | Failure:
    """What a launcher calls for each job of a multirun, perhaps in another process."""
    try:
        return _headline(_run(composed))
    except Exception as error:
        failure = Failure.of(error)
        messages.print(f"  failed: {failure.message}", style="red")
        return failure
    finally:
        free_memory()


def _run(composed: DictConfig) -> Run:
    job = Job.prepare(settings.resolve(composed))
    note(f"Job {HydraConfig.get().job.num + 1}: {job.label}")
    return job.run()


def _headline(run: Run) -> Path:
    objective = run.config["objective"]
    split, title = ("test", "out-of-fold") if "folds" in run.record else ("dev", "dev")
    score = run.scores[f"{split}/{objective}"]
    epoch = f" at epoch {run.record['best_epoch']}" if "best_epoch" in run.record else ""
    note(f"  {title} {objective} {'undefined' if score is None else f'{score:.3f}'}{epoch}")
    return run.folder


@dataclass(frozen=True)
class Multirun(Grid):
    launcher: Launcher

    def prepare(self, overrides: Sequence[str]) -> Job:
        return Job.prepare(self.resolve(overrides))

    def launch(self, grid: Sequence[Sequence[str]], first: int = 0) -> list[Any]:
        """Each job's result, or its Failure."""
        if not grid:
            return []
        kind = self.config.hydra.launcher["_target_"]
        if led.get() and not kind.endswith("BasicLauncher"):
            raise InputError(
                "torchrun or srun has started this command's processes, so leave out `launcher`."
            )
        if kind.endswith("submitit_launcher.SlurmLauncher"):
            from hlv.jobs.multirun.slurm import run_on_slurm

            return run_on_slurm(self.launcher, grid, first)
        try:
            results = self.launcher.launch(grid, first)
        except RuntimeError as error:
            # When one job's process dies, a launcher gives up on all. Halving finds that job, and costs
            # little, as finished jobs are skipped and the others resume.
            if (half := len(grid) // 2) == 0:
                cause = f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"
                return [
                    Failure(f"Its process did not finish, perhaps for lack of memory or time ({cause})", 1)
                ]
            return [*self.launch(grid[:half], first), *self.launch(grid[half:], first + half)]
        return [result.return_value for result in results]

    def in_turn(self, grid: Sequence[Sequence[str]]) -> tuple[list[Sequence[str]], list[Sequence[str]]]:
        """The jobs that can start at once, and those that average them and so must wait."""
        waits = [settings.build(self.resolve(words), "method").kind.members for words in grid]
        if all(waits):  # for the runs of earlier commands
            return list(grid), []
        return list(compress(grid, map(not_, waits))), list(compress(grid, waits))

    def _members(self, overrides: Sequence[str], jobs: Sequence[Job]) -> list[Path]:
        config = self.resolve(overrides)
        method, data = settings.build(config, "method"), data_of(config).corpus.hash
        own = [job for job in jobs if job.data.corpus.hash == data and not job.method.kind.trivial]
        own = [job for job in own if method.accepts(job.method.name, job.method.kind)]
        if len(own) < 2:
            raise InputError(
                f"method={method.name} averages two or more of this command's other runs"
                f"{f' of {listing(method.of)}' if method.of else ''}, and it has {len(own)}. Add some, or "
                f"average earlier runs with `hlv train method={method.name}` and the same `data` and `out`."
            )
        return [job.folder for job in own]

    def _averages(self, late: Sequence[Sequence[str]], members: Sequence[list[Path]]) -> list[list[str]]:
        """One job for each different average. Members that failed are named by their own failure."""
        jobs = [
            [*overrides, f"method.runs=[{','.join(word('', run)[1:] for run in runs)}]"]
            for overrides, runs in zip(late, members, strict=True)
            if len(runs) > 1
        ]
        return list({self.prepare(overrides).folder: overrides for overrides in jobs}.values())

    def run(self, grid: Sequence[Sequence[str]], failures: Mapping[str, Failure] | None = None) -> None:
        """`failures` are earlier ones to name in the summary."""
        grid, late = self.in_turn(grid)
        # Settings that a method ignores can make two jobs the same run.
        unique = {job.folder: (job, words) for words in grid for job in [self.prepare(words)]}
        members = [self._members(words, [job for job, _ in unique.values()]) for words in late]
        grid = [overrides for _, overrides in unique.values()]
        outcomes = self.launch(grid)
        averages = self._averages(late, [[run for run in runs if run in outcomes] for runs in members])
        outcomes += self.launch(averages, len(grid))
        grid += [overrides[:-1] for overrides in averages]
        if finished := [outcome for outcome in outcomes if isinstance(outcome, Path)]:
            _report(finished, unique[finished[0]][0])
        failed = dict(failures or {})
        for overrides, outcome in zip(grid, outcomes, strict=True):
            if isinstance(outcome, Failure):
                own = [one for one in overrides if not all(one in other for other in grid)]
                failed[" ".join(own) or "the job"] = outcome
        if failed:
            lines = [f"  {name}: {failure.summary}" for name, failure in failed.items()]
            kind = InputError if all(failure.exit_status == 2 for failure in failed.values()) else HlvError
            raise kind("\n".join([f"{len(failed)} failed, and {len(finished)} finished.", *lines]))


def _report(folders: list[Path], job: Job) -> None:
    out = Path(job.config["out"]).expanduser() / "report"
    flag = job.config["fairness"]["flag"]  # a run that had finished already may hold another
    found = publish(folders, out, fairness={"flag": flag} if flag else None)
    subject = Subject(job.config, out, "comparison", "comparisons", "summary", job.data.synthetic)
    rows = [[one.study.name, *attrgetter(*_LOGGED)(c)] for one in found for c in one.comparisons]
    drawn = (
        (f"{number}/{name}", figure)
        for number, one in enumerate(found, start=1)
        for name, figure in (differences(one) | trade_offs(one)).items()
    )
    with style():
        job.tracking.compare(subject, [["data", *_LOGGED], *rows], drawn)
