import pandas as pd
import pytest
from tiny import corpus_from_frame

import hlv
from hlv.core.errors import InputError
from hlv.core.hashing import text_id

LONG = "id,text,annotator,label\n1,one,a,yes\n1,one,b,no\n2,two,a,no\n2,two,b,no\n"
VOTES = [("one", "a", "yes"), ("one", "b", "no"), ("two", "a", "no"), ("two", "b", "no")]


def many(items=30, **columns):
    """A long table in which annotator a says yes and b says no. Each column is a function of the item."""
    rows = [
        {"id": i, "text": f"text {i}", "annotator": who, "label": label}
        | {c: f(i) for c, f in columns.items()}
        for i in range(items)
        for who, label in (("a", "yes"), ("b", "no"))
    ]
    return pd.DataFrame(rows)


def members(table):
    groups = table.items.filter(like="group:").rename(columns=lambda name: name.removeprefix("group:"))
    return {name: [None if pd.isna(m) else bool(m) for m in groups[name]] for name in groups}


@pytest.mark.parametrize(
    "content",
    [
        "Item ID,Sentence,Worker_ID,LABEL\n1,one ,a, yes\n1.0,one,b,No\n2,two,A,no\n2, two,b,no\n",
        "id,text,annotator,label\n1,one,a,yes\n1,,b,no\n2,two,a,no\n,two,b,no\n",
        "id,text,annotator,label\n1,one,a,yes\n2,one,b,no\n3,two,a,no\n4,two,b,no\n",
        "id,text,annotator,stance,source\n1,one,a,yes,web\n1,one,b,no,web\n2,two,a,no,app\n2,two,b,no,app\n",
        "text,annotator,label_yes,label_no\none,a,x,\none,b,,x\ntwo,a,,x\ntwo,b,,x\n",
        'text,annotators,annotations\none,"a,b","yes,no"\ntwo,"a,b","no,no"\n',
        "text,a,b,notes\none,yes,no,\ntwo,no,no,hard to say\n",
    ],
    ids=["spellings", "blanks", "row ids", "label varies in an item", "marks", "parallel lists", "wide"],
)
def test_usual_tables_need_no_settings(save, read, votes, content):
    table = read(save(content))
    assert votes(table) == VOTES
    assert len(table.items) == 2


def test_a_label_has_one_spelling_as_a_number(save, votes):
    content = "text;annotator;label\none;a;1\none;b;1,0\ntwo;a;0,50\ntwo;b;1.0\n"
    assert [vote[2] for vote in votes(save(content))] == ["1", "1", "0.5", "1"]


def test_a_comma_in_a_class_name_does_not_make_two_classes(save, read):
    content = 'text,annotator,label\none,a,"yes, clearly"\none,b,"no, not at all"\n'
    assert read(save(content)).labels.classes == ("no, not at all", "yes, clearly")


def test_a_list_without_annotators_is_the_votes_on_an_item(save, votes):
    path = save([{"text": "one", "labels": ["yes", "no", "no"]}], "a.jsonl")
    assert votes(path) == [("one", "", "no"), ("one", "", "no"), ("one", "", "yes")]


def test_an_object_can_map_many_annotators_to_their_votes(save, votes):
    path = save([{"text": f"t{i}", "votes": {f"p{i}": "yes", "q": "no"}} for i in range(300)], "a.json")
    assert votes(path)[:2] == [("t0", "p0", "yes"), ("t0", "q", "no")]


def test_nested_counts_and_a_pair_are_found(save, read):
    record = {"uid": "x", "label_counter": {"e": 2, "n": 1}, "example": {"premise": "p", "hypothesis": "h"}}
    table = read(save([record], "a.jsonl"))
    assert table.items.to_dict("records") == [{"id": "x", "text": "p", "pair": "h"}]
    assert (table.labels.classes, sorted(table.choice[:, 0]), table.annotator) == (
        ("e", "n"),
        [0, 0, 1],
        None,
    )


def test_counts_are_known_by_the_column_that_sums_them(save, read):
    rows = "".join(f"{i + 3},{i},3,{int(i < 3)},text {i}\n" for i in range(6))
    table = read(save("count,rude,polite,class,tweet\n" + rows))
    assert (table.labels.classes, len(table.item)) == (("polite", "rude"), 33)


def test_a_stray_word_or_a_row_of_totals_does_not_pass_for_votes(save, read):
    rows = "text,count_p,count_q\none,1,2\ntwo,0,3\nthree,2,2\n"
    assert len(read(save(rows + "Total,3,7\n")).item) == 10
    with pytest.raises(InputError, match="line 5: count_p is 'n/a'"):
        read(save(rows + "four,n/a,1\n"))


