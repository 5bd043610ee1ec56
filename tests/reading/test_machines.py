"""Machine annotators, votes without texts, and items with many fields. All the labels are synthetic."""

import numpy as np
import pandas as pd
import pytest
from tiny import corpus_from_frame

import hlv
from hlv.config.data import open_votes
from hlv.core.assemble import as_sample, assemble, unvoted_items
from hlv.core.errors import InputError
from hlv.core.labels import LabelSpace, looks_like_scale
from hlv.reading.options import TableOptions
from hlv.reading.regroup import regroup
from hlv.reading.votes import read_vote_table

ITEMS = pd.DataFrame(
    {"id": [f"i{n:02}" for n in range(30)], "text": [f"note {n} is here" for n in range(30)]}
)
VOTED = 24
PEOPLE = {
    who: ["no" if (n + (n % 4 < a)) % 2 else "yes" for n in range(VOTED)] for a, who in enumerate("pqr")
}
BOT = ["yes", "No.", "I cannot say", None, "no"] * 6
BOT_ANSWERS = [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1], [1, 0, 0]] * 6  # no, yes, unusable
CHANCE = np.arange(30) / 40 + 0.1


def wide(**others):
    return pd.concat([ITEMS, pd.DataFrame(PEOPLE)], axis=1).assign(**others)


def long(**others):
    return wide(**others).melt(["id", "text"], var_name="annotator", value_name="label").dropna()


def answers(corpus, name="bot"):
    parts = [*corpus.splits.values(), corpus.unvoted]
    rows = {id_: row for part in parts for id_, row in zip(part.ids, part.texts.machines[name], strict=True)}
    return np.array([rows.get(id_, [0, 0, 1]) for id_ in ITEMS["id"]])


def objects():
    given = wide(bot=BOT).set_index(["id", "text"])
    return ITEMS.assign(votes=[row.dropna().to_dict() for _, row in given.iterrows()])


@pytest.mark.parametrize("frame", [wide(bot=BOT), long(bot=BOT), objects()], ids=["wide", "long", "objects"])
def test_a_machine_in_any_layout_is_never_a_vote(frame):
    corpus = corpus_from_frame(frame, machines="bot")
    assert (corpus.annotators, corpus.machines) == (("p", "q", "r"), ("bot",))
    assert corpus.labels.classes == ("no", "yes")
    assert sum(len(split.votes) for split in corpus.splits.values()) == 3 * VOTED
    assert answers(corpus).tolist() == BOT_ANSWERS
    assert corpus.unusable["bot"]["refusal, or label that no person used"] == 6
    assert "note 29 is here" in corpus.unvoted.texts.first


@pytest.mark.parametrize(
    "columns",
    [
        {"bot_yes": CHANCE, "bot_no": 1 - CHANCE},
        {"bot": CHANCE},
        {"bot": [{"Yes": p, "no": 1 - p} for p in CHANCE]},
        {"bot": [[1 - p, p] for p in CHANCE]},
    ],
    ids=["columns", "one column", "objects", "lists"],
)
def test_a_machine_can_give_probabilities(columns):
    corpus = corpus_from_frame(wide(**columns), machines="bot")
    assert answers(corpus) == pytest.approx(np.column_stack([1 - CHANCE, CHANCE, 0 * CHANCE]))


@pytest.mark.parametrize("form", ["wide", "long", "by machine"])
def test_a_machine_file_is_joined_on_the_id_and_keeps_items_without_votes(save, form):
    given = ITEMS.assign(bot=BOT, other="yes").drop(columns="text")[::-1]
    if form == "by machine":
        path = save(
            {name: given.set_index("id")[name].dropna().to_dict() for name in ("bot", "other")}, "m.json"
        )
    else:
        path = save((given.melt("id", var_name="model") if form == "long" else given).to_csv(index=False))
    texts = save(ITEMS.to_csv(index=False), "items.csv")
    corpus = corpus_from_frame(long().drop(columns="text"), machine_file=str(path), item_file=str(texts))
    assert corpus.machines == ("bot", "other")
    assert answers(corpus).tolist() == BOT_ANSWERS
    assert corpus.unvoted.texts.first == ITEMS["text"].tolist()[VOTED:]
    assert corpus.unusable["bot"] == {"no answer": 6, "refusal, or label that no person used": 6}


def test_only_machines_bring_items_without_votes_into_the_hash():
    assert corpus_from_frame(wide()).hash == corpus_from_frame(wide()[:VOTED]).hash
    frames = [wide(bot=BOT), wide(bot=[*BOT[:-1], "yes"]), wide(bot=BOT)[::-1]]
    first, changed, reversed_ = (corpus_from_frame(frame, machines="bot").hash for frame in frames)
    assert changed != first == reversed_


