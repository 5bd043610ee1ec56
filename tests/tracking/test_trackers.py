import threading

import pandas as pd
import pytest
import tiny
import wandb

from hlv.tracking import wandb_mirror
from hlv.tracking.dashboard import workspace
from hlv.training.distributed.sharing import gpus_of


def test_each_job_gets_a_run_with_all_that_the_dashboard_shows_and_nothing_private(project):
    votes = tiny.votes_frame()
    project.write(
        votes.assign(annotator="person-" + votes["annotator"], text="confidential " + votes["text"])
    )
    assert project.train("-m", "logger=wandb", "lr=0.01,0.02,1e30", "seed=0,1") == 1

    runs = project.wandb_runs()
    jobs, [summary] = ([run for run in runs if run["type"] == kind] for kind in ("train", "summary"))
    assert sorted((run["config"]["lr"], run["config"]["seed"], run["exit"], run["tags"]) for run in jobs) == [
        (0.01, 0, 0, []),
        (0.01, 1, 0, []),
        (0.02, 0, 0, []),
        (0.02, 1, 0, []),
        (1e30, 0, 1, ["failed"]),
        (1e30, 1, 1, ["failed"]),
    ]
    groups = {run["config"]["lr"]: run["group"] for run in jobs}
    assert sorted(run["group"] for run in jobs) == sorted(2 * [*set(groups.values())])
    first = next(run for run in jobs if (run["exit"], run["config"]["seed"]) == (0, 0))
    stored = next(run for run in project.runs() if first["group"].endswith(run.folder.parent.name))
    assert first["summary"]["test/fairness"] == stored.scores["test/fairness"]
    assert [row["epoch"] for row in first["history"] if "dev/fairness" in row] == [1, 2]
    curves = {name for row in first["history"] for name in row}
    assert "test/fairness_table" in curves
    assert "comparisons" in {name for row in summary["history"] for name in row}
    assert any(summary["folder"].rglob("*.png"))

    panels = [panel for section in workspace("team", "hlv").sections for panel in section.panels]
    assert len(panels) == 9
    for panel in panels:
        if type(panel).__name__ == "LinePlot":
            assert {panel.x, *panel.y} <= curves
            assert (panel.groupby, first["config"]["method"]["name"]) == ("method.name", "sl")
        else:
            metrics = (
                [column.metric for column in panel.columns]
                if hasattr(panel, "columns")
                else [panel.x, panel.y]
            )
            for metric in metrics:
                assert metric.name in first["config" if type(metric).__name__ == "Config" else "summary"]

    sent = [
        path for run in runs for path in [*run["folder"].glob("*.wandb"), *run["folder"].glob("files/**/*")]
    ]
    content = b"".join(path.read_bytes() for path in sent if path.is_file())
    assert not any(secret in content for secret in (b"confidential", b"person-", b"votes.csv"))


@pytest.mark.parametrize("fault", ["error", "hang"])
def test_training_ends_with_full_results_when_wandb_fails(project, monkeypatch, capsys, fault):
    released = threading.Event()

    def init(**_):
        if fault == "hang":
            released.wait()
        raise ConnectionError("no route")

    monkeypatch.setattr(wandb, "init", init)
    monkeypatch.setattr(wandb_mirror, "WAIT_SECONDS", 0.1)
    assert project.train("logger=wandb") == 0
    released.set()
    assert "W&B failed" in capsys.readouterr().err
    assert project.runs()[0].scores["test/soft_micro_f1"] > 0


def test_the_csv_logger_keeps_the_curves_in_the_run_folder(project):
    curves = pd.read_csv(project.job("logger=csv").run().folder / "logs" / "version_0" / "metrics.csv")
    assert curves["dev/soft_micro_f1"].count() == curves["train/loss"].count() == 2


def test_gpus_are_divided_between_jobs():
    assert [gpus_of(slot, 2, list("0123")) for slot in range(2)] == [["0", "1"], ["2", "3"]]
    assert [gpus_of(slot, 3, list("45")) for slot in range(3)] == [["4"], ["5"], ["4"]]
