"""Synthetic files that have a second reading. Each is read right, or gets a remedy that works when pasted."""

import numpy as np
import pandas as pd
import pytest

from hlv.core.errors import InputError

TEXTS = [f"a longer synthetic text number {i}" for i in range(20)]


def long(labels=("hate", "fine"), **columns):
    rows = [
        {"text": text, "annotator": who, "label": labels[(i + (who == "c")) % len(labels)]}
        for i, text in enumerate(TEXTS)
        for who in "abc"
    ]
    return pd.DataFrame(rows).assign(**columns)


def test_zeros_that_pad_all_numbers_go_and_those_that_tell_two_apart_stay(read, paste):
    assert read(long(["1.00", "1.20", "1.50"])).labels.classes == ("1", "1.2", "1.5")
    mixed = long(["1.2", "1.20", "1.5"])
    assert len(read(mixed).labels.classes) == 3
    assert [table.labels.classes for table in paste(mixed, "are read as two classes")] == [("1.2", "1.5")]


@pytest.mark.parametrize(
    "cells", [["('a', 'b')", "('a',)"], ["{a,b}", "{a}"], ['c("a", "b")', "a"], ["[a], [b]", "[a]"]]
)
def test_lists_as_other_programs_print_them(read, cells):
    labels = read(long(cells)).labels
    assert (labels.classes, labels.multilabel) == (("a", "b"), True)


def test_a_scale_with_commas_in_its_names_gets_a_warning(paste):
    scale = ["No, definitely", "No, probably", "Yes, definitely", "Yes, probably"]
    assert [list(table.labels.classes) for table in paste(long(scale), "is read as several classes")] == [
        scale
    ]


@pytest.mark.parametrize(
    ("column", "cells"), [("status", ["ok", "Rejected by reviewer"]), ("tainted", [False, True])]
)
def test_work_that_is_marked_as_rejected_never_counts_in_silence(read, capsys, column, cells):
    read(long(**{column: cells * 30}))
    assert "Such rows (30 in all) count" in capsys.readouterr().err


def test_an_annotator_with_an_unusual_name_is_not_lost_from_a_wide_table(paste):
    wide = (
        long()
        .pivot(index="text", columns="annotator", values="label")
        .set_axis(["rater1", "rater2", "mary"], axis=1)
    )
    assert [len(table.item) for table in paste(wide.reset_index(), "holds the same labels")] == [60]


@pytest.mark.parametrize("others", ["abc", "def"])
def test_a_second_part_of_the_question_is_offered_as_part_of_the_item(paste, others):
    again = (
        long(["fine", "hate"], target="tax")
        .iloc[:24]
        .replace({"annotator": dict(zip("abc", others, strict=True))})
    )
    [table] = paste(pd.concat([long(target="war"), again]), "fall into sets by target")
    assert (len(table.items), len(table.item)) == (28, 84)


def test_a_mostly_blank_comment_is_not_the_text(read):
    wide = (
        long()
        .pivot(index="text", columns="annotator", values="label")
        .add_prefix("rater_")
        .rename_axis("headline")
        .reset_index()
    )
    wide["comment"] = np.where(
        wide.index % 3, "", "a remark that is longer than the headline " + wide["headline"]
    )
    assert sorted(read(wide).items["text"]) == sorted(TEXTS)


def test_a_surveys_questions_about_the_respondent_are_no_items(read):
    asked = {
        "ResponseId": "Response ID",
        "Finished": "Finished",
        "Q0": "Do you consent to take part?",
        "sex": "Sex",
    }
    asked |= {f"Q{i + 1}": text for i, text in enumerate(TEXTS)}
    answers = [[f"R_{who}", "True", "1", *(str(1 + (who + i) % 2) for i in range(21))] for who in range(6)]
    assert sorted(
        read(pd.DataFrame([list(asked.values()), *answers], columns=list(asked))).items["text"]
    ) == sorted(TEXTS)


