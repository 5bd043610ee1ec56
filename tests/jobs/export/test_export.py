"""Each kind of model is exported, and its predict.py compared with the run and with `hlv predict`."""

import json
import logging
import os
import shutil
import subprocess
import sys
import venv

import numpy as np
import pandas as pd
import pytest
import tiny
from huggingface_hub import ModelCard
from project import ROOT, Project

import hlv
from hlv import cli
from hlv.core.errors import HlvError, InputError
from hlv.runs.folder import Run

FROZEN = "model.freeze=true"


def train(project, *settings):
    return hlv.train(*project.arguments(*settings))


def predict(export, source, *options, python=sys.executable):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [python, export / "predict.py", source, source.with_name("out.csv"), *options]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def assert_gives_the_runs_test_predictions(project, run, export, python=sys.executable):
    stored, source = Run.open(run).predictions(), project.folder / "in.csv"
    texts = pd.read_csv(project.folder / "votes.csv").drop_duplicates("id").set_index("id")
    texts.loc[stored.ids].to_csv(source)
    assert (done := predict(export, source, python=python)).returncode == 0, done.stderr
    table = pd.read_csv(project.folder / "out.csv")
    assert table["id"].tolist() == stored.ids
    table = table.rename(columns=lambda name: name.removeprefix("'"))
    np.testing.assert_allclose(table[list(stored.labels.classes)], stored.pred, atol=1e-4)


def with_pairs(votes):
    return votes.assign(pair=votes["text"].str[::-1])


@pytest.fixture(scope="module")
def shipped(tmp_path_factory, tiny_model):
    """A calibrated ensemble of every kind that needs no torch, with a policy."""
    project = Project(tmp_path_factory.mktemp("shipped"), tiny_model)
    project.write(
        tiny.votes_frame(240).replace({"label": {"red": "=red"}, "annotator": {"a1": "ann-secret"}})
    )
    for settings in (["method=ngrams"], ["method=svm", "calibrate=true"], ["method=prior"], [FROZEN]):
        train(project, *settings)
    run = train(project, "method=ensemble", "calibrate=true")
    hlv.decide(run, max_error=0.3, out=project.folder / "policy.json")
    arguments = ["--out", project.folder / "export", "--policy", project.folder / "policy.json"]
    assert cli.main(["export", str(run), *map(str, arguments)]) == 0
    return project, run, project.folder / "export"


def test_it_runs_in_a_fresh_environment_without_hlv_or_torch(shipped, tmp_path):
    project, run, export = shipped
    venv.create(tmp_path, with_pip=False)
    python = tmp_path / "bin" / "python"
    install = ["install", "--quiet", "--no-compile", "-r", export / "requirements.txt"]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    installed = {path.name for path in tmp_path.glob("lib/*/site-packages/*")}
    assert "onnxruntime" in installed and not installed & {
        "hlv",
        "torch",
        "transformers",
        "sklearn",
        "pandas",
    }
    assert_gives_the_runs_test_predictions(project, run, export, python)


@pytest.mark.parametrize("ids", [True, False])
def test_it_writes_what_hlv_predict_writes(shipped, tmp_path, ids):
    project, run, export = shipped
    texts = [
        "red red red",
        "=1+1",
        "-5",
        "'@x",
        ' blue,\r\n"blue"\xa0',
        "NA",
        "cafe\u0301 " * 300,
        "red red red",
    ]
    frame = pd.DataFrame({"id": [f"00{i}" for i in range(len(texts))], "text": texts})
    frame = frame.set_axis(["Item ID", "comment"], axis=1) if ids else frame[["text"]]
    frame.to_csv(tmp_path / "in.csv", index=False, encoding="utf-8-sig")
    own = [tmp_path / "in.csv", "--policy", project.folder / "policy.json", "--out", tmp_path / "own.csv"]
    assert (
        cli.main(["predict", str(run), *map(str, own)])
        == predict(export, tmp_path / "in.csv").returncode
        == 0
    )
    exported, expected = (
        pd.read_csv(tmp_path / name, dtype={"id": str}, keep_default_na=False)
        for name in ("out.csv", "own.csv")
    )
    pd.testing.assert_frame_equal(exported, expected, atol=1e-4)
    assert exported["text"][1] == "'=1+1" and exported["decision"][0] == "'=red"


