import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import optuna
import pytest
from lightning.fabric.plugins.environments.lightning import find_free_network_port
from optuna.trial import TrialState
from project import wait_until

from hlv import cli
from hlv.jobs.train.job import Job
from hlv.jobs.tuning import budget

SWEEP = ("sweeps=lr_batch", "lr=tag(log,interval(1e-3,3e-2))")
ENDED = (TrialState.COMPLETE, TrialState.PRUNED)


def studies(project, storage=None):
    storage = storage or f"sqlite:///{project.out / 'optuna.db'}"
    return [
        optuna.load_study(study_name=name, storage=storage) for name in optuna.get_all_study_names(storage)
    ]


def ended(study):
    return study.get_trials(states=ENDED)


def test_each_method_gets_its_own_study_and_its_best_settings_on_every_seed(project, capsys):
    words = [*SWEEP, "method=mv,sl,prior", "seed=0,1", "hydra.sweeper.n_trials=3"]
    assert project.train(*words) == 0
    assert "report.html" in capsys.readouterr().out
    found = studies(project)
    assert [len(study.trials) for study in found] == [3, 3]
    runs = project.runs()
    assert sorted((run.record["method"], run.record["seed"]) for run in runs) == [
        (method, seed) for method in ("mv", "prior", "sl") for seed in (0, 1)
    ]
    for study, method in zip(found, ("mv", "sl"), strict=True):
        assert study.trials[0].params["batch_size"] == 16  # the model's suggestion
        assert study.direction == optuna.study.StudyDirection.MINIMIZE
        [run] = [run for run in runs if (run.record["method"], run.record["seed"]) == (method, 0)]
        assert study.best_params == {"lr": run.config["lr"], "batch_size": run.config["batch_size"]}
        assert study.best_value == pytest.approx(run.scores["dev/brier"], abs=1e-6)
        folder = project.out / "studies" / study.study_name
        assert {path.name for path in folder.iterdir()} == {
            "best.yaml",
            "trials.csv",
            "trials.png",
            "tuning.json",
        }
        assert cli.main(["train", str(folder / "best.yaml"), "seed=1"]) == 0
        assert "Already finished" in capsys.readouterr().err

    assert project.train(*words) == 0
    assert [len(study.trials) for study in studies(project)] == [3, 3]
    assert project.train(*SWEEP, "hydra.sweeper.n_trials=1", "objective=soft_micro_f1") == 0
    assert sorted(study.direction.name for study in studies(project)) == ["MAXIMIZE", "MINIMIZE", "MINIMIZE"]


def test_trials_never_look_at_test_and_all_failing_is_an_error(project, monkeypatch, capsys):
    judged, judge = [], Job.judge
    monkeypatch.setattr(
        Job, "judge", lambda job, model, split: judged.append(split) or judge(job, model, split)
    )
    assert project.train(*SWEEP, "hydra.sweeper.n_trials=2", "epochs=1") == 0
    assert judged == ["dev", "dev", "dev", "test"]
    assert project.train("sweeps=lr_batch", "lr=choice(1e30)", "hydra.sweeper.n_trials=2") == 1
    assert "No trial finished" in capsys.readouterr().err


def test_hopeless_trials_are_pruned_and_diverging_ones_recorded_here_and_in_wandb(project):
    words = ["sweeps=lr_batch", "lr=choice(0.01,1e-9,1e30)", "batch_size=8", "epochs=4", "logger=wandb"]
    sampler = ["hydra/sweeper/sampler=random", "hydra.sweeper.defaults_first=false"]
    sampler += ["hydra.sweeper.sampler.seed=5"]  # draws the three rates in the order above
    assert project.train(*words, *sampler, "hydra.sweeper.n_trials=3") == 0
    [study] = studies(project)
    states = [trial.state for trial in study.trials]
    assert states == [TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL]
    for trial in study.trials:
        assert ("diverged" in trial.user_attrs.get("failure", "")) == (trial.params["lr"] == 1e30)
        if trial.state == TrialState.PRUNED:
            assert trial.params == {"lr": 1e-9}
            assert trial.user_attrs["steps"] < study.best_trial.user_attrs["steps"]
    runs = [run for run in project.wandb_runs() if run["type"] == "trial"]
    marks = {
        TrialState.COMPLETE: ([], 0),
        TrialState.PRUNED: (["pruned"], 0),
        TrialState.FAIL: (["failed"], 1),
    }
    assert sorted((run["tags"], run["exit"]) for run in runs) == sorted(marks[state] for state in states)
    assert {run["group"] for run in runs} == {study.study_name}
    assert not any(name.startswith("test/") for run in runs for name in run["summary"])


def test_the_pareto_preset_leaves_its_front(project):
    assert project.train("sweeps=pareto", SWEEP[1], "hydra.sweeper.n_trials=5") == 0
    [study] = studies(project)
    values = [trial.values for trial in study.trials]
    front = [a for a in values if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in values)]
    assert len(list(project.out.rglob("front-*.yaml"))) == len(front)
    for run in project.runs():
        scores = [run.scores["dev/brier"], run.scores["dev/fairness"]]
        assert any(scores == pytest.approx(point, abs=1e-6) for point in front)


def test_ranges_take_the_type_of_their_setting(project):
    ranges = [
        "batch_size=interval(4,32)",
        "method.hidden=choice(8,16)",
        "method.crowd=choice('mean',votes)",
    ]
    assert project.train("-m", "method=multitask", *ranges, "hydra.sweeper.n_trials=2", "epochs=1") == 0
    space = studies(project)[0].trials[0].distributions
    assert space["batch_size"] == optuna.distributions.IntDistribution(4, 32)
    assert (space["method.hidden"].choices, space["method.crowd"].choices) == ((8, 16), ("mean", "votes"))


