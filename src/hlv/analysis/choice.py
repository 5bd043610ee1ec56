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
    best: Row
    picked: bool  # whether it is shown to beat the prior
    on_dev: bool  # else it was chosen on the items that it is tested on
    folder: Path  # of its best seed on dev, else of its first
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
        """Nearest first."""
        tied = [row for row in self.rivals if self.verdict(row) == UNDECIDED]
        return sorted(tied, key=lambda row: abs(self.rivals[row].difference))


def choose(result: Results) -> Choice:
    metric, rows = result.judge, result.rows
    higher = MEANINGS[metric].higher_is_better

    def test(one: Row, other: Row) -> TTest:
        factor = 1.0 if other is result.prior else result.fold_factor
        return default_test(one.scores[metric], other.scores[metric], result.units, factor)

    against_prior = dict(zip(rows, corrected([test(row, result.prior) for row in rows]), strict=True))
    readers = [row for row in rows if not row.variant.kind.trivial]
    useful = [
        row
        for row in readers
        if verdict(against_prior[row].difference, against_prior[row].p, higher) == BETTER
    ]
    dev = {row: [tested.on_dev(metric) for tested in row.variant.runs] for row in readers or rows}
    on_dev = all(None not in seeds for seeds in dev.values())
    merits = {
        row: (1 if higher else -1) * np.array(seeds if on_dev else row.scores[metric].seeds)
        for row, seeds in dev.items()
    }
    best = max(useful or merits, key=lambda row: merits[row].mean())
    others = [row for row in rows if row is not best and not row.variant.kind.prior]
    # A winner that was chosen on these very items could have been any of them.
    pairs: Sequence[tuple[Row, Row]] = [(row, best) for row in others] + (
        [] if on_dev else list(combinations(others, 2))
    )
    rivals = dict(zip(others, corrected([test(*pair) for pair in pairs]), strict=False))
    passed_over = [row for row in merits if merits[row].mean() > merits[best].mean()]
    folder = best.variant.runs[int(merits[best].argmax()) if on_dev else 0].run.folder
    return Choice(
        best,
        bool(useful) and not result.study.tainted,
        on_dev,
        folder,
        rivals,
        against_prior[best],
        higher,
        passed_over,
    )
