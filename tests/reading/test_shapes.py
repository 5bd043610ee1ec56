"""Shapes that real files have, each holding the same synthetic votes."""

import csv
import json

import pandas as pd
import pytest

from hlv.core.errors import InputError

TEXTS = [f"parcel {n} came on time" for n in range(24)]
PEOPLE, TONES = ["p", "q", "r"], ["cold", "flat", "warm"]
ROWS = [
    (text, who, TONES[(i + (i % 4 < a)) % 3]) for i, text in enumerate(TEXTS) for a, who in enumerate(PEOPLE)
]
VOTES = sorted(ROWS)
ANONYMOUS = sorted((text, "", tone) for text, _, tone in ROWS)
SEVERAL = [(text, who, sorted({tone, TONES[n % 5 % 3]})) for n, (text, who, tone) in enumerate(ROWS)]
MULTILABEL = sorted((text, who, "+".join(tones)) for text, who, tones in SEVERAL)


def long(columns=("text", "annotator", "label"), **others):
    return pd.DataFrame(ROWS, columns=list(columns)).assign(**others)


def wide(names):
    return (
        long().pivot(index="text", columns="annotator", values="label").set_axis(names, axis=1).reset_index()
    )


def joined(join):
    return long(label=[join(tones) for _, _, tones in SEVERAL])


REMARKS = [f"my own long remark on this one, number {n}" for n in range(len(ROWS))]


@pytest.mark.parametrize("name", ["explanation", "comment", "thoughts"])
def test_a_remark_on_each_vote_is_not_the_text(votes, name):
    assert votes(long(("sentence", "annotator", "label"), **{name: REMARKS})) == VOTES


def test_a_remark_with_a_texts_name_is_not_taken_in_silence(paste, votes):
    tables = paste(long(("headline", "annotator", "label"), comment=REMARKS), "holds the text")
    assert votes(tables[0]) == VOTES


