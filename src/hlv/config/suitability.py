"""Which methods suit a data set. Each method's YAML file declares what it needs, so no torch loads here."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import yaml

from hlv.config.presets import ROOT
from hlv.core.votes import ANONYMOUS, Corpus

FEW_VOTES = 50
"""An annotator with fewer votes in train has too few to fit a head of their own."""
_MOST_VOTES_AN_ITEM = 20  # with more, a step for each vote takes too long

Advice = tuple[bool, str]  # whether the data has what is needed, and why


def suitability(corpus: Corpus, found: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For each method, whether it suits this data, and why. `found` is the data's audit."""
    methods_by_need: dict[str, list[str]] = {}
    for path in sorted((ROOT / "conf" / "method").glob("*.yaml")):
        need = yaml.safe_load(path.read_bytes()).get("declares", {}).get("needs", "nothing")
        methods_by_need.setdefault(need, []).append(path.stem)
    return {
        name: {"suits": suits, "reason": reason}
        for need, (suits, reason) in _advice(corpus, found).items()
        for name in methods_by_need.get(need, [])
    }


def _advice(corpus: Corpus, found: Mapping[str, Any]) -> dict[str, Advice]:
    """For each need that a method can declare, whether this data meets it."""
    train = found["splits"]["test" if corpus.folds else "train"]
    contested = found["items_with_disagreement"] / found["items"]
    votes_an_item = train["votes"] / train["items"]
    if contested:
        disagreement = True, f"annotators disagree on {contested:.1%} of the items"
        few_votes = (
            votes_an_item <= _MOST_VOTES_AN_ITEM,
            f"it takes {votes_an_item:.1f} times the steps of sl",
        )
    else:
        disagreement = few_votes = False, "no item's votes differ, so there is nothing to learn beyond mv"
    ties = train["tied_items"] / train["items"]
    machines = len(corpus.train.texts.machines)
    return {
        "a_majority": (True, f"the usual baseline; {ties:.1%} of the train items are tied"),
        "few_votes_an_item": few_votes,
        "disagreement": disagreement,
        "scale": (found["ordered"], f"the classes {'are' if found['ordered'] else 'are not'} on a scale"),
        **_advice_on_annotators(corpus, disagreement),
        "machines": (
            machines > 0,
            "the data has machine annotators" if machines else "it needs data.machines",
        ),
        "nothing": (True, "it is quick, with no training loop"),
        "other_runs": (True, "it averages other runs, once they have finished"),
    }


def _advice_on_annotators(corpus: Corpus, disagreement: Advice) -> dict[str, Advice]:
    annotator = corpus.train.votes.annotator
    _, votes_each = np.unique(annotator[annotator != ANONYMOUS], return_counts=True)
    if len(votes_each) < 2:
        lack = "train has only one annotator" if len(votes_each) else "it needs annotator ids"
        return dict.fromkeys(
            ["annotators_who_differ", "many_votes_an_annotator", "annotators"], (False, lack)
        )
    median = int(np.median(votes_each))
    pool = f"{len(votes_each):,} annotators in train, with a median of {median:,} votes"
    discounts = True, "it discounts annotators who differ from the rest"
    too_few = False, f"{pool}: too few for a head each"
    return {
        "annotators_who_differ": discounts if disagreement[0] else disagreement,
        "many_votes_an_annotator": (True, pool) if median >= FEW_VOTES else too_few,
        "annotators": (True, f"{pool}; made for large, sparse pools"),
    }