def test_the_paper_preset_searches_the_papers_ranges(project):
    assert project.train("sweeps=paper", "lr=DEFAULT", "hydra.sweeper.n_trials=1", "epochs=1") == 0
    space = studies(project)[0].trials[0].distributions
    assert space["lr"] == optuna.distributions.FloatDistribution(1e-7, 1e-3, log=True)
    assert space["batch_size"].choices == tuple(2**power for power in range(2, 12))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learning_rate=interval(0.1,0.2)", "unknown setting 'learning_rate'"),
        ("method.temperature=interval(0,2)", "greater than 0"),
        ("batch_size=tag(log,interval(0,8))", "not a range"),
        ("hydra.sweeper.n_trials=0", "n_trials"),
        ("hydra.sweeper.storage=nonsense", "storage"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_trial(project, capsys, words, message):
    assert project.train(*SWEEP, words) == 2
    assert message in capsys.readouterr().err
    assert not (project.out / "studies").exists()


def mid_trial(project, storage, pid, done):
    """Whether that process is running a trial, and at least `done` have ended."""
    try:
        [study] = studies(project, storage)
    except Exception:  # the tables are still being made
        return False
    trials = study.trials
    own = [
        t for t in trials if t.state == TrialState.RUNNING and t.params and t.user_attrs["worker"][1] == pid
    ]
    return sum(trial.state in ENDED for trial in trials) >= done and any(
        not t.intermediate_values for t in own
    )


def test_a_sweep_killed_at_three_of_six_runs_only_the_remainder(project):
    words = [*SWEEP, "hydra.sweeper.n_trials=6", "method=rel", "batch_size=1", "hydra.sweeper.pruner=null"]
    process = project.start(*words)
    wait_until(
        lambda: (project.out / "studies").exists() and mid_trial(project, None, process.pid, 3), process
    )
    process.kill()
    process.communicate()
    before = ended(studies(project)[0])
    assert project.train(*words) == 0
    [study] = studies(project)
    assert ended(study)[: len(before)] == before
    assert len({trial.params["lr"] for trial in ended(study)}) == len(ended(study)) == 6
    assert len(study.trials) == 7
    assert not list((project.out / "studies").rglob("*.ckpt"))


def test_a_silent_worker_on_another_machine_loses_its_place(monkeypatch):
    monkeypatch.setattr(budget, "SILENCE_SECONDS", 0.2)
    study = optuna.create_study(storage=(storage := optuna.storages.InMemoryStorage()))
    study.ask().set_user_attr("worker", ["elsewhere", 1, 0])
    for trial in budget.claims(study, storage, 2):
        study.tell(trial, 1.0)
    assert [trial.state.name for trial in study.trials] == ["FAIL", "COMPLETE", "COMPLETE"]


@pytest.fixture
def postgres():
    found = [shutil.which("pg_ctl"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))]
    if not (program := next(filter(None, found), None)):
        pytest.skip("PostgreSQL is not installed")
    port = find_free_network_port()
    with tempfile.TemporaryDirectory() as folder:
        owner = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            owner = {"user": pwd.getpwnam("nobody").pw_uid}
            os.chown(folder, owner["user"], -1)

        def control(*arguments):
            command = [program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **owner)

        control("initdb", "-o", "--auth=trust --username=hlv --no-sync --encoding=UTF8")
        control("start", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        yield f"postgresql+psycopg://hlv@127.0.0.1:{port}/postgres"
        control("stop", "-m", "immediate")


def test_two_workers_on_postgres_meet_the_budget_exactly_though_one_is_killed(project, postgres):
    words = [
        *SWEEP,
        "hydra.sweeper.n_trials=6",
        "method=rel",
        "batch_size=1",
        f"hydra.sweeper.storage='{postgres}'",
    ]
    victim, survivor = project.start(*words), project.start(*words)
    try:
        wait_until(
            lambda: (project.out / "studies").exists() and mid_trial(project, postgres, victim.pid, 1), victim
        )
    finally:
        victim.kill()
        victim.communicate()
        errors = survivor.communicate()[1]
    assert survivor.returncode == 0, errors
    [study] = studies(project, postgres)
    assert len(ended(study)) == 6
    assert [trial.user_attrs.get("abandoned") for trial in study.trials].count("its worker was killed") == 1
    assert len(project.runs()) == 1


def test_joblib_workers_share_a_study_and_the_frozen_cache(project):
    words = [
        "launcher=joblib",
        "hydra.sweeper.n_jobs=2",
        "hydra.sweeper.n_trials=5",
        "model.freeze=true",
        "seed=0,1",
    ]
    process = project.start(*SWEEP, *words, env=os.environ | {"HLV_CACHE_DIR": str(project.folder / "cache")})
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert len(ended(studies(project)[0])) == 5
    assert len(project.runs()) == 2
    assert len(list((project.folder / "cache").rglob("*.safetensors"))) == 3  # each split, once


def test_the_slurm_preset_runs_through_submitits_local_executor(project):
    local = ["launcher=slurm", "hydra/launcher=submitit_local", "hydra.launcher.gpus_per_node=0"]
    assert project.train(*SWEEP, *local, "hydra.sweeper.n_trials=2") == 0
    [study] = studies(project)
    assert [trial.user_attrs["worker"][1] != os.getpid() for trial in ended(study)] == [True, True]
    assert len(project.runs()) == 1
