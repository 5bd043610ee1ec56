"""Weights, texts to label, predictions, and the tables that hlv writes."""

import openpyxl
import pandas as pd
import pytest

from hlv.core.errors import InputError
from hlv.core.hashing import text_id
from hlv.reading.output import write_table
from hlv.reading.texts import read_texts
from hlv.reading.weights import read_weights


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w.csv", "class,weight\nNA,1.5\nb,2\n"),
        ("w.csv", "NA,1.5\nb,2\n"),
        ("w.csv", "Priorities\n\nWeight;Name\n1,5; NA\n2,0;b\n".encode("utf-16")),
        ("w.csv", ",group,weight,note\n0,NA,1.5,\n1,b,2,most\n"),
        ("w.csv", "NA,b\n1.5,2\n"),
        ("w.json", {"NA": 1.5, "b": 2}),
        ("w.jsonl", [{"name": "NA", "weight": 1.5}, {"name": "b", "weight": 2}]),
        ("w.yaml", "# priorities\nNA: 1.5\nb: 2\n"),
    ],
)
def test_weights_read_in_their_usual_forms(save, name, content):
    assert read_weights(save(content, name)) == {"NA": 1.5, "b": 2}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1\nA,2", "line 3: 'A' has a second"),
        ("a,high", "line 2.*'high'"),
        ("a,-1", "≥ 0"),
        ('a,"1,500"', "ambiguous"),
    ],
)
def test_a_doubtful_weight_is_refused(save, rows, message):
    with pytest.raises(InputError, match=message):
        read_weights(save(f"name,weight\n{rows}\n"))


def test_a_text_file_has_a_text_on_each_line(save, capsys):
    ids, texts = read_texts(save('first, "one"\r\n\r\nNA\r\nNA'.encode("utf-16"), "a.txt"))
    assert texts.first == ['first, "one"', "NA", "NA"]
    assert ids == [text_id(text) for text in texts.first]
    assert "1 × empty line" in capsys.readouterr().err


def test_every_row_of_a_table_gets_an_id_and_a_text(save):
    ids, texts = read_texts(save("ID;Comment\n007;one\n;two\n9;\n"))
    assert (ids, texts.first) == (["007", text_id("two"), "9"], ["one", "two", ""])


def test_pairs_are_found_or_named(save):
    path = save([{"x": {"premise": "p", "hypothesis": "h"}}], "a.jsonl")
    assert read_texts(path, paired=True)[1].rows() == [("p", "h")]
    assert read_texts(path, ["x.hypothesis", "x.premise"], paired=True)[1].rows() == [("h", "p")]
    with pytest.raises(InputError, match="pairs of texts"):
        read_texts(path, ["x.premise"], paired=True)


def test_a_first_text_is_not_lost_as_a_header(save):
    with pytest.raises(InputError, match="may have no header"):
        read_texts(save("the first text\nthe second text\n"))


def test_users_text_is_never_written_as_a_formula(tmp_path, capsys):
    frame = pd.DataFrame({"=a": ["=1+1"], "b": [-0.5]})
    write_table(frame, None)
    write_table(frame, tmp_path / "a.xlsx")
    assert capsys.readouterr().out == "'=a,b\n'=1+1,-0.5\n"
    assert [cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]] == ["s", "s"]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "a.doc")
