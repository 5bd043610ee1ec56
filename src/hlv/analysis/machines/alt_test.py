"""The alternative annotator test (Calderon, Reichart and Dror 2025), as published, for citing.

Each annotator in turn is left out, and competes with the machine at matching the item's other votes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from hlv.analysis.significance import ALPHA
from hlv.core.predictions import Predictions

FEWEST_ITEMS = 30
"""An annotator takes part with this many items that also have another vote and the machine's label."""
NO_ANSWER = -1


@dataclass(frozen=True)
class AltTest:
    winning_rate: float  # the share of annotators whom the machine is shown to be able to replace
    advantage: float  # the mean, over annotators, of the share of items on which it does at least as well
    passes: bool
    annotators: int  # who took part
    epsilon: float


def alt_test(items: Predictions, answers: np.ndarray, blank: np.ndarray, epsilon: float) -> AltTest | None:
    """None if no annotator can take part.

    `answers`, [N, V], has the machine's outcomes. NO_ANSWER stands for a refusal or a label that no person
    used, which loses. Items that it left `blank`, [N], play no part.
    """
    votes = items.by_vote
    if votes is None:
        return None
    given = items.labels.by_variable(votes.vote)  # [M, V, C], one-hot
    counts = np.zeros((len(items.ids), *given.shape[1:]))
    np.add.at(counts, votes.item, given)
    others = counts[votes.item] - given
    usable = (others[:, 0].sum(axis=-1) > 0) & ~blank[votes.item]
    annotator = pd.factorize(votes.annotators)[0]
    usable &= np.bincount(annotator, usable)[annotator] >= FEWEST_ITEMS
    if not usable.any():
        return None

    ordered = items.labels.ordered and not items.labels.multilabel
    person = _closeness(given[usable].argmax(axis=-1), others[usable], ordered)
    machine = _closeness(answers[votes.item[usable]], others[usable], ordered)
    machine_wins, person_wins = machine >= person, person >= machine  # a tie counts for both
    by_annotator = pd.DataFrame(
        {"machine_wins": machine_wins, "lead": person_wins.astype(float) - machine_wins}
    ).groupby(annotator[usable])
    lead = by_annotator["lead"]
    with np.errstate(divide="ignore", invalid="ignore"):
        t = ((lead.mean() - epsilon) / lead.sem()).to_numpy()
    p_values = np.nan_to_num(stdtr(lead.size().to_numpy() - 1, t), nan=1.0)
    winning_rate = _rejected(p_values) / len(p_values)
    advantage = float(by_annotator["machine_wins"].mean().mean())
    return AltTest(winning_rate, advantage, winning_rate >= 0.5, len(p_values), epsilon)


def _closeness(answers: np.ndarray, others: np.ndarray, ordered: bool) -> np.ndarray:
    """Answers [M, V] against the counts of the other votes [M, V, C]: matches, or minus the squared distance.

    The paper's share and root mean square order the two contestants alike, and whole numbers tie exactly.
    """
    steps = np.arange(others.shape[-1]) - answers[..., None]
    if not ordered:
        return (others * (steps == 0)).sum(axis=(1, 2))
    return np.where(answers[:, 0] == NO_ANSWER, -np.inf, -(others * steps**2).sum(axis=(1, 2)))


def _rejected(p_values: np.ndarray) -> int:
    """How many hypotheses the Benjamini-Yekutieli procedure rejects."""
    ranks = np.arange(1, len(p_values) + 1)
    passed = np.sort(p_values) <= ALPHA * ranks / (len(ranks) * (1 / ranks).sum())
    return int(ranks[passed].max(initial=0))
