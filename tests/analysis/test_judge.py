"""Verdicts on each annotator's votes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulated import FAIRNESS, make_corpus

import hlv
from hlv.core.predictions import Predictions
from hlv.jobs.report import examine
from hlv.report.prose.summary import summarise
from hlv.runs import identity, writing
from hlv.runs.kinds import Kind

CORPUS = make_corpus(200, groups=())


def write(out, name, crowd, own=0.0, named=None):
    """Synthetic: a run that sees this much of each item's votes and, in its views, of the vote itself."""
    config = {"data": {"name": "x"}, "method": {"name": name}, "out": str(out), "seed": 0}
    config |= {"objective": "individual_brier", "fairness": FAIRNESS}
    writing.write_config(folder := identity.run_folder(config, CORPUS), config, CORPUS)
    for split in ("dev", "test"):
        items = Predictions.of(CORPUS, split, crowd * CORPUS.splits[split].gold + (1 - crowd) / 3)
        votes = replace(items.by_vote, pred=own * items.by_vote.vote + (1 - own) * items.by_vote.pred)
        if named is not None:
            votes = votes.on(np.arange(len(items.ids)) < named)
        writing.write_predictions(folder, split, items := replace(items, by_vote=votes))
    writing.finish(folder, config, CORPUS, {}, Kind(), {})
    return items


def test_the_judge_decides_between_the_better_crowd_and_the_better_views(tmp_path):
    crowd, views = write(tmp_path, "crowd", 0.7), write(tmp_path, "views", 0.5, 0.3)
    report = hlv.compare(tmp_path, judge="individual_brier")
    summary = report["studies"][0]["summary"]
    assert (summary["pick"], summary["tied_with"], summary["chosen_on"]) == ("views", [], "dev")
    assert "crowd" in summary["method"][-1]  # the variant that has no view of each annotator

    # The crowd's prediction stands for each of an item's three votes, and items are what is independent.
    losses = [((q - crowd.by_vote.vote) ** 2).sum(1) for q in (views.by_vote.pred, crowd.pred.repeat(3, 0))]
    by_item = (losses[0] - losses[1]).reshape(-1, 3).mean(1)
    [found] = [one for one in report["comparisons"] if one["metric"] == "individual_brier"]
    assert (found["verdict"], found["difference"]) == ("better", pytest.approx(by_item.mean()))
    width = np.ptp(stats.ttest_1samp(by_item, 0).confidence_interval())
    assert found["high"] - found["low"] == pytest.approx(width, rel=0.1)

    default = summarise(examine([tmp_path])[0][0])
    assert default.choice.best.label == "crowd"
    assert any("--judge individual_brier" in step.purpose for step in default.next)


def test_anonymous_votes_are_counted_and_give_no_evidence(tmp_path):
    write(tmp_path, "views", 0.5, 0.3, named=8)
    summary = summarise(examine([tmp_path], judge="annotator_error")[0][0])
    assert summary.choice.against_prior.freedom == pytest.approx(7)
    assert any("576" in sentence for sentence in summary.limits)


@pytest.mark.parametrize(
    ("named", "message"),
    [((0, 0), "for no test vote"), ((3, 3), r"too few test items \(3\)"), ((None, 0), "a run of b lacks")],
)
def test_runs_without_annotators_votes_are_refused(tmp_path, named, message):
    for name, count in zip("ab", named, strict=True):
        write(tmp_path, name, 0.5, named=count)
    with pytest.raises(hlv.InputError, match=message):
        hlv.compare(tmp_path, judge="individual_cross_entropy")
