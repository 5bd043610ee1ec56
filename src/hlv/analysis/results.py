"""Everything that a report says about one study, as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hlv.analysis.bootstrap import Bootstrap
from hlv.analysis.fairness import configurations
from hlv.analysis.fairness.changes import Change, measure_change
from hlv.analysis.fairness.gaps import Gap, findings_among, harms_among, measure_gaps
from hlv.analysis.fairness.groups import PaperFairness, group_sizes, measure_fairness
from hlv.analysis.fairness.questions import MISTAKES, Question, questions
from hlv.analysis.fairness.terms import Terms
from hlv.analysis.fairness.trades import Trade, measure_trade
from hlv.analysis.judge import UNTESTED, checked_judge
from hlv.analysis.people import Gain, measure_gains
from hlv.analysis.performance import measure_performance
from hlv.analysis.settings import DEFAULT_FAIRNESS, choose_baseline, commonest_objective, fairness_settings
from hlv.analysis.significance import (
    UNDECIDED,
    Estimate,
    corrected,
    default_test,
    fold_factor,
    paper_test,
    verdict,
)
from hlv.analysis.studies import pair
from hlv.analysis.variants import Study, Variant
from hlv.runs.kinds import Kind
from hlv.scores.decisions import flagged_classes
from hlv.scores.fairness import Weighting
from hlv.scores.soft import default_judge
from hlv.scores.summary import MEANINGS

PERFORMANCE = "soft_micro_f1"
"""The score by which Kurniawan et al. measure performance."""


@dataclass(frozen=True, eq=False)
class Row:
    """A variant's results on the test split. The reference row's variant has no runs."""

    variant: Variant
    scores: Mapping[str, Estimate]
    fairness: PaperFairness | None
    gaps: Mapping[Question, Gap] = field(default_factory=dict)

    @cached_property
    def findings(self) -> list[Gap]:
        """The significant gaps, gravest first."""
        return findings_among(self.gaps)

    @cached_property
    def harms(self) -> list[Gap]:
        """The findings against a group that are sure enough for a first screen."""
        return harms_among(self.gaps)

    @property
    def label(self) -> str:
        return self.variant.label


@dataclass(frozen=True)
class Comparison:
    """A method against its baseline on one metric, by the default test."""

    method: str
    baseline: str
    metric: str
    difference: float
    low: float
    high: float
    p: float  # after Holm's correction
    verdict: str
    p_uncorrected: float
    paper_p: float  # by Kurniawan et al.'s test; NaN with one seed


@dataclass(frozen=True, eq=False)
class Results:
    """The scores, tests and findings of one study. Its prose and figures are made from these alone."""

    study: Study
    rows: Sequence[Row]
    prior: Row  # predicts the mean training distribution for every item
    units: int  # independent test items or clusters
    objective: str  # what most runs were trained for
    judge: str  # what the verdict rests on
    baseline: str
    baseline_reason: str
    baselines: Mapping[str, str]  # each compared variant's label to its baseline's
    weighting: Mapping[str, Any]  # the `fairness` settings that every row is scored with
    weighting_source: str
    comparisons: Sequence[Comparison]
    against_prior: Sequence[Comparison]
    configurations: Mapping[str, Sequence[configurations.Tally]]  # by the method's label
    questions: Sequence[Question]
    changes: Mapping[str, Change]  # in fairness, from each compared variant's baseline
    gains: Sequence[Gain]  # from knowing who votes
    trades: Mapping[str, Trade]  # for the variants that traded mistakes, or were reweighed to

    @property
    def fold_factor(self) -> float:
        """What multiplies the items' variance in a test between two methods."""
        return fold_factor(self.study.record.get("folds"))

    def interval(self, row: Row, metric: str) -> tuple[float, float]:
        """The 95% interval of one variant's score, over items and seeds, with no correction."""
        return default_test(row.scores[metric], Estimate(np.zeros(1), np.zeros(1)), self.units).ends

    @property
    def has_fairness(self) -> bool:
        return self.prior.fairness is not None

    def fairer(self, row: Row) -> str | None:
        """Whether a variant is fairer than its baseline. None for a variant that is itself a baseline."""
        if row.label not in self.baselines:
            return None
        return self.changes[row.label].verdict if row.label in self.changes else UNDECIDED

    def comparison(self, row: Row, metric: str) -> Comparison | None:
        return next((c for c in self.comparisons if (c.method, c.metric) == (row.label, metric)), None)