def test_classes_can_list_the_annotators_who_chose_them(save, votes):
    path = save([{"text": f"t{i}", "votes": {"yes": ["a", "b"], "no": ["c"]}} for i in range(10)], "a.json")
    assert votes(path)[:3] == [("t0", "a", "yes"), ("t0", "b", "yes"), ("t0", "c", "no")]


def test_tokens_are_joined_and_each_annotator_can_name_groups(save, read, votes):
    people = [
        {"label": "yes", "annotator_id": 1, "target": ["p"]},
        {"label": "no", "annotator_id": 2, "target": ["q"]},
    ]
    path = save({"x": {"post_id": "x", "annotators": people, "post_tokens": ["a", "text"]}}, "a.json")
    table = read(path, groups="annotators.target")
    assert votes(table) == [("a text", "1", "yes"), ("a text", "2", "no")]
    assert members(table) == {"p": [True], "q": [True]}


def test_a_range_names_adjacent_columns(save, read):
    path = save("text,rater,unclear,joy,fear,anger\none,a,1,1,1,0\n")
    assert read(path, label="joy..anger").labels.classes == ("anger", "fear", "joy")


@pytest.mark.parametrize(
    ("stray", "said"), [("yes.", "'yes' and 'yes.'"), ("#REF!", "'#REF!' is read as a class")]
)
def test_a_label_that_looks_like_a_slip_is_pointed_out(save, read, capsys, stray, said):
    read(save(LONG + f"2,two,c,{stray}\n"))
    assert said in capsys.readouterr().err


def test_shares_become_counts_with_a_total(save, read):
    table = read(save("text,no,yes,n\none,0.33,0.67,3\n"), total="n")
    assert sorted(table.choice[:, 0]) == [0, 1, 1]


def test_rows_with_a_class_each_merge_into_one_multilabel_vote(save, votes):
    path = save("text,annotator,label\none,a,x\none,a,y\none,b,y\n")
    assert votes(path, multilabel=True) == [("one", "a", "x+y"), ("one", "b", "y")]


def test_a_blank_multilabel_cell_is_no_vote_unless_it_is_mapped(save, votes):
    path = save("text,annotator,label\none,a,x|y\none,b,\none,c,y\n")
    assert [vote[1] for vote in votes(path)] == ["a", "c"]
    assert votes(path, label_map={"blank": []})[1] == ("one", "b", "")


def test_classes_can_be_named_ordered_and_mapped(save, read):
    path = save("text,annotator,label\none,a,2.0\none,b,0\none,c,Skip\none,d,\n,e,1\n")
    table = read(
        path, classes=["low", "mid", "high"], ordered=True, label_map={"0": "low", "2": "high", "skip": None}
    )
    assert (table.labels.classes, table.labels.ordered) == (("low", "mid", "high"), True)
    assert table.choice[:, 0].tolist() == [2, 0]
    assert dict(table.dropped) == {
        "blank label": 1,
        "label that data.label_map leaves out": 1,
        "vote on an item with no text": 1,
    }


def test_a_folder_can_hold_a_file_per_annotator_and_per_split(save, read, votes, tmp_path):
    for split in ("train", "validation", "test"):
        save(f"id,text,label\n1,{split},yes\n", f"all/{split}/a.csv")
        save([{"ID": 1, "Text": split, "Label": "no"}], f"all/{split}/b.jsonl")
    table = read(tmp_path / "all")
    assert dict(table.items[["text", "split"]].to_numpy()) == {
        "train": "train",
        "validation": "dev",
        "test": "test",
    }
    assert votes(table)[:2] == [("test", "a", "yes"), ("test", "b", "no")]


