"""Fairness from its cells up: the score, its group-blind reference, and each group's soft F1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hlv.analysis.bootstrap import Bootstrap
from hlv.analysis.fairness.disparity import Disparity, measure_disparity
from hlv.analysis.fairness.permutation_baseline import shuffled_cells
from hlv.analysis.significance import ALPHA, Estimate, holm
from hlv.core.predictions import Predictions
from hlv.scores.fairness import Weighting, aggregate, cells, side_totals, sides
from hlv.scores.soft import SCORES, class_f1, overlap_terms

LEAST_SUPPORT = 5.0
"""A cell with less gold mass than this on a side has too little to judge."""
_AGGREGATED_SHUFFLES = 1000
_TIE = 1e-5  # a shuffle that changes nothing still differs by float32 rounding


@dataclass(frozen=True, eq=False)
class PaperFairness:
    """One variant's fairness as Kurniawan et al. define it. A *cell* is one class in one group.

    Arrays without a seed axis are means over seeds. NaN marks a group with no item on one side.
    """

    score: Estimate
    gap: Estimate  # the score minus the reference
    cells: np.ndarray  # [R, K, G]
    cell_reference: np.ndarray  # [K, G]
    cell_p: np.ndarray  # [K, G], of falling so far below the reference by chance, after Holm's correction
    class_f1: np.ndarray  # [2, G, K], inside and outside
    group_f1: np.ndarray  # [3, 2, G]: soft micro F1 inside and outside, then its interval's ends
    disparity: Disparity

    @property
    def reference(self) -> float:
        return self.score.mean - self.gap.mean

    @property
    def flagged(self) -> np.ndarray:
        return self.cell_p < ALPHA

    @cached_property
    def shortfall(self) -> np.ndarray:
        """How far each cell falls below its reference, [K, G]."""
        return self.cell_reference - self.cells.mean(axis=0)

    @cached_property
    def worse_inside(self) -> np.ndarray:
        """Whether the inside of the group is the side served worse, [K, G]."""
        return (self.class_f1[0] < self.class_f1[1]).T


def group_sizes(items: Predictions) -> np.ndarray:
    """The items inside and outside each group, [2, G]."""
    return sides(items.membership, items.gold).sum(axis=0).astype(int)


def support(items: Predictions) -> np.ndarray:
    """The gold mass of each class inside and outside each group, [2, K, G]."""
    return np.einsum("nsg,nk->skg", sides(items.membership, items.gold), items.gold)


def thin(items: Predictions) -> np.ndarray:
    """Which cells have too little gold mass to judge, [K, G]."""
    return support(items).min(axis=0) < LEAST_SUPPORT - 1e-9


def stacked_terms(runs: Sequence[Predictions]) -> np.ndarray:
    """The runs' `overlap_terms`, [N, R, 2, K] of float32."""
    return np.stack([overlap_terms(run.gold, run.pred).astype(np.float32) for run in runs], axis=1)


def group_intervals(totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From `Bootstrap.side_totals`, 95% percentile intervals of each side's mean soft micro F1, [2, 2, G]."""
    f1 = np.where(sizes > 0, SCORES["soft_micro_f1"].final(totals), np.nan).mean(axis=1)  # [B, 2, G]
    empty = np.isnan(f1).all(axis=0)
    return np.where(empty, np.nan, np.nanquantile(np.where(empty, 0, f1), [ALPHA / 2, 1 - ALPHA / 2], axis=0))


def measure_fairness(
    variants: Sequence[Sequence[Predictions]], weighting: Weighting, bootstrap: Bootstrap
) -> list[PaperFairness]:
    """The fairness of each variant, given as its runs on one test split that has a measurable group."""
    runs = [run for variant in variants for run in variant]
    ends = np.cumsum([len(variant) for variant in variants])
    spans = [slice(end - len(variant), end) for variant, end in zip(variants, ends, strict=True)]
    items, terms = runs[0], stacked_terms(runs)
    totals = np.stack([side_totals(run.gold, run.pred, run.membership)[0] for run in runs])
    sizes = group_sizes(items)
    observed = cells(totals, sizes)  # [R, K, G]
    reference, p, kept = _against_shuffles(items, terms, observed, spans)

    results = []
    for v, span in enumerate(spans):
        own = np.ascontiguousarray(terms[:, span])
        drawn = bootstrap.side_totals(own, items.membership)
        score = aggregate(observed[span], weighting)
        resampled = aggregate(cells(*drawn).astype(np.float64), weighting).mean(axis=1)
        blind = aggregate(kept[:, span].astype(np.float64), weighting)  # [S, R]
        f1 = np.where(sizes > 0, SCORES["soft_micro_f1"].final(totals[span]).mean(axis=0), np.nan)
        results.append(
            PaperFairness(
                score=Estimate(score, resampled),
                # The reference averages over all items, so the score's own noise is the gap's, or more.
                gap=Estimate(score - blind.mean(axis=0), resampled, blind.mean(axis=1)),
                cells=observed[span],
                cell_reference=reference[v],
                cell_p=p[v],
                class_f1=class_f1(totals[span]).mean(axis=0),
                group_f1=np.concatenate([f1[None], group_intervals(*drawn)]),
                disparity=measure_disparity(items, own, bootstrap),
            )
        )
    return results


def _against_shuffles(
    items: Predictions, terms: np.ndarray, observed: np.ndarray, spans: Sequence[slice]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each variant's cells' references and adjusted p-values, [V, K, G], and some shuffles, [S, R, K, G]."""
    reference, p = np.empty((2, len(spans), *observed.shape[1:]))
    kept = []
    for k, shuffled in enumerate(shuffled_cells(items.gold, terms, items.membership)):
        kept.append(shuffled[:_AGGREGATED_SHUFFLES].copy())
        for v, span in enumerate(spans):
            means = shuffled[:, span].mean(axis=1, dtype=np.float64)  # [S, G]
            as_low = (means <= observed[span, k].mean(axis=0) + _TIE).sum(axis=0)
            reference[v, k], p[v, k] = means.mean(axis=0), (as_low + 1) / (len(means) + 1)
    measurable = ~np.isnan(observed[0])
    p[:, ~measurable] = np.nan
    for table in p:
        table[measurable] = holm(table[measurable])
    return reference, p, np.stack(kept, axis=2)
