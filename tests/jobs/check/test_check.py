"""`hlv check` as users run it, on synthetic votes."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv import cli
from hlv.core.errors import InputError

COLUMNS = ["id", "comment", "annotator", "label", "region"]
NO_TRIAL = "check.retrain=false"


def batch(items=150, start=0, seed=0):
    """Each text names its colour, and ends in a number of its own."""
    votes = tiny.votes_frame(start + items, seed=seed)[4 * start :]
    return votes.rename(columns={"text": "comment"})[COLUMNS].reset_index(drop=True)


def in_new_words(votes):
    """The colours go by names that the model has never met."""
    words = {"red": "ruby", "green": "lime", "blue": "navy"}
    return votes.assign(comment=votes["comment"].replace(words, regex=True))


def train(folder, *settings):
    data = "data=table", f"data.path={folder}/votes.csv", "data.text=comment", "data.groups=region"
    return hlv.train(*data, "method=ngrams", f"out={folder}/runs", "logger=none", *settings)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    batch().to_csv(folder / "votes.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def run(home):
    return train(home, "folds=3")


@pytest.fixture(scope="module")
def policy(home, run):
    hlv.decide(run, flag="red", recall=0.8, out=home / "policy.json")
    return home / "policy.json"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def paste(command):
    assert cli.main(shlex.split(command)[1:]) == 0


def test_more_of_the_same_is_no_alarm(run, policy):
    new = batch(start=150, seed=1)
    new.to_csv("new.csv", index=False)
    assert cli.main(["check", str(run), "new.csv", "--policy", str(policy), "--strict"]) == 0
    found = json.loads(Path("check/check.json").read_bytes())
    assert (found["verdict"], found["drift"]["found"]) == ("working", False)
    assert found["model"]["verdict"] == "better" and found["model"]["against_report"]["verdict"] != "worse"
    assert found["policy"]["verdict"] != "broken" and set(found["policy"]["groups"]) == {"north", "south"}
    shares = pd.crosstab(new["id"], new["label"], normalize="index")
    prior = json.loads((run / "run.json").read_bytes())["prior"]
    assert found["model"]["brier_prior"] == pytest.approx(((shares - prior) ** 2).sum(axis=1).mean())
    assert {name: share["estimate"] for name, share in found["shares"].items()} == pytest.approx(
        shares.mean().to_dict()
    )
    assert found["sample"] is None and not any(one["harm"] for one in found["findings"])


def test_a_model_that_fell_to_chance_fails_and_the_printed_command_mends_it(run, policy, tmp_path):
    in_new_words(batch(start=150, seed=1)).to_csv("Jo's batch.csv", index=False)
    words = ["check", str(run), "Jo's batch.csv", "--policy", str(policy), "--out", "Jo's check"]
    assert cli.main([*words, "--strict"]) == 3
    found = json.loads(Path("Jo's check/check.json").read_bytes())
    assert (found["verdict"], found["policy"]["verdict"]) == ("failing", "broken")
    assert found["drift"]["found"] and found["drift"]["auc"] > 0.95
    assert {one["word"] for one in found["drift"]["new_words"]} == {"ruby", "lime", "navy"}
    assert found["model"]["verdict"] != "better"
    assert (
        found["retraining"]["verdict"] == "better"
        and found["retraining"]["deployed"] == found["model"]["brier"]
    )
    assert cli.main([*words, NO_TRIAL]) == 0

    [command] = found["retraining"]["commands"]
    paste(f"{command} out=again")
    [record] = (json.loads(path.read_bytes()) for path in (tmp_path / "again").rglob("run.json"))
    assert (record["method"], record["items"], record["folds"]) == ("ngrams", {"test": 300}, 3)


def test_retraining_is_judged_on_items_that_it_did_not_see(run):
    """With shuffled votes there is nothing to learn, and only a leak could beat the classes' shares."""
    new = batch(90, start=150, seed=1)
    new["comment"] = "entry " + new["id"] + new["id"].str[::-1]
    new["label"] = new["id"].map(
        dict(zip(new["id"], np.random.default_rng(0).choice(tiny.WORDS[:3], 360), strict=True))
    )
    tried = hlv.check(run, new)["retraining"]
    assert not tried["beats_new_shares"] and tried["retrained"] > 0.62