def analyse(
    study: Study,
    baseline: str | None = None,
    fairness: Mapping[str, Any] | None = None,
    judge: str | None = None,
) -> Results:
    """Score and test every variant of a study.

    Args:
        study: The variants, with their test predictions.
        baseline: The method or label that the others are compared with. By default `mv`, if it is there.
        fairness: Those of the `fairness.*` settings that replace the runs' own.
        judge: The score that the verdict rests on. By default, the one that suits the classes.
    """
    items, labels = study.items, study.items.labels
    settings, source = fairness_settings(study, fairness or {})
    weights = {key: settings[key] for key in DEFAULT_FAIRNESS if key != "flag"}
    flag = None if settings["flag"] is None else flagged_classes(labels, settings["flag"])
    bootstrap, factor = Bootstrap.of(items), fold_factor(study.record.get("folds"))
    # Nothing can be tested on texts that the models have seen.
    units = 0 if study.tainted else bootstrap.units
    asked = [] if study.tainted else questions(items, flag)

    *rows, prior = _measure(study, Weighting.named(labels.classes, items.groups, **weights), bootstrap)
    scores = {row.label: row.scores for row in rows}
    judge = checked_judge(judge or default_judge(labels), scores, prior.scores)
    terms = {row.label: Terms([tested.items for tested in row.variant.runs]) for row in rows}
    rows = [replace(row, gaps=measure_gaps(terms[row.label], asked)) for row in rows]

    baseline, reason = choose_baseline(study, baseline)
    by_variant = {row.variant: row for row in rows}
    pairs = [(by_variant[method], by_variant[base]) for method, base in pair(study, baseline).items()]
    comparisons = []
    for base in dict.fromkeys(base for _, base in pairs):
        comparisons += compare([row for row, its_base in pairs if its_base is base], base, units, factor)
    changes, trades = _changes_in_fairness(pairs, terms, factor)
    return Results(
        study=study,
        rows=rows,
        prior=prior,
        units=units,
        objective=commonest_objective(study, scores),
        judge=judge,
        baseline=baseline,
        baseline_reason=reason,
        baselines={row.label: base.label for row, base in pairs},
        weighting=settings,
        weighting_source=source,
        comparisons=comparisons,
        against_prior=compare(rows, prior, units),
        configurations=_configurations(study, rows, pairs) if prior.fairness and pairs else {},
        questions=asked,
        changes=changes,
        trades=trades,
        gains=[] if study.tainted else measure_gains(study.variants),
    )


def compare(rows: Sequence[Row], baseline: Row, units: int, item_factor: float = 1.0) -> list[Comparison]:
    """Each row against one baseline, on each metric that both have. A metric's rows are one Holm family."""
    comparisons = []
    for metric, base in baseline.scores.items():
        scored = [row for row in rows if metric in row.scores and metric != UNTESTED]
        tests = corrected([default_test(row.scores[metric], base, units, item_factor) for row in scored])
        for row, test in zip(scored, tests, strict=True):
            outcome = verdict(test.difference, test.p, MEANINGS[metric].higher_is_better)
            numbers = (test.difference, *test.ends, test.p)
            paper_p = float(paper_test(row.scores[metric].seeds, base.seeds))
            comparisons.append(
                Comparison(row.label, baseline.label, metric, *numbers, outcome, test.p_uncorrected, paper_p)
            )
    return comparisons


def _changes_in_fairness(
    pairs: Sequence[tuple[Row, Row]], terms: Mapping[str, Terms], item_factor: float
) -> tuple[dict[str, Change], dict[str, Trade]]:
    """How each variant's gaps differ from its baseline's, and what it traded for that, both by its label."""
    changes, trades = {}, {}
    for row, base in pairs:
        if row.variant.kind.trivial or base.variant.kind.trivial:  # ignoring the text is not fairness
            continue
        new, old = terms[row.label], terms[base.label]
        changes[row.label] = change = measure_change(new, old, row.gaps, base.gaps, item_factor)
        if gap := _traded_gap(row, base, change):
            question = change.mistakes.get(gap, gap.question)
            trades[row.label] = measure_trade(new, old, question, gap.worse_inside)
    return changes, trades


def _traded_gap(row: Row, base: Row, change: Change) -> Gap | None:
    """The baseline's gravest gap that a variant traded away or, if it is reweighed, was meant to narrow."""
    gaps = [old for old, _ in change.traded]
    if not gaps and row.variant.settings.get("reweigh", 0) > base.variant.settings.get("reweigh", 0):
        gaps = [gap for gap in base.harms if gap.question.kind in MISTAKES]
    return max(gaps, key=lambda gap: gap.gravity, default=None)


def _measure(study: Study, weighting: Weighting, bootstrap: Bootstrap) -> list[Row]:
    """Every score of each variant, with a last row for the prior."""
    items = study.items
    variants = [
        *study.variants,
        Variant("prior (ref.)", "prior", None, {}, (), Kind(trivial=True, prior=True)),
    ]
    guess = np.tile(np.array(study.record["prior"], np.float64), (len(items.ids), 1))
    by_vote = items.by_vote and replace(items.by_vote, pred=guess[items.by_vote.item])
    prior = replace(items, pred=guess, by_vote=by_vote)
    predictions = [[tested.items for tested in variant.runs] or [prior] for variant in variants]
    fairness: Sequence[PaperFairness | None] = [None] * len(variants)
    if (group_sizes(items).all(axis=0) & (weighting.group_weights > 0)).any():
        fairness = measure_fairness(predictions, weighting, bootstrap)
    rows = []
    for variant, runs, fair in zip(variants, predictions, fairness, strict=True):
        scores = measure_performance(runs, bootstrap)
        if fair is not None:
            scores |= {"fairness": fair.score, "fairness_gap": fair.gap}
        rows.append(Row(variant, scores, fair))
    return rows


def _configurations(
    study: Study, rows: Sequence[Row], pairs: Sequence[tuple[Row, Row]]
) -> dict[str, list[configurations.Tally]]:
    """Each variant's fairness against its baseline's, under random weights for the classes and groups."""
    measurable = group_sizes(study.items).all(axis=0)
    drawn = configurations.draw(len(study.items.labels.classes), int(measurable.sum()))
    scores = {
        row: configurations.scores_under(row.fairness.cells[..., measurable], drawn)
        for row in rows
        if row.fairness is not None
    }
    return {row.label: configurations.tally(scores[row], scores[base], drawn) for row, base in pairs}