def test_a_machine_that_is_not_in_the_file_is_refused():
    with pytest.raises(InputError, match="Did you mean 'bot'"):
        corpus_from_frame(long(bot=BOT), machines="bott")


def test_without_texts_each_item_is_a_unit_of_its_own(read):
    corpus = assemble(read(long(), text="none"), "table", folds=4)
    assert (corpus.has_texts, np.bincount(corpus.folds.fold).tolist()) == (False, [6] * 4)
    assert not corpus_from_frame(long(), text="none").in_train("test").any()


def test_items_that_differ_only_in_a_later_field_are_apart(read):
    frame = long().assign(prompt="the same", blank="", last=lambda rows: rows["text"]).drop(columns="id")
    corpus = assemble(read(frame, text=["blank", "prompt", "last"]), "table", folds=4)
    assert (corpus.field_count, np.bincount(corpus.folds.fold).tolist()) == (3, [6] * 4)


@pytest.mark.parametrize(
    "words",
    [
        ["data.machines=[bot,odds]", "data.text=[text,more,most]", "data.groups={low:[1,2*]}"],
        ["data.machines=[bot,odds]", "data.text=none", "folds=3"],
        ["data.label=[p,q,r]", "data.text=more", "data.label_map={yes:b,no:a}", "data.shares=[2,1,1]"],
        ["data.label=[p,q,r]", "data.text=text", "data.classes=[yes,maybe,no]", "data.ordered=true"],
    ],
)
def test_loaded_votes_read_back_whole_with_or_without_their_settings(tmp_path, words):
    source = wide(bot=BOT, odds=CHANCE, more=ITEMS["text"] + "!", most="a third field")
    source = pd.concat([source, source[:2]])  # votes that are stated twice
    expected, frame = open_votes(words, source)[1].corpus.hash, hlv.load_votes(*words, votes=source)
    folds = [word for word in words if word.startswith("folds")]
    frame.to_parquet(path := tmp_path / "votes.parquet")
    assert open_votes(words, frame)[1].corpus.hash == expected
    assert open_votes(folds, frame)[1].corpus.hash == expected
    assert open_votes([*folds, "data=table", f"data.path={path}"], None)[1].corpus.hash == expected


def test_a_hugging_face_dataset_gives_its_class_names_in_order():
    class ClassLabel:
        names = ("yes", "no", "unused")

    class Dataset:  # with the attributes that hlv reads of the real one
        def __init__(self):
            self.features = {"label": ClassLabel(), "text": object()}

        def to_pandas(self):
            return long().assign(
                label=lambda rows: rows["label"].map({"yes": 0, "no": 1}).mask(rows.index == 0, -1)
            )

    found = hlv.audit(votes=Dataset())
    assert (found["classes"], found["votes"]) == (["yes", "no", "unused"], 3 * VOTED - 1)


@pytest.mark.parametrize(("frame", "voted"), [(ITEMS, 0), (ITEMS.assign(label=None), 0), (wide(), VOTED)])
def test_a_sample_may_have_votes_on_none_or_some_of_its_items(frame, voted):
    table = read_vote_table(frame, TableOptions(classes=["yes", "no"]), needs_votes=False)
    corpus, unvoted = as_sample(table, "new"), unvoted_items(table)
    assert (len(corpus.train) if corpus else 0, len(unvoted)) == (voted, 30 - voted)


def test_groups_come_from_keywords_or_from_a_file(save):
    def members(corpus):
        ids = (
            id_
            for s in corpus.splits.values()
            for id_, row in zip(s.ids, s.membership, strict=True)
            if row[0] == 1
        )
        return corpus.groups, sorted(ids)

    expected = (("low",), ["i01", "i02", "i20", "i21", "i22", "i23"])
    table = save(ITEMS.assign(low=ITEMS["id"].isin(expected[1])).to_csv(index=False), "groups.csv")
    for groups in ({"low": ["NOTE  1", "2*"]}, str(table), str(save("low: [note 1, 2*]", "groups.yaml"))):
        assert members(corpus_from_frame(long(), groups=groups)) == expected
        assert members(regroup(corpus_from_frame(long()), groups)) == expected


@pytest.mark.parametrize(
    ("classes", "is_scale"), [("12345", True), ("012", False), ("12", False), ("1259", False)]
)
def test_whole_numbers_in_a_row_look_like_a_scale(classes, is_scale):
    assert looks_like_scale(LabelSpace(tuple(classes))) == is_scale
