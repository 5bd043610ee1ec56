import shutil

import numpy as np
import pytest
import tiny

import hlv

COLOURS, TEXTS = ["blue", "green", "red"], ["the rent is green", "red red"]


def test_an_ensemble_is_the_mean_of_the_runs_on_its_data_and_outlives_them(project):
    members = [project.job(*words).run() for words in (["seed=0"], ["calibrate=true"], ["method=svm"])]
    project.job("method=svm", "data.limit=9").run()
    run = project.job("method=ensemble").run()
    for split in ("dev", "test"):
        mean = np.mean([member.predictions(split).pred for member in members], axis=0)
        np.testing.assert_allclose(run.predictions(split).pred, mean, atol=1e-6)
    assert run.record["steps"] == 2 * 2 * 3  # two neural members, two epochs, 36 items in batches of 16
    assert project.job("method=ensemble").folder == run.folder

    mean = np.mean([hlv.predict(member.folder, TEXTS)[COLOURS] for member in members], axis=0)
    shutil.rmtree(members[0].folder)
    np.testing.assert_allclose(hlv.predict(run.folder, TEXTS)[COLOURS], mean, atol=1e-6)
    assert project.job("method=ensemble").folder != run.folder


def test_an_ensemble_of_annotator_models_gives_their_mean_view(project):
    project.write(tiny.votes_frame(multilabel=True))
    members = [project.job("method=multitask", "model.freeze=true", f"seed={seed}").run() for seed in (0, 1)]
    run = project.job("method=ensemble").run()
    views = [hlv.predict(one.folder, TEXTS, jury={"minority": 1})[COLOURS] for one in [run, *members]]
    np.testing.assert_allclose(views[0], (views[1] + views[2]) / 2, atol=1e-6)


def test_an_ensemble_needs_two_runs(project):
    for seed in (0, 1):
        with pytest.raises(hlv.InputError, match=f"two or more .* has {seed}"):
            project.job("method=ensemble")
        project.job("method=svm", f"seed={seed}").run()


def test_a_run_that_ignores_the_text_joins_only_when_named_alone_as_in_a_multirun(project):
    assert project.train("-m", "method=svm,ngrams,prior,ensemble") == 0
    [together] = [run for run in project.runs() if run.kind.members]
    assert project.job("method=ensemble").folder == together.folder
    assert not [name for name in together.record["members"] if name.startswith("prior")]
    named = project.job("method=ensemble", "+method.of=[svm,prior]").run()
    assert [name.partition("-")[0] for name in named.record["members"]] == ["prior", "svm"]


def test_an_ensemble_names_the_runs_it_leaves_out_and_has_one_seed(project, capsys):
    folders = [project.job("method=svm", f"seed={seed}").run().folder for seed in range(4)]
    shutil.rmtree(folders[0] / "model")
    (folders[1] / "run.json").unlink()
    assert project.train("-m", "method=ensemble", "seed=0,1,2") == 0
    errors = capsys.readouterr().err
    assert "has no model/ folder" in errors and "is unfinished" in errors
    [run] = [run for run in project.runs() if run.record["method"] == "ensemble"]
    assert [name.partition("/")[2] for name in run.record["members"]] == ["seed-2", "seed-3"]
    assert project.train("-m", "method=ensemble,ngrams") == 2
