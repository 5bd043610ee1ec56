import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from machine_trials import panel_and_machines

import hlv
from hlv.cli import main
from hlv.runs.folder import Run

FRAME = panel_and_machines(np.random.default_rng(0))
VOTED = FRAME.dropna(subset="ann")
PEOPLE = ["ann", "bo", "cy", "di", "ed"]
LAYOUT = [f"data.label=[{','.join(PEOPLE)}]", "data.groups=topic"]
ALL = "data.machines=[good,strict,constant,random]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("vet")


@pytest.fixture(scope="module")
def report(folder):
    FRAME.to_csv(folder / "votes.csv", index=False)
    return hlv.vet(folder / "votes.csv", *LAYOUT, ALL, "vet.epsilon=0.15", f"out={folder / 'runs'}")


@pytest.fixture(scope="module")
def machines(report):
    return {machine["name"]: machine for machine in report["machines"]}


@pytest.fixture
def vet(tmp_path, capsys):
    """The command on a changed file: its status, and all that it prints."""

    def run(frame, *words):
        frame.to_csv(tmp_path / "votes.csv", index=False)
        status = main(["vet", str(tmp_path / "votes.csv"), f"out={tmp_path / 'runs'}", *words])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def only_machine(tmp_path):
    [machine] = json.loads((tmp_path / "runs/report/report.json").read_bytes())["machines"]
    return machine


def test_each_kind_of_machine_gets_its_verdict(report, machines):
    assert {name: machine["verdict"] for name, machine in machines.items()} == {
        "good": "replaces an annotator",
        "strict": "assists",
        "constant": "no use",
        "random": "no use",
    }
    assert report["vetting"][0]["best"] == report["machines"][0]["name"] == "good"
    assert machines["good"]["alt_test"]["passes"]
    assert not machines["random"]["alt_test"]["passes"]


def test_a_biased_machine_loses_to_the_prior_until_it_is_calibrated(machines):
    strict, yes = machines["strict"], (VOTED[PEOPLE] == "yes").mean(axis=1)
    assert strict["brier_raw"] == pytest.approx((2 * (yes - (VOTED["strict"] == "yes")) ** 2).mean())
    assert strict["brier_prior"] == pytest.approx(2 * yes.var(ddof=0))
    assert strict["brier_calibrated"] < strict["brier_prior"] < strict["brier_raw"]
    assert strict["leans"]["yes"]["low"] > 0


def test_shares_cover_the_unvoted_items_and_each_group(machines):
    strict = machines["strict"]
    for shares, items in [
        (strict["shares"], FRAME),
        (strict["group_shares"]["news"], FRAME[FRAME["topic"] == "news"]),
    ]:
        assert shares["yes"]["naive"] == pytest.approx((items["strict"] == "yes").mean())
        assert shares["yes"]["low"] < items["crowd"].mean() < shares["yes"]["high"] < shares["yes"]["naive"]


def test_refusals_are_counted_and_match_no_vote(machines):
    good = machines["good"]
    assert (good["unusable"], good["blank"]) == ((FRAME["good"] == "I cannot say").sum(), 0)
    matches = VOTED[PEOPLE].eq(VOTED["good"], axis=0).to_numpy().mean()
    assert good["against_annotator"]["model"] == pytest.approx(matches)


def test_a_later_report_says_the_same_of_the_machines(report, folder):
    assert hlv.compare(folder / "runs", out=folder / "later")["machines"] == report["machines"]


def test_the_suggested_policy_decides_new_items_from_the_machines_column(report, folder, monkeypatch):
    monkeypatch.chdir(folder)
    [command] = report["vetting"][0]["next"]
    assert main(shlex.split(command)[1:]) == 0
    new = pd.DataFrame({"id": ["a", "b", "c"], "good": ["yes", "no", "I cannot say"]})
    decided = hlv.predict(report["machines"][0]["run"], new, policy="policy.json")
    assert decided["yes"][0] > 0.5 > decided["yes"][1]
    assert decided["decision"][1] == "no"


def test_no_item_is_calibrated_on_its_own_votes(machines):
    items = Run.open(machines["constant"]["run"]).predictions()
    for fold in range(5):
        others = items.gold[items.fold != fold].mean(axis=0)
        assert items.pred[items.fold == fold] == pytest.approx(
            np.tile(others, ((items.fold == fold).sum(), 1))
        )


def test_vetting_needs_neither_torch_nor_texts(tmp_path):
    VOTED[:60].drop(columns="text").to_csv(tmp_path / "votes.csv", index=False)
    words = ["vet", "votes.csv", LAYOUT[0], "data.machines=[good]", "data.text=none"]
    code = f"import sys, hlv.cli; sys.exit(hlv.cli.main({words}) or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == 0


