"""New votes join the old, whatever their layout."""

import pandas as pd
import pytest

from hlv.core.assemble import as_sample
from hlv.core.errors import InputError
from hlv.reading.batches import read_batches
from hlv.reading.options import TableOptions

OLD = pd.DataFrame(
    {
        "id": ["1", "1", "2", "2"],
        "body": ["the rent is late", "the rent is late", "a fine day", "a fine day"],
        "annotator": ["ann", "bo", "ann", "bo"],
        "label": ["bad", "good", "good", "good"],
        "region": ["north", "north", "south", "south"],
    }
)


def read(folder, *frames, **options):
    """Each item's text, to its id, its votes by class, and its groups."""
    paths = [folder / f"{number}.csv" for number in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        frame.to_csv(path, index=False)
    corpus = as_sample(read_batches(paths, TableOptions(**options)), "all")
    items, labels = corpus.splits["test"], corpus.labels
    counts = labels.by_class(items.counts)
    return {
        text: (id_, {name: n for name, n in zip(labels.classes, row, strict=True) if n}, groups.tolist())
        for text, id_, row, groups in zip(items.texts.first, items.ids, counts, items.membership, strict=True)
    }


def test_items_are_matched_by_text_across_layouts_names_and_spellings(tmp_path):
    wide = pd.DataFrame(
        {"id": [7, 1], "text": ["a fine day", "no heating"], "ann": ["Bad", "Bad"], "cy": ["Bad", "Awful"]}
    )
    assert read(tmp_path, OLD, wide, text="body", groups="region") == {
        "the rent is late": ("1", {"bad": 1, "good": 1}, [1, 0]),
        "a fine day": ("2", {"bad": 2, "good": 1}, [0, 1]),  # ann's later vote replaces her first
        "no heating": ("1#2", {"bad": 1, "Awful": 1}, [-1, -1]),
    }


def test_a_batch_may_hold_one_vote_of_one_class(tmp_path):
    one = pd.DataFrame({"text": ["the rent is late"], "annotator": ["cy"], "label": ["bad"]})
    assert read(tmp_path, OLD, one)["the rent is late"][1] == {"bad": 2, "good": 1}


def test_single_choices_join_multi_label_votes(tmp_path):
    both = pd.DataFrame({"text": ["mixed", "other"], "annotator": "cy", "label": ["bad|good", "good"]})
    found = read(tmp_path, OLD, both)
    assert found["mixed"][1] == {"bad": 1, "good": 1} and found["a fine day"][1] == {"good": 2}


def test_a_file_that_has_grown_does_not_double_its_anonymous_votes(tmp_path):
    old = pd.DataFrame({"text": [f"text number {n}" for n in range(20)], "yes": 2, "no": 1})
    options = {"layout": "counts", "label": ["yes", "no"]}
    assert read(tmp_path, old, old.assign(yes=3), **options)["text number 0"][1] == {"yes": 3, "no": 1}
    assert read(tmp_path, old, old.assign(yes=1), **options)["text number 0"][1] == {"yes": 3, "no": 2}


def test_other_classes_and_a_column_that_no_file_has_are_refused(tmp_path):
    with pytest.raises(InputError, match="label_map"):
        read(tmp_path, OLD, OLD.assign(label=[0, 1, 1, 0]))
    with pytest.raises(InputError, match="bdy"):
        read(tmp_path, OLD, OLD, text="bdy")
