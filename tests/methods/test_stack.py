import json
import runpy
import sys

import numpy as np
import pandas as pd
import pytest
import tiny

import hlv
from hlv.core.errors import InputError
from hlv.core.labels import LabelSpace
from hlv.methods.stack.encoders import check_languages
from hlv.methods.stack.fitting import fit_stack
from hlv.methods.stack.ridge import Rows
from hlv.methods.stack.views import View
from hlv.models.encoder import Encoder
from hlv.runs.folder import Run


def train(votes, out, *settings, encoders="[]"):
    """With a file, as later commands read the data again."""
    out.mkdir(exist_ok=True)
    votes.to_csv(out / "votes.csv", index=False)
    words = ["data=table", f"data.path={out / 'votes.csv'}", "method=stack", f"method.encoders={encoders}"]
    return Run.open(hlv.train(*words, "logger=none", f"out={out}", *settings))


def fit(labels, features, distribution, unit=None):
    items = len(distribution)
    rows = Rows(np.ones(items), np.arange(items) if unit is None else unit, np.ones(items, bool))
    views = [View(f"machine/{name}", name, values) for name, values in features.items()]
    return fit_stack(labels, views, distribution, rows)


def predict(heads, features):
    return heads.probabilities([("",)] * len(next(iter(features.values()))), {}, features)


def test_it_recovers_the_crowd_and_gives_noise_no_weight():
    rng = np.random.default_rng(0)
    features = {name: rng.normal(size=(600, 8)) for name in ("signal", "noise")}
    truth = np.exp(features["signal"][:, :3]) / np.exp(features["signal"][:, :3]).sum(axis=1, keepdims=True)
    heads, shares = fit(LabelSpace(("a", "b", "c")), features, rng.multinomial(3, truth)[:, None] / 3)
    assert shares == {"signal": 1, "noise": 0}
    assert list(heads.weights) == ["machine/signal"]
    assert np.abs(predict(heads, features) - truth).mean() < 0.03


