"""A group's false flags and misses under a variant, under its baseline, and at a moved threshold.

Reweighing a group's items does much the same as raising the threshold for a flag, which needs no training.
"""

from dataclasses import dataclass

import numpy as np

from hlv.analysis.fairness.questions import FALSE_FLAGS, Question
from hlv.analysis.fairness.terms import Terms


@dataclass(frozen=True)
class Counts:
    """One model's mistakes against the votes' majority, as means over seeds."""

    false_flags: int  # on the side of the group that was served worse
    misses: int
    everyones: int  # both kinds, on all items


@dataclass(frozen=True, eq=False)
class Trade:
    question: Question
    inside: bool  # which side is counted
    to_pass: int  # its items, by their majority
    to_flag: int
    before: Counts
    after: Counts
    threshold: float  # at which the baseline makes the question's mistake as rarely as the variant does
    at_threshold: Counts

    @property
    def moved(self) -> int:
        """How many of the side's mistakes changed."""
        return abs(self.after.false_flags - self.before.false_flags) + abs(
            self.after.misses - self.before.misses
        )


def measure_trade(method: Terms, baseline: Terms, question: Question, inside: bool) -> Trade:
    """Count both models' mistakes on one side of the group of a question about false flags or misses."""
    decision, group = question.decision, question.of_items
    assert decision and group
    deserved, side = decision.deserved(baseline.items), np.zeros(len(group.membership), bool)
    side[group.rows] = group.sides(group.rows)[0] == inside

    def counts(flagged: np.ndarray) -> Counts:
        wrong = (flagged != deserved).mean(axis=0)
        return Counts(*(round(wrong[kept].sum()) for kept in (side & ~deserved, side & deserved, ...)))

    before, after = (counts(terms.by_run(FALSE_FLAGS, decision)) for terms in (baseline, method))
    chance = baseline.chance(decision)
    if question.kind == FALSE_FLAGS:
        ranked = np.concatenate([[1.0], np.sort(chance[side & ~deserved])[::-1], [0.0]])
        threshold = ranked[after.false_flags : after.false_flags + 2].mean()
    else:
        ranked = np.concatenate([[0.0], np.sort(chance[side & deserved]), [1.0]])
        threshold = ranked[after.misses : after.misses + 2].mean()
    sizes = int((side & ~deserved).sum()), int((side & deserved).sum())
    moved = counts(chance[None] > threshold)
    return Trade(question, inside, *sizes, before, after, float(threshold), moved)
