"""Another system's predictions."""

import numpy as np
import pandas as pd
import pytest
from tiny import corpus_from_frame

from hlv.core.errors import InputError
from hlv.reading.output import SUFFIXES, write_table
from hlv.reading.predictions import read_predictions


def of_test(source, corpus, sampled=False):
    return read_predictions(source, corpus, sampled)["test"]


def corpus_of(items, classes=("no", "yes"), **options):
    """A corpus whose test split has these ids and texts."""
    rows = [(i, text, "test") for i, text in items.items()] + [(s, s + " text", s) for s in ("train", "dev")]
    frame = pd.DataFrame(
        [(*row, k, k) for row in rows for k in classes], columns=["id", "text", "split", "rater", "label"]
    )
    return corpus_from_frame(frame, classes=list(classes), **options)


@pytest.fixture(scope="module")
def corpus():
    return corpus_of({"007": "one", "7": "two", "8": "two"})


@pytest.mark.parametrize(
    "content",
    [
        "id,yes,no\n8,1,0\n007,0.25,0.75\n7.0,1,0\n",
        "ID;pred:Yes;pred:No\n8;1;0\n007;25%;0,75\n7;1;0\n",
        "text,no,yes\ntwo,0,1\n one ,0.75,0.25\n",
        "id,text,no,yes\na,two,0,1\nb,one,0.75,0.25\nc,two,0,1\n",
    ],
)
def test_predictions_are_aligned_with_the_split(save, corpus, content):
    assert of_test(save(content), corpus).tolist() == [[0.75, 0.25], [0, 1], [0, 1]]


def test_rounded_predictions_are_made_to_sum_to_one(save):
    found = of_test(save("id,a,b,c\n1,0.33,0.33,0.33\n"), corpus_of({"1": "one"}, "abc"))
    assert found == pytest.approx(np.full((1, 3), 1 / 3))


def test_multilabel_predictions_need_not_sum_to_one(save):
    corpus = corpus_of({"1": "one"}, multilabel=True)
    assert of_test(save("id,no,yes\n1,0.9,0.8\n"), corpus).tolist() == [[0.9, 0.8]]


def test_rows_outside_a_sample_are_counted(save, corpus, capsys):
    found = of_test(save("id,no,yes\n007,1,0\n7,1,0\n8,1,0\n9,0,1\n"), corpus, sampled=True)
    assert found[:, 0].tolist() == [1, 1, 1]
    assert "1 × row for an item outside the sample" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,no,yes\n007,1,0\n7,1,0\n", "no row for 1 of the split's 3 items: 8"),
        ("id,no,yes\n007,1,0\n7,1,0\n8,1,0\n7,1,0\n", "line 5: id '7' is repeated"),
        ("id,no,yes\n007,1,0\n9,1,0\n", "line 3: id '9' is not an item"),
        ("text,no,yes\none,1,0\ntwo,1,0\ntwo,0,1\n", "other probabilities"),
        ("id,no,yess\n7,1,0\n", "Did you mean 'yess'"),
        ("id,no,yes,maybe\n7,0.5,0.2,0.3\n", "'maybe', which is not a class"),
        ("id,no,yes\n7,-2.1,3\n", "line 2: no is '-2.1'"),
        ("id,no,yes\n7,,1\n", "line 2: no is ''"),
        ("id,no,yes\n7,0.5,0.6\n", "sum to 1.1"),
        ("no,yes\n0,1\n", "needs a column `id` or `text`"),
    ],
)
def test_wrong_predictions_are_refused_by_name(save, corpus, content, message):
    with pytest.raises(InputError, match=message):
        of_test(save(content), corpus)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_written_predictions_read_back(tmp_path, suffix):
    ids, classes = ["'=x", "-3", "007", "=1+1", "@a", "NA"], ("=no", "-1", "NA")
    values = np.random.default_rng(0).dirichlet([1, 1, 1], len(ids))
    write_table(
        pd.DataFrame({"id": ids, **dict(zip(classes, values.T, strict=True))}), tmp_path / f"p{suffix}"
    )
    corpus = corpus_of({id_: f"text {n}" for n, id_ in enumerate(ids)}, classes)
    assert of_test(tmp_path / f"p{suffix}", corpus) == pytest.approx(values)


def test_ids_that_restart_in_each_split_are_told_apart_by_a_split_column(save):
    rows = [("1", f"{split} text", split, k, k) for split in ("train", "dev", "test") for k in ("no", "yes")]
    corpus = corpus_from_frame(pd.DataFrame(rows, columns=["id", "text", "split", "rater", "label"]))
    found = read_predictions(save("id,split,no,yes\n1,validation,1,0\n1,test,0,1\n"), corpus)
    assert {split: rows.tolist() for split, rows in found.items()} == {"test": [[0, 1]], "dev": [[1, 0]]}
    assert list(read_predictions(save("id,no,yes\n1,0,1\n"), corpus)) == ["test"]
    with pytest.raises(InputError, match="column `split`"):
        read_predictions(save("id,no,yes\n1,1,0\n1,0,1\n"), corpus)
