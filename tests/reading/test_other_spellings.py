"""Votes and headers that are written in less usual ways. All are synthetic."""

import pandas as pd
import pytest

from hlv.reading.files import read_table
from hlv.reading.turns import dialogues

TEXTS = [f"the parcel number {n} came late" for n in range(24)]
TONES = ["angry", "calm", "cheerful"]
GIVEN = [[TONES[(n + (n % 4 < place)) % 3] for place in range(3)] for n in range(24)]
COUNTS = [[given.count(tone) for tone in TONES] for given in GIVEN]


def named(**others):
    rows = [
        (text, *vote) for text, own in zip(TEXTS, GIVEN, strict=True) for vote in zip("pqr", own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["text", "annotator", "label"]).assign(**others)


@pytest.mark.parametrize("mark", ",;")
def test_a_one_word_header_keeps_its_one_column(tmp_path, mark):
    (path := tmp_path / "new.csv").write_text(f"Kommentar\na{mark} b\nc{mark} d\n")
    assert read_table(path)["Kommentar"].tolist() == [f"a{mark} b", f"c{mark} d"]


def test_tabs_divide_a_file_whose_lists_hold_commas_and_which_has_no_header(tmp_path, read):
    (path := tmp_path / "votes.txt").write_text("".join(f"s{n}\t[1, {n % 3}, 2, 1]\n" for n in range(24)))
    assert len(read(path, text="none", id="column_1").item) == 4 * 24


@pytest.mark.parametrize(
    "cells",
    [
        [[[f"w{place}", tone] for place, tone in enumerate(given)] for given in GIVEN],
        [[{"by": f"w{place}", "value": tone} for place, tone in enumerate(given)] for given in GIVEN],
        [[{"label": tone, "count": given.count(tone)} for tone in TONES] for given in GIVEN],
        [{"name": TONES, "count": counts} for counts in COUNTS],
        COUNTS,
    ],
)
def test_pairs_and_lists_with_one_sum(read, cells):
    table = read(pd.DataFrame({"text": TEXTS, "votes": cells}))
    assert pd.crosstab(table.item, table.choice[:, 0]).to_numpy().tolist() == COUNTS


def test_counts_of_ticks_are_offered_with_their_total(paste):
    frame = pd.DataFrame([[n % 4, n // 7, n % 3] for n in range(24)], columns=TONES).assign(text=TEXTS)
    assert any(
        table.labels.multilabel and len(table.item) == 72 for table in paste(frame, "labels or counts")
    )


def test_the_top_of_a_ranking_is_no_set_of_classes(paste):
    orders = [["a", "b"], ["b", "a"], ["c", "a"], ["a", "b"]] * 18
    first, unordered = paste(named(label=orders), "holds rankings")
    assert (first.labels.multilabel, unordered.labels.multilabel) == (False, True)


@pytest.mark.parametrize(
    ("others", "said"),
    [
        ({"gold": [TONES[row // 2 % 3] for row in range(72)]}, "gold holds the same labels"),
        ({"is_human": [True, True, False] * 24}, "r: this seems to be a model"),
        ({"source": ["crowd", "llm", "crowd"] * 24}, "q: this seems to be a model"),
        ({"label": [-1 if row == 5 else row % 2 for row in range(72)]}, "'-1' is read as a class"),
        ({"label": [44 if row == 5 else row % 5 for row in range(72)]}, "'44' is read as a class"),
        ({"label": ["SKIP" if row == 5 else TONES[row // 3 % 2] for row in range(72)]}, "'SKIP' is read as"),
        ({"label": [("hoeflich", "höflich", "grob")[row // 3 % 3] for row in range(72)]}, "as two classes"),
        ({"annotator": ["Ann", "Bo", "Claude"] * 24}, "data.machines=none"),
    ],
)
def test_doubts(read, others, said):
    assert said in "".join(read(named(**others)).doubts)


def test_probability_for_no_class_of_the_people_is_counted(read):
    frame = named(judge=[{"angry": 0.3, "calm": 0.2, "bored": 0.5}] * 72)
    assert "scaled up to 1" in "".join(read(frame, machines="judge").doubts)


def test_a_coder_who_renamed_the_label_column_keeps_their_votes(tmp_path, read):
    for who, own in named().groupby("annotator"):
        header = ["text", "Label of P" if who == "p" else "label"]
        own[["text", "label"]].to_csv(tmp_path / f"{who}.csv", index=False, header=header)
    assert read(tmp_path).annotator.value_counts().tolist() == [24] * 3


def test_the_first_choice_of_a_lone_ranking_is_one_class(paste):
    frame = pd.DataFrame({"text": TEXTS, "order": [TONES[n % 3 :] + TONES[: n % 3] for n in range(24)]})
    assert not any(table.labels.multilabel for table in paste(frame, "has a row per item"))


@pytest.mark.parametrize("is_by_item", [False, True])
def test_agreement_tells_items_from_more_numerous_annotators(tmp_path, read, is_by_item):
    frame = pd.DataFrame([GIVEN[n] * 10 for n in range(24)]).add_prefix("w").rename(index="s{}".format)
    frame.to_json(path := tmp_path / "votes.json", orient="index" if is_by_item else "columns")
    assert len(read(path).items) == 24


def test_a_blank_field_is_counted(read, capsys):
    read(named(context=["", "", "", *["a shop"] * 69]), text=["text", "context"])
    assert "context is blank in 1 of 24 items" in capsys.readouterr().err


def test_only_a_column_of_dialogues_becomes_lines():
    chat = "[{'role': 'user', 'content': 'Hi'}, {'from': 'bot', 'value': [{'text': 'Yes?'}]}]"
    assert dialogues([chat, "[]"]) == ["user: Hi\nbot: Yes?", ""]
    assert dialogues(["plain", chat]) == ["plain", chat]
