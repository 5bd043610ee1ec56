"""`hlv review` as users run it, on synthetic votes with planted faults."""

import json
import shutil
import zlib
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv import cli
from hlv.core.errors import InputError

LISTS = ["annotators", "errors", "findings", "items", "next", "slices"]
FILES = sorted(["label_studio.json", "label_studio.xml", *(f"{name}.csv" for name in LISTS)])
FORMULA = "=1+1 red red red"
SETTINGS = ("data.annotator_groups=team", "data.groups=none")


def planted():
    """a0 calls green blue, a6 and a7 vote at random, i0 has a wrong label, and two items have no vote."""
    votes = tiny.votes_frame(items=150, annotators=8)
    careless = votes["annotator"].isin(["a6", "a7"])
    votes.loc[careless, "label"] = np.random.default_rng(0).choice(tiny.WORDS[:3], careless.sum())
    votes.loc[careless, "team"] = "night"
    votes.loc[votes["id"] == "i0", ["label", "text"]] = "green", FORMULA
    blank = votes[:2].assign(id=["u1", "u2"], text=["green blue unseen", "red red red unseen"], label="")
    return pd.concat([votes, blank], ignore_index=True)


def train(folder, *settings, votes=None):
    return hlv.train("method=ngrams", f"out={folder}/runs", "logger=none", *settings, votes=votes)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    planted().to_csv(folder / "votes.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def run(home):
    return train(home, "data=table", f"data.path={home}/votes.csv", *SETTINGS, "folds=3")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "hlv.jobs.review.slices.is_downloaded", lambda name: False
    )  # whatever this machine has


def refusal(capsys, *words):
    assert cli.main(["review", *map(str, words)]) == 2
    return capsys.readouterr().err


def test_the_lists_put_the_planted_faults_first(run, tmp_path, capsys):
    before = sorted(run.rglob("*"))
    assert cli.main(["review", str(run)]) == 0
    said = capsys.readouterr()
    assert sorted(path.name for path in (tmp_path / "review").iterdir()) == FILES
    assert sorted(run.rglob("*")) == before
    items, people, wanted = (pd.read_csv(f"review/{name}.csv") for name in ("items", "annotators", "next"))

    clearest = pd.read_csv("review/errors.csv").iloc[0]
    assert clearest[["id", "text", "model", "tally"]].tolist() == [
        "i0",
        f"'{FORMULA}",
        "red",
        "8 for 'green'",
    ]
    assert "i0" not in set(items["id"])  # eight people outweigh a model
    assert set(people["annotator"][:2]) == {"a6", "a7"} and people["rank"][:2].tolist() == [1, 2]
    assert people["annotator"][2:].is_monotonic_increasing and people["rank"][2:].isna().all()
    assert people["reason"].str.contains("little link").tolist() == [True] * 2 + [False] * 6
    assert (people["votes"] == 150).all()
    minority = people.set_index("annotator").loc["a0"]
    assert minority["lean"] == "blue" and minority["signal"] > 0.6 and "choose 'blue'" in minority["reason"]
    assert people["annotator"][people["reason"].str.contains("way of their own")].tolist() == ["a0"]
    assert "team=night" in said.err and "team=night" in people["reason"][0]
    assert len(wanted) == 152 and wanted["gain"].is_monotonic_decreasing
    assert "no vote yet" in wanted[:3].set_index("id")["reason"]["u1"]
    assert "2 may vote at random" in said.out and "folds=5" not in said.err


def test_new_texts_are_ranked_with_the_rest(run, capsys):
    texts = pd.DataFrame({"id": list("abcde"), "text": ["red blue", "blue " * 4, FORMULA, "red blue", ""]})
    wanted = hlv.review(run, texts=texts)["next"]
    new = wanted[wanted["votes"] == 0]["id"].tolist()
    assert sorted(new) == ["a", "b", "u1", "u2"] and new.index("a") < new.index("b")
    said = capsys.readouterr().err
    assert all(f"1 × new text that {why}" in said for why in ("is blank", "has votes", "repeats"))


