"""The tables and the paragraph for a paper: their numbers, and that what they say is true of the runs."""

import itertools
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare
from simulated import Model, make_corpus, write_runs

import hlv
from hlv import cli
from hlv.analysis.across_sets import friedman
from hlv.jobs.report import examine
from hlv.jobs.sections import paper
from hlv.runs.tuning import Tuning

SKILLS = {"mv": 1.0, "sl": 2.0, "=mine": 3.0}
SEARCH = Tuning(
    study="s",
    trials=12,
    pruned=4,
    failed=0,
    studies=1,
    space={"lr": "1e-05 to 0.001, log scale"},
    sampler="TPESampler",
    pruner="MedianPruner",
    objectives=["brier"],
)


def corpus(name, items=60):
    return replace(make_corpus(items, groups=()), name=name)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three data sets, on each of which `=mine` was tuned to another rate. Only the first has jsd."""
    out = tmp_path_factory.mktemp("study")
    for place, name in enumerate(["first", "second", "third"]):
        data = corpus(name, 60 + place)
        for method, skill in (SKILLS | ({"jsd": 4.0} if name == "first" else {})).items():
            rate = 1e-4 * (place + 1) if method == "=mine" else 5e-5
            runs = write_runs(out, data, method, Model(skill, own_noise=0.2), 2, votes=False, lr=rate)
            if method == "=mine":
                SEARCH.save(runs[0].parent)
    assert cli.main(["report", str(out), "--scores", "brier,micro_f1"]) == 0
    return out


def cells(out, name):
    lines = (out / "report/report_files" / f"paper_{name}.md").read_text().splitlines()
    rows = [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    return rows[2:]


def test_the_table_has_each_methods_mean_and_deviation_over_seeds(study):
    table = pd.read_csv(study / "report/report_files/paper_scores.csv").set_index(["data", "method", "score"])
    assert len(table) == 10 * 2
    assert "'=mine" in table.index.levels[1]  # no formula for a spreadsheet
    seeds = [json.loads(path.read_text())["test/brier"] for path in study.glob("second/sl-*/*/scores.json")]
    row = table.loc["second", "sl", "brier"]
    assert [row["mean"], row["sd"]] == pytest.approx([np.mean(seeds), np.std(seeds, ddof=1)])
    assert row["low"] < min(seeds) < max(seeds) < row["high"]

    printed = {name: rest for name, *rest in cells(study, "scores")}
    mean, sd = map(float, printed["sl"][2].rstrip("†").split(" ± "))
    assert [mean, sd] == pytest.approx([row["mean"], row["sd"]], abs=5e-4)
    for column in zip(*printed.values(), strict=True):
        assert len({len(decimals) for decimals in re.findall(r"\.(\d+)", " ".join(column))}) == 1


def test_data_sets_with_different_methods_give_gaps_and_a_test_on_what_they_share(study):
    printed = {name: rest for name, *rest in cells(study, "scores")}
    assert printed["jsd"][2:] == ["–"] * 6
    brier, _ = json.loads((study / "report/report.json").read_text())["paper"]["across_data_sets"]
    assert brier["mean_ranks"] == {"mv": 3, "sl": 2, "=mine": 1}
    assert [brier["p"], brier["smallest_p"]] == pytest.approx([6 / 6**3] * 2)  # six orders, each thrice
    wins = {test["method"]: (test["wins"], test["losses"], test["p"]) for test in brier["against_baseline"]}
    assert wins == {"sl": (3, 0, 0.75), "=mine": (3, 0, 0.75), "jsd": (1, 0, 1)}


def test_each_methods_budget_and_space_are_stated_and_no_search_is_claimed_for_the_others(study):
    report = json.loads((study / "report/report.json").read_text())["paper"]
    budgets = {row["method"]: row["trials"] for row in report["tuning"]}
    assert budgets == {"mv": None, "sl": None, "jsd": None, "=mine": 12}
    assert ["", "lr", "1e-05 to 0.001, log scale", "0.0001", "0.0002", "0.0003"] in cells(study, "tuning")
    [tuned] = [sentence for sentence in report["method"].split(". ") if "12 trials" in sentence]
    assert [method for method in budgets if method in tuned] == ["=mine"]
    assert "jsd only on first." in report["method"] and "sl only" not in report["method"]


def test_a_table_too_wide_for_a_page_has_a_block_of_lines_for_each_score(study, tmp_path):
    def lines(scores):
        hlv.compare(study, out=tmp_path, scores=scores, spread="interval")
        table = (tmp_path / "report_files/paper_scores.tex").read_text()
        return table.partition("midrule\n")[2].partition("bottomrule")[0].count("\n")

    assert (lines(["brier"]), lines(["brier", "micro_f1"])) == (4, 8)  # of four methods


def test_a_run_that_an_earlier_release_tuned_is_not_called_untuned(tmp_path):
    tuned, other = (
        write_runs(tmp_path, corpus("old"), "sl", seeds=1, votes=False, lr=lr)[0] for lr in (0.03, 0.5)
    )
    for record in (tuned / "run.json", other / "run.json"):
        record.write_text(record.read_text().replace('"finished"', '"unknown"'))
    (folder := tmp_path / "studies/old-sl-encoder-0123abcd").mkdir(parents=True)
    (folder / "trials.csv").write_text("trial,state,lr,dev/brier\n0,complete,0.5,0.3\n1,complete,0.03,0.2\n")
    (folder / "best.yaml").write_text("- method=sl\n- lr=0.03\n")
    records = paper.sections(examine([tmp_path])[0])[-1].value["tuning"]
    assert {record["settings"]: record["trials"] for record in records} == {"lr=0.03": 2, "lr=0.5": None}


def test_the_paragraph_and_caption_claim_no_seed_noise_for_single_runs(tmp_path):
    for name, skill in SKILLS.items():
        write_runs(tmp_path, corpus("only"), name, Model(skill), 1, votes=False)
    [section] = paper.sections(examine([tmp_path])[0])
    said = section.value["method"] + section.tables[0].caption
    assert not re.search("over seeds|and seeds|seeds and|deviation|Friedman", said)
    assert not any("±" in cell.text for row in section.tables[0].rows for cell in row)


def test_two_samples_of_one_data_set_are_not_two_data_sets(tmp_path):
    for items, name in itertools.product((60, 70), ("mv", "sl")):
        write_runs(tmp_path, corpus("same", items), name, seeds=1, votes=False)
    assert paper.sections(examine([tmp_path])[0])[-1].value["across_data_sets"] == []


def test_intervals_can_take_the_deviations_place(study):
    in_view, section = paper.sections(examine([study / "third"])[0], ["brier"], "interval")
    for row, record in zip(in_view.overview.rows, section.value["scores"], strict=True):
        shown = [float(number) for number in re.findall(r"\d\.\d+", row[1].text)]
        assert shown == pytest.approx([record["mean"], record["low"], record["high"]], abs=5e-4)


def test_a_score_that_is_unknown_or_undefined_is_refused(study):
    for name, advice in (("breir", "'brier'"), ("wasserstein", "undefined")):
        with pytest.raises(hlv.InputError, match=advice):
            hlv.compare(study / "third", scores=name)


def test_friedmans_p_is_the_published_one_for_few_data_sets_and_chi_squareds_for_many():
    # Friedman (1937) tabulates three methods on four sets: rank sums 4, 9 and 11 have p = 0.042.
    assert friedman(np.array([[1, 1, 1, 1], [2, 2, 2, 3], [3, 3, 3, 2]])) == pytest.approx(0.042, abs=5e-4)
    ranks = np.random.default_rng(1).random((4, 60)).argsort(axis=0) + 1
    assert friedman(ranks) == pytest.approx(friedmanchisquare(*ranks).pvalue, abs=0.03)


def test_the_ilab_experiment_reports_its_papers_scores_then_and_later(project):
    words = ["data=table", f"data.path={project.folder / 'votes.csv'}", f"out={project.out}", "logger=none"]
    report = hlv.multirun("experiment=ilab", "method=majority,prior", *words)
    [later], _ = examine([project.out])
    assert report["studies"][0]["judge"] == later.judge == "cross_entropy"
    for cells in (report["paper"]["scores"], paper.sections([later])[-1].value["scores"]):
        assert [cell["score"] for cell in cells] == ["micro_f1"] * 2 + ["cross_entropy"] * 2


def test_a_file_that_is_no_report_is_not_replaced(study, tmp_path):
    (tmp_path / "report.html").write_text("my own notes")
    assert cli.main(["report", str(study), "--out", str(tmp_path)]) == 2
    assert (tmp_path / "report.html").read_text() == "my own notes"


def test_folds_alone_claim_no_search_and_an_ensemble_names_its_members(project):
    words = ["data=table", f"data.path={project.folder / 'votes.csv'}", f"out={project.out}", "logger=none"]
    for method in (["method=prior"], ["method=majority"], ["method=ensemble", "+method.of=[prior,majority]"]):
        hlv.train(*method, "folds=3", *words)
    section = paper.sections(examine([project.out])[0])[-1]
    assert "fold" not in section.tables[-1].caption
    assert all(fact in section.value["method"] for fact in ("run of prior", "run of majority", "on votes ("))
