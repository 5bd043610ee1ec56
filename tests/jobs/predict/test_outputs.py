"""`hlv predict` and an export's predict.py destroy nothing, and give back the same rows as they got."""

import json
import resource
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest
import tiny
from project import Project

import hlv
from hlv import cli
from hlv.reading.output import SUFFIXES, write_table


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run on a text column with an unusual name, and its export."""
    project = Project(tmp_path_factory.mktemp("trained"), "unused")
    project.write(tiny.votes_frame().rename(columns={"text": "wording"}))
    run = hlv.train(*project.arguments("method=ngrams", "data.text=wording"))
    return project, run, hlv.export(run, project.folder / "export")


@pytest.fixture(params=["hlv predict", "predict.py"])
def predict(request, trained, tmp_path, monkeypatch, capsys, run_predict_py):
    """Labels `in.csv` into a file, and returns the exit status and the messages."""
    _, run, export = trained
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("text\nred red\nblue\n")

    def with_hlv(out):
        return cli.main(["predict", str(run), "in.csv", "--out", str(out)]), capsys.readouterr().err

    def with_export(out):
        return run_predict_py(export, "in.csv", out), capsys.readouterr().err

    return with_hlv if request.param == "hlv predict" else with_export


OTHER_FILES = {
    "counts": "id,text,blue,green,red\na,x,1,0,0\nb,y,0,1,1\n",
    "shares of votes": f"id,text,blue,green,red\na,x,{1 / 3},{2 / 3},0.0\nb,y,0.25,0.25,0.5\n",
    "another system's scores": "id,text,toxicity\na,x,0.131415926\n",
    "predictions with notes": "id,text,blue,green,red,note\na,x,0.131415926,0.515497652,0.353086422,odd\n",
}


def test_only_predictions_and_empty_files_are_replaced(trained, predict):
    for name, content in OTHER_FILES.items():
        Path(f"{name}.csv").write_text(content)
    for out in [trained[0].folder / "votes.csv", *Path().glob("*.csv")]:
        before = out.read_bytes()
        assert (predict(out)[0], out.read_bytes()) == (2, before), out

    Path("empty.csv").touch()
    Path("other.csv").write_text("id,text,no,yes,decision\na,x,0.868584074,0.131415926,pass\n")
    for out in ("empty.csv", "empty.csv", "other.csv"):
        assert predict(out)[0] == 0
        assert pd.read_csv(out)["text"].tolist() == ["red red", "blue"]


def test_nothing_is_written_in_a_run_folder(trained, predict):
    unfinished = Path("runs/table/sl-0123abcd/seed-0")
    unfinished.mkdir(parents=True)
    shutil.copy(trained[1] / "config.yaml", unfinished)
    Path("link.csv").symlink_to(trained[1] / "test_annotators.csv")
    for out in (trained[1] / "new/labels.csv", "link.csv", unfinished / "labels.csv"):
        status, message = predict(out)
        assert (status, "in the run folder" in message) == (2, True)
    assert not (trained[1] / "new").exists() and Path("link.csv").read_text().startswith("annotator")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_predictions_in_each_format_are_replaced_and_votes_are_not(trained, tmp_path, suffix):
    (source := tmp_path / "in.txt").write_text("red red\nblue\n")
    command = ["predict", str(trained[1]), str(source), "--out", str(out := tmp_path / f"out{suffix}")]
    assert cli.main(command) == cli.main(command) == 0
    write_table(tiny.votes_frame(), out)
    assert cli.main(command) == 2


ROWS = {
    "ids as written": (
        "id,text\n1.0,red\n2.00,blue\n007,red\n",
        ["1.0", "2.00", "007"],
        ["red", "blue", "red"],
    ),
    "a blank row": ("id,text\n1,red\n,\n \n3,blue\n,\n\n", ["1", None, "3"], ["red", "", "blue"]),
    "one column": ('text\nred, blue\n\nblue\n""\n\n', [None] * 4, ["red, blue", "", "blue", ""]),
    "semicolons": ("\ufeffID;Text\r\n1;red, blue\r\n2;blue\r\n", ["1", "2"], ["red, blue", "blue"]),
    "training's name": ("source,Wording,title\nweb,red,blue\n", [None], ["red"]),
}


@pytest.mark.parametrize("case", ROWS)
def test_every_row_comes_back_with_its_id_as_written(predict, case):
    content, ids, texts = ROWS[case]
    Path("in.csv").write_bytes(content.encode())
    status, messages = predict("out.csv")
    assert status == 0, messages
    table = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    expected = [own or sha256(text.encode()).hexdigest()[:16] for own, text in zip(ids, texts, strict=True)]
    assert (table["id"].tolist(), table["text"].tolist()) == (expected, texts)
    assert ("blank text" in messages) == ("" in texts)
    assert ("2 × empty line" in messages) == (case == "a blank row")


def test_a_dataframes_blank_rows_keep_their_places(trained):
    labelled = hlv.predict(trained[1], pd.DataFrame({"text": [None, "red", "", "blue", None]}))
    assert labelled["text"].tolist() == ["", "red", "", "blue", ""]


def test_on_a_full_disk_predict_py_leaves_the_earlier_predictions(trained, tmp_path):
    command = [sys.executable, "-B", trained[2] / "predict.py", tmp_path / "in.csv", tmp_path / "out.csv"]
    (tmp_path / "in.csv").write_text("text\nred\n")
    subprocess.run(command, check=True)
    before = (tmp_path / "out.csv").read_bytes()
    (tmp_path / "in.csv").write_text("text\n" + "red\n" * 1000)
    done = subprocess.run(
        command,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (done.returncode, b"cannot write" in done.stderr, b"Traceback" in done.stderr) == (1, True, False)
    assert (tmp_path / "out.csv").read_bytes() == before and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("text", ["a long text " * 100, "a short one", "~nobody said so", "nul\0", ""])
def test_one_text_in_place_of_a_list_is_explained(trained, text):
    with pytest.raises(hlv.InputError, match="put it in a list"):
        hlv.predict(trained[1], text)


def test_a_linear_model_predicts_without_the_slow_libraries(trained, tmp_path):
    (tmp_path / "in.txt").write_text("red\n")
    words = ["predict", str(trained[1]), str(tmp_path / "in.txt")]
    program = f"import sys, json, hlv.cli; hlv.cli.main({words}); print(json.dumps(list(sys.modules)))"
    _, row, modules = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert ",red," in row and not {"torch", "scipy", "sklearn", "hydra"} & set(json.loads(modules))
