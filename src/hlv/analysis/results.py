"""Everything that a report says about one study, as numbers."""

from collections import Counter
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
from hlv.analysis.significance import (
    UNDECIDED,
    Estimate,
    corrected,
    default_test,
    fold_factor,
    paper_test,
    verdict,
)
from hlv.analysis.studies import Study, Variant, named, pair
from hlv.runs.kinds import Kind
from hlv.scores.decisions import flagged_classes
from hlv.scores.fairness import Weighting
from hlv.scores.soft import default_judge
from hlv.scores.summary import MEANINGS

PERFORMANCE = "soft_micro_f1"
"""The papers' score."""
JUDGE = "brier"
_EQUAL = {"group_p": 1.0, "class_p": 1.0, "group_weights": None, "class_weights": None, "flag": None}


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
        """The verdict against its baseline, if it has one."""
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
    """`fairness` holds those of the `fairness.*` settings that replace the runs' own."""
    items, (settings, source) = study.items, _fairness_settings(study, fairness or {})
    weighting = Weighting.named(
        items.labels.classes, items.groups, **{k: settings[k] for k in _EQUAL if k != "flag"}
    )
    asked = questions(
        items, None if settings["flag"] is None else flagged_classes(items.labels, settings["flag"])
    )
    bootstrap = Bootstrap.of(items)
    units, asked = (0, []) if study.tainted else (bootstrap.units, asked)
    *rows, prior = _measure(study, weighting, bootstrap)
    judge = checked_judge(
        judge or default_judge(items.labels), {row.label: row.scores for row in rows}, prior.scores
    )
    terms = {row.label: Terms([tested.items for tested in row.variant.runs]) for row in rows}
    rows = [replace(row, gaps=measure_gaps(terms[row.label], asked)) for row in rows]
    name, reason = _baseline(study, baseline)
    by_variant = {row.variant: row for row in rows}
    pairs = [(by_variant[method], by_variant[base]) for method, base in pair(study, name).items()]
    comparisons, factor = [], fold_factor(study.record.get("folds"))
    for base in dict.fromkeys(base for _, base in pairs):
        comparisons += compare([row for row, its_base in pairs if its_base is base], base, units, factor)
    changes, trades = {}, {}
    for row, base in pairs:
        if not row.variant.kind.trivial and not base.variant.kind.trivial:  # ignoring texts is not fairness
            new, old = terms[row.label], terms[base.label]
            changes[row.label] = measure_change(new, old, row.gaps, base.gaps, factor)
            if gap := _traded_gap(row, base, changes[row.label]):
                question = changes[row.label].mistakes.get(gap, gap.question)
                trades[row.label] = measure_trade(new, old, question, gap.worse_inside)
    return Results(
        study=study,
        rows=rows,
        prior=prior,
        units=units,
        objective=_objective(rows),
        judge=judge,
        baseline=name,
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


def _traded_gap(row: Row, base: Row, change: Change) -> Gap | None:
    """The baseline's gravest gap that a variant traded away or, if it is reweighed, was meant to narrow."""
    gaps = [old for old, _ in change.traded]
    if not gaps and row.variant.settings.get("reweigh", 0) > base.variant.settings.get("reweigh", 0):
        gaps = [gap for gap in base.harms if gap.question.kind in MISTAKES]
    return max(gaps, key=lambda gap: gap.gravity, default=None)


def _measure(study: Study, weighting: Weighting, bootstrap: Bootstrap) -> list[Row]:
    """A row for each variant, and last the prior's."""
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


def _baseline(study: Study, asked: str | None) -> tuple[str, str]:
    if asked is not None and named(study, asked):
        return asked, "as asked"
    lacking = "" if asked is None else f", as this data has no run of {asked}"
    if named(study, "mv"):
        return "mv", f"training on the majority vote{lacking}"
    return study.variants[0].method, "the first method" + (lacking or ", as there is no run of mv")


def _objective(rows: Sequence[Row]) -> str:
    """The score that most runs were trained for, of those that measure every row's performance."""
    votes = Counter(str(row.variant.settings.get("objective")) for row in rows for _ in row.variant.runs)
    usable = (name for name, _ in votes.most_common() if all(name in row.scores for row in rows))
    return next((name for name in usable if not name.startswith("fairness")), JUDGE)


def _fairness_settings(study: Study, given: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """One weighting for all runs: what was asked for, else what the runs agree on, else equal weights."""
    stored = [variant.runs[0].run.config.get("fairness") or {} for variant in study.variants]
    settings, disputed = dict(given), []
    for key in (key for key in _EQUAL if key not in given):
        values = [one.get(key, _EQUAL[key]) for one in stored]
        if key == "flag":  # no part of a run's identity, so a run without it has no opinion
            values = [sorted(value) for value in values if value] or [None]
        agreed = all(value == values[0] for value in values)
        settings[key] = values[0] if agreed else _EQUAL[key]
        disputed += [] if agreed else [f"fairness.{key}"]
    sources = [f"{', '.join(f'fairness.{key}' for key in given)} set for this report"] if given else []
    if disputed:
        sources.append(f"the runs differ in {', '.join(disputed)}, so all are scored with the default")
    return settings, "; ".join(sources) or "as in the runs' settings"


def _configurations(
    study: Study, rows: Sequence[Row], pairs: Sequence[tuple[Row, Row]]
) -> dict[str, list[configurations.Tally]]:
    measurable = group_sizes(study.items).all(axis=0)
    drawn = configurations.draw(len(study.items.labels.classes), int(measurable.sum()))
    scores = {
        row: configurations.scores_under(row.fairness.cells[..., measurable], drawn)
        for row in rows
        if row.fairness is not None
    }
    return {row.label: configurations.tally(scores[row], scores[base], drawn) for row, base in pairs}
