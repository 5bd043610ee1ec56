import pytest
import tag_like
from simulated import Model

import hlv
from hlv.cli import main
from hlv.config import settings
from hlv.reading.sets.demo import synthetic_votes


def test_tag_reads_the_documented_table_and_splits_it_8_1_1(tmp_path, monkeypatch):
    (tmp_path / "tag").mkdir()
    frame = synthetic_votes(100, seed=1)
    frame.to_csv(tmp_path / "tag" / "tag.csv", index=False)
    monkeypatch.setenv("HLV_DATA_DIR", str(tmp_path))
    config = settings.compose(["data=tag"])
    corpus = settings.build(config, "data").corpus
    assert config["model"]["max_tokens"] == 512
    assert corpus.labels.multilabel
    assert [len(split) for split in corpus.splits.values()] == [80, 10, 10]
    stated = frame.drop_duplicates("id").set_index("id")["cohort_senior"].map({"1": 1, "0": 0, "": -1})
    senior = corpus.train.membership[:, corpus.groups.index("senior")]
    assert senior.tolist() == stated[corpus.train.ids].tolist()


def test_without_its_file_tag_says_what_to_supply(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HLV_DATA_DIR", str(tmp_path))
    assert main(["audit", "data=tag"]) == 2
    assert "TAG is private" in capsys.readouterr().err


def test_distributions_without_texts_give_the_papers_analysis(tmp_path):
    models = {"mv": Model(sharpness=2), "sl": Model(skill=4)}
    gold, cohorts, predictions = tag_like.write(tmp_path, models, items=220, classes=4, seeds=2)
    data = [*tag_like.SETTINGS, f"data.path={tmp_path / 'gold.csv'}", f"out={tmp_path / 'runs'}"]
    for method, seed in [(method, seed) for method in models for seed in range(2)]:
        file = tmp_path / f"{method}-{seed}.csv"
        assert main(["score", str(file), "--name", method, *data, f"seed={seed}"]) == 0
    weights = {"area00": 4, "area01": 3, "area02": 2, "area03": 1}
    report = hlv.compare(tmp_path / "runs", judge="soft_micro_f1", fairness={"class_weights": weights})

    [study] = report["studies"]
    for variant in study["variants"]:
        runs, scores = predictions[variant["method"]], variant["scores_by_seed"]
        fairness = [tag_like.fairness(gold, run, cohorts, [4, 3, 2, 1]) for run in runs]
        assert scores["fairness"] == pytest.approx(fairness, abs=1e-6)
        assert scores["soft_micro_f1"] == pytest.approx([tag_like.performance(gold, run) for run in runs])
    known = [[(cohort == side).sum() for side in (1, 0)] for cohort in cohorts.T]
    assert [[sizes["in"], sizes["out"]] for sizes in study["groups"].values()] == known
    assert {"soft_micro_f1", "fairness"} <= {row["metric"] for row in report["paper_comparisons"]}
    assert {row["method"] for row in study["configurations"]} == {"sl"}
