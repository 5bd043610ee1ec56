"""Which plan each kind of data and machine gets. An encoder's published sizes stand in for its files."""

import pandas as pd
import pytest
import torch

from hlv.core.errors import InputError
from hlv.jobs.auto import announcing, cost, make_plan
from hlv.jobs.auto.request import read_request
from hlv.models.hardware import Hardware

SHAPES = {
    "all-MiniLM-L6-v2": (384, 6, 30522),
    "e5-small-v2": (384, 12, 30522),
    "nli-deberta-v3-small": (768, 6, 128100),
    "toxic-bert": (768, 12, 30522),
    "all-mpnet-base-v2": (768, 12, 30527),
    "paraphrase-multilingual-MiniLM-L12-v2": (384, 12, 250037),
    "xlm-roberta-base": (768, 12, 250002),
    "OLMo-2-1124-7B": (4096, 32, 100352),
}
ENGLISH = "My landlord has kept the deposit and will not answer my letters about flat number {}."
GERMAN = "Mein Vermieter behält die Kaution und beantwortet meine Briefe zur Wohnung Nummer {} nicht."


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.setattr(cost, "_shape", lambda name: cost._Shape(*SHAPES[name.rpartition("/")[2]]))
    monkeypatch.setattr(cost, "download_bytes", lambda name: 133e6 if "e5" in name else 0)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)

    def plan(*words, items=300, text=ENGLISH, pool=3, gigabytes=16, agree=False, **columns):
        monkeypatch.setattr(Hardware, "memory", lambda _: gigabytes * 1e9)
        rows = [
            (text.format(i), f"a{(i + turn) % (pool or 3)}", ["no", "yes"][(i + turn * (not agree)) % 2])
            for i in range(items)
            for turn in range(3)
        ]
        frame = pd.DataFrame(rows, columns=["text", "annotator", "label"]).assign(**columns)
        frame.drop(columns=[] if pool else "annotator").to_csv(tmp_path / "votes.csv", index=False)
        return make_plan(read_request(tmp_path / "votes.csv", ["trainer.accelerator=cpu", *words]))[0]

    return plan


def test_small_data_gets_folds_and_large_data_a_split(planned):
    assert planned("method=sl").settings["folds"] == "5"
    assert not {"folds", "keep_epoch"} & set(planned("method=sl", items=8000).settings)
    own = ["test"] * 2400 + ["dev"] * 300 + ["train"] * 300
    assert "folds" not in planned("method=sl", items=1000, split=own).settings


@pytest.mark.parametrize(
    ("data", "methods"),
    [
        ({"pool": 200}, "mv,sl,annotator_embedding,stack"),
        ({"pool": 0}, "mv,sl,stack"),
        ({"agree": True}, "sl,stack"),
    ],
)
def test_methods_follow_the_annotators(planned, data, methods):
    assert planned(**data).settings["method"] == methods


def test_texts_that_are_not_english_get_the_multilingual_encoder(planned):
    chosen = planned("method=stack", text=GERMAN).settings
    assert (chosen["model"], chosen["+suggested.encoders"]) == (
        "multilingual_minilm",
        "[multilingual_minilm]",
    )


def test_pairs_get_a_cross_encoder_and_downloads_are_named_with_their_size(planned):
    plan = planned("method=stack", "data.text=[text,reply]", reply="That is so.")
    assert plan.settings["+suggested.encoders"] == "[minilm,e5_small,nli]"
    assert [line for line in announcing.downloads(plan) if "MB" in line] == ["intfloat/e5-small-v2: 133 MB"]


def test_the_plan_does_without_a_further_encoder_that_will_not_download(planned, monkeypatch, capsys):
    def refuse(name):
        raise OSError("no network")

    monkeypatch.setattr(cost, "download_bytes", refuse)
    assert planned("method=stack").settings["+suggested.encoders"] == "[minilm]"
    assert "e5_small" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("word", "encoder"), [("model=minilm", "MiniLM"), ("method.encoders=[e5_small]", "e5")]
)
def test_the_stack_takes_only_the_encoders_that_the_user_names(planned, word, encoder):
    stack = planned("method=sl,stack", word).jobs[-1].config["method"]
    assert len(stack["encoders"]) == 1 and encoder in stack["encoders"][0]


def test_long_texts_are_read_at_both_ends_or_whole(planned):
    assert "model.long" not in planned("method=stack").settings
    assert planned("method=stack", text=ENGLISH + " It is so." * 60).settings["model.long"] == "ends"
    assert planned("method=stack", text=ENGLISH + " It is so." * 200).settings["model.long"] == "windows"


def test_ratings_are_taken_for_a_scale_unless_the_user_says_otherwise(planned):
    ratings = {"label": [1, 2, 3, 4, 5] * 180}
    assert planned("method=stack", **ratings).settings["data.ordered"] == "true"
    assert "data.ordered" not in planned("method=stack", "data.ordered=false", **ratings).settings


def test_any_setting_overrides_the_plan(planned):
    plan = planned("folds=null", "method=jsd", "seed=7")
    assert not {"folds", "method", "seed"} & set(plan.settings)
    assert plan.words[-3:] == ["folds=null", "method=jsd", "seed=7"]


def test_time_buys_larger_encoders_and_then_fine_tuning_if_they_fit_in_memory(planned):
    brief, some = (planned("method=stack", f"time={time}") for time in ("1s", "2m"))
    ample = planned("time=99h", agree=True)
    assert brief.effort.encoders == ("minilm",)
    assert brief.cost.seconds < some.cost.seconds <= 120 < ample.cost.seconds
    assert {"toxic_bert", "mpnet_base"} <= set(some.effort.encoders)
    wanted = {"model": "mpnet_base", "model.freeze": "false", "sweeps": "lr_batch"}
    assert wanted.items() <= ample.settings.items()
    assert "stack_blend" in ample.settings["method"]

    # Fine-tuning MPNet takes 16 bytes for each of 109 million weights, before any activation.
    cramped = planned("method=sl,stack", "time=99h", gigabytes=3).settings
    assert (cramped["model"], cramped["model.freeze"]) == ("minilm", "false")


def test_a_plan_that_does_not_fit_the_memory_is_never_chosen(planned):
    assert planned(text=GERMAN, gigabytes=1.6).settings["method"] == "ngrams"
    with pytest.raises(InputError, match="No plan fits in memory"):
        planned("model=olmo", "method=sl", gigabytes=8)


def test_a_gpu_fine_tunes_without_being_asked(planned, monkeypatch):
    gpu = Hardware(torch.device("cuda"), True)
    monkeypatch.setattr("hlv.training.trainer.find_hardware", lambda _: (gpu, 1))
    assert planned("method=sl").settings["model.freeze"] == "false"


def test_four_bit_weights_fit_in_less_memory_and_are_never_fine_tuned(planned):
    # 6.4 billion weights at half a byte, and 0.4 billion at two.
    assert 4e9 < planned("model=olmo", "model.quantize=4bit", "method=sl", gigabytes=12).cost.bytes < 9e9
    assert planned("model.quantize=4bit", "method=sl", "time=99h").settings["model.freeze"] == "true"
