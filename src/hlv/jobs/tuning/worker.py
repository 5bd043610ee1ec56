"""A worker of a study: ask, train, score on dev, tell. A trial never sees test and leaves no run folder."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from lightning import Callback, Trainer
from optuna.distributions import CategoricalDistribution, IntDistribution, json_to_distribution
from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import TrialState

from hlv.config.composer import JobSettings
from hlv.core.console import note
from hlv.core.errors import HlvError, InputError, as_user_error
from hlv.core.process import free_memory, only_errors_logged
from hlv.jobs.multirun.failures import Failure
from hlv.jobs.multirun.runner import prepare
from hlv.jobs.train.folds import of_fold
from hlv.jobs.tuning.budget import abandon, beating, claims, is_spent
from hlv.jobs.tuning.options import SweepOptions
from hlv.jobs.tuning.space import with_params
from hlv.scores.summary import summarise
from hlv.tracking.trackers import Subject


def study_folder(out: Path, name: str) -> Path:
    return out / "studies" / name


def work(asked: JobSettings, study_name: str) -> Failure | None:
    """Run trials of this job until its study's budget is spent."""
    out = Path(asked.composed.out).expanduser()
    try:
        with as_user_error(), only_errors_logged("optuna"):
            options = SweepOptions.of(asked.hydra.sweeper)
            storage, pruner = options.open_storage(out), options.make_pruner()
            study = optuna.load_study(study_name=study_name, storage=storage, pruner=pruner)
            worker = _Worker(study, storage, options, asked, study_folder(out, study.study_name))
            for trial in claims(study, storage, options.n_trials):
                worker.run(trial)
                free_memory()
    except Exception as error:
        return Failure.of(error)
    return None


class _Pruning(Callback):
    def __init__(self, trial: optuna.Trial, score: str) -> None:
        self.trial, self.score, self.steps = trial, score, 0
        self.verdict: str | None = None

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.steps = trainer.global_step

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        epoch, value = trainer.current_epoch + 1, module.dev_scores[self.score]
        if len(self.trial.study.directions) == 1 and value is not None:
            self.trial.report(value, epoch)
            if epoch != trainer.max_epochs and self.trial.should_prune():
                # An exception would leave any other ranks waiting for this one.
                self.verdict, trainer.should_stop = f"pruned after epoch {epoch}", True


@dataclass(frozen=True)
class _Worker:
    study: optuna.Study
    storage: optuna.storages.BaseStorage
    options: SweepOptions
    asked: JobSettings
    folder: Path

    def run(self, trial: optuna.Trial) -> None:
        study, names = self.study, self.study.user_attrs["objectives"]
        pruning = _Pruning(trial, names[0])
        values, state = None, TrialState.COMPLETE
        # Others take a worker that was paused for dead, and close its trial. It then just takes another.
        with suppress(UpdateFinishedTrialError), beating(trial):
            try:
                values = self._objectives(trial, names, pruning)
                outcome = ", ".join(f"{name} {value:.4f}" for name, value in zip(names, values, strict=True))
            except optuna.TrialPruned as pruned:
                state, outcome = TrialState.PRUNED, str(pruned)
            except (InputError, OSError, KeyboardInterrupt, SystemExit):  # no fault of these values
                abandon(study, self.storage, trial.number, "its worker stopped")
                raise
            except Exception as error:
                state, outcome = TrialState.FAIL, f"failed: {Failure.of(error).message}"
                trial.set_user_attr("failure", Failure.of(error).summary)
            trial.set_user_attr("steps", pruning.steps)
            study.tell(trial, values, state, skip_if_finished=True)
            spent = sum(map(is_spent, study.get_trials(deepcopy=False)))
            progress = f"{self._subject} {spent}/{self.options.n_trials}"
            note(f"  {progress}, trial {trial.number}: {shown(trial.params)}: {outcome}")

    @property
    def _subject(self) -> str:
        """What a progress line is about, as the lines of several studies follow or interleave each other."""
        composed, fold = self.asked.composed, self.study.user_attrs.get("fold")
        subject = f"{composed.method.name} on {composed.data.name}"
        return subject if fold is None else f"{subject}, fold {fold},"

    def _objectives(self, trial: optuna.Trial, names: list[str], pruning: _Pruning) -> list[float]:
        self.study.sampler = self.options.make_sampler(trial.number)
        space = self.study.user_attrs["space"]
        params = {key: _draw(trial, key, json_to_distribution(text)) for key, text in space.items()}
        job = prepare(self.asked, with_params(self.asked.composed, {**params, "seed": 0}))
        if job.data.corpus.folds:
            job = of_fold(job, self.study.user_attrs.get("fold"), dev=True)
        name, scratch = f"trial-{trial.number}", self.folder / ".scratch" / str(trial.number)
        subject = Subject(
            job.config, self.folder / name, name, self.study.study_name, "trial", job.data.synthetic
        )
        try:
            with job.tracking.open(subject) as logger:
                predictor, _ = job.train(scratch, logger, [pruning])
                if pruning.verdict:
                    job.tracking.tag(logger, "pruned")
                else:
                    scores = summarise("dev", job.judge(predictor, "dev"), job.weighting)
                    job.tracking.conclude(logger, job.data.corpus, scores)
                    if undefined := [name for name in names if scores[name] is None]:
                        raise HlvError(f"{undefined[0]} is undefined for this model's predictions.")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        if pruning.verdict:
            raise optuna.TrialPruned(pruning.verdict)
        return [float(scores[name] or 0) for name in names]


def _draw(trial: optuna.Trial, key: str, distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(key, distribution.choices)
    suggest: Any = trial.suggest_int if isinstance(distribution, IntDistribution) else trial.suggest_float
    return suggest(key, distribution.low, distribution.high, step=distribution.step, log=distribution.log)


def shown(params: dict[str, Any]) -> str:
    return " ".join(f"{key}={f'{v:.3g}' if isinstance(v, float) else v}" for key, v in params.items())
