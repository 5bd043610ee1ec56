"""`check.json`. What could not be measured is null."""

import json
from dataclasses import asdict
from typing import Any

from pydantic_core import to_json

from hlv.analysis.check.drift import Drift
from hlv.analysis.check.outcome import Checked
from hlv.analysis.check.promise import Kept
from hlv.analysis.check.quality import Quality
from hlv.analysis.fairness.gaps import findings_among, harms_among
from hlv.analysis.policies.stored import run_name
from hlv.analysis.review.slices import Slice
from hlv.analysis.significance import TTest
from hlv.report.check.headline import headline, warnings
from hlv.report.prose.failures import slice_name
from hlv.report.render.document import finding

FORMAT_VERSION = 1
_OF_A_SHARE = ("estimate", "low", "high", "naive", "speaks_for")


def document(found: Checked) -> dict[str, Any]:
    shares = {
        name: {key: getattr(share, key) for key in _OF_A_SHARE}
        for name, share in (found.shares or {}).items()
    }
    decisions = {name: {"before": before, "now": now} for name, (before, now) in found.decisions.items()}
    content = {
        "format_version": FORMAT_VERSION,
        "run": run_name(found.run),
        "verdict": found.verdict,
        "headline": headline(found),
        "warnings": warnings(found),
        "items": asdict(found.counts),
        "drift": _drift(found.drift),
        "decisions": decisions or None,
        "model": found.quality and _model(found.quality),
        "findings": _findings(found),
        "slices": None if found.slices is None else [_slice(one) for one in found.slices],
        "policy": _policy(found),
        "shares": shares or None,
        "sample": found.sample and asdict(found.sample) | {"margin": found.settings.margin},
        "retraining": _retraining(found),
    }
    return dict(json.loads(to_json(content, inf_nan_mode="null", fallback=lambda number: number.item())))


def _drift(drift: Drift | None) -> dict[str, Any]:
    if drift is None:
        return dict.fromkeys(("found", "auc", "p"))
    return {
        "found": drift.found,
        "auc": drift.auc,
        "p": drift.p,
        **dict(zip(("low", "high"), drift.ends, strict=True)),
        "compared": "texts" if drift.of_texts else "predictions",
        "new_words": [asdict(change) for change in drift.new_words],
        "rarer_words": [asdict(change) for change in drift.rarer_words],
    }


def _test(test: TTest) -> dict[str, float]:
    low, high = test.ends
    return {"difference": test.difference, "low": low, "high": high, "p": test.p}


def _model(quality: Quality) -> dict[str, Any]:
    decline = quality.decline
    levels = {"measure": decline.measure, "reported": decline.reported, "now": decline.now}
    return {
        "brier": quality.brier,
        "brier_prior": quality.brier_prior,
        "verdict": quality.verdict,
        "judge": quality.judge,
        **_test(quality.against_prior),
        "beats_new_shares": quality.beats_new_shares,
        "against_report": {"verdict": decline.verdict, **levels, **_test(decline.test)},
        "against_annotator": quality.against_annotator.as_json(),
    }


def _findings(found: Checked) -> list[dict[str, Any]] | None:
    if found.voted is None:
        return None
    harms = harms_among(found.gaps)
    return [finding(gap, found.voted) | {"harm": gap in harms} for gap in findings_among(found.gaps)]


def _slice(found: Slice) -> dict[str, Any]:
    errors = {"error": found.error, "error_elsewhere": found.error_elsewhere}
    return {"slice": slice_name(found), "items": len(found.rows), **errors, "p": found.p}


def _policy(found: Checked) -> dict[str, Any] | None:
    if found.policy is None or found.promise is None:
        return None
    promise, groups = found.policy.rule.promise, found.promise.groups

    def kept(own: Kept) -> dict[str, Any]:
        rate = dict(zip(("rate", "low", "high"), own.as_promised(promise), strict=True))
        return {"verdict": own.verdict, **rate, "items": own.mistakes.of}

    return {
        **kept(found.promise.overall),
        "promise": asdict(promise),
        "allowance": found.promise.allowance,
        "groups": {name: kept(own) for name, own in groups.items()},
        "broken_in": found.promise.broken_in,
    }


def _retraining(found: Checked) -> dict[str, Any] | None:
    if (tried := found.retraining) is None:
        untried = {"verdict": None, "not_tried": found.no_retraining, "commands": found.retraining_commands}
        return untried if found.no_retraining else None
    return {
        "verdict": tried.verdict,
        "items": tried.items,
        "deployed": tried.deployed,
        "retrained": tried.retrained,
        **_test(tried.test),
        "beats_new_shares": tried.beats_new_shares,
        "commands": found.retraining_commands,
    }