def test_a_workbook_can_hold_a_sheet_per_annotator(votes, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for who, labels in (("a", ["yes", "no"]), ("b", ["no", "no"])):
            pd.DataFrame({"text": ["one", "two"], "label": labels}).to_excel(book, sheet_name=who)
    assert votes(tmp_path / "a.xlsx") == VOTES


def test_groups_come_from_categorical_list_and_binary_columns(read):
    columns = {
        "region": ["North", "south", "Prefer not to say"],
        "tags": ["p|q", "[]", "q"],
        "old": [1, 0, None],
    }
    table = read(
        many(3, **{name: values.__getitem__ for name, values in columns.items()}), groups=list(columns)
    )
    assert members(table) == {
        "North": [True, False, None],
        "south": [False, True, None],
        "p": [True, False, False],
        "q": [True, False, True],
        "old": [True, False, None],
    }


def test_texts_groups_and_traits_can_be_in_other_files(save, read, votes, capsys):
    path = save("item_id,annotator,label\n1,a,yes\n1,b,no\n2,a,no\n2,b,no\n")
    items = save("item_id;text;group\n2.0;two;\n1;one;p\n1;one;q\n", "items.csv")
    people = save("rater,full name,age\nA,Person A,young\nz,Person Z,old\n", "people.csv")
    table = read(path, item_file=str(items), annotator_file=str(people))
    assert votes(table) == VOTES
    assert members(table) == {"p": [True, None], "q": [True, None]}
    assert table.traits.to_dict() == {"age": {"a": "young"}}
    assert "lacks 1 × annotator (b)" in capsys.readouterr().err


def test_drawn_splits_keep_equal_texts_and_clusters_together():
    frame = many(200, text=lambda i: f"text {i // 2}", thread=lambda i: (i + 2) // 4)
    corpus = corpus_from_frame(frame, cluster="thread")
    where = {int(id_): name for name, split in corpus.splits.items() for id_ in split.ids}
    assert all(
        where[i] == where[i ^ 1] and where[i] == where[max((i + 2) // 4 * 4 - 2, 0)] for i in range(200)
    )
    assert [len(split) for split in corpus.splits.values()] == pytest.approx([160, 20, 20], abs=4)


def test_dev_can_be_taken_from_train():
    frame = many(50, split=lambda i: "Train" if i < 40 else "test")
    with pytest.raises(InputError, match=r"(?s)dev split is empty.*data\.dev_share"):
        corpus_from_frame(frame)
    assert [len(split) for split in corpus_from_frame(frame, dev_share=0.25).splits.values()] == [30, 10, 10]


def test_a_class_that_occurs_only_in_test_is_explained(capsys):
    frame = many(3, split=["train", "dev", "test"].__getitem__)
    frame.loc[5, "label"] = "rare"
    corpus_from_frame(frame)
    assert "'rare' occur only in test" in capsys.readouterr().err


def test_an_id_taken_from_the_text_is_a_hash(save, read):
    for options in ({"id": "text"}, {"id": "none"}):
        assert read(save(LONG), **options).items["id"].tolist() == [text_id("one"), text_id("two")]


def test_email_addresses_of_annotators_reach_neither_the_corpus_nor_what_is_said_of_it(
    save, read, tmp_path, capsys
):
    people = ["a.one@example.org", "a.two@example.org"]
    wide = many().pivot(index=["id", "text"], columns="annotator", values="label").set_axis(people, axis=1)
    corpus = corpus_from_frame(wide)
    for who in people:
        save(f"text,label\none,{who[2:5]}\n", f"all/{who}.csv")
    read(tmp_path / "all")
    assert len(corpus.annotators) == 2
    assert "@" not in f"{corpus.annotators} {capsys.readouterr()}"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LONG + "2,other,c,no\n", {}, r"(?s)'2' has two different texts.*line 4: 'two'.*line 6: 'other'"),
        (LONG, {"classes": ["yes", "nope"]}, r"line 3: the label 'no' is not in data\.classes"),
        (LONG, {"groups": "lable"}, "Did you mean 'label'"),
        (LONG, {"label": "vote_*"}, r"matches 'vote_\*'"),
        (LONG, {"ordered": True}, r"data\.classes"),
        (LONG.replace("yes", "no"), {}, "only the label 'no'"),
        (many(label=lambda i: i / 7).to_csv(), {}, "looks continuous"),
        (many(label=lambda i: f"I think, on balance, {i}").drop_duplicates("id").to_csv(), {}, "free text"),
        (many(split=lambda i: "holdout").to_csv(), {}, "line 2: split is 'holdout'"),
        ("id,text,split,label\n1,one,train,a\n1,one,test,b\n", {}, "'1' has votes in train, test"),
        ("text,p,q\none,1,2\ntwo,0,1\n", {}, r"(?s)data\.layout=wide.*data\.layout=counts"),
        ("text,labels\none,p|q\ntwo,q\n", {}, r"(?s)data\.multilabel=true .* data\.multilabel=false"),
        ("text,annotator,p,q\none,a,1,1\n", {"multilabel": False}, "line 2 marks 2 classes"),
        ("text,annotator,p,q\none,a,x,1\none,b,z,2\ntwo,a,z,2\n", {}, "it could be p, q"),
        ("text,p,q\none,1,-2\n", {"layout": "counts"}, "line 2: q is '-2'"),
        ("text,p,q\none,1,1e12\n", {"layout": "counts"}, "20,000,000 votes"),
        ("p,q,label\nthe first one here,and then another,a\n", {}, r"It could be p, q\..* data\.text"),
        ('text,annotators,labels\none,"[1, 2]",[3]\n', {}, "line 2: labels .* one entry for each"),
        (LONG, {"classes": [str(k) for k in range(1001)]}, "1,000 classes"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_ambiguous_or_wrong_table_is_refused_with_its_remedy(save, read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(save(content), **options)


@pytest.mark.parametrize(
    ("setting", "message"), [("data.lable=x", "Did you mean '?(data.)?label"), ("data.layout=tall", "wide")]
)
def test_settings_for_a_dataframe_are_checked(setting, message):
    with pytest.raises(InputError, match=message):
        hlv.audit(setting, votes=many())
