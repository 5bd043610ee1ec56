import inspect
import json

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv


@pytest.mark.parametrize("multilabel", [False, True])
def test_load_votes_gives_the_rows_of_the_file(project, multilabel):
    votes = tiny.votes_frame(multilabel=multilabel)
    votes.loc[votes["id"] == "i0", "region"] = None
    project.write(votes.sample(frac=1, random_state=0))
    loaded = hlv.load_votes(*project.arguments()).set_index(["id", "annotator"])
    votes = votes.set_index(["id", "annotator"]).loc[loaded.index]
    assert len(loaded) == 240
    assert (
        loaded["label"].tolist() == (votes["label"].str.split("|") if multilabel else votes["label"]).tolist()
    )
    assert (
        loaded[["text", "split", "trait:team"]].values.tolist()
        == votes[["text", "split", "team"]].values.tolist()
    )
    assert loaded["group:north"].fillna(False).tolist() == (votes["region"] == "north").tolist()
    assert loaded["group:north"].isna().sum() == 4


def test_load_votes_spreads_counts_into_anonymous_votes():
    counts = pd.DataFrame({"text": [f"text {i}" for i in range(20)], "yes": 2, "no": 1})
    loaded = hlv.load_votes("data.layout=counts", "data.label=[yes,no]", votes=counts)
    assert loaded["label"].value_counts().to_dict() == {"yes": 40, "no": 20}
    assert loaded["annotator"].isna().all()


def test_scoring_a_models_predictions_gives_that_models_scores(tmp_path):
    votes, settings = tiny.votes_frame(), [f"out={tmp_path}", "logger=none"]
    run = hlv.train("method=ngrams", *settings, votes=votes)
    texts = hlv.load_votes(votes=votes).query("split == 'test'")["text"].unique().tolist()
    scored = hlv.score(hlv.predict(run, texts), *settings, name="again", votes=votes)
    ours, theirs = (json.loads((folder / "scores.json").read_text()) for folder in (run, scored))
    assert theirs["test/cross_entropy"] == pytest.approx(ours["test/cross_entropy"])
    rows = hlv.compare(run, scored, out=tmp_path / "report")["comparisons"]
    np.testing.assert_allclose([row["difference"] for row in rows], 0, atol=1e-9)


def test_predict_reads_a_dataframes_rows_and_caches_none_of_them(project, monkeypatch):
    folder = project.job("model.freeze=true").run().folder
    monkeypatch.setenv("HLV_CACHE_DIR", str(project.folder / "cache"))
    frame = pd.DataFrame({"id": ["a", "b"], "text": ["red red", "blue blue"]})
    labelled = hlv.predict(folder, frame)
    assert labelled[["id", "text"]].equals(frame)
    np.testing.assert_allclose(labelled["red"], hlv.predict(folder, frame["text"])["red"])
    assert not (project.folder / "cache").exists()


def test_predict_names_what_is_wrong_with_a_list_of_texts(project, capsys):
    run = project.job("method=svm").run().folder
    with pytest.raises(hlv.InputError, match="is empty"):
        hlv.predict(run, [])
    for wrong in (None, np.nan, ("red", "blue")):
        with pytest.raises(hlv.InputError, match=r"list of texts, and texts\[1\]"):
            hlv.predict(run, ["red", wrong])
    assert len(hlv.predict(run, ["red", " ", ""])) == 3
    assert "2 × blank text, first in texts[1]" in capsys.readouterr().err


def test_compare_takes_other_fairness_settings(project):
    run = project.job("method=svm").run()
    [study] = hlv.compare(project.out, fairness={"class_weights": {"red": 1, "green": 0, "blue": 0}})[
        "studies"
    ]
    assert study["variants"][0]["scores"]["fairness"] == pytest.approx(run.scores["test/fairness/red/north"])
    with pytest.raises(hlv.InputError, match=r"Did you mean 'fairness.group_p'"):
        hlv.compare(project.out, fairness={"groups_p": 0})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: hlv.audit(tiny.votes_frame()), "goes in votes="),
        (lambda: hlv.train(["method=svm"]), "not a list"),
        (lambda: hlv.audit(votes="votes.csv"), "data.path=FILE"),
        (lambda: hlv.compare(["a", "b"]), "argument of its own"),
        (lambda: hlv.score(np.zeros((2, 2)), name="x"), "DataFrame or a file"),
    ],
)
def test_arguments_of_the_wrong_kind_are_explained(mistake, message):
    with pytest.raises(hlv.InputError, match=message):
        mistake()


