import json
import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import hlv
from hlv import cli
from hlv.core.errors import InputError

CLASSES = ["fine", "rude", "vile"]


def votes(items=1500):
    """Synthetic. A text's first word sets its chance of being fine, except in the south, where all are."""
    rng = np.random.default_rng(0)
    level, south = rng.integers(0, 10, items), rng.random(items) < 0.06
    bad = (rng.random(items) < (level / 9) ** 2) & ~south
    label = np.where(bad, rng.choice(CLASSES[1:], items, p=[0.8, 0.2]), "fine")
    frame = pd.DataFrame(
        {
            "id": [f"i{i}" for i in range(items)],
            "text": [f"{'abcdefghij'[n] * 3} {i}" for i, n in enumerate(level)],
            "label": label,
            "region": np.where(south, "south", "north"),
            "split": np.resize(["train", "test", "test", "test", "dev"], items),
        }
    )
    return pd.concat([frame.assign(annotator=name) for name in "xyz"])


def train(folder, frame, *settings):
    return hlv.train(
        "method=ngrams", "data.groups=region", "logger=none", f"out={folder}", *settings, votes=frame
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs"), votes())


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def policy(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.json"
    assert (
        cli.main(["decide", str(run), "--flag", "rude,vile", "--precision", "0.7", "--out", str(path)]) == 0
    )
    return path


def test_the_costs_are_those_of_the_decisions_that_predict_makes(run, policy, tmp_path):
    test = votes().query("split == 'test' and annotator == 'x'")
    test.to_csv("texts.csv", index=False)
    assert cli.main(["predict", str(run), "texts.csv", "--policy", str(policy), "--out", "out.csv"]) == 0
    labelled, written = pd.read_csv("out.csv"), json.loads(policy.read_bytes())
    assert list(labelled) == ["id", "text", *CLASSES, "decision"]
    assert set(labelled["decision"]) == {"flag", "pass"}

    flagged, bad = (labelled["decision"] == "flag").to_numpy(), (test["label"] != "fine").to_numpy()
    north = (test["region"] == "north").to_numpy()
    assert (flagged == (labelled["rude"] + labelled["vile"] >= written["threshold"])).all()
    assert binomtest(bad[flagged].sum(), flagged.sum(), 0.7, "greater").pvalue <= 0.05
    for rate, events in [
        (written["costs"]["flagged"], flagged),
        (written["costs"]["precision"], bad[flagged]),
        (written["groups"]["north"]["missed"], ~flagged[bad & north]),
        (written["groups"]["south"]["false_flags"], flagged[~bad & ~north]),
    ]:
        expected = [
            events.sum(),
            len(events),
            events.mean(),
            *binomtest(events.sum(), len(events)).proportion_ci(),
        ]
        assert list(rate.values()) == pytest.approx(expected, abs=1e-4)
    assert written["broken_in"] == ["south"] and "south" in written["summary"][-1]
    assert policy.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_deferring_gives_a_class_or_defer(run):
    from hlv.jobs.predict import label

    policy = hlv.decide(run, max_error=0.1)
    assert label(run, ["aaa", "ggg"], policy=policy)["decision"].tolist() == ["fine", "defer"]
    assert policy["costs"]["error"]["share"] < 0.1


def test_a_promise_beyond_the_data_names_one_within_it_and_writes_nothing(run, tmp_path, capsys):
    assert cli.main(["decide", str(run), "--flag", "rude,vile", "--precision", "0.99"]) == 2
    assert not list(tmp_path.iterdir())
    offered = re.search(r"\(--precision ([\d.]+)\)", capsys.readouterr().err)[1]
    assert hlv.decide(run, flag="rude,vile", precision=float(offered))["promise"]["value"] < 0.99


@pytest.mark.parametrize("items", [150, 1500])
@pytest.mark.parametrize("flag", [None, ["rude", "vile"]])
def test_the_promise_that_a_report_suggests_is_one_that_the_data_supports(tmp_path, items, flag):
    frame = votes(items).assign(split=lambda rows: rows["split"].replace("dev", "test"))
    frame.loc[frame["id"].isin(["i1", "i2", "i3"]), "split"] = "dev"
    report = hlv.compare(train(tmp_path, frame), fairness={"flag": flag})
    [command] = [s["command"] for s in report["studies"][0]["summary"]["next"] if "decide" in s["command"]]
    assert cli.main(shlex.split(command)[1:]) == 0


def test_a_policy_that_flags_everything_says_so(run):
    policy = hlv.decide(run, flag="rude,vile", precision=0.1)
    assert policy["costs"]["flagged"]["share"] == 1 and "no use of the model" in " ".join(policy["summary"])


def test_test_texts_that_are_also_in_train_do_not_count(tmp_path):
    frame = votes()
    leaked = frame.query("split == 'train'").assign(split="test", id=lambda rows: rows["id"] + "-again")
    policy = hlv.decide(train(tmp_path, pd.concat([frame, leaked])), flag=["rude"], recall=0.8)
    assert policy["costs"]["flagged"]["of"] == 900
    assert any("300" in sentence and "train" in sentence for sentence in policy["covers"])


def test_with_folds_every_item_counts_and_the_policy_says_what_was_not_checked(tmp_path):
    policy = hlv.decide(train(tmp_path, votes(600), "folds=3"), flag="rude", recall=0.8)
    assert policy["costs"]["flagged"]["of"] == 600
    assert any("saved model" in sentence for sentence in policy["covers"])


def test_another_systems_predictions_get_a_policy_but_no_export(tmp_path):
    frame = votes()
    test = frame.query("split == 'test' and annotator == 'x'")
    bad = test["text"].str[0].map(lambda letter: "abcdefghij".index(letter) / 10)
    theirs = pd.DataFrame({"id": test["id"], "fine": 1 - bad, "rude": bad, "vile": 0.0})
    run = hlv.score(theirs, "logger=none", f"out={tmp_path}", name="vendor", votes=frame)
    policy = hlv.decide(run, flag="rude,vile", recall=0.8)
    assert (bad[test["label"] != "fine"] >= policy["threshold"]).mean() > 0.8
    assert "imported" in " ".join(policy["covers"])
    with pytest.raises(InputError, match="no model/ folder"):
        hlv.export(run, "export")


def test_of_two_classes_the_rarer_is_flagged(tmp_path, capsys):
    frame = votes(600).replace({"label": {"rude": "bad", "vile": "bad"}})
    assert hlv.decide(train(tmp_path, frame), recall=0.8)["flag"] == ["bad"]
    assert "the rarer class" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--flag rudee --recall 0.9", "Did you mean 'rude'"),
        ("--flag fine,rude,vile --recall 0.9", "every class"),
        ("--recall 0.9", "Add --flag"),
        ("--flag rude", "Make one promise"),
        ("--flag rude --recall 0.9 --precision 0.9", "Make one promise"),
        *((f"--flag rude --precision {x}", "between 0 and 1") for x in ("90", "1", "0", "-0.1", "nan")),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, tmp_path, capsys, arguments, message):
    assert cli.main(["decide", str(run), *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_class_with_a_comma_can_be_flagged_beside_another(tmp_path):
    run = train(tmp_path, votes(600).replace({"label": {"rude": "rude, a bit"}}))
    for number, words in enumerate([["rude, a bit,vile"], ["rude, a bit", "--flag", "vile"]]):
        assert (
            cli.main(["decide", str(run), "--flag", *words, "--recall", "0.8", "--out", f"{number}.json"])
            == 0
        )
        assert json.loads((tmp_path / f"{number}.json").read_bytes())["flag"] == ["rude, a bit", "vile"]


def test_of_two_commands_with_one_file_one_writes_it_and_the_other_is_refused(run, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(hlv.decide, run, max_error=error) for error in (0.1, 0.2)]
    [written] = [one.result() for one in both if not isinstance(one.exception(), InputError)]
    assert json.loads((tmp_path / "policy.json").read_bytes())["promise"] == written["promise"]
    assert [file.name for file in tmp_path.glob("*.png")] == ["policy.png"]


def test_where_annotators_never_disagree_the_crowds_mistakes_are_the_votes(policy):
    written = json.loads(policy.read_bytes())
    for key in ("missed", "false_flags"):
        assert written["against_crowd"]["costs"][key]["share"] == pytest.approx(
            written["costs"][key]["share"], abs=0.01
        )


def test_nothing_is_overwritten(run, tmp_path):
    for name in ("taken.json", "policy.png"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="exists"):
        hlv.decide(run, max_error=0.2, out="taken.json")
    hlv.decide(run, max_error=0.2)
    assert (tmp_path / "taken.json").read_text() == (tmp_path / "policy.png").read_text() == "mine"
    assert (tmp_path / "policy-2.png").exists()


def test_a_policy_follows_its_run_and_no_other(run, policy, tmp_path):
    from hlv.jobs.predict import label

    assert "decision" in label(shutil.copytree(run, tmp_path / "moved"), ["aaa"], policy=policy)
    with pytest.raises(InputError, match="was made for the run table/ngrams-"):
        label(train(tmp_path, votes(100)), ["aaa"], policy=policy)
    with pytest.raises(InputError, match="crowd's view"):
        label(run, ["aaa"], policy=policy, annotator="x")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "[1, 2]", "is no policy"),
        (lambda text: "{}", "is no policy"),
        (lambda text: re.sub(r'"threshold": [\d.]+', '"threshold": 0.1', text), "was edited"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer release"),
        (None, "Cannot read the policy"),
    ],
)
def test_a_damaged_policy_is_refused(run, policy, tmp_path, capsys, damage, message):
    (tmp_path / "texts.txt").write_text("aaa\n")
    if damage:
        (tmp_path / "p.json").write_text(damage(policy.read_text()))
    assert cli.main(["predict", str(run), "texts.txt", "--policy", "p.json", "--out", "out.csv"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()
