"""Any number of fields, and machines' columns, in `hlv predict` and in an export's predict.py alike."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv import cli
from hlv.core.errors import InputError
from hlv.core.hashing import text_id
from hlv.reading.texts import Needs, read_items
from hlv.runs.folder import Run

COLOURS = ["blue", "green", "red"]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def both(run_predict_py):
    """Labels a table with a run and with its export, and returns the one table that they both write."""

    def label(run, table):
        export = "export" if Path("export").exists() else hlv.export(run, "export")
        table.to_csv("in.csv", index=False)
        assert cli.main(["predict", str(run), "in.csv", "--out", "own.csv"]) == 0
        assert run_predict_py(export, "in.csv", "exported.csv") == 0
        own, exported = (pd.read_csv(name, keep_default_na=False) for name in ("own.csv", "exported.csv"))
        pd.testing.assert_frame_equal(exported, own, atol=1e-6)
        return own

    return label


def stored_test_items(run, votes):
    """The run's test items as rows of its table, and what it predicted for them when it was trained."""
    stored = Run.open(run).predictions()
    return votes.drop_duplicates("id").set_index("id").loc[stored.ids].reset_index(), stored.pred


def test_three_fields_are_found_by_their_names_in_training(project, both, run_predict_py, capsys):
    votes = tiny.votes_frame().rename(columns={"text": "ask"})
    votes = votes.assign(one=votes["ask"].str[::-1], two=votes["ask"].str[:2])
    project.write(votes)
    run = hlv.train(*project.arguments("method=ngrams", "data.text=[ask,one,two]"))
    items, expected = stored_test_items(run, votes)
    labelled = both(run, items[["two", "id", "region", "one", "ask"]])
    assert labelled[["id", "text", "pair", "text_3"]].to_numpy().tolist() == (
        items[["id", "ask", "one", "two"]].to_numpy().tolist()
    )
    np.testing.assert_allclose(labelled[COLOURS], expected, atol=1e-6)
    listed = hlv.predict(run, items[["ask", "one", "two"]].to_numpy())
    np.testing.assert_allclose(listed[COLOURS], expected, atol=1e-6)

    Path("in.csv").write_text("a,b,c\nred,green,blue\n")  # whose order nothing tells
    capsys.readouterr()
    assert cli.main(["predict", str(run), "in.csv"]) == run_predict_py("export", "in.csv", "new.csv") == 2
    assert capsys.readouterr().err.count("trained on ask, one, two") == 2
    with pytest.raises(InputError, match="items of 3 texts"):
        hlv.predict(run, [("red", "blue")])


def test_a_machines_run_predicts_from_its_column_however_that_is_spelt(project, both, run_predict_py, capsys):
    votes = tiny.votes_frame()
    votes["judge"] = votes["text"].str.split().str[-2]
    project.write(votes)
    settings = ["method=machine", "data.machines=[judge]", "data.label=label", "data.label_map={navy:blue}"]
    run = hlv.train(*project.arguments(*settings))
    items, expected = stored_test_items(run, votes)
    labelled = both(run, items[["id", "text", "judge"]])
    np.testing.assert_allclose(labelled[COLOURS], expected, atol=1e-6)
    blue = expected[items["judge"] == "blue"][0]

    answers = ["blue", " Blue.", "navy", "", "I cannot say"]
    labelled = both(run, pd.DataFrame({"note": "any", "Judge": answers}))
    assert list(labelled.columns) == ["id", *COLOURS] and labelled["id"].tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(labelled[COLOURS][:3], [blue] * 3, atol=1e-6)
    assert capsys.readouterr().err.count("2 × no usable answer from judge") == 2
    labelled = both(
        run, pd.DataFrame({"judge_red": [0, 0.2], "judge_blue": [1, 0.3], "judge_green": [0, 0.4]})
    )
    np.testing.assert_allclose(labelled[COLOURS].iloc[0], blue, atol=1e-6)

    Path("in.csv").write_text("text\nblue\n")
    assert cli.main(["predict", str(run), "in.csv"]) == run_predict_py("export", "in.csv", "new.csv") == 2
    with pytest.raises(InputError, match="answer from judge"):
        hlv.predict(run, ["blue"])


def read(name, content, fields=1, text=None):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_items(Path(name), Needs(fields), text)


def test_a_text_file_has_an_item_on_each_line(capsys):
    ids, texts = read("a.txt", 'first, "one"\r\n\r\nNA\r\nNA'.encode("utf-16"))
    assert texts.first == ['first, "one"', "NA", "NA"] and ids == [text_id(text) for text in texts.first]
    assert "1 × empty line" in capsys.readouterr().err
    assert read("b.txt", "a\tb\tc\t\n\tb\tc\n", fields=3)[1].rows() == [("a", "b", "c"), ("", "b", "c")]
    with pytest.raises(InputError, match="line 2"):
        read("c.txt", "a\tb\tc\na\tb\n", fields=3)


def test_a_row_without_an_id_or_a_text_is_kept():
    ids, texts = read("a.csv", "ID;Comment\n007;one\n;two\n9;\n")
    assert (ids, texts.first) == (["007", text_id("two"), "9"], ["one", "two", ""])


def test_pairs_are_found_or_named():
    record = '{"x": {"premise": "p", "hypothesis": "h"}}\n'
    assert read("a.jsonl", record, 2)[1].rows() == [("p", "h")]
    assert read("a.jsonl", record, 2, ["x.hypothesis", "x.premise"])[1].rows() == [("h", "p")]
    with pytest.raises(InputError, match="pairs of texts"):
        read("a.jsonl", record, 2, ["x.premise"])


def test_a_first_text_is_not_lost_as_a_header():
    with pytest.raises(InputError, match="may have no header"):
        read("a.csv", "the first text\nthe second text\n")


def test_a_repeated_header_and_a_short_row_give_the_same_rows_in_both(project, run_predict_py):
    run = hlv.train(*project.arguments("method=ngrams"))
    Path("in.csv").write_text("id,text,note\n1,red,a\nid,text,note\n2,blue\n3,green,c\n")
    assert cli.main(["predict", str(run), "in.csv", "--out", "own.csv"]) == 0
    assert run_predict_py(hlv.export(run, "export"), "in.csv", "exported.csv") == 0
    assert [pd.read_csv(name)["id"].tolist() for name in ("own.csv", "exported.csv")] == [[1, 2, 3]] * 2

    pd.read_csv("own.csv").assign(decision="my own").to_csv("own.csv", index=False)
    assert cli.main(["predict", str(run), "in.csv", "--out", "own.csv"]) == 2  # the user's column is kept


def test_a_column_of_chat_turns_is_read_as_a_dialogue_by_both(project, both):
    run = hlv.train(*project.arguments("method=ngrams"))
    chat = '[{"role": "user", "content": "red"}, {"role": "assistant", "content": "blue"}]'
    assert both(run, pd.DataFrame({"id": ["a"], "text": [chat]}))["text"][0] == "user: red\nassistant: blue"
