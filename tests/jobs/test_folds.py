"""Cross-validation, through the real commands, on synthetic votes."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny
import yaml

import hlv
from hlv.config import settings
from hlv.config.data import data_of
from hlv.jobs.train import folds
from hlv.methods.constant import Prior

FROZEN = ("model.freeze=true", "folds=3")


def predictions(run, name="test"):
    return pd.read_parquet(run.folder / "predictions" / f"{name}.parquet")


def test_a_run_with_folds_predicts_each_item_once_and_keeps_a_model_of_all(project):
    run = project.job("method=prior", "folds=5").run()
    items, votes = predictions(run).set_index("id"), tiny.votes_frame()
    assert sorted(items.index) == sorted(set(votes["id"])) and not items["in_train"].any()
    assert items["fold"].value_counts().to_dict() == dict.fromkeys(range(5), 12)
    assert (run.record["folds"], run.record["items"]) == (5, {"test": 60})
    assert not any(name.startswith("dev/") for name in run.scores)
    assert sorted(path.name for path in (run.folder / "predictions").iterdir()) == [
        "test.parquet",
        "test_votes.parquet",
    ]
    assert len(predictions(run, "test_votes")) == len(votes)

    red = (votes["label"] == "red").groupby(votes["id"]).mean()
    for fold, own in items.groupby("fold"):
        np.testing.assert_allclose(own["pred:red"], red.drop(own.index).mean(), err_msg=f"fold {fold}")
    assert hlv.predict(run.folder, ["any"])["red"].item() == pytest.approx(red.mean())
    assert data_of(run.config).corpus.splits["test"].ids == items.index.tolist()


@pytest.mark.parametrize(
    "words",
    [
        ("method=sl", "patience=1", "calibrate=true", "epochs=4"),
        ("method=multitask", "keep_epoch=last"),
        ("method=ngrams", "calibrate=true"),
        ("method=dawid_skene", "model.freeze=false"),
    ],
    ids=lambda words: words[0],
)
def test_no_vote_of_a_fold_changes_what_is_predicted_for_it(project, words):
    words = ("folds=3", *words, *(["model.freeze=true"] * ("model.freeze=false" not in words)))
    before = predictions(project.job(*words).run())
    inside, votes = before["fold"] == 1, tiny.votes_frame()
    changed = votes["id"].isin(before["id"][inside])
    votes.loc[changed, "label"] = votes["label"].map({"red": "green", "green": "blue", "blue": "red"})
    project.write(votes)
    after = predictions(project.job(*words).run())
    np.testing.assert_array_equal(after["pred:red"][inside], before["pred:red"][inside])
    assert not np.allclose(after["pred:red"][~inside], before["pred:red"][~inside])


def memorable_votes(seed=0):
    """Labels that have nothing to do with the words, but are shared by a thread, and by copies of a text."""
    rng, rows = np.random.default_rng(seed), []
    for thread in range(40):
        label, words = rng.choice(["no", "yes"]), "".join(rng.choice(list("abcdefghijklmnop"), 12))
        for post in range(4):  # the last repeats the first, in a thread of its own
            text, cluster = f"{words} {post % 3}", f"t{thread}" + "x" * (post == 3)
            rows += [(f"{thread}-{post}", text, f"a{who}", label, cluster) for who in range(3)]
    return pd.DataFrame(rows, columns=["id", "text", "annotator", "label", "thread"])


def test_with_shuffled_labels_no_method_beats_the_prior(project):
    project.write(memorable_votes())
    common = (
        "data.groups=null",
        "data.annotator_groups=null",
        "data.label=label",
        "patience=2",
        "calibrate=true",
        "epochs=6",
    )

    def briers(*words):
        assert project.train("-m", *FROZEN, *common, "lr=0.3", *words) == 0
        return {run.record["method"]: run.scores["test/brier"] for run in project.runs()}

    methods = "method=prior,ngrams,svm,mv,sl,multitask"
    found = briers(methods, "data.cluster=thread")
    share = (memorable_votes()["label"] == "yes").mean()
    assert min(found.values()) > 0.95 * (prior := 2 * share * (1 - share))
    report = json.loads((project.out / "report" / "report.json").read_text())
    assert report["studies"][0]["summary"].get("pick") is None

    # The same votes do leak where nothing says that a thread's posts belong together.
    leaky = project.job(*FROZEN, *common, "method=ngrams").run()
    assert leaky.scores["test/brier"] < 0.6 * prior


def test_a_stopped_run_resumes_at_its_next_fold_with_the_same_result(project, monkeypatch, tmp_path):
    unbroken = project.job(*FROZEN, f"out={tmp_path / 'unbroken'}").run()
    predict, trained = folds._Outcome.save, []

    def stop_at_the_third(outcome, path):
        trained.append(path.stem)
        if len(trained) == 3:
            raise KeyboardInterrupt
        predict(outcome, path)

    monkeypatch.setattr(folds._Outcome, "save", stop_at_the_third)
    assert project.train(*FROZEN) == 130
    [first] = project.out.rglob("fold-0.npz")
    first.write_bytes(first.read_bytes()[:100])
    assert project.train(*FROZEN) == 0
    assert trained == ["fold-0", "fold-1", "fold-2", "fold-0", "fold-2"]
    pd.testing.assert_frame_equal(predictions(project.runs()[0]), predictions(unbroken))
    assert not list(project.out.rglob("checkpoint"))


def test_the_last_model_stops_at_the_folds_middle_epoch_and_all_share_one_wandb_run(project):
    run = project.job(*FROZEN, "epochs=5", "lr=3", "calibrate=true", "logger=wandb").run()
    chosen = pd.DataFrame(run.record["by_fold"])
    assert run.record["epochs"] == run.record["best_epoch"] == chosen["best_epoch"].median() < 5
    assert run.record["temperature"] == pytest.approx(chosen["temperature"].prod() ** (1 / 3))
    [logged] = project.wandb_runs()
    curves = {name for row in logged["history"] for name in row}
    assert {"fold-0/dev/brier", "fold-2/train/loss", "train/loss"} <= curves
    assert logged["summary"]["test/brier"] == pytest.approx(run.scores["test/brier"])


def test_an_ensemble_averages_what_its_members_predicted_out_of_fold(project, capsys):
    project.write(tiny.votes_frame(multilabel=True))
    members = [project.job(*FROZEN, f"method={name}").run() for name in ("ngrams", "multitask")]
    ensemble = project.job(*FROZEN, "method=ensemble").run()
    for name in ("test", "test_votes"):
        mean = sum(predictions(run, name)["pred:red"] for run in members) / 2
        np.testing.assert_allclose(predictions(ensemble, name)["pred:red"], mean)
    assert project.train(*FROZEN, "method=ensemble", "calibrate=true") == 0
    assert "no dev items to calibrate on" in capsys.readouterr().err and len(project.runs()) == 3


def test_scored_predictions_join_the_study_of_runs_with_the_same_folds(project):
    run = project.job("method=prior", "folds=3").run()
    guesses = pd.DataFrame({"id": predictions(run)["id"], "red": 0.2, "green": 0.3, "blue": 0.5})
    folder = hlv.score(guesses, *project.arguments("folds=3"), name="guess")
    scored = pd.read_parquet(folder / "predictions" / "test.parquet")
    assert scored["fold"].tolist() == predictions(run)["fold"].tolist()
    assert json.loads((folder / "run.json").read_text())["folds"] == 3


def test_a_sweep_chooses_each_folds_settings_without_that_folds_votes(project, tmp_path):
    def sweep(out):
        words = ("method=ngrams", "folds=2", "method.c=tag(log,interval(0.01,1000.0))", f"out={out}")
        assert project.train("-m", *words, "hydra.sweeper.n_trials=3") == 0
        [path] = out.rglob("run.json")
        trials = {file.parent.name[-6:]: pd.read_csv(file) for file in out.rglob("trials.csv")}
        return path.parent, trials

    folder, before = sweep(project.out)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    for fold, own in enumerate(config["fold_settings"]):
        trials = before[f"fold-{fold}"]
        assert own["method.c"] == pytest.approx(trials["method.c"][trials["dev/brier"].idxmin()])
    [best] = [file for file in project.out.rglob("best.yaml") if "-fold-" not in file.parent.name]
    assert settings.compose([str(best)])["fold_settings"] == config["fold_settings"]

    items, votes = pd.read_parquet(folder / "predictions" / "test.parquet"), tiny.votes_frame()
    inside = items["fold"] == 0
    project.write(votes.assign(label=votes["label"].mask(votes["id"].isin(items["id"][inside]), "red")))
    other, after = sweep(tmp_path / "other")
    pd.testing.assert_frame_equal(after["fold-0"], before["fold-0"])
    changed = pd.read_parquet(other / "predictions" / "test.parquet")
    np.testing.assert_array_equal(changed["pred:red"][inside], items["pred:red"][inside])


def test_an_average_waits_for_the_tuned_runs_of_its_own_command(project):
    project.job("method=ngrams", "method.c=99", "folds=2").run()  # an earlier run, which is no member
    words = ("method=blend,sl,ngrams", "sweeps=lr_batch", "hydra.sweeper.n_trials=1", "lr=DEFAULT")
    assert project.train("-m", *words, "folds=2", "model.freeze=true", "keep_epoch=last") == 0
    [blend] = [run for run in project.runs() if run.kind.members]
    own = [run for run in project.runs() if not run.kind.members and run.config["method"].get("c") != 99]
    assert [bool(run.config["fold_settings"]) for run in own] == [False, True]
    mean = sum(predictions(run)["pred:red"] for run in own) / 2
    np.testing.assert_allclose(predictions(blend)["pred:red"], mean)


def test_a_stack_blend_is_the_mean_of_sl_and_the_stack_alone(project):
    words = "folds=2", "model.freeze=true", "epochs=1"
    assert project.train("-m", "method=stack_blend,sl,stack,ngrams", *words) == 0
    red = {run.config["method"]["name"]: predictions(run)["pred:red"] for run in project.runs()}
    np.testing.assert_allclose(red["stack_blend"], (red["sl"] + red["stack"]) / 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["folds=61"], "has only 60 items. Set folds=60"),
        (["folds=5", "data.cluster=region", "data.groups=null"], "60 items in only 2 clusters"),
        (["folds=2", "data.cluster=region", "data.groups=null"], "none to choose by"),
        (["folds=1"], "folds=1 is not allowed"),
        (["folds=5", "data.shares=[6,2,2]"], "folds tests on every item"),
        (["data.shares=[6,2,2]"], "has splits of its own"),
        (["data.shares=[1,0,0]"], "data.shares=[1, 0, 0] is not allowed"),
        (["folds=3", "fold_settings=[{lr:1}]"], "for each of its `folds`"),
    ],
)
def test_folds_that_cannot_work_are_refused_before_training(project, capsys, words, message):
    assert project.train(*words) == 2
    assert message in capsys.readouterr().err
    assert not project.out.exists()


def test_a_class_with_one_item_is_named_before_training(project, capsys, monkeypatch):
    votes = tiny.votes_frame()
    project.write(votes.assign(label=votes["label"].mask(votes["id"] == "i7", "pink")))
    monkeypatch.setattr(Prior, "fit", None)
    project.job("method=prior", "folds=5")
    assert "'pink' (1 item) occur in one fold only" in capsys.readouterr().err


def test_a_benchmarks_splits_are_pooled_under_unique_ids(data_dir, capsys):
    pooled = hlv.load_votes("data=hs_brexit", "folds=5")
    assert "1,120 items in 5 folds, from all its splits" in capsys.readouterr().err
    apart = hlv.load_votes("data=hs_brexit")
    assert set(pooled["id"]) == set(apart["split"] + "/" + apart["id"]) and len(pooled) == len(apart)
