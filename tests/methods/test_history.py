import io
import json
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from project import Project
from safetensors.torch import load_file

import hlv
from hlv import cli
from hlv.core.errors import InputError
from hlv.report.prose.card import whose_views

HISTORY = ("method=annotator_history", "model.freeze=true", "lr=0.1", "batch_size=16", "keep_epoch=last")
UNSEEN = "data.unseen_annotators=0.4"
NEW = ["my rent green green green green 7", "my rent red red red red 7"]


def two_camps(items=150):
    """Of 20 annotators, the 8 in the minority team call green blue."""
    votes = tiny.votes_frame(items, annotators=20)
    minority = votes["annotator"].str[1:].astype(int) < 8
    votes.loc[minority & votes["text"].str.contains("green"), "label"] = "blue"
    return votes.assign(team=np.where(minority, "minority", "majority"))


def own_votes(annotator):
    votes = two_camps()
    return votes[(votes["annotator"] == annotator) & (votes["split"] == "train")][["text", "label"]].head(24)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny_model):
    project = Project(tmp_path_factory.mktemp("history"), tiny_model)
    project.write(two_camps())
    (project.folder / "new.txt").write_text("\n".join(NEW))
    return project, project.job(*HISTORY, UNSEEN, "epochs=8").run()


def test_a_vote_is_never_among_those_that_predict_it(project):
    job = project.job(*HISTORY)
    corpus, torch_rng = job.data.corpus, torch.Generator().manual_seed(0)
    head, vectors = job.method.head(8, corpus), torch.randn(len(corpus.train), 8, generator=torch_rng)
    batch, memory = torch.arange(5), head.memory
    memory.keep(torch.arange(len(vectors)), vectors)

    def views_after_changing(votes):
        memory.vote[votes] = memory.vote[votes].roll(1, -1)
        return deepcopy(head).rehearse(vectors[batch], batch, batch, torch.zeros(5, dtype=int))

    own = torch.isin(memory.item, batch)
    before = views_after_changing(torch.zeros_like(own))
    assert torch.equal(views_after_changing(own), before)
    assert not torch.allclose(views_after_changing(~own), before, atol=1e-3)


def test_no_prediction_depends_on_a_test_vote_and_no_weight_on_an_unseen_annotator(project):
    def run_on(votes):
        project.write(votes)
        return project.job(*HISTORY, UNSEEN).run()

    votes = two_camps(45)
    first = run_on(votes)
    other = run_on(votes.assign(label=votes["label"].mask(votes["split"] == "test", "red")))
    for table in "test_votes", "test_people":
        a, b = (pd.read_parquet(run.folder / f"predictions/{table}.parquet") for run in (first, other))
        pd.testing.assert_frame_equal(a.filter(like="pred:"), b.filter(like="pred:"))
    theirs = votes["annotator"].isin(first.annotator_probes().unseen)
    other = run_on(votes.assign(label=votes["label"].mask(theirs, "red")))
    assert theirs.mean() == pytest.approx(0.4)
    assert len({(run.folder / "model/weights.safetensors").read_bytes() for run in (first, other)}) == 1


def test_a_new_persons_votes_change_the_texts_that_are_like_theirs(trained):
    _, run = trained
    crowd = hlv.predict(run.folder, NEW)
    minority, majority = (hlv.predict(run.folder, NEW, votes=own_votes(who)) for who in ("a1", "a15"))
    assert minority["blue"][0] > 0.7 > crowd["blue"][0] > 0.25 > majority["blue"][0]
    assert min(minority["red"][1], majority["red"][1]) > 0.7


def test_traits_serve_a_person_with_no_votes_and_nothing_known_gives_the_crowd(trained):
    _, run = trained
    crowd = hlv.predict(run.folder, NEW)
    minority, majority = (hlv.predict(run.folder, NEW, traits={"Team": v}) for v in ("minority", "MAJORITY"))
    assert minority["blue"][0] - 0.15 > crowd["blue"][0] > majority["blue"][0] + 0.1
    pd.testing.assert_frame_equal(hlv.predict(run.folder, NEW, traits={}), crowd, atol=1e-6)


