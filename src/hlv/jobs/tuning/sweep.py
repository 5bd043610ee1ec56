"""A sweep: a study for each variant, then each one's best settings on every seed, then the report.

With folds, each fold has a study of its own, which never sees its items; one more tunes the saved model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import optuna
from optuna.distributions import distribution_to_json
from optuna.trial import TrialState

from hlv.config import old_default
from hlv.config.composer import JobSettings
from hlv.config.moved import from_here
from hlv.core.console import note
from hlv.core.errors import InputError, suggest
from hlv.core.hashing import digest
from hlv.core.process import only_errors_logged
from hlv.jobs.multirun.failures import Failure
from hlv.jobs.multirun.launchers import launch, needs_launcher
from hlv.jobs.multirun.runner import Outcome, in_turn, prepare, run_jobs
from hlv.jobs.train.folds import of_fold
from hlv.jobs.train.job import Job
from hlv.jobs.tuning.budget import is_spent
from hlv.jobs.tuning.options import SweepOptions
from hlv.jobs.tuning.results import Params, conclude
from hlv.jobs.tuning.space import (
    Space,
    allows,
    as_overrides,
    extremes,
    in_words,
    parse_space,
    suited,
    with_params,
)
from hlv.jobs.tuning.worker import study_folder, work
from hlv.runs.identity import flatten, model_label, slug, variant_id, variant_settings
from hlv.runs.tuning import Tuning
from hlv.scores.summary import MEANINGS


@dataclass
class _StudyPlan:
    """One variant's study, and the jobs (one for each seed) that wait for its result."""

    name: str
    job: Job
    options: SweepOptions
    space: Space
    jobs: list[JobSettings] = field(default_factory=list)

    @property
    def out(self) -> Path:
        return Path(self.job.config["out"]).expanduser()

    @property
    def objectives(self) -> list[str]:
        return [self.job.config["objective"], *(["fairness"] if self.options.fairness else [])]

    @property
    def studies(self) -> dict[str, int | None]:
        """Each study's name, and the fold that it leaves out. The saved model's comes last."""
        folds = range(self.job.config["folds"] or 0)
        return {f"{self.name}-fold-{fold}": fold for fold in folds} | {self.name: None} if self.space else {}

    def open(self, study_name: str) -> optuna.Study:
        storage = self.options.open_storage(self.out)
        if old := old_default.as_it_was(self.job.config):
            name = _name(replace(self.job, config=old), self.options, self.space)
            if name in optuna.get_all_study_names(storage):
                old_default.mention(self.job.config["out"])
        study = optuna.create_study(
            storage=storage,
            study_name=study_name,
            directions=[
                "maximize" if MEANINGS[name].higher_is_better else "minimize" for name in self.objectives
            ],
            load_if_exists=True,
        )
        if "space" not in study.user_attrs:
            if self.options.defaults_first:
                current = flatten(self.job.config)
                usual = {key: current[key] for key, span in self.space.items() if allows(span, current[key])}
                study.enqueue_trial(usual, skip_if_exists=True)
            study.set_user_attr("fold", self.studies[study_name])
            study.set_user_attr("objectives", [f"dev/{name}" for name in self.objectives])
            study.set_user_attr("space", {key: distribution_to_json(d) for key, d in self.space.items()})
        return study


def sweep(asked: Sequence[JobSettings], ranges: dict[str, str]) -> Outcome:
    """`ranges` are those of the command's own words, by setting. A sweep's YAML file may add more."""
    jobs, ensembles = in_turn(asked)
    final: list[JobSettings] = []
    searches: dict[Path, Tuning] = {}  # by the folders of the study and of the variants that it chose
    with only_errors_logged("optuna"):
        plans = _plans(jobs, ranges)
        studies = {name: plan.open(name) for plan in plans for name in plan.studies}
        failures = _search(plans)
        final += [job for plan in plans if not plan.space for job in plan.jobs]
        for plan in plans:
            if plan.space and not any(f"study {name}" in failures for name in plan.studies):
                tuned = _tuned_jobs(plan, studies, failures)
                if chosen := [*map(prepare, tuned)]:
                    folders = [study_folder(plan.out, plan.name), *(job.folder.parent for job in chosen)]
                    searches |= dict.fromkeys(folders, _record(plan, studies, chosen))
                final += tuned
    if not failures:
        final += ensembles
    for folder, search in searches.items():
        search.save(folder)
    outcome = run_jobs(final)
    return replace(outcome, failed=failures | outcome.failed)


def _search(plans: Sequence[_StudyPlan]) -> dict[str, Failure]:
    """Spend each study's budget of trials. Returns the studies that could not."""
    workers = [
        (name, plan.jobs[0]) for plan in plans for name in plan.studies for _ in range(plan.options.n_jobs)
    ]
    if any(needs_launcher(job) for _, job in workers):
        outcomes = launch([job.with_words(f"hydra.sweeper._study='{name}'") for name, job in workers])
    else:
        outcomes = [work(job, name) for name, job in workers]
    return {f"study {name}": failure for (name, _), failure in zip(workers, outcomes, strict=True) if failure}


