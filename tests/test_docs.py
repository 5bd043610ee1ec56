"""The manual's examples, run as they are written. Training commands get a tiny model and little data."""

import re
import shlex
import sqlite3
from contextlib import closing

import pytest
import tiny
from project import ROOT

import hlv
from hlv import cli
from hlv.config import settings
from hlv.runs.folder import Run
from hlv.runs.identity import flatten

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page):
    """The arguments of each `hlv` command."""
    lines = (
        "".join(blocks(page, "sh")).replace("\\\n", " ").replace("python train.py", "hlv train").splitlines()
    )
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hlv ")]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_links_lead_somewhere():
    links = [
        (page, *link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert len(links) > len(PAGES)
    for page, target, anchor in links:
        path = page.parent / target if target else page
        assert path.exists(), (page, target)
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                page
            )


TRAINING = [words for page in PAGES for name, *words in commands(page) if name == "train"]


@pytest.mark.parametrize("words", [words for words in TRAINING if "--config-dir" not in words], ids=" ".join)
def test_training_commands_use_settings_that_exist(words):
    # The first job of a multirun, without the user's own files.
    first = [
        re.sub(r"^([^\[{(]*?),.*", r"\1", word) for word in words if "=" in word and "_weights=" not in word
    ]
    names = set(flatten(settings.compose(first))) | {folder.name for folder in (ROOT / "conf").iterdir()}
    assert first and {word.partition("=")[0] for word in first if not word.startswith("hydra")} <= {
        *names,
        "sweeps",
    }


@pytest.mark.parametrize(("page", "shown"), [("python.md", "'verdict': 'better'"), ("scores.md", "0.75")])
def test_the_python_examples_run(page, shown, capsys):
    exec(blocks(ROOT / "docs" / page, "python")[0], {})
    assert shown in capsys.readouterr().out


def test_the_readmes_commands_go_from_votes_to_labels(tmp_path, tiny_model):
    tiny.votes_frame().to_csv("votes.csv", index=False)
    (tmp_path / "new_texts.csv").write_text("text\nred red\n")
    auto, predict, report, vet, audit, train = commands(ROOT / "README.md")
    assert cli.main([*auto, "method=ngrams", "seed=0", "out=auto", "logger=none"]) == 0
    assert cli.main(["auto" if word == "runs" else word for word in report]) == 0
    tiny.votes_frame().replace({"annotator": {"a0": "gpt-4o"}}).to_csv("with_llm.csv", index=False)
    assert cli.main([*(word.replace("votes.csv", "with_llm.csv") for word in vet), "out=vetted"]) == 0
    assert cli.main(audit) == cli.main([*train, f"model.name={tiny_model}", "epochs=1", "logger=none"]) == 0
    runs = list(tmp_path.glob("runs/table/*/seed-*"))
    assert len(runs) == 15
    assert cli.main([str(runs[0]) if word == "RUN_FOLDER" else word for word in predict]) == 0
    assert (tmp_path / "labelled.csv").read_text().startswith("id,text,blue,green,red")


def test_a_method_and_a_data_set_each_take_one_file_and_one_yaml(tmp_path, tiny_model):
    page = ROOT / "docs" / "extending.md"
    for block in blocks(page, "python") + blocks(page, "yaml"):
        path = tmp_path / block.splitlines()[0].removeprefix("# ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block)
    votes = tiny.votes_frame()
    with closing(sqlite3.connect("reviews.db")) as database:
        votes.assign(year=votes["id"].map(lambda item: 2019 if item == "i0" else 2021)).to_sql(
            "votes", database, index=False
        )
    audit, train, wrapped = commands(page)
    assert cli.main([*wrapped, "logger=none"]) == 0
    [mentions] = tmp_path.glob("runs/reviews/mentions-*/seed-0")
    assert hlv.load(mentions).predict(["red"])["red"][0] == pytest.approx(1.5 / 2.5)
    assert (
        cli.main(audit) == cli.main([*train, "model=deeper", f"model.name={tiny_model}", "logger=none"]) == 0
    )
    [folder] = tmp_path.glob("runs/reviews/focal-*/seed-0")
    assert Run.open(folder).record["items"] == {"train": 35, "dev": 12, "test": 12}

    # Changed code makes another run, and a sweep's best settings find the user's YAML again.
    (tmp_path / "focal.py").write_text((tmp_path / "focal.py").read_text().replace("return ", "return 2 * "))
    tiny_run = ["model=deeper", f"model.name={tiny_model}", "logger=none"]
    assert cli.main([*train, *tiny_run]) == 0
    assert len(list(tmp_path.glob("runs/reviews/focal-*"))) == 2
    sweep = ["sweeps=lr_batch", "hydra.sweeper.n_trials=1", "epochs=1"]
    assert cli.main(["train", *sweep, *train[1:], *tiny_run]) == 0
    assert cli.main(["train", str(next(tmp_path.glob("runs/studies/*/best.yaml"))), "seed=1"]) == 0
