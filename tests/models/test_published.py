"""A sentence-transformers model's own pooling, dense layer, prompt and length."""

import json
import shutil

import numpy as np
import pytest
import tiny
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

import hlv
from hlv.config import settings
from hlv.core.votes import Texts
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained
from hlv.runs.identity import variant_settings

TEXTS = ["red", "the rent is red", "green rent " * 9]


@pytest.fixture(scope="module")
def sentence_model(tmp_path_factory):
    return tiny.save_sentence_model(tmp_path_factory.mktemp("sentence") / "model")


def test_its_name_alone_gives_the_vectors_that_its_files_describe(sentence_model):
    tokens = AutoTokenizer.from_pretrained(sentence_model)(
        ["my job " + text for text in TEXTS],
        truncation=True,
        max_length=12,
        padding=True,
        return_tensors="pt",
    )
    first = AutoModel.from_pretrained(sentence_model)(**tokens).last_hidden_state[:, 0]
    dense = load_file(sentence_model / "2_Dense/model.safetensors")
    expected = torch.tanh(first @ dense["linear.weight"].T + dense["linear.bias"])
    spec = settings.build(settings.compose([f"model.name={sentence_model}", "model.freeze=true"]), "model")
    encoder = FrozenEncoder(spec, Pretrained.find(spec.name), Hardware(torch.device("cpu"), False))
    found = encoder.prepare(Texts(TEXTS)).values
    torch.testing.assert_close(found, expected / expected.norm(dim=1, keepdim=True), atol=1e-5, rtol=1e-4)


def test_what_the_user_sets_wins_and_other_models_keep_their_ids(sentence_model, tiny_model):
    words = [f"model.name={sentence_model}", "model.pooling=mean", "model.max_tokens=128"]
    model = settings.compose(words)["model"]
    assert (model["pooling"], model["max_tokens"], model["prompt"]) == ("mean", 128, "my job ")
    for words in ([], ["model=mpnet_base"], [f"model.name={tiny_model}"]):
        chosen = variant_settings(settings.compose(words))
        assert (chosen["model.pooling"], chosen["model.max_tokens"]) == ("mean", 128)
        assert not {"model.long", "model.prompt", "model.own_layers"} & set(chosen)


@pytest.mark.parametrize("freeze", [True, False])
def test_a_saved_or_exported_model_keeps_its_own_layers(project, sentence_model, capsys, freeze):
    run = project.job(f"model.name={sentence_model}", f"model.freeze={freeze}").run()
    assert "sentence-transformers" not in capsys.readouterr().err
    stored = run.predictions()
    texts = tiny.votes_frame().drop_duplicates("id").set_index("id")["text"][stored.ids].tolist()
    np.testing.assert_allclose(
        hlv.predict(run.folder, texts)[list(stored.labels.classes)], stored.pred, atol=1e-5
    )
    assert load_file(run.folder / "model/weights.safetensors")["head.linear.weight"].shape == (3, 6)
    if freeze:
        hlv.export(run.folder, project.folder / "export")  # which checks itself against the run
    else:
        before, after = (
            load_file(f / "2_Dense/model.safetensors") for f in (sentence_model, run.folder / "model/encoder")
        )
        assert not torch.equal(before["linear.weight"], after["linear.weight"])


def test_a_run_says_how_its_vectors_differ_from_the_librarys(project, sentence_model, tmp_path, capsys):
    folder = shutil.copytree(sentence_model, tmp_path / "other")
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": "max"}))
    project.job(f"model.name={folder}", "model.freeze=true", "model.prompt=red", "epochs=1").run()
    said = capsys.readouterr().err
    assert "pools by max" in said and 'model.prompt is "my job "' in said