def _tuned_jobs(
    plan: _StudyPlan, studies: dict[str, optuna.Study], failures: dict[str, Failure]
) -> list[JobSettings]:
    """The plan's jobs with the settings that its studies chose. A study without any joins `failures`."""
    first = plan.jobs[0]
    words = [
        word
        for word in first.words
        if not word.lstrip("+~").startswith(("seed=", "sweeps=", "launcher=", "hydra"))
    ]
    words += [f"--config-dir={from_here(folder)}" for folder in first.config_dirs]
    by_fold: list[list[Params]] = []
    for name, fold in plan.studies.items():
        completed = partial(_with_folds, plan, by_fold if fold is None else [])
        if not (chosen := conclude(studies[name], study_folder(plan.out, name), words, completed)):
            failures[f"study {name}"] = Failure("No trial finished. See trials.csv in its folder.", 1)
            return []
        by_fold.append(chosen)
    return [job.with_words(*as_overrides(params)) for params in chosen for job in plan.jobs]


def _record(plan: _StudyPlan, studies: dict[str, optuna.Study], chosen: Sequence[Job]) -> Tuning:
    """What a paper should say of this search. `chosen` are the jobs with the settings that it chose."""
    spent = [[*filter(is_spent, studies[name].get_trials(deepcopy=False))] for name in plan.studies]
    states = [trial.state for trials in spent for trial in trials]
    sampler, pruner = plan.options.sampler, plan.options.pruner
    trials = max(map(len, spent))
    # Such a sampler draws at random until it has seen that many trials.
    stayed_random = trials <= sampler.get("n_startup_trials", 0)
    return Tuning(
        study=plan.name,
        trials=trials,
        pruned=states.count(TrialState.PRUNED),
        failed=states.count(TrialState.FAIL),
        studies=len(spent),
        space={key: in_words(distribution) for key, distribution in plan.space.items()},
        sampler="RandomSampler" if stayed_random else sampler["_target_"].rpartition(".")[2],
        pruner=pruner["_target_"].rpartition(".")[2] if pruner else None,
        objectives=plan.objectives,
        variants=[*dict.fromkeys(variant_id(job.config, job.data.corpus.hash) for job in chosen)],
    )


def _with_folds(plan: _StudyPlan, by_fold: list[list[Params]], params: Params, place: float) -> Params:
    """The saved model's settings, with `fold_settings`: what each fold's own study chose.

    `place` says where `params` lie along the Pareto front, from 0 to 1, and each fold's choice is taken from
    the same place on its own front. A suggested setting that changes with that choice is included.
    """
    if not by_fold:
        return params
    composed, fold_settings = plan.jobs[0].composed, []
    usual = flatten(with_params(composed, params))
    for front in by_fold:
        tuned = flatten(with_params(composed, front[round(place * (len(front) - 1))]))
        changed = [
            key for key in flatten(plan.job.config) if key in params or tuned.get(key) != usual.get(key)
        ]
        fold_settings.append({key: tuned[key] for key in changed})
    return params | {"fold_settings": fold_settings}


def _plans(jobs: Sequence[JobSettings], ranges: dict[str, str]) -> list[_StudyPlan]:
    fixed = {argument.partition("=")[0].lstrip("+") for argument in jobs[0].words}
    plans: dict[str, _StudyPlan] = {}
    known: set[str] = set()
    for asked in jobs:
        composed = asked.composed
        options, job = SweepOptions.of(composed.hydra.sweeper), prepare(asked)
        wanted = parse_space({key: v for key, v in options.params.items() if key not in fixed} | ranges)
        known |= set(flatten(with_params(composed, {})))
        # A setting that this method lacks, such as lr for an SVM, is not searched for it.
        current = flatten(job.config)
        space = {key: suited(span, current[key]) for key, span in wanted.items() if key in current}
        name = _name(job, options, space)
        if name not in plans:
            folds = [*range(job.config["folds"]), None] if job.config["folds"] and space else []
            trials = [of_fold(job, fold, dev=True) for fold in folds] if job.config["folds"] else [job]
            if options.fairness and not all(one.data.corpus.measurable_groups("dev") for one in trials):
                raise InputError("A sweep on fairness needs a group with dev items inside and outside it.")
            for key, distribution in space.items():
                for value in extremes(distribution):
                    prepare(asked, with_params(composed, {key: value}))
            plans[name] = _StudyPlan(name, job, options, space)
            if not space:
                note(f"{job.method.name} has none of the searched settings, so it is run as it is.")
        plans[name].jobs.append(asked)
    if not wanted:
        raise InputError(
            "There is nothing to search. Add sweeps=lr_batch, or a range: 'lr=interval(1e-5,1e-4)'"
        )
    for key in wanted.keys() - known:
        raise InputError(f"The sweep names the unknown setting {key!r}. {suggest(key, sorted(known))}")
    return list(plans.values())


def _name(job: Job, options: SweepOptions, space: Space) -> str:
    """The study's name, which hashes its set-up. A larger budget, or more seeds, continues the same study."""
    unsearched = {key: value for key, value in variant_settings(job.config).items() if key not in space}
    ranges = {key: distribution_to_json(distribution) for key, distribution in space.items()}
    search = [ranges, options.sampler, options.pruner, options.fairness, options.defaults_first]
    corpus = job.data.corpus
    parts = [options.study_name, corpus.name, job.method.name, model_label(job.config)]
    return slug("-".join([*filter(None, parts), digest([unsearched, corpus.hash, search], 8)]))
