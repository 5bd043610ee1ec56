"""A frozen encoder's views, against transformers' plain forward pass on each text alone."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer

from hlv.core.errors import InputError
from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts
from hlv.models.base import Saved
from hlv.models.encoder import Encoder
from hlv.models.presets import frozen_spec
from hlv.models.views import Viewer

QUESTIONS = ["red", "my job is the court", "green rent " * 6, "red", ""]
ANSWERS = ["blue job", "red", "the rent", "blue job", "my court"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HLV_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings"


@pytest.fixture
def encoded(monkeypatch):
    """How many texts each pass of an encoder was given."""
    counts, embed = [], Encoder.embed_views

    def counting(self, tokens, token):
        counts.append(len(tokens.cut))
        return embed(self, tokens, token)

    monkeypatch.setattr(Encoder, "embed_views", counting)
    return counts


@pytest.mark.parametrize("kind", ["bert", "electra", "llama"])
def test_each_view_is_the_plain_models_own(tmp_path, kind):
    folder = tiny.save_model(kind, tmp_path / "model", num_hidden_layers=3)
    plain, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    token, place = ("last", -1) if kind == "llama" else ("first", 0)
    questions, answers = QUESTIONS[:4], ANSWERS[:4]
    views = Viewer.named(str(folder), trainer={"precision": "32-true"}).views(Texts(questions, answers))
    parts = {"all": (questions, answers), "field1": (questions,), "field2": (answers,)}
    assert list(views) == [f"{part}.{name}" for part in parts for name in ("mean", "inner", token)]
    for part, fields in parts.items():
        for item, row in enumerate(zip(*fields, strict=True)):
            with torch.no_grad():
                states = plain(
                    **tokenizer(*row, return_tensors="pt"), output_hidden_states=True
                ).hidden_states
            expected = {
                "mean": states[3][0].mean(0),
                "inner": states[2][0].mean(0),
                token: states[3][0, place],
            }
            for name, vector in expected.items():
                np.testing.assert_allclose(views[f"{part}.{name}"][item], vector, atol=1e-5)


def test_equal_texts_and_unwanted_parts_are_not_encoded_and_the_cache_names_its_model(
    tiny_model, encoded, cache
):
    texts, viewer = Texts(QUESTIONS, ANSWERS), Viewer.named(str(tiny_model), max_tokens=12)
    assert list(viewer.views(texts, ["field1.inner"])) == ["field1.inner"]
    assert encoded == [4]
    viewer.views(texts)
    assert encoded == [4, 4, 3]  # "red" was a question too
    again = Viewer.named(str(tiny_model), max_tokens=12)
    assert again.cut(texts).tolist() == [False, False, True, False, False]
    assert encoded == [4, 4, 3]
    [about] = cache.glob("bert-*/about.json")
    assert json.loads(about.read_text())["model"] == str(tiny_model)


def test_a_loaded_viewer_serves_threads_and_leaves_no_vector_on_disk(tiny_model, tmp_path, cache):
    viewer = Viewer.named(str(tiny_model))
    description = json.loads(json.dumps(viewer.describe()))
    loaded = Viewer.load(description, Saved(tmp_path, LabelSpace(("a", "b"))))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda text: loaded.views(Texts([text]))["all.inner"][0], QUESTIONS * 8))
    assert not cache.exists() and torch.backends.cuda.cudnn_sdp_enabled()
    np.testing.assert_allclose(answers, viewer.views(Texts(QUESTIONS * 8))["all.inner"], atol=1e-5)


def test_a_preset_brings_its_prompt_and_an_encoder_that_is_not_there_is_a_clear_error(tmp_path):
    assert frozen_spec("e5_small").prompt == frozen_spec("intfloat/e5-small-v2").prompt == "query: "
    assert frozen_spec("arabert").normalise == "arabert"
    with pytest.raises(InputError, match="Could not fetch"):
        Viewer.named(str(tmp_path / "nowhere"))