def test_inputs_and_answers_that_are_numbered_differently_are_refused(read):
    batch = {
        "HITId": "h",
        "WorkerId": list("abc"),
        "Input.text_0": TEXTS[0],
        "Input.text_1": TEXTS[1],
        "Answer.label_1": "x",
        "Answer.label_2": "y",
    }
    with pytest.raises(InputError, match="numbers its inputs 0, 1 and its answers 1, 2"):
        read(pd.DataFrame(batch))


def test_peoples_ids_are_never_offered_as_the_votes(paste):
    frame = pd.DataFrame(
        {"user_id": [1, 2] * 10, "text": TEXTS, "rudeness": [1, 2, 3, 4, 5] * 4, "job": ["cook", "vet"] * 10}
    )
    offered = [table.labels.classes for table in paste(frame, "holds the votes")]
    assert offered == [("1", "2", "3", "4", "5"), ("cook", "vet")]


def test_a_combined_label_is_not_offered_as_an_annotator(read, capsys):
    wide = long().pivot(index="text", columns="annotator", values="label").add_prefix("rater_")
    assert len(read(wide.assign(rude_comb=wide["rater_a"]).reset_index()).item) == 60
    assert "holds the same labels" not in capsys.readouterr().err


def test_an_unused_context_is_offered_as_half_of_a_pair(paste):
    before = [f"what was said before {n}" for n in range(20)]
    frame = pd.DataFrame({"context": before, "prompt": TEXTS, "votes": "1, 2, 2"})
    table, alone = paste(frame, "Only prompt is read as the text")
    assert alone.items["text"].tolist() == before
    assert (table.items["text"].tolist(), table.items["pair"].tolist()) == (before, TEXTS)
    assert len(table.item) == 60


def test_a_batch_in_which_a_text_recurs_is_not_offered_as_a_second_text(paste):
    wide = long().pivot(index="text", columns="annotator", values="label").add_prefix("worker_").reset_index()
    apart, pooled = paste(pd.concat([wide.assign(batch=1), wide[:4].assign(batch=2)]), "sets by batch")
    assert (len(apart.items), len(apart.item), "pair" in apart.items) == (24, 72, False)
    assert (len(pooled.items), len(pooled.item), pooled.annotator) == (20, 72, None)


@pytest.mark.parametrize(("glad", "choice"), [("a", "joy"), ("ab", "fear+joy")])
def test_each_class_can_list_objects_that_name_who_chose_it(save, paste, votes, glad, choice):
    def chose(people):
        return [{"annotator": who, "reason": "it reads that way"} for who in people]

    afraid = "bc" if "b" in glad else "c"
    path = save([{"text": text, "joy": chose(glad), "fear": chose(afraid)} for text in TEXTS], "votes.jsonl")
    [table] = paste(path, "who chose one class", until="If one goes")
    each = {"a": "joy", "c": "fear"} | ({"b": choice} if "b" in glad else {})
    assert votes(table) == sorted((text, *vote) for text in TEXTS for vote in each.items())


def test_objects_with_a_text_and_votes_of_their_own_are_items(save, read, paste):
    given = [["yes", "yes", None], ["yes", "no", None], [None, "no", "no"], ["no", "no", "no"], ["no", "yes"]]
    rows = [
        {
            "claim": text,
            "finds": [
                {"passage_id": f"{text}:{k}", "passage": f"passage {k} on {text}", "votes": v}
                for k, v in enumerate(given)
            ],
        }
        for text in TEXTS
    ]
    table = paste(save(rows, "votes.jsonl"), "has prose in claim")[0]
    assert (len(table.items), len(table.item), table.labels.multilabel) == (100, 220, False)
    assert set(table.items["text"]) == set(TEXTS)


def test_objects_that_list_classes_beside_a_remark_are_still_votes(save, read):
    given = [{"labels": ["a", "b"], "said": "both fit here"}, {"labels": ["a"], "said": "only one fits"}]
    table = read(save([{"text": text, "annotations": given} for text in TEXTS], "votes.jsonl"))
    assert (len(table.items), len(table.item), table.labels.multilabel) == (20, 40, True)