def test_without_votes_there_is_no_share_but_a_sample_whose_votes_give_one(run, policy):
    new = batch(600, start=150, seed=1)
    new = new[new["label"].eq("red").groupby(new["id"]).transform("any") | (new.index % 8 < 4)]
    texts = new.drop_duplicates("id")[["id", "comment"]]
    texts = texts.assign(comment="=" + texts["comment"])  # which a spreadsheet would run
    texts.to_csv("texts.csv", index=False)
    found = hlv.check(run, "texts.csv", "check.margin=0.1", NO_TRIAL, policy=policy)
    assert [found[key] for key in ("model", "policy", "shares", "findings", "retraining")] == [None] * 5
    assert found["verdict"] == "not enough evidence" and 0 < found["decisions"]["flag"]["now"] < 1

    sample = pd.read_csv("check/to_label.csv")
    assert len(sample) == 97 and sample["label"].isna().all()  # 1.96² × 0.25 / 0.1²
    assert sample["text"].str.startswith("'=").all()
    labelled = sample[["id", "text"]].merge(new[["id", "annotator", "label"]])
    labelled.to_csv("check/to_label.csv", index=False)
    paste(found["sample"]["command"])
    found = json.loads(Path("check/check.json").read_bytes())
    assert (found["items"]["new"], found["items"]["voted"]) == (len(texts), 97)
    red = found["shares"]["red"]
    assert red["low"] < new["label"].eq("red").mean() < red["high"]

    assert hlv.check(run, "texts.csv", "check.margin=0.1")["sample"]["file"] == "check/to_label-2.csv"
    assert pd.read_csv("check/to_label.csv").equals(labelled)


def test_votes_on_a_chosen_few_give_no_share(run):
    new = batch(300, start=150, seed=1)
    new.loc[~new["comment"].str.contains("red"), "label"] = ""
    found = hlv.check(run, new, NO_TRIAL)
    assert found["shares"] is None and found["sample"]["items"] == 300
    assert "no random sample" in found["warnings"][0] and found["items"]["voted"] == 100


def test_other_names_new_classes_and_training_texts_are_each_named(run, capsys):
    new = pd.concat([batch(10), batch(60, start=150, seed=1)], ignore_index=True)
    new.loc[:39, "comment"] = new["comment"][:40].str.upper()
    new.loc[100:102, "label"] = "<b>purple</b>"
    new = new.rename(columns={"comment": "body", "region": "area"})
    found = hlv.check(run, new.sample(frac=1, random_state=0), NO_TRIAL)
    assert found["items"] == {"new": 60, "voted": 60, "in_training": 10, "votes": 277, "foreign_votes": 3}
    said = capsys.readouterr().err
    assert "data.text=comment" in said and "purple" in said and len(found["warnings"]) == 2
    assert found["model"] == hlv.check(run, new[40:].query("label != '<b>purple</b>'"), NO_TRIAL)["model"]

    found = hlv.check(run, batch())
    assert found["items"]["new"] == 0 and found["model"] is None and found["drift"]["found"] is None


def test_a_renamed_class_is_no_failure(run):
    new = batch(start=150, seed=1).replace({"label": {"red": "crimson"}})
    found = hlv.check(run, new)
    assert (found["verdict"], found["shares"], found["sample"]) == ("not enough evidence", None, None)
    assert hlv.check(run, new, "data.label_map={crimson:red}", NO_TRIAL)["verdict"] == "working"


def test_a_fault_on_a_few_texts_reaches_the_headline(run):
    new = batch(400, start=150, seed=1)
    faulty = new["id"].isin(new["id"].unique()[:60:3])  # red ones
    new.loc[faulty, "comment"], new.loc[faulty, "label"] = "zebra " + new["comment"], "blue"
    found = hlv.check(run, new, NO_TRIAL, "data.groups={striped:[zebra]}")
    assert [one["slice"] for one in found["slices"]] == ["texts with 'zebra'"]
    without_groups = hlv.check(run, new[::-1], NO_TRIAL, "data.groups=none")
    for said, word in (found, "striped"), (without_groups, "1 slice"):
        assert said["verdict"] == "failing" or word in said["headline"]


def test_nested_texts_need_no_votes():
    votes = batch(60).groupby(["id", "comment"])["label"].agg(list).reset_index()
    rows = [
        {"id": id_, "item": {"asked": f"which is {id_}", "said": text}, "votes": cast}
        for id_, text, cast in votes.values
    ]
    Path("old.json").write_text(json.dumps(rows[:40]))
    Path("new.json").write_text(json.dumps([{"id": row["id"], "item": row["item"]} for row in rows[40:]]))
    data = "data=table", "data.path=old.json", "data.text=[item.asked,item.said]"
    found = hlv.check(hlv.train(*data, "method=prior", "folds=2", "logger=none"), "new.json")
    assert (found["items"]["new"], found["items"]["voted"]) == (20, 0)


def test_lists_and_lines_are_texts_too(run):
    texts = in_new_words(batch(30, start=150))["comment"].unique().tolist()
    Path("new.txt").write_text("\n".join(texts))
    assert hlv.check(run, texts)["drift"] == hlv.check(run, "new.txt")["drift"]
    assert hlv.check(run, texts)["drift"]["found"]


def test_a_run_whose_data_is_gone_is_still_judged_and_moved_data_is_found(tmp_path, capsys):
    batch().to_csv("votes.csv", index=False)
    run, new = train(tmp_path), in_new_words(batch(90, start=150, seed=1))
    shutil.move("votes.csv", "moved.csv")
    found = hlv.check(run, new)
    assert "data.path=FILE" in capsys.readouterr().err
    assert found["verdict"] == "failing" and found["shares"] and found["retraining"]["verdict"] is None
    assert found["drift"]["compared"] == "predictions"
    found = hlv.check(run, new, "data.path=moved.csv")
    assert found["drift"]["compared"] == "texts" and found["retraining"]["verdict"] == "better"


