"""Columns that a first reading would leave unused, and labels that cannot be votes. All are synthetic."""

import pandas as pd
import pytest
from tiny import corpus_from_frame

from hlv.core.errors import InputError
from hlv.report.render.audit import show_items

TEXTS = [f"the delivery number {n} came late" for n in range(24)]
TONES = ["angry", "calm", "cheerful"]
GIVEN = [[TONES[(n + (n % 4 < place)) % 3] for place in range(3)] for n in range(24)]
ANONYMOUS = sorted((text, "", tone) for text, tones in zip(TEXTS, GIVEN, strict=True) for tone in tones)


def long(**others):
    rows = [(text, tone) for text, tones in zip(TEXTS, GIVEN, strict=True) for tone in tones]
    return pd.DataFrame(rows, columns=["text", "label"]).assign(**others)


def named(**others):
    return long(annotator=[*"pqr"] * 24, **others)


def wide(names, **others):
    return pd.DataFrame(GIVEN, columns=names).assign(text=TEXTS, **others)


def test_codes_that_tell_each_items_rows_apart_are_annotators(read):
    assert read(long(hand=[f"K{row % 11}Z" for row in range(72)])).annotator.nunique() == 11


def test_numbers_that_tell_each_items_rows_apart_are_only_offered_as_annotators(read, paste):
    frame = long(hand=[row % 11 for row in range(72)])
    assert read(frame).annotator is None
    assert paste(frame, "tells each item's votes apart")[0].annotator.nunique() == 11