def test_the_released_functions_keep_their_arguments():
    """A release may add only arguments that are given by name and have a default."""
    released = {
        "load_votes": ["settings", "votes"],
        "audit": ["settings", "votes"],
        "train": ["settings", "votes"],
        "score": ["predictions", "settings", "name", "votes"],
        "compare": ["folders", "out", "baseline", "fairness", "judge"],
        "predict": ["run", "texts", "annotator", "jury", "text", "id", "policy", "votes", "traits"],
        "auto": ["source", "settings", "votes"],
        "review": ["run", "settings", "votes", "texts", "out"],
        "decide": ["run", "flag", "precision", "recall", "max_error", "out"],
        "export": ["run", "out", "policy", "int8"],
    }
    for name, arguments in released.items():
        parameters = inspect.signature(getattr(hlv, name)).parameters
        assert [known for known in parameters if known in arguments] == arguments
        added = [parameter for parameter in parameters.values() if parameter.name not in arguments]
        assert all(new.kind is new.KEYWORD_ONLY and new.default is not new.empty for new in added), name


def test_predict_takes_the_commands_options_and_cleans_texts_from_any_source(project):
    run = project.job("method=multitask").run().folder
    table = pd.DataFrame({"key": ["k"], "words": [" cafe\u0301\xa0red\r\nred "], "text": ["blue"]})
    named, listed = hlv.predict(run, table, text="words", id="key"), hlv.predict(run, table["words"].tolist())
    assert (named["id"][0], listed["text"][0]) == ("k", "caf\xe9 red\nred")
    assert named.drop(columns="id").equals(listed.drop(columns="id"))
    for text, jury in {
        "minority": {"minority": 1},
        "minority:3,majority:1": {"minority": 3, "majority": 1},
    }.items():
        assert hlv.predict(run, ["green"], jury=text).equals(hlv.predict(run, ["green"], jury=jury))
    with pytest.raises(hlv.InputError, match="Cannot read the jury"):
        hlv.predict(run, ["green"], jury=["minority"])
    with pytest.raises(hlv.InputError, match="Unknown annotator group 'Lagos, NG'"):
        hlv.predict(run, ["green"], jury="Lagos, NG:1,minority:2")


@pytest.mark.parametrize("multilabel", [False, True])
def test_loaded_votes_read_back_as_the_same_data(project, multilabel):
    project.write(tiny.votes_frame(multilabel=multilabel))
    loaded = hlv.load_votes(*project.arguments())
    pd.testing.assert_frame_equal(hlv.load_votes(votes=loaded), loaded)


@pytest.mark.parametrize(
    ("labels", "cell", "expected"),
    [(False, "Red", [0, 0, 1]), (True, "red|blue", [1, 0, 1]), (True, "[]", [0, 0, 0])],
)
def test_a_column_of_hard_labels_is_scored_as_certainty(project, labels, cell, expected):
    project.write(votes := tiny.votes_frame(multilabel=labels))
    guesses = votes.query("split == 'test'").drop_duplicates("id")[["id"]].assign(prediction=cell)
    stored = pd.read_parquet(
        hlv.score(guesses, *project.arguments(), name="llm") / "predictions/test.parquet"
    )
    assert stored.filter(like="pred:").values.tolist() == [expected] * 12
    with pytest.raises(hlv.InputError, match="'purple', which is not a class"):
        hlv.score(guesses.assign(prediction="purple"), *project.arguments(), name="other")


def test_group_share_says_how_many_votes_must_name_a_group():
    votes = tiny.votes_frame()
    naming = votes["id"].str[1:].astype(int) % 5  # of an item's four annotators
    votes["group"] = np.where(votes["annotator"].str[1:].astype(int) < naming, "old", "none")
    for setting, items in {"null": 48, "0.5": 36, "1": 12}.items():
        loaded = hlv.load_votes(f"data.group_share={setting}", votes=votes)
        assert loaded.drop_duplicates("id")["group:old"].sum() == items
