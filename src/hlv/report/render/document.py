"""`report.json`: the report's numbers for scripts, on the scale of `scores.json`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from hlv.analysis.breakdown import annotator_groups, pareto_front
from hlv.analysis.fairness.gaps import Gap
from hlv.analysis.fairness.groups import group_sizes, support, thin
from hlv.analysis.fairness.questions import MISTAKES
from hlv.analysis.fairness.trades import Trade
from hlv.analysis.people import Gain
from hlv.analysis.quality import Flagged
from hlv.analysis.results import PERFORMANCE, Comparison, Results, Row
from hlv.analysis.significance import verdict
from hlv.core.predictions import Predictions
from hlv.report.prose.gap import annotators_rates, classes_of, sentence
from hlv.report.prose.summary import Summary
from hlv.report.section import Section
from hlv.scores.soft import NEED_VOTES

FORMAT_VERSION = 1


def document(
    found: Sequence[Results],
    summaries: Sequence[Summary],
    skipped: Sequence[str],
    sections: Sequence[Section] = (),
) -> dict[str, Any]:
    tested = [(f.study.name, c) for f in found for c in f.comparisons]
    findings = [(result, row, gap) for result in found for row in result.rows for gap in row.findings]
    paper = ("method", "baseline", "metric", "difference")
    return _plain(
        {
            "format_version": FORMAT_VERSION,
            "comparisons": [_comparison(data, c) for data, c in tested],
            "paper_comparisons": [
                {"data": data, **{key: getattr(c, key) for key in paper}, "p": c.paper_p}
                for data, c in tested
            ],
            "reference_comparisons": [_comparison(f.study.name, c) for f in found for c in f.against_prior],
            "studies": [_study(result, summary) for result, summary in zip(found, summaries, strict=True)],
            "findings": [
                _finding(*one) for one in sorted(findings, key=lambda one: one[2].gravity, reverse=True)
            ],
            "skipped": skipped,
            **{section.key: section.value for section in sections if section.key},
        }
    )


def _comparison(data: str, comparison: Comparison) -> dict[str, Any]:
    return {"data": data, **{key: value for key, value in asdict(comparison).items() if key != "paper_p"}}


def _finding(result: Results, row: Row, gap: Gap) -> dict[str, Any]:
    found = finding(gap, result.study.items)
    return {"data": result.study.name, "method": row.label, **found, "harm": gap in row.harms}


def finding(gap: Gap, items: Predictions) -> dict[str, Any]:
    question, rates = gap.question, annotators_rates(gap, items) or (None, None)
    raw = dict(zip(("inside", "outside"), gap.against_votes, strict=True))
    return {
        "kind": question.kind,
        "group": question.group,
        "class": "+".join(classes_of(question, items)) or None,
        "inside": gap.inside,
        "outside": gap.outside,
        **dict(zip(("low", "high"), gap.test.ends, strict=True)),
        "p": gap.test.p,
        "served_worse": "inside" if gap.worse_inside else "outside",
        "against_crowd": gap.against_crowd if question.kind in MISTAKES else None,
        "against_votes": raw if question.kind in MISTAKES else None,
        "size_inside": int(question.inside.sum()),
        "size_outside": int((~question.inside).sum()),
        "annotators_inside": rates[0],
        "annotators_outside": rates[1],
        "sentence": sentence(gap, items),
    }


def _gain(gain: Gain) -> dict[str, Any]:
    test = gain.test
    return {
        **{key: value for key, value in vars(gain).items() if key != "test"},
        "gain": test.difference,
        **dict(zip(("low", "high"), test.ends, strict=True)),
        "p": test.p,
        "verdict": verdict(test.difference, test.p),
    }


def _flagged(flagged: Flagged, items: Predictions) -> dict[str, Any]:
    figures = ("share", "precision", "recall", "auc", "to_flag", "flags", "caught")
    classes = [items.labels.classes[k] for k in flagged.decision.classes]
    crowd = flagged.against_crowd and asdict(flagged.against_crowd)
    return {"classes": classes, **{key: getattr(flagged, key) for key in figures}, "against_crowd": crowd}


def _trade(trade: Trade, items: Predictions) -> dict[str, Any]:
    return {
        "group": trade.question.group,
        "class": "+".join(classes_of(trade.question, items)),
        "side": "inside" if trade.inside else "outside",
        **{key: getattr(trade, key) for key in ("to_pass", "to_flag", "threshold")},
        **{key: asdict(getattr(trade, key)) for key in ("before", "after", "at_threshold")},
    }


def _summary(summary: Summary, items: Predictions) -> dict[str, Any]:
    choice, measured = summary.choice, summary.measured
    pick = choice.best.label if choice.picked else None
    return {
        **{key: value for key, value in vars(summary).items() if key not in ("choice", "measured")},
        "against_annotator": measured.against_annotator.as_json(),
        "flagged": measured.flagged and _flagged(measured.flagged, items),
        "next": [asdict(step) for step in summary.next],
        "pick": pick,
        "recommended": pick,
        "tied_with": [row.label for row in choice.tied if choice.picked],
        "run": choice.folder.resolve() if choice.picked else None,
        "chosen_on": "dev" if choice.on_dev else "test",
        "against_best": [
            {
                "method": row.label,
                "difference": test.difference,
                "low": test.ends[0],
                "high": test.ends[1],
                "p": test.p,
                "verdict": choice.verdict(row),
            }
            for row, test in choice.rivals.items()
        ],
    }


def _study(result: Results, summary: Summary) -> dict[str, Any]:
    study, items = result.study, result.study.items
    fronts = ("fairness", "fairness_gap") if result.has_fairness else ()
    return {
        "data": study.name,
        "data_hash": study.record["data_hash"],
        "synthetic": bool(study.record.get("synthetic")),
        "items": len(items.ids),
        "independent_units": result.units,
        "classes": items.labels.classes,
        "groups": {
            name: {"in": inside, "out": outside, "unknown": len(items.ids) - inside - outside}
            for name, (inside, outside) in zip(items.groups, group_sizes(items).T, strict=True)
        },
        "objective": result.objective,
        "baseline": result.baseline,
        "fairness_settings": result.weighting,
        "judge": result.judge,
        "group_rule": study.record.get("group_rule"),
        "texts_also_in_train": study.repeated,
        "items_left_out": study.left_out,
        "summary": _summary(summary, items),
        "variants": [_row(result, row) for row in result.rows],
        "people": [_gain(gain) for gain in result.gains],
        "reference": _row(result, result.prior),
        "pareto_front": {
            m: [row.label for row in pareto_front(result.rows, [PERFORMANCE, m])] for m in fronts
        },
        "configurations": [
            {"method": label, "baseline": result.baselines[label], **asdict(tally)}
            for label, tallies in result.configurations.items()
            for tally in tallies
        ],
    }


def _row(result: Results, row: Row) -> dict[str, Any]:
    variant, table = row.variant, annotator_groups(row)
    traits = [] if table is None else table.reset_index(names=["trait", "group"]).to_dict("records")
    return {
        "label": row.label,
        "method": variant.method,
        "model": variant.model,
        "settings": variant.settings,
        "seeds": [tested.run.record["seed"] for tested in variant.runs],
        "steps": variant.recorded("steps"),
        "seconds": variant.recorded("seconds"),
        "dev_objective": variant.on_dev(result.objective),
        "scores": dict.fromkeys(NEED_VOTES)
        | {metric: estimate.mean for metric, estimate in row.scores.items()},
        "fairer": result.fairer(row),
        "trade": _trade(result.trades[row.label], result.study.items) if row.label in result.trades else None,
        "scores_by_seed": {metric: estimate.seeds for metric, estimate in row.scores.items()},
        **_fairness(result.study.items, row),
        "annotator_groups": traits,
    }


def _fairness(items: Predictions, row: Row) -> dict[str, Any]:
    if (fair := row.fairness) is None:
        return {"fairness_reference": None, "cells": [], "groups": []}
    mass, scarce, means, flagged = support(items), thin(items), fair.cells.mean(axis=0), fair.flagged
    cells = [
        {
            "class": items.labels.classes[k],
            "group": items.groups[g],
            "score": means[k, g],
            "reference": fair.cell_reference[k, g],
            "p": fair.cell_p[k, g],
            "served_worse": ("in" if fair.worse_inside[k, g] else "out") if flagged[k, g] else None,
            "support_in": mass[0, k, g],
            "support_out": mass[1, k, g],
            "too_little_support": scarce[k, g],
        }
        for k, g in np.ndindex(means.shape)
    ]
    groups = [
        {
            "group": name,
            "side": side,
            **dict(zip((PERFORMANCE, "low", "high"), fair.group_f1[:, s, g], strict=True)),
            "p": fair.disparity.p[g],
            "served_worse": fair.disparity.served_worse(s, g),
        }
        for g, name in enumerate(items.groups)
        for s, side in enumerate(("in", "out"))
    ]
    return {"fairness_reference": fair.reference, "cells": cells, "groups": groups}


def _plain(value: Any) -> Any:
    """What JSON can hold, with null for an undefined number."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