def test_the_command_reads_a_file_of_votes_as_people_save_it(trained, capsys):
    project, run = trained
    clean = own_votes("a1")
    blank = pd.DataFrame({"text": ["not judged"], "label": [""]})
    changed_later = clean.head(1).assign(label="green")
    messy = pd.concat([changed_later, blank, clean[::-1], clean.head(2)]).assign(annotator="jo")
    messy["label"] = " " + messy["label"].str.upper()
    messy.rename(columns=str.title).to_csv(path := project.folder / "jo.csv", index=False, sep=";")
    command = [
        "predict",
        run.folder,
        project.folder / "new.txt",
        "--votes",
        path,
        "--traits",
        "team=minority",
    ]
    assert cli.main(list(map(str, command))) == 0
    said = capsys.readouterr()
    expected = hlv.predict(run.folder, NEW, votes=clean, traits={"team": "minority"})
    assert pd.read_csv(io.StringIO(said.out))["blue"].tolist() == pytest.approx(expected["blue"], abs=1e-5)
    for part in "1 × blank label", "1 × vote that a later row changes", "24 votes, team=minority":
        assert part in " ".join(said.err.split())


@pytest.mark.parametrize(
    ("content", "view", "message"),
    [
        ("", [], "is empty"),
        ("text,label\n", [], "no rows below its header"),
        ("text,label\nmy rent,\n", [], "has no votes"),
        ("text,label\nmy rent,gren\n", [], "not a class. Did you mean 'green'"),
        ("text,label\n,red\n", [], "needs the text"),
        ("text,verdict\nmy rent,red\n", [], "needs the columns `text` and `label`"),
        ("text,label,annotator\nmy rent,red,jo\nmy rent,red,al\n", [], "votes of 2 people"),
        (None, ["--traits", "taem=minority"], "Did you mean 'team'"),
        (None, ["--traits", "team=minorty"], "Did you mean 'minority'"),
        (None, ["--traits", "team=minority", "--traits", "team=majority"], "Give each once"),
        (None, ["--traits", "minority"], "Cannot read the traits"),
        (None, ["--traits", "team=minority,Team=majority"], "Give each once"),
        (None, ["--traits", "team=minority", "--annotator", "a1"], "Ask for one view"),
    ],
)
def test_a_person_who_is_badly_described_is_refused(trained, tmp_path, capsys, content, view, message):
    project, run = trained
    if content is not None:
        (tmp_path / "own.csv").write_text(content)
        view = ["--votes", str(tmp_path / "own.csv")]
    assert cli.main(["predict", str(run.folder), str(project.folder / "new.txt"), *view]) == 2
    assert message in " ".join(capsys.readouterr().err.split())


def test_the_card_of_an_export_does_not_call_the_crowd_a_mean_of_views(trained):
    _, run = trained
    assert "predicts no single person" in whose_views(run, run.predictions())[1]


def test_traits_in_a_list_are_refused(trained):
    with pytest.raises(InputError, match="takes a mapping"):
        hlv.predict(trained[1].folder, NEW, traits=["team"])


def test_another_method_refuses_a_new_person_and_gives_the_unseen_its_crowd(project):
    run = project.job("method=multitask", "model.freeze=true", UNSEEN).run()
    with pytest.raises(InputError, match="method=annotator_history"):
        hlv.predict(run.folder, NEW, votes=own_votes("a1"))
    assert list(run.annotator_probes().levels()) == [0]


@pytest.mark.parametrize("setting", ["method=annotator_history", UNSEEN])
def test_data_without_annotator_ids_is_refused(project, capsys, setting):
    project.write(tiny.votes_frame().drop(columns=["annotator", "team"]))
    assert project.train(setting, "data.annotator_groups=DEFAULT") == 2
    assert "no annotator ids" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("share", [0.01, 0.99])
def test_a_share_that_leaves_nobody_on_one_side_is_refused(project, capsys, share):
    assert project.train(f"data.unseen_annotators={share}") == 2
    assert "at least one" in " ".join(capsys.readouterr().err.split())


