"""Tables with a column that could be taken for the wrong part."""

import pandas as pd
import pytest

from hlv.core.errors import InputError

TEXTS = [f"this is text number {i:02}" for i in range(36)]


def tone(item, person):
    return ["neg", "pos"][(item * (person + 1) // 3) % 2]


VOTES = sorted((text, f"p{a}", tone(i, a)) for i, text in enumerate(TEXTS) for a in range(3))


def long(columns=("text", "annotator", "label"), **others):
    return pd.DataFrame(VOTES, columns=list(columns)).assign(**others)


def wide(**others):
    return long().pivot(index="text", columns="annotator", values="label").reset_index().assign(**others)


def test_a_gold_label_that_came_with_the_texts_is_not_the_vote(votes):
    gold = ["pos"] * 54 + ["neg"] * 54
    assert votes(long(("text", "annotator", "tone"), label=gold)) == VOTES
    with pytest.raises(InputError, match="label is the same in all of an item's rows, unlike tone"):
        votes(long(("text", "annotator", "tone"), label="news"))


@pytest.mark.parametrize("name", ["Agreed label", "Resolved", "ground_truth", "model_prediction"])
def test_a_column_worked_out_from_the_votes_is_no_annotator(votes, name):
    assert votes(wide(**{name: ["pos", "neg"] * 18})) == VOTES


def test_agreement_is_no_coder(read):
    frame = pd.DataFrame(
        {"text": ["a", "b"], "Coder 1": [0, 1], "Coder 2": [1, 1], "Coder agreement": [0, 1]}
    )
    assert set(read(frame).annotator) == {"Coder 1", "Coder 2"}


@pytest.mark.parametrize("name", ["Your name", "Email Address", "PROLIFIC_PID", "ASSIGNMENT:worker_id"])
def test_annotators_are_found_under_the_names_that_forms_give_them(votes, name):
    assert votes(long(("text", name, "label"))) == VOTES


def test_the_user_who_wrote_a_text_did_not_cast_its_votes(votes):
    frame = long().drop(columns="annotator").assign(user=[f"u{row // 3}" for row in range(108)])
    assert votes(frame) == sorted((text, "", label) for text, _, label in VOTES)


def test_a_user_inside_each_annotation_is_its_annotator(save, votes):
    items = [
        {"text": text, "annotations": [{"user": f"p{a}", "label": tone(i, a)} for a in range(3)]}
        for i, text in enumerate(TEXTS)
    ]
    assert votes(save(items, "votes.json")) == VOTES


def test_a_response_on_a_scale_is_the_vote_and_not_half_of_a_pair(votes):
    assert votes(long(("prompt", "rater", "response"))) == VOTES


@pytest.mark.parametrize("options", [{}, {"label": "label_*", "annotator": "worker_*"}])
def test_numbered_votes_go_to_the_worker_beside_them(votes, options):
    columns = {"text": TEXTS}
    for place in range(3):
        columns[f"worker_{place}"] = [f"p{(i + place) % 3}" for i in range(36)]
        columns[f"label_{place}"] = [tone(i, (i + place) % 3) for i in range(36)]
    assert votes(pd.DataFrame(columns), **options) == VOTES


def test_numbered_columns_of_counts_are_not_taken_for_annotators(read):
    frame = pd.DataFrame({"text": TEXTS, "label_0": [4, 0, 1] * 12, "label_1": [0, 5, 3] * 12})
    with pytest.raises(InputError, match="labels or counts"):
        read(frame)
    assert len(read(frame, layout="counts").item) == 13 * 12


@pytest.mark.parametrize("toxic", [[1, 3], [0.25, 1.0]])
def test_one_column_and_a_total_are_votes_for_yes_and_no(votes, toxic):
    frame = pd.DataFrame({"text": ["a", "b"], "toxic": toxic, "raters": [4, 3]})
    expected = [("a", "", "no")] * 3 + [("a", "", "yes")] + [("b", "", "yes")] * 3
    assert votes(frame, label="toxic", total="raters") == expected
    with pytest.raises(InputError, match="a count is above raters"):
        votes(frame.assign(toxic=[5, 1]), label="toxic", total="raters")


def test_a_flag_for_unclear_items_is_no_class(read):
    frame = long(example_very_unclear=False, joy=[1, 0] * 54, anger=[0, 1, 1] * 36).drop(columns="label")
    assert read(frame).labels.classes == ("anger", "joy")


def test_a_last_row_of_totals_is_left_out_and_counted(save, read, votes):
    table = read(save("text,n_yes,n_no\na,1,0\nb,0,1\nTotal,1,\n"))
    assert votes(table) == [("a", "", "yes"), ("b", "", "no")]
    assert table.dropped["row of totals below the table"] == 1


def test_a_row_that_spans_groups_of_columns_is_not_the_header(save, votes):
    path = save("Details,Values,\ntext,n_yes,n_no\na,1,0\nb,0,1\n")
    assert votes(path) == [("a", "", "yes"), ("b", "", "no")]


def test_files_that_share_no_item_are_batches_and_not_annotators(save, votes):
    save(wide()[:18].to_csv(index=False), "votes/batch1.csv")
    assert votes(save(wide()[18:].to_csv(index=False), "votes/batch2.csv").parent) == VOTES


def test_each_file_can_name_its_label_column_after_its_annotator(save, votes):
    for person in ("p0", "p1", "p2"):
        path = save(wide(id=range(36))[["id", "text", person]].to_csv(index=False), f"votes/{person}.csv")
    assert votes(path.parent) == VOTES


def test_a_split_can_come_in_named_parts(read):
    frame = pd.DataFrame({"text": [*"abc"], "label": [*"xyx"], "split": ["TRAIN_EN", "dev-es", "test 2"]})
    assert read(frame).items["split"].tolist() == ["train", "dev", "test"]
    with pytest.raises(InputError, match="train_dev"):
        read(frame.assign(split=["train_dev", "dev", "test"]))


def test_equal_texts_under_different_ids_are_pointed_out(read, capsys):
    read(pd.DataFrame({"id": range(6), "text": [*"aabcde"], "label": [*"xyxyxy"]}))
    assert "1 × item with another's text" in capsys.readouterr().err


def test_the_printed_range_of_addresses_picks_the_same_columns(read, capsys):
    frame = pd.DataFrame({"text": [*"ab"]} | {f"first.name{n}@uni.edu": [*"xy"] for n in range(8)})
    read(frame)
    printed = capsys.readouterr().err
    assert "first" not in printed
    label = printed.partition("data.label=")[2].split()[0]
    assert read(frame, label=label).annotator.nunique() == 8


def test_a_google_form_has_a_row_per_annotator(votes):
    answers = {f"Which tone? [{text}]": [tone(i, a) for a in range(3)] for i, text in enumerate(TEXTS)}
    about = {"Timestamp": "2024/01/02 10:00", "Your name": ["p0", "p1", "p2"], "Your age group": "30-39"}
    assert votes(pd.DataFrame(about | answers)) == VOTES


@pytest.mark.parametrize("packed", [False, True])
def test_mturk_radio_buttons_are_classes(save, votes, capsys, packed):
    frame = long(("Input.text", "WorkerId", "label"), HITId=[row // 3 for row in range(108)])
    label = frame.pop("label")
    if packed:
        frame["Answer.taskAnswers"] = [
            f'[{{"tone": {{"neg": {name == "neg"}, "pos": {name == "pos"}}}}}]'.lower() for name in label
        ]
    else:
        frame = frame.assign(**{f"Answer.{name}.on": label == name for name in ("neg", "pos")})
    assert votes(save(frame.to_csv(index=False).replace("\n", ",Approve,Reject\n", 1))) == VOTES
    assert "Warning" not in capsys.readouterr().err