def test_the_card_tells_of_the_model_and_names_no_annotator(shipped):
    project, run, export = shipped
    card = (export / "README.md").read_text()
    for words in (
        "trained on 144 items",
        f"| {Run.open(run).scores['test/brier']:.3f} |",
        "## Findings",
        "4 annotators gave the 192 votes",
        "Votes by team: majority 75% (3 annotators) and small groups or unknown 25%.",
        "at most 30% of the items that it decides",
        "words or parts of words from the training texts",
    ):
        assert words in card
    for path in export.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        assert b"ann-secret" not in content and str(project.folder.parent).encode() not in content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"red red\nblue\n", "with --text"),
        (b"id,text\n1,red, red\n", "row 2 has 3 cells"),
        (b"id;text\n1;red; red\n", "holds ';'"),
        (b"text\n\xe9t\xe9\n", "UTF-8"),
        (b"", "a row of column names"),
    ],
)
def test_predict_py_names_a_fault_in_its_input(shipped, tmp_path, content, message):
    (tmp_path / "in.csv").write_bytes(content)
    done = predict(shipped[2], tmp_path / "in.csv")
    assert (done.returncode, message in done.stderr, (tmp_path / "out.csv").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("kind", "settings", "change"),
    [
        ("bert", ["method=multitask", "method.min_votes=1", "calibrate=true"], with_pairs),
        ("roberta", ["model=olmo", "model.pooling=first", "model.normalise=arabert"], None),
        ("modernbert", ["method=annotator_embedding", "method.min_votes=1", FROZEN], "multilabel"),
        ("bert", ["method=annotator_history", "data.unseen_annotators=0.3", FROZEN], "multilabel"),
        ("bert", ["method=multitask", "method.min_votes=1", "method.crowd=votes", FROZEN], None),
    ],
    ids=["tuned pairs", "lora", "multi-label", "history", "heads' votes"],
)
def test_an_encoder_becomes_onnx(project, tiny_models, kind, settings, change):
    if change:
        project.write(
            tiny.votes_frame(multilabel=True) if change == "multilabel" else change(tiny.votes_frame())
        )
    run = train(project, f"model.name={tiny_models(kind)}", *settings)
    export = hlv.export(run, project.folder / "export")
    assert (export / "model" / "model.onnx").exists() and "torch" not in (
        export / "requirements.txt"
    ).read_text()
    assert "lists no word from the training texts" in (export / "README.md").read_text()
    assert_gives_the_runs_test_predictions(project, run, export)


def test_a_decoder_becomes_an_adapter_that_peft_opens(project, tiny_models):
    import peft
    from transformers import AutoModel

    project.write(with_pairs(tiny.votes_frame()))
    run = train(project, "model=olmo", f"model.name={tiny_models('olmo2')}")
    export = hlv.export(run, project.folder / "export")  # which runs predict.py, and compares
    model = peft.PeftModel.from_pretrained(
        AutoModel.from_pretrained(tiny_models("olmo2")), export / "model/adapter"
    )
    learned = [weight for name, weight in model.named_parameters() if "lora_B" in name]
    assert learned and all(weight.any() for weight in learned)
    assert not (export / "model" / "base").exists() and "peft==" in (export / "requirements.txt").read_text()


@pytest.mark.parametrize(
    ("multilabel", "promise"),
    [
        (True, {"flag": "red,green", "recall": 0.5}),
        (True, {"max_error": 0.6}),
        (False, {"flag": "red,green", "precision": 0.5}),
        (False, {"flag": "red", "max_error": 0.3}),
    ],
)
def test_each_kind_of_policy_decides_as_in_hlv(project, multilabel, promise):
    from hlv.jobs.predict import label

    project.write(tiny.votes_frame(150, multilabel=multilabel))
    run = train(project, "method=ngrams", "calibrate=true")
    policy = hlv.decide(run, **promise, out=project.folder / "policy.json")
    export = hlv.export(run, project.folder / "export", policy=project.folder / "policy.json")
    texts = pd.DataFrame({"text": ["red red red", "blue blue blue", "red blue green", "red green", "the"]})
    texts.to_csv(project.folder / "in.csv", index=False)
    predict(export, project.folder / "in.csv")
    expected = label(run, texts, policy=policy)["decision"].tolist()
    assert pd.read_csv(project.folder / "out.csv")["decision"].tolist() == expected and len(set(expected)) > 1

    (export / "policy.json").write_text(json.dumps(policy | {"threshold": 0.1}))
    assert "is damaged" in predict(export, project.folder / "in.csv").stderr