def test_a_text_that_differs_between_an_items_votes_names_the_steady_one(paste, votes):
    frame = long(("headline", "annotator", "label"), text=REMARKS, id=[n // 3 for n in range(72)])
    assert votes(paste(frame, "two different texts")[0]) == VOTES


def test_one_vote_an_item_from_annotators_who_recur_is_pointed_out(paste, votes):
    [table] = paste(long(("headline", "annotator", "label"), text=REMARKS), "although annotators recur")
    assert votes(table) == VOTES


def test_a_gold_label_beside_annotators_names_is_pointed_out(paste, votes):
    table = paste(wide(PEOPLE).assign(label=TONES * 8), "holds the same labels")[0]
    assert votes(table) == VOTES


def by_class(name):
    rows = [(text, who, k, int(k in tones)) for text, who, tones in SEVERAL for k in TONES]
    return pd.DataFrame(rows, columns=["text", "annotator", name, "label"])


def test_a_row_per_item_and_class_is_multilabel(votes):
    frame = by_class("emotion")
    assert votes(frame) == MULTILABEL
    frame = frame.pivot(index=["text", "emotion"], columns="annotator", values="label").add_prefix("rater ")
    assert [(text, who[-1], tones) for text, who, tones in votes(frame.reset_index())] == MULTILABEL


@pytest.mark.parametrize("has_id", [False, True])
def test_another_column_that_splits_each_item_evenly_is_refused(paste, votes, has_id):
    frame = by_class("asked")
    frame = frame.assign(id=frame["text"].factorize()[0]) if has_id else frame
    as_classes, as_items = paste(frame, "a row for each asked")
    assert votes(as_classes) == MULTILABEL
    assert (len(as_items.items), set(as_items.items["pair"])) == (72, set(TONES))


def test_annotators_under_an_unknown_name_are_pointed_out(paste, votes):
    assert votes(paste(long(("text", "who", "label")), "a row for each who")[0]) == VOTES


def test_a_row_per_item_and_class_can_hold_a_count(votes):
    assert votes(long().groupby(["text", "label"]).size().rename("count").reset_index()) == ANONYMOUS


@pytest.mark.parametrize("options", [{}, {"multilabel": True}])
@pytest.mark.parametrize("join", ["#".join, "\n".join, lambda tones: " ".join(f"[{k}]" for k in tones)])
def test_several_labels_in_a_cell_are_classes(votes, join, options):
    assert votes(joined(join), **options) == MULTILABEL


@pytest.mark.parametrize(
    "labels", [["C#", "F#", "Go"], ["FOOD#TASTE", "FOOD#PRICE", "BAR#PRICE"], ["#a", "#b", "c"]]
)
def test_a_hash_can_be_part_of_a_name(read, labels):
    assert set(read(long(label=labels * 24)).labels.classes) == set(labels)


@pytest.mark.parametrize("joint", ["+", " & ", "/", "_", " ", " and "])
def test_classes_that_combine_others_are_pointed_out(paste, votes, joint):
    several, one = paste(joined(joint.join), "combines other classes")
    assert (votes(several), len(one.labels.classes)) == (MULTILABEL, 6)


def test_rows_that_each_hold_one_of_a_votes_classes_are_pointed_out(paste, votes):
    [table] = paste(joined(list).explode("label"), "only the last counts")
    assert votes(table) == MULTILABEL


def test_an_empty_list_can_mean_not_labelled(paste, votes):
    frame = pd.concat([joined(list), long(annotator="idle", label=[[]] * 72)[::3]])
    [table] = paste(frame, "[] is a vote for none")
    assert votes(table) == MULTILABEL


def test_doccano_items_that_were_never_opened_are_no_votes(save, read, paste, votes):
    for who in [*PEOPLE, "admin"]:
        given = {text: tones for text, person, tones in SEVERAL if person == who}
        records = [
            {"id": i, "text": t, "label": given.get(t, []), "Comments": []} for i, t in enumerate(TEXTS)
        ]
        folder = save(records, f"export/{who}.jsonl").parent
    assert votes(table := read(folder)) == MULTILABEL
    assert sum(table.dropped.values()) == 24
    assert len(paste(folder, "doccano writes []")[0].item) == 96


@pytest.mark.parametrize("is_list", [False, True])
def test_annotators_can_map_to_objects(save, votes, is_list):
    items = {}
    for (text, who, tone), (_, _, tones), why in zip(ROWS, SEVERAL, REMARKS, strict=True):
        given = [{"Tone": k, "Why": why} for k in tones] if is_list else {"Tone": tone, "Why": why}
        items.setdefault(text, {"Post": text, "Annotations": {}})["Annotations"][who] = given
    assert votes(save(dict(enumerate(items.values())), "a.json")) == (MULTILABEL if is_list else VOTES)


def test_numbered_votes_are_not_people(paste, votes):
    frame = wide(["label1", "label2", "label3"])
    assert votes(frame.assign(gold_label="warm")) == ANONYMOUS
    assert votes(paste(frame, "are read as people")[0]) == ANONYMOUS
    frame.loc[0, "label3"] = None
    assert {who for _, who, _ in votes(frame)} == {""}
    assert paste(frame, "are read as numbered votes")[0].annotator.nunique() == 3


def test_pooling_equal_texts_keeps_every_vote_of_a_wide_table(paste, votes):
    frame = pd.concat([wide(["worker_0", "worker_1", "worker_2"])] * 2).assign(guid=range(48))
    assert votes(paste(frame, "with another's text")[0]) == sorted(ANONYMOUS * 2)


def test_a_few_rows_of_counts_numbered_from_zero_are_not_annotators(paste):
    frame = pd.DataFrame({"text": TEXTS[:4], "label_0": [3, 0, 1, 6], "label_1": [0, 4, 2, 1]})
    as_people, as_counts, *_ = paste(frame, "labels or counts")
    assert (len(as_people.item), len(as_counts.item), as_counts.labels.classes) == (8, 17, ("0", "1"))


def spoilt(frame, column, good, bad):
    """With a fourth annotator, whose work is marked as bad."""
    extra = frame[::3].assign(**{frame.columns[1]: "s", column: bad})
    return pd.concat([frame.assign(**{column: good}), extra])


@pytest.mark.parametrize(
    ("columns", "status"),
    [
        (
            ("INPUT:line", "ASSIGNMENT:worker_id", "OUTPUT:tone"),
            ("ASSIGNMENT:status", "APPROVED", "REJECTED"),
        ),
        (("sentence", "_worker_id", "tone"), ("_tainted", "false", "true")),
        (("text", "WorkerId", "tone"), ("AssignmentStatus", "Submitted", "Rejected")),
    ],
    ids=["Toloka", "Appen", "cut from MTurk"],
)
def test_rejected_and_tainted_work_is_left_out_and_counted(read, votes, columns, status):
    frame = long(columns, _unit_id=[n // 3 for n in range(72)], **{"GOLDEN:tone": "warm"})
    assert votes(table := read(spoilt(frame, *status))) == VOTES
    assert sum(table.dropped.values()) == 24


def test_any_other_status_of_unfinished_work_is_pointed_out(read, capsys):
    read(spoilt(long(), "review_status", "done", "Draft"))
    assert "review_status is 'Draft'. Such rows (24 in all) count" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"label": "tone"}, {"label": "tone:::*"}])
def test_potato_marks_an_option_with_its_name_even_if_that_is_no(votes, options):
    frame = long(("displayed_text", "user", "tone"), instance_id=[n // 3 for n in range(72)])
    tone = frame.pop("tone").replace("cold", "no")
    frame = frame.assign(**{f"tone:::{k}": tone.where(tone == k) for k in tone.unique()})
    assert votes(frame, **options) == sorted((text, who, k.replace("cold", "no")) for text, who, k in ROWS)


def test_qualtrics_has_the_texts_in_its_second_row(save, read, votes):
    header = ["Status", "Finished", "ResponseId", "Q0", *(f"Q1_{n}" for n in range(24))]
    rows = [header, ["Response Type", "Finished", "Response ID", "Age?", *(f"Tone? - {t}" for t in TEXTS)]]
    rows.append([json.dumps({"ImportId": name}) for name in header])
    rows += [["IP Address", "True", who, "30", *(k for _, p, k in ROWS if p == who)] for who in PEOPLE]
    rows += [["Survey Preview", "True", "s", *["warm"] * 25], ["IP Address", "False", "t", *["warm"] * 25]]
    assert votes(table := read(save(pd.DataFrame(rows).to_csv(header=False, index=False)))) == VOTES
    assert table.dropped == {"preview or spam": 1, "unfinished response": 1}


def hits(numbers):
    size, tone = len(numbers), {(text, who): k for text, who, k in ROWS}
    return pd.DataFrame(
        {"HITId": start, "WorkerId": who}
        | {f"Input.text{n}": text for n, text in zip(numbers, TEXTS[start:], strict=False)}
        | {f"Answer.tone_{n}": tone[text, who] for n, text in zip(numbers, TEXTS[start:], strict=False)}
        for start in range(0, 24, size)
        for who in PEOPLE
    )


@pytest.mark.parametrize("numbers", [range(2), range(1, 13)])
def test_a_hit_can_hold_several_items(votes, numbers):
    assert votes(hits(numbers)) == VOTES


def test_a_hit_with_two_texts_can_be_a_pair(paste):
    [table] = paste(hits([1, 2]).assign(**{"Answer.tone_2": "same"}), "is one pair")
    assert table.items["pair"].tolist() == TEXTS[1::2]


def test_codes_that_differ_in_a_last_zero_are_different_classes(read):
    assert read(long(label=["1.1", "1.10", "2.50", "2.5"] * 18)).labels.classes == ("1.1", "1.10", "2.5")


@pytest.mark.parametrize("groups", [["IN", "NO"], ["NO", "ON"], ["F", "X"], ["m@3.1", "m@3.10"]])
def test_short_names_of_groups_are_not_yes_and_no(read, groups):
    items = read(long(place=[groups[n // 3 % 2] for n in range(72)]), groups="place").items
    assert sorted(items.filter(like="group:")) == [f"group:{name}" for name in groups]


def test_splits_are_found_by_their_values(read, paste):
    splits = [("train", "val", "test")[n // 3 % 3] for n in range(72)]
    assert read(long(subset=splits)).items["split"].tolist() == ["train", "dev", "test"] * 8
    [table] = paste(long(part=[name.replace("val", "train") for name in splits]), "names splits")
    assert table.items["split"].value_counts()["test"] == 8


@pytest.mark.parametrize(
    "texts",
    [
        ['"opens here', "between", 'closes at 12"'],
        ['"whole"', 'a "part" only', "plain"],
        ['"Stop" he said', "C:\\new\\table", "¯\\_(ツ)_/¯"],
    ],
)
def test_marks_in_a_tsv_file_that_never_quotes_stay_in_the_text(save, read, texts):
    content = "text\trater_1\trater_2\n" + "".join(f"{text}\ta\tb\n" for text in texts)
    assert read(save(content, "a.tsv")).items["text"].tolist() == texts


def test_backslashes_that_escape_nothing_stay_in_the_text(save, read):
    content = 'text,label\n"say \\"hi\\", then",a\nC:\\new,b\n'
    assert read(save(content)).items["text"].tolist() == ['say "hi", then', "C:\\new"]


def test_commas_in_texts_without_quotes_are_refused(save, read):
    content = long(text=["Well, " + text for text, _, _ in ROWS]).to_csv(sep=";", quoting=csv.QUOTE_NONE)
    with pytest.raises(InputError, match=r"line 2 has 5 cells.*comma.*double quotes"):
        read(save(content.replace(";", ",")))


def test_a_legacy_encoding_is_named(save, read):
    path = save("text,label\nПривет как дела,да\nВсё хорошо,нет\n".encode("cp1251"))
    assert read(path, encoding="cp1251").labels.classes == ("да", "нет")
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match=f"cannot be read as {wrong}"):
            read(path, encoding=wrong)


@pytest.mark.parametrize(
    "frame",
    [long(), wide(["Zoë's \\", "B, C", "null"]), joined("#".join), by_class("emotion"), hits(range(3))],
)
def test_the_printed_settings_give_the_same_votes(paste, votes, frame):
    assert votes(paste(frame, "To fix what was detected")[-1]) == votes(frame)


def splits(**columns):
    return long(
        **{name: [values[n // 3 % len(values)] for n in range(72)] for name, values in columns.items()}
    )


@pytest.mark.parametrize(
    ("frame", "said", "given"),
    [
        (long(("text", "annotator", "it's [tone]"), mood=["x", "y", "y", "x"] * 18), "holds the votes", []),
        (long(coder=["x", "y"] * 36), "Cannot tell the annotator", []),
        (splits(split=["train", "holdout"]), "It must be train", []),
        (splits(split=["train", "test"]), "dev split is empty", []),
        (long(id=1), "two different texts", []),
        (long(id=[n // 3 for n in range(72)], split=["train", "dev", "test"] * 24), "has votes in", []),
        (pd.concat([long(), long(annotator="s", label="n/a")[::3]]), "is read as a class", []),
        (
            pd.concat([long(), long(annotator="s", label="é")[::3]]),
            "not in",
            ["data.classes=[cold,flat,warm]"],
        ),
        (long(team=["x", "y", "y"] * 24), "differs between the rows", ["data.groups=team"]),
        (wide(PEOPLE).assign(gold="warm"), "takes in gold", ["data.label=[p,q,r,go*]"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_suggestion_runs_when_pasted_and_gives_the_votes(paste, votes, frame, said, given):
    tables = paste(frame, said, *given)
    assert votes(tables[0]) == VOTES


def test_a_suggested_label_map_keeps_the_users_own(paste, votes):
    frame = pd.concat([joined("|".join), long(annotator="s", label="")[::3]]).replace("cold", "Don't")
    [table] = paste(frame, "A blank label is no vote", "data.label_map={Don't:cold}")
    assert votes(table) == sorted(MULTILABEL + [(text, "s", "") for text in TEXTS])


def test_a_list_is_several_classes_or_several_votes_as_the_user_says(paste, votes):
    frame = pd.DataFrame({"text": ["a", "b"], "labels": ["x|y", "y"]})
    classes, several = paste(frame, "has a row per item")
    assert (len(classes.item), votes(several)) == (2, [("a", "", "x"), ("a", "", "y"), ("b", "", "y")])


def test_a_stranger_in_a_folder_can_be_named_as_the_file_of_items(save, paste, votes):
    save(long(id=[n // 3 for n in range(72)]).drop(columns="text").to_csv(index=False), "Jo's/a.csv")
    items = save(pd.DataFrame({"id": range(24), "text": TEXTS}).to_csv(index=False), "Jo's/b (é).csv")
    assert votes(paste(items.parent, "has other columns")[0]) == VOTES


def test_columns_named_after_annotators_can_say_who_gave_the_vote_beside_them(votes):
    tone, columns = {(text, who): k for text, who, k in ROWS}, {"text": TEXTS}
    for place in range(3):
        people = [PEOPLE[(i + place) % 3] for i in range(24)]
        columns[f"tone_G{place}"] = [tone[pair] for pair in zip(TEXTS, people, strict=True)]
        columns[f"annotator_G{place}"] = people
    assert votes(pd.DataFrame(columns)) == VOTES


def test_a_column_for_each_question_and_annotator_is_not_one_question(paste, votes):
    first, second = wide(["tone_1", "tone_2", "tone_3"]), wide(["mood_1", "mood_2", "mood_3"])
    tone, _ = paste(first.merge(second), "holds the votes")
    assert [(text, k) for text, _, k in votes(tone)] == [(text, k) for text, _, k in VOTES]


@pytest.mark.parametrize("ids", [{}, {"id": 3}])
def test_a_second_text_that_tells_items_apart_is_a_field(read, ids):
    frame = long(claim=[text for text, _, _ in ROWS], text=[f"story {n // 6}" for n in range(72)])
    frame = frame.assign(**{name: frame.index // size for name, size in ids.items()})
    assert read(frame).items["pair"].tolist() == TEXTS


def test_votes_that_never_agree_are_pointed_out(read, capsys):
    read(long(label=TONES * 24))
    assert "far less than by chance" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["これは{}番目に置いた文章の例です", "это текст номер {}"])
def test_texts_are_found_in_any_script(read, text):
    frame = long(
        ("本文", "annotator", "label"), 本文=[text.format(n // 3) for n in range(72)], 日時="2024/01/02"
    )
    assert read(frame).items["text"][0] == text.format(0)


def test_an_object_of_answers_for_each_numbered_annotator_is_not_one_question(paste):
    people = {f"rater_{n}": [{"tone": k, "mood": k} for _, _, k in ROWS[n::3]] for n in range(3)}
    tone, _ = paste(pd.DataFrame({"text": TEXTS} | people), "holds the votes")
    assert (len(tone.item), tone.annotator.nunique()) == (72, 3)