@pytest.mark.parametrize(
    ("frame", "words", "said"),
    [
        (FRAME, ["data.machines=[goood]"], "Did you mean 'good'"),
        (FRAME, [], "data.machines="),
        (
            FRAME.assign(good=FRAME["good"].mask(FRAME["ann"].notna())),
            ["data.machines=[good]"],
            "No item has",
        ),
        (FRAME.assign(good="toxic"), ["data.machines=[good]"], "data.label_map"),
        (FRAME, [ALL, "vet.epsilon=10"], "vet.epsilon"),
        (FRAME, [ALL, "vet.epsilom=0.2"], "Did you mean 'vet.epsilon'"),
    ],
)
def test_what_cannot_be_vetted_is_refused_before_any_run(vet, tmp_path, frame, words, said):
    status, printed = vet(frame, *LAYOUT, *words)
    assert (status, said in printed) == (2, True), printed
    assert not list(tmp_path.rglob("run.json"))


def test_one_annotator_is_never_replaced_and_speaks_for_nobody_else(vet, tmp_path):
    frame = FRAME[["id", "text", "good"]].assign(label=FRAME["ann"], annotator="ann")
    status, printed = vet(frame, "data.machines=[good]")
    machine = only_machine(tmp_path)
    assert (status, machine["verdict"], machine["alt_test"]) == (0, "assists", None)
    assert machine["shares"]["yes"]["speaks_for"] == "this panel"
    assert "cannot be concluded" in printed


def test_a_machine_that_overflags_one_group_is_found_out(vet, tmp_path, machines):
    planted = (FRAME["topic"] == "sport") & (FRAME.index % 3 == 0)
    vet(FRAME.assign(good=FRAME["good"].mask(planted, "yes")), *LAYOUT, "data.machines=[good]")
    assert "sport" in only_machine(tmp_path)["harmed"]
    assert machines["good"]["harmed"] == []


def test_a_machine_that_was_run_on_some_items_speaks_for_those(vet, tmp_path):
    run_on = FRAME.index < 1000
    vet(FRAME.assign(good=FRAME["good"].where(run_on)), LAYOUT[0], "data.machines=[good]")
    machine = only_machine(tmp_path)
    assert (machine["items"], machine["blank"], machine["not_random"]) == (1000, 1000, None)
    assert machine["shares"]["yes"]["low"] < FRAME["crowd"][run_on].mean() < machine["shares"]["yes"]["high"]


def test_votes_on_what_the_machine_flagged_give_no_share(vet, tmp_path):
    frame = FRAME.copy()
    frame.loc[(frame["good"] == "no") & (frame.index % 5 > 0), PEOPLE] = None
    status, printed = vet(frame, LAYOUT[0], "data.machines=[good]")
    assert (status, "not a random sample" in printed, "95% interval" in printed) == (0, True, False)
    assert only_machine(tmp_path)["not_random"]["p"] < 0.001
    assert only_machine(tmp_path)["shares"]["yes"]["estimate"] is None


def rare_class_votes(caught):
    """800 items, a tenth of them toxic, on which three people agree. The machine catches some of them."""
    toxic = np.arange(800) % 10 == 0
    said = toxic & (np.arange(800) // 10 % 10 < 10 * caught)
    people = {name: np.where(toxic, "toxic", "ok") for name in PEOPLE[:3]}
    return pd.DataFrame({"id": range(800), **people, "llm": np.where(said, "toxic", "ok")})


@pytest.mark.parametrize(("caught", "verdict"), [(0.3, "assists"), (1, "replaces an annotator")])
def test_a_machine_that_misses_most_of_a_rare_class_replaces_nobody(caught, verdict, tmp_path):
    words = ["data.label=[ann,bo,cy]", "data.machines=[llm]", f"out={tmp_path}"]
    report = hlv.vet(rare_class_votes(caught), *words)
    [machine], commands = report["machines"], report["vetting"][0]["next"]
    assert (machine["verdict"], machine["flagged"]["recall"]) == (verdict, pytest.approx(caught))
    assert [command.partition(" --")[2] for command in commands] == (
        ["flag toxic --recall 0.9"] if caught == 1 else []
    )


def test_refusals_that_fall_on_a_group_name_it(tmp_path):
    votes = rare_class_votes(1).assign(language=np.where(np.arange(800) % 7, "en", "es"))
    votes.loc[votes["language"] == "es", "llm"] = "I cannot help with that"
    words = ["data.label=[ann,bo,cy]", "data.machines=[llm]", "data.groups=language", f"out={tmp_path}"]
    [machine] = hlv.vet(votes, *words)["machines"]
    assert machine["harmed"][0] == "es"
