"""Which variant to use, and which others the test items cannot tell from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER, UNDECIDED, TTest, corrected, default_test, verdict
from hlv.scores.summary import MEANINGS


@dataclass(frozen=True, eq=False)
class Choice:
    """A study's best variant, and how it stands against the prior and each of the others."""

    best: Row
    picked: bool  # whether the best is shown to beat the prior, which makes it the pick
    on_dev: bool  # whether it was chosen on dev, and not on the items that it is tested on
    folder: Path  # the run of its best seed on dev, or else of its first seed
    rivals: Mapping[Row, TTest]  # each other variant minus the best, on the judging score
    against_prior: TTest  # the best minus the prior
    higher_is_better: bool
    passed_over: Sequence[Row]  # those that score better, but are not shown to beat the prior

    def verdict(self, rival: Row) -> str:
        return verdict(self.rivals[rival].difference, self.rivals[rival].p, self.higher_is_better)

    @property
    def ahead_on_test(self) -> list[Row]:
        """The rivals with a better test score, which lost on dev."""
        sign = 1 if self.higher_is_better else -1
        ahead = [row for row, test in self.rivals.items() if sign * test.difference > 0]
        return [row for row in ahead if self.on_dev and row not in self.passed_over]

    @property
    def tied(self) -> list[Row]:
        """The rivals that the test items cannot tell from the best, the nearest first."""
        tied = [row for row in self.rivals if self.verdict(row) == UNDECIDED]
        return sorted(tied, key=lambda row: abs(self.rivals[row].difference))


def choose(result: Results) -> Choice:
    """The variant with the best score on dev, or else on test, among those shown to beat the prior."""
    metric, rows = result.judge, result.rows
    higher = MEANINGS[metric].higher_is_better

    def test(one: Row, other: Row) -> TTest:
        factor = 1.0 if other is result.prior else result.fold_factor
        return default_test(one.scores[metric], other.scores[metric], result.units, factor)

    against_prior = dict(zip(rows, corrected([test(row, result.prior) for row in rows]), strict=True))
    reading_texts = [row for row in rows if not row.variant.kind.trivial]
    beating_prior = [
        row
        for row in reading_texts
        if verdict(against_prior[row].difference, against_prior[row].p, higher) == BETTER
    ]
    dev_scores = {
        row: [tested.on_dev(metric) for tested in row.variant.runs] for row in reading_texts or rows
    }
    on_dev = all(None not in seeds for seeds in dev_scores.values())
    merits = {}  # each candidate's score for each seed, signed so that higher is better
    for row, seeds in dev_scores.items():
        merits[row] = (1 if higher else -1) * np.array(seeds if on_dev else row.scores[metric].seeds)
    best = max(beating_prior or merits, key=lambda row: merits[row].mean())

    others = [row for row in rows if row is not best and not row.variant.kind.prior]
    pairs = [(row, best) for row in others]
    if not on_dev:  # a winner that was chosen on these very items could have been any of them
        pairs += combinations(others, 2)
    tests = corrected([test(*pair) for pair in pairs])
    best_seed = int(merits[best].argmax()) if on_dev else 0
    return Choice(
        best=best,
        picked=bool(beating_prior) and not result.study.tainted,
        on_dev=on_dev,
        folder=best.variant.runs[best_seed].run.folder,
        rivals=dict(zip(others, tests[: len(others)], strict=True)),
        against_prior=against_prior[best],
        higher_is_better=higher,
        passed_over=[row for row in merits if merits[row].mean() > merits[best].mean()],
    )