def test_label_studio_gets_the_texts_as_they_are_and_its_export_comes_back(run, tmp_path, capsys):
    wanted = hlv.review(run)["next"]
    tasks = json.loads((tmp_path / "review/label_studio.json").read_bytes())
    assert tasks == [{"data": {"id": row.id, "text": row.text}} for row in wanted.itertuples()]
    assert {"id": "i0", "text": FORMULA} in [task["data"] for task in tasks]
    form = ElementTree.parse(tmp_path / "review/label_studio.xml")
    assert [choice.get("value") for choice in form.iter("Choice")] == ["blue", "green", "red"]
    assert form.find("Choices").get("toName") == form.find("Text").get("name")

    def answer(colour):
        return [{"completed_by": 1, "result": [{"from_name": "label", "value": {"choices": [colour]}}]}]

    export = [{"id": n, **task, "annotations": answer(tiny.WORDS[n % 3])} for n, task in enumerate(tasks)]
    (tmp_path / "export.json").write_text(json.dumps(export))
    votes = hlv.load_votes("data=table", "data.path=export.json", "data.id=data.id")
    assert set(votes["id"]) == set(wanted["id"])
    both = hlv.audit("data=table", f"data.path=[{run.parents[3]}/votes.csv,export.json]", *SETTINGS)
    assert (both["items"], both["votes"]) == (152, 150 * 8 + 152)

    export[-1]["annotations"] = []
    (tmp_path / "export.json").write_text(json.dumps(export))
    again = train(tmp_path, "data=table", "data.path=export.json")
    hlv.review(again, out="without")
    assert "give the same export to --texts" in capsys.readouterr().err
    wanted = hlv.review(again, texts="export.json", out="with")["next"]
    assert wanted["text"][wanted["votes"] == 0].tolist() == [export[-1]["data"]["text"]]


def test_without_folds_it_says_what_is_left_out(tmp_path, capsys):
    votes = planted()
    run = train(tmp_path, *SETTINGS, votes=votes)
    with pytest.raises(InputError, match="votes= in Python"):
        hlv.review(run)
    lists = hlv.review(run, votes=votes)
    assert set(lists["next"]["id"]) == {*votes[votes["split"] != "train"]["id"], "u1", "u2"}
    assert (lists["annotators"]["votes"] == 60).all()
    said = capsys.readouterr().err
    assert "the other 90" in said and "folds=5" in said


@pytest.mark.parametrize("kind", ["multilabel", "ordered pairs", "counts", "one vote", "e-mail columns"])
def test_other_kinds_of_data(tmp_path, kind):
    votes, settings = tiny.votes_frame(multilabel=kind == "multilabel").iloc[:, :4], []
    if kind == "ordered pairs":
        votes = votes.assign(label=votes["label"].map({"red": 1, "green": 2, "blue": 3}), more="my job")
        settings = ["data.ordered=true", "data.text=[text,more]"]
    elif kind == "counts":
        votes = pd.crosstab(votes["text"], votes["label"]).reset_index()
        settings = ["data.layout=counts", "data.label=[red,green,blue]"]
    elif kind == "one vote":
        votes = votes[1::4]
    elif kind == "e-mail columns":
        votes = votes.pivot(index="text", columns="annotator", values="label").add_suffix("@example.org")
        settings = [f"data.label=[{','.join(votes.columns)}]", "data.layout=wide"]
        votes = votes.reset_index()
    lists = hlv.review(train(tmp_path, "folds=2", *settings, votes=votes), votes=votes)
    assert len(lists["next"]) == 60 and lists["next"].notna().all(axis=None)
    assert len(lists["annotators"]) == {"counts": 0, "one vote": 1}.get(kind, 4)
    assert list(pd.read_csv("review/annotators.csv"))[:3] == ["annotator", "votes", "signal"]
    assert ("pair" in lists["next"]) == ("$pair" in (tmp_path / "review/label_studio.xml").read_text())
    assert ("pair" in lists["items"]) == (kind == "ordered pairs")
    assert "example.org" not in (tmp_path / "review/annotators.csv").read_text()


