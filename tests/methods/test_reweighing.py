import json
import shlex

import numpy as np
import pandas as pd
import pytest
from tiny import corpus_from_frame

import hlv
from hlv import cli
from hlv.methods.reweighing import reweighed
from hlv.runs.folder import Run

TRAINED = ["mv", "rel", "sl", "jsd", "smf1", "sl_mv", "loss_aggregation", "multitask", "ngrams"]


def skewed_votes(items=1500):
    """Synthetic: 80% of texts about the north are bad, against 30% of the others. Half give no other clue."""
    rng = np.random.default_rng(0)
    north = rng.random(items) < 0.3
    bad = rng.random(items) < np.where(north, 0.8, 0.3)
    clues = np.where(rng.random(items) < 0.5, np.where(bad, "red", "green"), "the")
    texts = [
        f"{'court' if n else 'job'} {clue} {i}" for i, (n, clue) in enumerate(zip(north, clues, strict=True))
    ]
    frame = pd.DataFrame(
        {"text": texts, "label": np.where(bad, "bad", "fine"), "region": np.where(north, "north", "none")}
    )
    frame["split"] = np.resize(["train", "train", "dev", "test", "test"], items)
    return pd.concat([frame.assign(annotator=who, team="day") for who in "abcde"])


def test_an_item_weighs_its_classs_overall_rate_over_that_in_its_group_and_never_less():
    corpus = corpus_from_frame(votes := skewed_votes(6000), groups="region")
    train = reweighed(corpus, 1).train
    north, fine = train.membership[:, 0] == 1, train.hard[:, 1] == 1
    rates = (votes.query("split == 'train'")["label"] == "fine").groupby(
        votes.query("split == 'train'")["region"] == "north"
    )
    relative = train.weight / train.weight.min()
    assert relative[north & fine] == pytest.approx(fine.mean() / rates.mean()[True], rel=0.03)
    assert relative[north & ~fine] == pytest.approx(1)


@pytest.mark.parametrize("method", TRAINED)
def test_every_method_that_takes_weights_heeds_them(project, method):
    project.write(skewed_votes(300))
    jobs = [project.job(f"method={method}", "model.freeze=true", "epochs=1", f"reweigh={r}") for r in (0, 1)]
    plain, weighed = (
        job.judge(job.train(project.out / str(i), None)[0], "dev").pred for i, job in enumerate(jobs)
    )
    assert abs(plain - weighed).max() > 1e-4


def test_the_command_that_a_finding_suggests_runs_as_pasted_and_narrows_the_gap(project):
    project.write(skewed_votes())
    run = project.job("method=ngrams", "method.c=1", f"out={project.folder}/Jo's runs").run().folder
    before = hlv.compare(run.parents[2], fairness={"flag": ["bad"]})
    [command] = [
        step["command"] for step in before["studies"][0]["summary"]["next"] if "reweigh" in step["command"]
    ]
    assert cli.main(shlex.split(command)[1:]) == 0
    after = json.loads((run.parents[2] / "report" / "report.json").read_text())
    assert len(list(run.parents[1].glob("*/seed-0"))) == 3  # the first of them is the run itself
    suspicion = {}
    for own in map(Run.open, run.parents[1].glob("*/seed-0")):
        items = own.predictions()
        flagged = items.pred[(items.hard[:, 1] == 1) & (items.membership[:, 0] == 1), 0]
        suspicion[own.config["reweigh"]] = np.median(flagged[flagged > 0.4])  # of those with no clue
    # Fine texts are 20% of the north's and 55% of all, so they come to weigh 0.55 against 0.8.
    assert [suspicion[0], suspicion[1]] == pytest.approx([0.8, 0.8 / (0.8 + 0.55)], abs=0.08)
    assert after["studies"][0]["fairness_settings"]["flag"] == ["bad"]


def test_a_run_folder_stands_for_its_settings(project):
    words = [
        "model=olmo",
        "model.pooling=first",
        "model.lora.targets=[query]",
        "fairness.class_weights={red:1,green:2,blue:3}",
        "+trainer.limit_train_batches=1",
        "method=rel",
        "epochs=1",
    ]
    run = project.job(*words).run().folder
    assert hlv.train(str(run)) == run


def test_reweighing_without_groups_is_refused(project, capsys):
    assert project.train("reweigh=1", "data.groups=none") == 2
    assert "reweigh needs a group" in capsys.readouterr().err
