"""Which methods suit a data set. Each method's YAML file declares what it needs, so no torch loads here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import yaml

from hlv.config.presets import ROOT
from hlv.core.votes import ANONYMOUS, Corpus

FEW_VOTES = 50
"""An annotator with fewer votes in train has too few to fit a head of their own."""
_MOST_VOTES_AN_ITEM = 20  # with more, a step for each vote takes too long


class Advice(NamedTuple):
    suits: bool  # whether the data has what a method needs
    reason: str


def suitability(corpus: Corpus, audit: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For each method, whether it suits this data, and why."""
    methods_by_need: dict[str, list[str]] = {}
    for path in sorted((ROOT / "conf" / "method").glob("*.yaml")):
        need = yaml.safe_load(path.read_bytes()).get("declares", {}).get("needs", "nothing")
        methods_by_need.setdefault(need, []).append(path.stem)
    return {
        name: {"suits": suits, "reason": reason}
        for need, (suits, reason) in _advice(corpus, audit).items()
        for name in methods_by_need.get(need, [])
    }


def _advice(corpus: Corpus, audit: Mapping[str, Any]) -> dict[str, Advice]:
    """For each need that a method can declare, whether this data meets it."""
    # With folds every item is both trained on and tested, and the audit lists them all as test items.
    train = audit["splits"]["test" if corpus.folds else "train"]
    contested = audit["items_with_disagreement"] / audit["items"]
    votes_an_item = train["votes"] / train["items"]
    if contested:
        disagreement = Advice(True, f"annotators disagree on {contested:.1%} of the items")
        steps = f"it takes {votes_an_item:.1f} times the steps of sl"
        step_for_each_vote = Advice(votes_an_item <= _MOST_VOTES_AN_ITEM, steps)
    else:
        disagreement = Advice(False, "no item's votes differ, so there is nothing to learn beyond mv")
        step_for_each_vote = disagreement
    if corpus.machines:
        machines = Advice(True, "the data has machine annotators")
    else:
        machines = Advice(False, "it needs data.machines")
    ties = train["tied_items"] / train["items"]
    return {
        "a_majority": Advice(True, f"the usual baseline; {ties:.1%} of the train items are tied"),
        "few_votes_an_item": step_for_each_vote,
        "disagreement": disagreement,
        "scale": Advice(
            audit["ordered"], f"the classes {'are' if audit['ordered'] else 'are not'} on a scale"
        ),
        **_advice_on_annotators(corpus, disagreement),
        "machines": machines,
        "nothing": Advice(True, "it is quick, with no training loop"),
        "other_runs": Advice(True, "it averages other runs, once they have finished"),
    }


def _advice_on_annotators(corpus: Corpus, disagreement: Advice) -> dict[str, Advice]:
    annotator = corpus.train.votes.annotator
    _, votes_each = np.unique(annotator[annotator != ANONYMOUS], return_counts=True)
    if len(votes_each) < 2:
        lack = Advice(False, "train has only one annotator" if len(votes_each) else "it needs annotator ids")
        return dict.fromkeys(["annotators_who_differ", "many_votes_an_annotator", "annotators"], lack)
    median = int(np.median(votes_each))
    pool = f"{len(votes_each):,} annotators in train, with a median of {median:,} votes"
    advice = {
        "annotators_who_differ": Advice(True, "it discounts annotators who differ from the rest"),
        "many_votes_an_annotator": Advice(True, pool),
        "annotators": Advice(True, f"{pool}; made for large, sparse pools"),
    }
    if not disagreement.suits:
        advice["annotators_who_differ"] = disagreement
    if median < FEW_VOTES:
        advice["many_votes_an_annotator"] = Advice(False, f"{pool}: too few for a head each")
    return advice