def test_another_systems_predictions_can_be_reviewed_but_judge_no_new_text(tmp_path):
    votes = planted()
    guesses = pd.DataFrame(
        {"id": votes[votes["split"] == "test"]["id"].unique(), "red": 1, "green": 0, "blue": 0}
    )
    run = hlv.score(guesses, "logger=none", name="theirs", votes=votes)
    assert len(hlv.review(run, votes=votes)["next"]) == 30
    with pytest.raises(InputError, match="cannot predict"):
        hlv.review(run, votes=votes, texts=pd.DataFrame({"text": ["new"]}), out="other")
    assert not (tmp_path / "other").exists()


def test_moved_data_is_found_and_changed_data_is_refused(run, tmp_path, capsys):
    votes = planted()
    votes[::-1].to_csv("Jo's copy.csv", index=False)
    assert cli.main(["review", str(run), "data=table", "data.path=Jo's copy.csv", "--out", "moved"]) == 0
    votes.loc[0, "label"] = "red"
    votes.to_csv("changed.csv", index=False)
    assert "has changed since" in refusal(capsys, run, "data.path=changed.csv")
    assert "data.path=FILE" in refusal(capsys, run, "data.path=gone.csv")
    assert not (tmp_path / "review").exists()


def test_a_run_is_reviewed_from_another_folder_into_lists_that_excel_reads_as_utf8(tmp_path, monkeypatch):
    planted().to_csv("votes.csv", index=False)
    run = train(".", "data=table", "data.path=votes.csv").resolve()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli.main(["review", str(run)]) == 0
    assert (tmp_path / "elsewhere/review/next.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")


def test_nothing_is_overwritten_and_no_run_folder_gets_texts(run, tmp_path, capsys):
    (tmp_path / "review").mkdir()
    (tmp_path / "review/items.csv").write_text("my notes")
    assert "exists already" in refusal(capsys, run)
    assert "exists already" in refusal(capsys, run, "--out", "review/items.csv")
    assert (tmp_path / "review/items.csv").read_text() == "my notes"
    assert "in the run folder" in refusal(capsys, run, "--out", run / "deep/review")


def test_the_flagged_classes_say_what_is_strict(run, capsys):
    people = hlv.review(run, "fairness.flag=[blue]")["annotators"].set_index("annotator")
    assert people["strictness"].idxmax() == "a0"
    assert people.loc["a0", "strictness"] == pytest.approx(0.3, abs=0.08)  # most of the green third
    assert "Did you mean 'blue'" in refusal(capsys, run, "fairness.flag=[bleu]", "--out", "other")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["method=mv"], "method cannot be set"),
        (["data.pth=x.csv"], "Did you mean 'data.path'"),
        (["--texts", "none.csv"], "none.csv"),
        (["--text", "body"], "--texts"),
    ],
)
def test_mistakes_are_named(run, capsys, words, said):
    assert said in refusal(capsys, run, *words)


def test_a_class_that_only_the_run_names_is_not_imported(run, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_votes.py").write_text(
        "from hlv.data.table import Table\nopen('imported', 'w').close()\nclass Mine(Table): pass\n"
    )
    copy = shutil.copytree(run, tmp_path / "copy")
    config = (copy / "config.yaml").read_bytes().replace(b"hlv.data.table.Table", b"my_votes.Mine")
    (copy / "config.yaml").write_bytes(config)
    record = json.loads((copy / "run.json").read_bytes())
    record["crc32"]["config.yaml"] = zlib.crc32(config)
    (copy / "run.json").write_text(json.dumps(record))
    assert "name it again" in refusal(capsys, copy)
    assert not (tmp_path / "imported").exists()
    assert cli.main(["review", str(copy), "data._target_=my_votes.Mine"]) == 0


def test_a_real_minority_view_is_not_called_careless(data_dir, tmp_path):
    """In HS-Brexit, one group of three annotators finds far more hate than the other."""
    lists = hlv.review(train(tmp_path, "data=hs_brexit", "folds=2"))
    people = lists["annotators"].set_index("annotator")
    assert (people["chance_random"] < 0.01).all() and (people["signal"] > 0.7).all()
    assert sorted(people.index[people["strictness"] > 0]) == ["Ann4", "Ann5", "Ann6"]
    assert lists["next"]["id"].is_unique and len(lists["next"]) == 1120
