"""Fields and long texts: what is read of them in training, in a saved model and in an export."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer

import hlv
from hlv.config import settings
from hlv.core.errors import InputError
from hlv.core.files import write_json
from hlv.core.votes import Texts
from hlv.jobs.export.template import runtime
from hlv.models import truncation
from hlv.models.encoder import Encoder
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained
from hlv.models.tokens import tokenise
from hlv.models.truncation import MOST_WINDOWS
from hlv.models.views import Viewer

LETTERS = "a b c d e f g h i j k l m n"


@pytest.fixture(scope="module")
def spec_with(tiny_model):
    config = settings.compose([f"model.name={tiny_model}", "model.max_tokens=8"])
    return lambda **changes: settings.build({"model": config["model"] | changes}, "model")


def read(spec, *fields):
    """One item's windows as words, and whether it was cut."""
    pretrained = Pretrained.find(spec.name)
    tokens = tokenise(Texts(*([field] for field in fields)), spec, pretrained)
    words = [
        pretrained.tokenizer.convert_ids_to_tokens(ids.tolist()) for ids in tokens.sequences["input_ids"]
    ]
    return [" ".join(row[1:-1]).replace("[SEP]", "|") for row in words], bool(tokens.cut[0])


@pytest.mark.parametrize("kind", ["bert", "roberta", "llama"])
@pytest.mark.parametrize("limit", [8, 13])
def test_the_head_of_a_text_or_a_pair_is_what_the_tokenizer_itself_keeps(tiny_models, spec_with, kind, limit):
    rng, spec = np.random.default_rng(0), spec_with(name=str(tiny_models(kind)), max_tokens=limit)
    sides = [
        [" ".join(rng.choice(tiny.WORDS, rng.integers(side == 0, 18))) for _ in range(300)] for side in (0, 1)
    ]
    for fields in (sides[:1], sides):
        expected = AutoTokenizer.from_pretrained(spec.name)(*fields, truncation=True, max_length=limit)
        tokens = tokenise(Texts(*fields), spec, Pretrained.find(spec.name))
        assert {"attention_mask", *tokens.sequences} == set(expected)
        for name, rows in tokens.sequences.items():
            assert [row.tolist() for row in rows] == expected[name]
        assert tokens.cut.tolist() == [bool(encoding.overflowing) for encoding in expected.encodings]


@pytest.mark.parametrize(
    ("changes", "fields", "windows", "cut"),
    [
        ({"long": "head"}, [LETTERS], ["a b c d e f"], True),
        ({"long": "tail"}, [LETTERS], ["i j k l m n"], True),
        ({"long": "ends"}, [LETTERS], ["a b c l m n"], True),
        ({"long": "windows"}, [LETTERS], ["a b c d", "e f g h i", "j k l m n"], False),
        ({"long": "tail"}, ["a b c"], ["a b c"], False),
        ({"long": "tail", "prompt": "my job "}, [LETTERS], ["my job k l m n"], True),
        ({"long": "tail"}, [LETTERS, "red"], ["k l m n | red"], True),
        ({"long": "windows"}, ["a b c d e f", "red"], ["a b c | red", "d e f | red"], False),
        ({"long": "head"}, ["red", "", LETTERS], ["red | | a b c"], True),
        ({"long": "tail", "max_tokens": 10}, [LETTERS] * 3, ["m n | m n | m n"], True),
    ],
)
def test_what_is_read_of_long_fields(spec_with, changes, fields, windows, cut):
    assert read(spec_with(**changes), *fields) == (windows, cut)


def test_more_fields_than_tokens_are_refused(spec_with):
    with pytest.raises(InputError, match=r"model\.max_tokens"):
        read(spec_with(), *"abcd")


def test_a_million_characters_are_read_in_a_bounded_number_of_windows_from_start_to_end(spec_with):
    windows, cut = read(spec_with(long="windows"), "red " + "court " * 166_666 + "blue")
    assert (len(windows), cut) == (MOST_WINDOWS, True)
    assert windows[0].startswith("red") and windows[-1].endswith("blue")