def test_a_file_that_has_grown_since_training_is_checked_on_its_new_items(tmp_path):
    batch().to_csv("votes.csv", index=False)
    run = train(tmp_path, "folds=2")
    pd.concat([batch(), in_new_words(batch(60, start=150))]).to_csv("votes.csv", index=False)
    found = hlv.check(run, "votes.csv", NO_TRIAL)
    assert (found["items"]["in_training"], found["items"]["voted"], found["verdict"]) == (150, 60, "failing")
    assert len(hlv.load_votes("data=table", "data.path=check/all_votes.parquet")) == 210 * 4


def test_an_ensemble_is_retrained_through_its_members(tmp_path):
    batch().to_csv("votes.csv", index=False)
    train(tmp_path, "folds=2"), train(tmp_path, "folds=2", "method.c=3")
    found = hlv.check(train(tmp_path, "folds=2", "method=ensemble"), in_new_words(batch(60, start=150)))
    assert found["retraining"]["verdict"] == "better"
    for command in found["retraining"]["commands"]:
        paste(command)
    [record] = (json.loads(path.read_bytes()) for path in Path("retrained").glob("*/ensemble*/*/run.json"))
    assert len(record["members"]) == 2 and record["items"] == {"test": 210}


def test_the_page_shows_users_names_as_text(run):
    new = batch(90, start=150).assign(region=["<script>x</script>"] * 180 + ["south"] * 180)
    new.loc[:179, "label"] = "red"
    assert hlv.check(run, new, NO_TRIAL)["findings"]
    page = Path("check/check.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page and new["comment"][0] not in page


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (["check.margn=0.1"], "check.margin"),
        (["check.margin=5"], "check.margin"),
        (["method=mv"], "cannot be set"),
        (["data.text=coment"], "comment"),
        (["data.text=[comment,region]"], "trained on texts"),
        (["data.classes=[a,b]"], "label_map"),
        (["data.path=gone.csv"], "gone.csv"),
    ],
)
def test_mistakes_are_named(run, settings, said):
    with pytest.raises(InputError, match=said):
        hlv.check(run, batch(30, start=150), *settings)
    assert not Path("check").exists()


def test_nothing_of_the_users_is_replaced(run):
    Path("check").mkdir()
    Path("check/check.json").write_text("[1]")
    for out in ("check", "check/check.json", run / "check"):
        with pytest.raises(InputError):
            hlv.check(run, batch(30, start=150), out=out)
    assert Path("check/check.json").read_text() == "[1]"


def test_the_second_batch_of_dices_is_a_failure(data_dir, tmp_path):
    data = "data=table", f"data.path={data_dir}/dices/dices_990.json"
    run = hlv.train(*data, "method=ngrams", "logger=none")
    found = hlv.check(run, data_dir / "dices/dices_350_crowdsourced.json", NO_TRIAL)
    assert found["verdict"] == "failing" and found["drift"]["found"] and found["model"]["verdict"] != "better"


@pytest.mark.parametrize(
    "name", ["new.csv", "new.tsv", "new.jsonl", "new.parquet", "new.txt", "frame", "wide"]
)
def test_a_large_source_is_read_in_blocks_with_the_same_result(run, name, monkeypatch):
    new = batch(120, start=150, seed=1).sample(frac=1, random_state=0)  # an item's votes are far apart
    new.loc[new["id"].str.endswith("3"), "label"] = ""
    source = new if name == "frame" else Path(name)
    if name == "new.txt":
        source.write_text("\n".join(new["comment"].unique()))
    else:
        new["comment"] = new["comment"].str.replace("rent ", 'rent, "late"\n😡 ')
    if name == "wide":
        source = new.pivot(index="comment", columns="annotator", values="label").reset_index()
    new.to_csv("new.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    new.to_csv("new.tsv", index=False, sep="\t")
    new.to_json("new.jsonl", orient="records", lines=True)
    new.to_parquet("new.parquet")

    def checked():
        found = hlv.check(run, source, NO_TRIAL, "data.groups={renting:[rent]}")
        return [found[key] for key in ("items", "drift", "model", "shares", "findings")]

    whole = checked()
    for limit, value in {
        "_LARGE_BYTES": 0,
        "_LARGE_ROWS": 0,
        "_BLOCK_CHARACTERS": 3000,
        "_BLOCK_ROWS": 50,
    }.items():
        monkeypatch.setattr(f"hlv.reading.large_files.{limit}", value)
    monkeypatch.setattr("hlv.jobs.check.reading.text_fields", None)  # which only a whole reading calls
    assert json.loads(json.dumps(checked()), parse_float=lambda text: pytest.approx(float(text))) == whole