def test_an_explanation_is_the_text_when_nothing_else_can_be(votes):
    assert (
        votes(long(story=[row // 12 for row in range(72)]).rename(columns={"text": "explanation"}))
        == ANONYMOUS
    )


def test_a_prompt_and_two_answers_are_one_item(read):
    answers = {f"reply_{side}": [f"answer {side} to {text}" for text in TEXTS] for side in "ab"}
    frame = wide(["rater1", "rater2", "rater3"], **answers).assign(text=[TEXTS[n // 4] for n in range(24)])
    table = read(frame)
    assert (table.text_columns, len(table.items)) == (("text", "reply_a", "reply_b"), 24)


@pytest.mark.parametrize("names", [("role", "content"), ("from", "value")])
def test_a_list_of_turns_is_a_text(read, names):
    turns = [[("user", text), ("bot", "We are sorry")] for text in TEXTS]
    chats = [[dict(zip(names, turn, strict=True)) for turn in chat] for chat in turns]
    table = read(pd.DataFrame({"chat": chats, "ratings": GIVEN}))
    assert (table.items["text"][0], len(table.item)) == (f"user: {TEXTS[0]}\nbot: We are sorry", 72)


def test_a_list_that_repeats_labels_holds_the_votes_whatever_its_name(votes):
    assert votes(pd.DataFrame({"text": TEXTS, "source": 1, "batch": range(24), "felt": GIVEN})) == ANONYMOUS


def test_votes_listed_under_questions_are_never_one_annotators(save, votes, paste):
    def under(*questions):
        scores = [{name: {"most": tones[0], "each": tones} for name in questions} for tones in GIVEN]
        return save([{"text": t, "annotations": own} for t, own in zip(TEXTS, scores, strict=True)], "a.json")

    assert votes(under("mood")) == ANONYMOUS
    assert [votes(table) for table in paste(under("mood", "manner"), "lists the votes on")] == [ANONYMOUS] * 2


def test_parts_of_a_record_with_objects_of_votes_are_items(save, votes):
    parts = [
        {"line": t, "said": [{"worker": w, "felt": k} for w, k in zip("pqr", own, strict=True)]}
        for t, own in zip(TEXTS, GIVEN, strict=True)
    ]
    assert votes(save([{"parts": parts[n : n + 4]} for n in range(0, 24, 4)], "a.jsonl")) == votes(named())


def test_an_object_from_annotator_to_item_to_label_is_votes_without_texts(save, read):
    table = read(
        save({who: {f"t{n}": own[k] for n, own in enumerate(GIVEN)} for k, who in enumerate("pqr")}, "a.json")
    )
    assert (len(table.items), len(table.item), set(table.annotator)) == (24, 72, {*"pqr"})


def test_label_studio_pairwise_results_are_votes(save, read):
    def result(tone):
        return [{"from_name": "better", "value": {"selected": "left" if tone == "calm" else "right"}}]

    tasks = [
        {"id": n, "data": {"one": text, "two": text + " again"}}
        | {
            "annotations": [
                {"completed_by": who, "result": result(tone)} for who, tone in enumerate(GIVEN[n])
            ]
        }
        for n, text in enumerate(TEXTS)
    ]
    table = read(save(tasks, "a.json"))
    assert (table.labels.classes, len(table.item), len(table.text_columns)) == (("left", "right"), 72, 2)


def test_potato_options_can_follow_a_dot_and_have_no_text(read):
    frame = named(instance_id=[row // 3 for row in range(72)]).rename(columns={"annotator": "user_id"})
    tone = frame.pop("label")
    table = read(frame.drop(columns="text").assign(**{f"tone.{k}": tone.where(tone == k) for k in TONES}))
    assert (table.labels.classes, len(table.items), len(table.item)) == (tuple(TONES), 24, 72)


def test_rankings_are_refused_and_their_first_choice_is_offered(paste, votes):
    frame = named().assign(label=lambda rows: [[k, *sorted(set(TONES) - {k})] for k in rows["label"]])
    assert [votes(table) for table in paste(frame, "holds rankings")] == [votes(named())]


@pytest.mark.parametrize(
    ("cell", "cause"), [(["calm", "calm", "angry"], "several times"), ([[0, 4, "calm"]], "lists or objects")]
)
def test_spans_and_lists_with_repeats_are_no_sets_of_classes(read, cell, cause):
    with pytest.raises(InputError, match=cause):
        read(named(label=[cell] * 72))


def test_questions_are_not_read_as_annotators(read):
    with pytest.raises(InputError, match="named like questions"):
        read(wide(["fluency", "relevance", "clarity"]))


def test_annotators_named_like_models_are_offered_as_machines(paste):
    [table] = paste(wide(["Gail", "Ali", "gpt-4o"]), "seems to be a model")
    assert (set(table.annotator), list(table.machines)) == ({"Gail", "Ali"}, ["gpt-4o"])


def test_a_column_can_say_which_annotators_are_models(paste):
    [table] = paste(named(kind=["human", "human", "LLM"] * 24), "seems to be a model")
    assert list(table.machines) == ["r"]


def test_a_majority_beside_a_list_of_one_vote_is_no_second_annotator(save, read):
    records = [
        {"text": t, "given": {"mood": {"majority": own[0], "all": own[:1]}}}
        for t, own in zip(TEXTS, GIVEN, strict=True)
    ]
    assert len(read(save(records, "a.json")).item) == 24


def test_an_annotators_traits_are_no_annotators(read):
    who = [row % 11 for row in range(72)]
    frame = long(annotatorAge=[20 + n for n in who], annotatorTown=[f"town{n % 3}" for n in who])
    table = read(
        frame.rename(columns={"label": "felt"}).assign(WorkerHash=[f"a{n}f" for n in who]), label="felt"
    )
    assert (table.annotator.nunique(), len(table.item)) == (11, 72)


def test_a_first_row_of_votes_is_not_lost_as_a_header(save, paste, votes):
    path = save(named().to_csv(header=False, index=False))
    assert votes(paste(path, "a row for each column_3")[0]) == votes(named())


def test_an_id_that_names_the_annotator_is_offered_as_that(paste, votes):
    assert votes(paste(named().rename(columns={"annotator": "id"}), "two different texts")[0]) == votes(
        named()
    )


def test_an_option_can_be_ticked_with_its_own_name(votes):
    frame = named()
    tone = frame.pop("label")
    assert votes(frame.assign(**{name: tone.where(tone == name) for name in TONES})) == votes(named())


def test_an_edited_copy_of_a_text_is_the_same_item_under_its_id(paste, votes):
    frame = named(file=[f"f{row // 3}" for row in range(72)])
    frame.loc[3, "text"] = TEXTS[1].replace(" came", "came")
    assert [votes(table) for table in paste(frame, "with the same file")] == [votes(named())]


@pytest.mark.parametrize(
    ("labels", "stray", "left"),
    [(TONES, "cheerfull", 72), (["1", "2", "3"], "-99", 71), (["1", "2", "3"], "-1", 71)],
)
def test_a_slip_or_a_code_for_no_answer_gets_a_label_map(paste, labels, stray, left):
    frame = named().replace(dict(zip(TONES, labels, strict=True)))
    frame.loc[6, "label"] = stray
    [table] = paste(frame, "read as")
    assert (table.labels.classes, len(table.item)) == (tuple(labels), left)


@pytest.mark.parametrize(
    "labels", [["-1", "0", "1"], ["relevant", "irrelevant", "level 1"], ["0", "50", "100"]]
)
def test_usual_classes_raise_no_doubt(read, labels):
    assert read(named().replace(dict(zip(TONES, labels, strict=True)))).doubts == ()


def test_doubts_stay_with_the_corpus_hold_no_text_and_end_with_a_setting():
    frame = named(before=[f"a question on order {row // 3}" for row in range(72)])
    [doubt] = corpus_from_frame(frame).doubts
    assert "data.text=[text,before]" in doubt
    assert "delivery" not in doubt
    assert corpus_from_frame(frame, text="text").doubts == ()


@pytest.mark.parametrize("is_terminal", [False, True])
def test_items_are_shown_on_a_terminal_only(capsys, monkeypatch, is_terminal):
    corpus = corpus_from_frame(named())
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    show_items(corpus)
    assert sum(text in said for said in [capsys.readouterr().err] for text in TEXTS) == 2 * is_terminal
