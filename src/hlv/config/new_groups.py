"""Finished runs, seen with groups that they were not trained with. Their folders stay as they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hlv.analysis.loading import Tested
from hlv.config.run_data import read_again, stored_settings
from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.predictions import Predictions
from hlv.core.votes import Corpus
from hlv.runs.folder import Run


def with_new_groups(
    runs: Sequence[Tested], words: Sequence[str], votes: pd.DataFrame | None = None
) -> list[Tested]:
    """The runs with the groups that these `data.*` words give. `votes` stands in for the runs' file.

    A run whose data cannot be read again keeps its own groups, with a warning, unless that is so of all.
    """
    if not words:
        return list(runs)
    corpora: dict[str, Corpus] = {}
    failures: dict[str, InputError] = {}
    for data_hash, run in {tested.run.record["data_hash"]: tested.run for tested in runs}.items():
        chosen = stored_settings(run, words)
        try:
            corpora[data_hash] = read_again(run, chosen, votes).corpus
        except InputError as error:
            failures[data_hash] = error
    if failures and not corpora:
        raise next(iter(failures.values()))
    for failure in failures.values():
        warn(f"Some runs keep the groups that they were trained with. {failure}")
    regrouped = []
    for tested in runs:
        if corpus := corpora.get(tested.run.record["data_hash"]):
            tested = replace(
                tested, run=_described(tested.run, corpus, words), items=grouped_as(tested.items, corpus)
            )
        regrouped.append(tested)
    return regrouped


def grouped_as(items: Predictions, corpus: Corpus) -> Predictions:
    """A run's test predictions, with this corpus's groups of items and of annotators."""
    test, votes = corpus.splits["test"], items.by_vote
    if votes is not None:
        who = pd.Index(corpus.annotators).get_indexer(votes.annotators)
        traits = {name: np.array([*values, None], object)[who] for name, values in corpus.traits.items()}
        votes = replace(votes, traits=traits)
    membership = test.membership[pd.Index(test.ids).get_indexer(items.ids)]
    return replace(items, groups=corpus.groups, membership=membership, by_vote=votes)


def _described(run: Run, corpus: Corpus, words: Sequence[str]) -> Run:
    """What the run records of its groups, made anew. Weights for groups that are gone no longer apply."""
    fairness = dict(run.config.get("fairness") or {})
    if set(fairness.get("group_weights") or corpus.groups) != set(corpus.groups):
        fairness["group_weights"] = None
    sizes = {
        name: {
            group: {"in": int((column > 0).sum()), "out": int((column == 0).sum())}
            for group, column in zip(corpus.groups, split.membership.T, strict=True)
        }
        for name, split in corpus.splits.items()
    }
    record = run.record | {"group_rule": corpus.group_rule, "group_sizes": sizes}
    record["regrouped_by"] = list(words)  # which the commands that a report suggests need too
    return replace(run, record=record, config=run.config | ({"fairness": fairness} if fairness else {}))