@pytest.mark.parametrize("fast", [True, False])
def test_windows_give_the_mean_of_their_vectors_and_its_gradient(tiny_model, spec_with, fast):
    spec = spec_with(long="windows", micro_batch_tokens=16, fast=fast)
    encoder = Encoder(spec, Pretrained.find(spec.name), Hardware(torch.device("cpu"), False)).eval()
    plain, tokenizer = AutoModel.from_pretrained(tiny_model), AutoTokenizer.from_pretrained(tiny_model)

    def mean_of(*windows):
        states = [plain(**tokenizer(window, return_tensors="pt")).last_hidden_state[0] for window in windows]
        return torch.stack([state.mean(0) for state in states]).mean(0)

    expected = torch.stack([mean_of("a b c d", "e f g h i", "j k l m n"), mean_of("red")])
    texts = Texts(["red", LETTERS])
    found = encoder(encoder.prepare(texts).collate(np.array([1, 0])))
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(encoder.embed(texts).flip(0), expected, atol=1e-5, rtol=1e-4)
    for vectors in (found, expected):
        vectors[:, 0].sum().backward()
    ours, theirs = (model.get_input_embeddings().weight.grad for model in (encoder.transformer, plain))
    torch.testing.assert_close(ours, theirs, atol=2e-4, rtol=1e-3)


def long_votes():
    """Only the end of the first field names the colour. The second field is sometimes empty."""
    votes = tiny.votes_frame()
    number = votes["id"].str[1:].astype(int)
    padding = np.where(number % 2, "the rent " * 12, "")
    return votes.assign(text=padding + votes["text"], reply=np.where(number % 5, "my job", ""), note="court")


def test_a_run_counts_its_cut_texts_also_when_its_vectors_are_cached(project, capsys):
    project.write(long_votes())
    for more in ([], ["seed=1"], ["folds=2"]):
        run = project.job("model.freeze=true", "model.max_tokens=16", "epochs=1", *more).run()
        assert (run.record["cut_texts"], run.record["cut_at"]) == (30, 16)
        assert capsys.readouterr().err.count("30 of 60 texts") == 1


def test_an_ensemble_counts_the_cut_texts_of_the_member_that_reads_least(project):
    project.write(long_votes())
    for limit in (64, 16):
        project.job("model.freeze=true", f"model.max_tokens={limit}", "epochs=1").run()
    project.job("method=ngrams").run()
    record = project.job("method=ensemble").run().record
    assert (record["cut_texts"], record["cut_at"]) == (30, 16)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("bert", ["model.long=windows"]),
        ("bert", ["model.long=ends", "model.freeze=true", "model.pooling=views"]),
        ("llama", ["model.long=windows", "model.freeze=true", "model.pooling=views"]),
    ],
    ids=["tuned", "views", "decoder"],
)
def test_three_fields_and_long_texts_predict_the_same_when_loaded_and_exported(
    project, tiny_models, kind, words
):
    project.write(votes := long_votes())
    words = [*words, f"model.name={tiny_models(kind)}", "data.text=[text,reply,note]", "model.max_tokens=16"]
    run = project.job(*words).run()
    stored, items = run.predictions(), votes.drop_duplicates("id").set_index("id")
    items.loc[stored.ids, ["text", "reply", "note"]].to_csv(source := project.folder / "in.csv")
    classes = list(stored.labels.classes)
    np.testing.assert_allclose(hlv.predict(run.folder, source)[classes], stored.pred, atol=1e-5)
    export = hlv.export(run.folder, project.folder / "export")  # which checks itself against the run
    if kind == "bert":
        subprocess.run(
            [sys.executable, export / "predict.py", source, project.folder / "out.csv"], check=True
        )
        np.testing.assert_allclose(pd.read_csv(project.folder / "out.csv")[classes], stored.pred, atol=1e-4)


_PEAK_MEMORY = """
import json, re
from pathlib import Path
import numpy as np
from runtime.encoder import Views
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
views = Views(Path("model"), json.loads(Path("settings.json").read_text()))
np.savez("views.npz", **views([("red job", "the rent"), ("my court", "")], ["all.inner", "field2.first"]))
before = peak()
views([("red " * 8000, "blue " * 8000)], ["all.mean"])
print(peak() / before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_exported_viewer_gives_the_same_views_and_a_long_pair_takes_little_memory(tiny_model, tmp_path):
    viewer = Viewer.named(str(tiny_model), trainer={"precision": "32-true"})
    write_json(tmp_path / "settings.json", viewer.export(tmp_path / "model"))
    shutil.copytree(Path(runtime.__file__).parent, tmp_path / "runtime")
    shutil.copy(truncation.__file__, tmp_path / "runtime")
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    growth = subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY], cwd=tmp_path, env=environment)
    assert float(growth) < 1.3  # the tokenizer's own truncation of this pair takes over a gigabyte
    expected = viewer.views(Texts(["red job", "my court"], ["the rent", ""]))
    with np.load(tmp_path / "views.npz") as found:
        for name in ("all.inner", "field2.first"):
            np.testing.assert_allclose(found[name], expected[name], atol=1e-4)
