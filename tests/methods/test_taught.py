from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hlv
from hlv.config.composer import Composer
from hlv.core.folds import part
from hlv.jobs.multirun.runner import prepare
from hlv.methods.taught import lessons, worth_trying

WORDS = ["data.label=[ann,bo,cy]", "data.machines=[llm]", "+suggested.encoders=[]", "logger=none", "folds=3"]


def synthetic(voted=90, items=700):
    """Each text has one of many made-up words, which decides its label. A few votes show few of the words."""
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("bcdfghjklmnpqrstvwxz"), (120, 6))]
    word = rng.integers(len(words), size=items)
    frame = pd.DataFrame({"id": range(items), "text": [f"{words[w]} {n}" for n, w in enumerate(word)]})
    for name in ("ann", "bo", "cy", "llm"):
        frame[name] = np.where((word % 2 == 0) ^ (rng.random(items) < 0.05), "yes", "no")
    frame.loc[voted:, "ann":"cy"] = None
    return frame


def job_on(frame, *more):
    return prepare(Composer(frame).job([*WORDS, "method=taught", *more]))


def test_the_report_says_that_teaching_helped_and_names_both_kinds_of_model(tmp_path):
    methods = "method=text_stack,taught,machine"
    report = hlv.multirun(*WORDS, methods, f"out={tmp_path}", votes=synthetic())
    [found] = report["machine_help"]
    teaching, at_prediction = found["teaching"], found["at_prediction"]
    assert (teaching["method"], teaching["baseline"], teaching["verdict"]) == (
        "taught",
        "text_stack",
        "better",
    )
    assert (at_prediction["machines"], at_prediction["baseline"]) == (["llm"], "taught")
    assert report["studies"][0]["items"] == 90
    assert len(hlv.predict(teaching["run"], ["a text, and no machine's label"])) == 1


def test_a_folds_pupil_learns_nothing_from_that_folds_votes():
    job = job_on(synthetic(items=300))
    fold = part(job.data.corpus, 0, dev=False)
    test = fold.splits["test"]
    flipped = replace(test, votes=replace(test.votes, choice=1 - test.votes.choice))
    other = replace(fold, splits={**fold.splits, "test": flipped})
    first, second = (job.method.fit(corpus, 0).predict(test.texts) for corpus in (fold, other))
    assert first == pytest.approx(second)


def test_no_item_is_taught_that_shares_a_text_or_cluster_with_a_voted_one_or_has_no_label():
    frame = synthetic(items=300).assign(thread=range(300))
    frame.loc[100, "text"] = frame["text"][0].upper()
    frame.loc[101, "thread"] = 1
    frame.loc[102, "llm"] = "I cannot say"
    corpus = job_on(frame, "data.cluster=thread").data.corpus
    for own in (corpus, part(corpus, 0, dev=False)):
        taught = {int(own.unvoted.ids[position]) for position in lessons(own)}
        assert taught == set(range(90, 300)) - {100, 101, 102}
    assert worth_trying(corpus)


def test_without_unvoted_items_there_is_nothing_to_teach():
    with pytest.raises(hlv.InputError, match="no person did"):
        job_on(synthetic(items=90))
