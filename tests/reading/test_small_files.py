"""Weights, texts to label, predictions, and the tables that hlv writes."""

import openpyxl
import pandas as pd
import pytest

from hlv.core.errors import InputError
from hlv.reading.output import write_table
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


def test_users_text_is_never_written_as_a_formula(tmp_path, capsys):
    frame = pd.DataFrame({"=a": ["=1+1"], "b": [-0.5]})
    write_table(frame, None)
    write_table(frame, tmp_path / "a.xlsx")
    assert capsys.readouterr().out == "'=a,b\n'=1+1,-0.5\n"
    assert [cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]] == ["s", "s"]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "a.doc")