def test_the_saved_model_has_no_text_and_nothing_for_each_item_or_vote(trained):
    _, run = trained
    assert not any(b"green green" in path.read_bytes() for path in (run.folder / "model").iterdir())
    sizes = {
        n for tensor in load_file(run.folder / "model/weights.safetensors").values() for n in tensor.shape
    }
    assert not sizes & {90, 90 * 12}  # the training items, and their votes
    votes = pd.read_parquet(run.folder / "predictions/test_votes.parquet")
    votes = votes[votes["annotator"] == min(set(votes["annotator"]) - set(run.annotator_probes().unseen))]
    texts = two_camps().drop_duplicates("id").set_index("id")["text"][votes["id"]].tolist()
    again = hlv.predict(run.folder, texts, annotator=votes["annotator"].iloc[0])
    assert again["blue"].tolist() == pytest.approx(votes["pred:blue"].tolist(), abs=1e-5)


def test_unseen_annotators_are_scored_apart_by_the_votes_shown(trained):
    _, run = trained
    table = pd.read_parquet(run.folder / "predictions/test_people.parquet")
    assert dict(table[table["shown"] >= 0].groupby("shown")["known"].max()) == {0: 0, 5: 5, 20: 20, 50: 50}
    losses = {}
    for (shown, with_traits), own in table[table["shown"] >= 0].groupby(["shown", "with_traits"]):
        chosen = own.filter(like="pred:").to_numpy()[own.filter(like="vote:").to_numpy()]
        losses[shown, with_traits] = -np.log(chosen).mean()
    for shown in 0, 5, 20, 50:
        score = run.scores[f"test/unseen/individual_cross_entropy/shown={shown}"]
        assert score == pytest.approx(losses[shown, True], abs=1e-6)
    assert losses[0, False] > losses[5, False] > losses[50, False]


def test_the_report_says_whether_knowing_the_person_and_their_traits_helps(trained, capsys):
    project, _ = trained
    assert cli.main(["report", str(project.out)]) == 0
    [study] = json.loads((project.out / "report/report.json").read_text())["studies"]
    verdicts = {gain["known"]: gain["verdict"] for gain in study["people"]}
    assert [verdicts[known] for known in ("person", "new_votes", "new_traits")] == ["better"] * 3
    assert "Knowing the person helps" in " ".join(capsys.readouterr().out.split())
    assert "Unseen, 50 shown" in (project.out / "report/report.html").read_text()


def test_folds_probe_every_vote_and_an_ensemble_takes_new_people(project):
    project.write(votes := two_camps(30))
    runs = [project.job(*HISTORY, UNSEEN, "folds=2", f"seed={seed}").run() for seed in (0, 1)]
    probes = runs[0].annotator_probes()
    assert len(probes.votes(runs[0].predictions(), 5).item) == votes["annotator"].isin(probes.unseen).sum()
    ensemble = project.job("method=ensemble", UNSEEN, "folds=2").run()
    both, *each = (hlv.predict(run.folder, NEW, votes=own_votes("a1"))["blue"] for run in (ensemble, *runs))
    assert both.tolist() == pytest.approx(np.mean(each, axis=0).tolist())
    mean = np.mean([run.annotator_probes().frame["pred:blue"] for run in runs], axis=0)
    assert ensemble.annotator_probes().frame["pred:blue"].tolist() == pytest.approx(mean.tolist())


def test_a_checkpoint_from_before_the_offsets_gets_them_fitted(project):
    job = project.job(*HISTORY)
    model = job.train(project.folder / "scratch", None)[0].model
    state = {name: tensor.clone() for name, tensor in model.training_state().items()}
    older = {name: state[name] for name in state if name not in ("head.covariance", "head.variance")}
    model.restore(older | {"head.profiles": torch.zeros_like(state["head.profiles"])})
    assert state["head.profiles"].any()
    torch.testing.assert_close(model.head.eval().profiles, state["head.profiles"])