def test_int8_is_measured_on_the_data_or_says_why_not(project, capsys, monkeypatch):
    import onnx

    run = train(project, FROZEN)
    export = hlv.export(run, project.folder / "int8", int8=True)
    graph = onnx.load(export / "model/model.onnx").graph
    matrices = {node.input[1] for node in graph.node if node.op_type == "MatMulInteger"}
    weights = [onnx.numpy_helper.to_array(one) for one in graph.initializer if one.name in matrices]
    # Without VNNI, two products of a weight and an 8-bit activation are added in 16 bits.
    assert weights and max(2 * 255 * int(abs(one.astype(int)).max()) for one in weights) < 2**15
    card = (export / "README.md").read_text()
    assert "On 12 texts of the data" in card and f"went from {Run.open(run).scores['test/brier']:.4f}" in card

    project.write(tiny.votes_frame(seed=1))
    monkeypatch.setattr("hlv.models.exporting.graphs._ONE_FILE", 0)  # as for a model too large for one file
    card = (hlv.export(run, project.folder / "again", int8=True) / "README.md").read_text()
    assert "on synthetic texts only" in capsys.readouterr().err and "went from" not in card
    assert (project.folder / "again/model/model.onnx.data").exists()


def test_too_large_an_error_in_int8_is_refused_and_a_single_large_one_is_named(capsys):
    from hlv.jobs.export.int8 import check_error

    differences = np.full((100, 2), 0.02)
    check_error(differences)
    assert not capsys.readouterr().err
    differences[7] = 0.4
    check_error(differences)
    assert "0.40" in capsys.readouterr().err
    with pytest.raises(HlvError, match="Leave out --int8"):
        check_error(np.full((100, 2), 0.2))


def test_exporting_sends_no_telemetry_leaves_the_process_alone_and_names_the_licence(project, monkeypatch):
    base = shutil.copytree(project.model, project.folder / "base")
    (base / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n# A base model\n")
    run = train(project, FROZEN, f"model.name={base}")
    (home := project.folder / "home").mkdir()
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    logging.disable(logging.DEBUG)
    try:
        before = dict(os.environ), logging.root.handlers[:]
        export = hlv.export(run, project.folder / "export", int8=True)  # which runs predict.py too
        assert (dict(os.environ), logging.root.handlers) == before
        assert logging.root.manager.disable == logging.DEBUG
    finally:
        logging.disable(logging.NOTSET)
    program = (
        "import os, predict; predict.Model().predict(['red']); print(os.getenv('ORT_DISABLE_TELEMETRY'))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=export, text=True) == "None\n"
    assert [path for path in home.rglob("*") if path.is_file()] == []

    card = ModelCard.load(export / "README.md")
    assert (card.data.license, card.data.pipeline_tag) == ("cc-by-nc-4.0", "text-classification")
    assert "cc-by-nc-4.0" in card.text.replace("\\", "")


@pytest.mark.parametrize("name", ["svm", "multitask"])
def test_the_first_releases_runs_export(tmp_path, name):
    export = hlv.export(ROOT / "tests/stored/format-1" / name, tmp_path / "export")
    assert "probabilities to within" in (export / "README.md").read_text()


@pytest.mark.parametrize("learnable", [True, False])
def test_a_model_that_is_not_ready_is_exported_with_a_warning_that_its_card_repeats(
    project, capsys, learnable
):
    votes = tiny.votes_frame(240)
    project.write(votes if learnable else votes.assign(text="item " + votes["id"]))
    run = train(project, "method=ngrams", "folds=3")
    assert hlv.compare(run)["studies"][0]["summary"]["ready"] is learnable
    capsys.readouterr()
    card = (hlv.export(run, project.folder / "export") / "README.md").read_text()
    assert ("not advise shipping" in capsys.readouterr().err) == ("not advise shipping" in card) != learnable


def test_an_export_that_differs_from_its_run_is_not_written(project, monkeypatch):
    run = train(project, "method=ngrams")
    savez = np.savez
    monkeypatch.setattr(np, "savez", lambda path, **a: savez(path, **a | {"weight": a["weight"] * 1.01}))
    with pytest.raises(HlvError, match="differ from the run's"):
        hlv.export(run, project.folder / "to" / "export")
    assert not list((project.folder / "to").iterdir())


def test_mistakes_are_named_and_nothing_is_overwritten(shipped, project, monkeypatch):
    run, out = train(project, "method=ngrams"), project.folder / "export"
    with pytest.raises(InputError, match="exists"):
        hlv.export(run, project.folder)
    with pytest.raises(InputError, match="was made for the run"):
        hlv.export(run, out, policy=shipped[0].folder / "policy.json")
    with pytest.raises(InputError, match="--int8"):
        hlv.export(run, out, int8=True)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match="`export` extra"):
        hlv.export(shipped[1], out)
    assert sorted(path.name for path in project.folder.iterdir()) == ["runs", "votes.csv"]
