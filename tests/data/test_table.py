import json
import shlex

import pytest
import tiny

import hlv
from hlv.cli import main
from hlv.config import settings
from hlv.config.data import open_data
from hlv.runs.folder import Run


def corpus(*words):
    return settings.build(settings.compose(["data=table", *words]), "data").corpus


def test_the_printed_settings_give_the_same_data(tmp_path, capsys):
    wide = tiny.votes_frame().pivot(index=["id", "text", "split"], columns="annotator", values="label")
    wide.set_axis(["Zoë's view", "B, C", "null", "3"], axis=1).to_csv(tmp_path / "a.csv")
    detected = corpus(f"data.path={tmp_path / 'a.csv'}")
    printed = next(line for line in capsys.readouterr().err.splitlines() if "data.layout=wide" in line)
    assert corpus(f"data.path={tmp_path / 'a.csv'}", *shlex.split(printed)).hash == detected.hash
    assert "detected" not in capsys.readouterr().err


def test_numbers_and_booleans_in_settings_name_labels(tmp_path):
    frame = tiny.votes_frame().replace({"label": {"red": "2.0", "green": "TRUE", "blue": "no"}})
    frame.to_csv(tmp_path / "a.csv")
    found = corpus(
        f"data.path={tmp_path / 'a.csv'}", "data.label_map={2:0,true:1,no:null}", "data.classes=[1,0]"
    )
    assert found.labels.classes == ("1", "0")
    assert found.dropped["label that data.label_map leaves out"] == (frame["label"] == "no").sum()


def test_a_dataframe_gives_the_same_data_as_its_file(tmp_path):
    frame = tiny.votes_frame(multilabel=True)
    frame.to_excel(tmp_path / "a.xlsx")
    from_file = corpus(f"data.path={tmp_path / 'a.xlsx'}", "data.groups=region", "data.annotator_groups=team")
    run = hlv.train(
        "data.groups=region",
        "data.annotator_groups=team",
        "method=svm",
        "logger=none",
        f"out={tmp_path}",
        votes=frame,
    )
    assert Run.open(run).record["data_hash"] == from_file.hash
    assert hlv.audit(votes=frame)["votes"] == len(frame)
    assert from_file.traits == {"team": ("minority", "majority", "majority", "majority")}


def test_a_table_needs_a_path(capsys):
    assert main(["audit", "data=table"]) == 2
    assert "data.path" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "words", "expected"),
    [
        ("hatecheck/test_suite_annotations.csv", [], [3728, 3728 * 5, 10]),
        ("chaosnli/chaosNLI_snli.jsonl", [], [1514, 1514 * 100, 0]),
        (
            "convabuse/ConvAbuseEMNLPfull.csv",
            ["data.text=user", "data.label=type.*", "data.id=[conv_id,prev_agent,prev_user,agent,user]"],
            [4185, None, 8],
        ),
    ],
)
def test_public_files_give_their_published_sizes(data_dir, capsys, path, words, expected):
    assert main(["audit", "data=table", f"data.path={data_dir / path}", *words, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [
        size and found[key] for key, size in zip(["items", "votes", "annotators"], expected, strict=True)
    ] == expected


@pytest.mark.parametrize("labels", ["one", "several", "lists of one", "anonymous"])
def test_loaded_votes_read_back_as_the_same_data(labels):
    frame = tiny.votes_frame(multilabel=labels in ("several", "anonymous")).replace("red", "red, or so")
    frame["thread"], frame["pair"] = frame.index // 8, "yes or no"
    frame["region"] = (
        frame["region"].replace({"north": "age_1.covid", "south": "age_2"}).mask(frame.index < 4)
    )
    words = ["data.groups=region", "data.cluster=thread", "data.split=none"]
    words += {
        "one": ["data.classes=[green,'red, or so',blue]", "data.ordered=true"],
        "lists of one": ["data.multilabel=true", "data.classes=[green,'red, or so',blue,unused]"],
    }.get(labels, [])
    words += ["data.annotator=none"] if labels == "anonymous" else ["data.annotator_groups=team"]
    first = open_data(words, frame)[1].corpus
    assert open_data([], hlv.load_votes(*words, votes=frame))[1].corpus.hash == first.hash