def test_noise_seldom_earns_a_weight_even_with_one_vote_an_item():
    rng, labels, kept = np.random.default_rng(0), LabelSpace(("a", "b", "c")), 0
    rows = Rows(np.ones(300), np.arange(300), np.ones(300, bool))
    for _ in range(30):
        views = [
            View(f"machine/{number}", str(number // 3), rng.normal(size=(300, 20))) for number in range(9)
        ]
        votes = np.eye(3)[rng.integers(3, size=(300, 1))]
        kept += bool(fit_stack(labels, views, votes, rows, votes_an_item=1)[0].weights)
    assert kept <= 6


def test_english_encoders_get_a_warning_on_other_languages(capsys):
    votes = tiny.votes_frame(15)
    votes["text"] = "Mein Vermieter behält die Kaution und beantwortet meine Briefe nicht. " + votes["id"]
    check_languages(["intfloat/e5-small-v2"], tiny.corpus_from_frame(votes))
    assert "multilingual_minilm" in capsys.readouterr().err


def test_a_view_that_only_tells_clusters_apart_earns_nothing():
    rng = np.random.default_rng(0)
    cluster = np.arange(200) // 5
    features = {"style": rng.normal(size=(40, 60))[cluster] + 0.1 * rng.normal(size=(200, 60))}
    distribution = np.eye(2)[rng.integers(2, size=40)][cluster, None]
    assert fit(LabelSpace(("a", "b")), features, distribution)[1] == {"style": 1}
    assert fit(LabelSpace(("a", "b")), features, distribution, cluster)[1] == {"style": 0}


def test_knowing_that_classes_are_a_scale_brings_it_closer_to_the_crowd():
    rng = np.random.default_rng(0)
    features = {"view": rng.normal(size=(1200, 40))}
    truth = np.exp(-((np.arange(7) - 3 - 1.5 * features["view"][:, :1]) ** 2) / 2)
    truth /= truth.sum(axis=1, keepdims=True)
    votes, errors = rng.multinomial(3, truth[:200])[:, None] / 3, {}
    for ordered in (False, True):
        heads, _ = fit(LabelSpace(tuple("1234567"), ordered=ordered), {"view": features["view"][:200]}, votes)
        errors[ordered] = np.square(predict(heads, features) - truth)[200:].sum(axis=1).mean()
    assert errors[True] < 0.7 * errors[False]


@pytest.mark.parametrize("multilabel", [False, True])
def test_it_learns_saves_and_exports_alike(tmp_path, tiny_model, monkeypatch, multilabel):
    votes = tiny.votes_frame(90, multilabel=multilabel)
    votes = votes.assign(before="the job", after=np.where(votes["id"] == "i3", "", "my rent"))
    settings = ["data.text=[before,text,after]", "calibrate=true", f"method.ngrams={multilabel}"]
    run = train(votes, tmp_path, *settings, "trainer.precision=32-true", encoders=f"[{tiny_model}]")
    assert run.scores["test/brier"] < 0.12
    assert multilabel or tiny_model.name in run.record["made_of"].partition(";")[0]

    tested = run.predictions("test")
    items = votes.drop_duplicates("id").set_index("id").loc[tested.ids, ["before", "text", "after"]]
    predicted = hlv.predict(run.folder, items.reset_index())[list(run.labels.classes)]
    assert predicted.to_numpy() == pytest.approx(tested.pred, abs=1e-4)

    folder = hlv.export(run.folder, out=tmp_path / "export")
    monkeypatch.syspath_prepend(folder)
    for name in [name for name in sys.modules if name.partition(".")[0] == "runtime"]:
        monkeypatch.delitem(sys.modules, name)
    exported = runpy.run_path(str(folder / "predict.py"))["Model"]()
    assert exported.predict(list(items.itertuples(index=False))) == pytest.approx(tested.pred, abs=1e-3)


@pytest.mark.parametrize("folds", ["null", "2"])
def test_its_encoders_keep_the_chosen_precision_in_training_in_prediction_and_when_trained_again(
    tmp_path, tiny_model, monkeypatch, folds
):
    computed_in, embed = set(), Encoder.embed_views

    def watched(self, tokens, token):
        computed_in.add(self.hardware.bf16)
        return embed(self, tokens, token)

    monkeypatch.setattr(Encoder, "embed_views", watched)
    votes, folders = tiny.votes_frame(60), set()
    for precision, bf16 in (("32-true", False), ("bf16-mixed", True)):
        monkeypatch.setenv("HLV_CACHE_DIR", str(tmp_path / precision))
        computed_in.clear()
        settings = [f"trainer.precision={precision}", f"folds={folds}", "method.ngrams=false"]
        run = train(votes, tmp_path, *settings, encoders=f"[{tiny_model}]")
        hlv.predict(run.folder, ["my rent"])
        again = Run.open(hlv.train(str(run.folder), f"out={tmp_path / 'again'}"))
        assert computed_in == {bf16}
        assert run.record["precision"] == again.record["precision"] == precision
        folders.add(run.folder)
    assert len(folders) == 2


def test_the_saved_model_keeps_no_encoder_for_nothing_and_does_not_grow_with_the_items(tmp_path, tiny_model):
    """The tiny tokenizer reads every Greek word as unknown, so only n-grams tell the classes apart."""
    sizes = []
    for items in (60, 240):
        votes = tiny.votes_frame(items)
        number = votes["id"].str[1:].astype(int)
        filler = [" ".join("ξψ"[int(bit)] for bit in f"{one:08b}") for one in number]
        votes["text"] = np.array(["αβγ ", "δεζ ", "ηθι "])[number % 3] + pd.Series(filler)
        run = train(votes, tmp_path / str(items), encoders=f"[{tiny_model}]")
        assert run.record["shares"]["character n-grams"] == 1
        assert json.loads((run.folder / "model/model.json").read_bytes())["model"]["encoders"] == {}
        sizes.append((run.folder / "model/weights.npz").stat().st_size)
    assert sizes[0] == sizes[1]


def test_a_machine_is_a_view_unless_it_is_left_out(tmp_path):
    votes = tiny.votes_frame(90).assign(text=lambda frame: "item " + frame["id"].map(hash_of))
    votes["annotator"] = votes["annotator"].replace({"a3": "oracle"})
    needing = train(votes, tmp_path, "data.machines=[oracle]", "folds=3")
    alone = train(votes, tmp_path, "data.machines=[oracle]", "folds=3", "method=text_stack")
    assert (needing.record["machines"], alone.record["machines"]) == (["oracle"], [])
    assert needing.scores["test/brier"] < 0.6 * alone.scores["test/brier"]


def hash_of(name):
    return str(np.random.default_rng(int(name[1:])).integers(10**6))


def test_seeds_are_one_run_and_reweighing_is_another(tmp_path):
    votes = tiny.votes_frame()
    votes["region"] = np.where(votes["text"].str.contains("red|9"), "north", "south")
    first, again = (train(votes, tmp_path, "data.groups=region", f"seed={seed}") for seed in (0, 1))
    assert first.folder == again.folder
    reweighed = train(votes, tmp_path, "data.groups=region", "reweigh=1")
    assert not np.allclose(reweighed.predictions().pred, first.predictions().pred)


def test_a_run_folder_trains_again_on_new_data(tmp_path, tiny_model):
    settings = f"model.name={tiny_model}", "model.prompt=job", "method.ngrams=false"
    first = train(tiny.votes_frame(), tmp_path, *settings, encoders="null")
    assert first.config["method"]["encoders"] == [str(tiny_model)]
    tiny.votes_frame(90, seed=1).to_csv(tmp_path / "more.csv", index=False)
    second = Run.open(hlv.train(str(first.folder), f"data.path={tmp_path / 'more.csv'}"))
    assert second.config["method"] == first.config["method"]
    assert second.record["examples"] > first.record["examples"]
    [encoder] = json.loads((second.folder / "model/model.json").read_bytes())["model"]["encoders"].values()
    assert encoder["spec"]["prompt"] == "job"


def test_a_huge_text_and_a_class_with_one_item_give_a_result(tmp_path, tiny_model):
    votes = tiny.votes_frame()
    votes.loc[votes["id"] == "i0", "text"] = "red job " * 125_000
    votes.loc[votes["id"] == "i1", "label"] = "violet"
    run = train(votes, tmp_path, "folds=3", "method.ngrams=false", encoders=f"[{tiny_model}]")
    assert run.record["cut_texts"] == 1
    assert np.isfinite(run.scores["test/cross_entropy"])


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("method.encoders=[./no/such/folder]", "no/such/folder"), ("method.ngrams=false", "nothing to learn")],
)
def test_what_cannot_work_is_refused_before_training(tmp_path, setting, cause):
    with pytest.raises(InputError, match=cause):
        train(tiny.votes_frame(), tmp_path, setting)
    assert not list(tmp_path.rglob("config.yaml"))
