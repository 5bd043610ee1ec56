"""What `report.json` holds about machine annotators."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from hlv.analysis.machines.comparing import Difference, needed_machines
from hlv.analysis.machines.shares import Share
from hlv.analysis.machines.vetting import Vetted, Vetting
from hlv.analysis.results import Results
from hlv.analysis.significance import TTest
from hlv.report.section import Section

_FLAGGED_KEYS = ("share", "precision", "recall", "auc")
_SHARE_KEYS = ("estimate", "low", "high", "naive", "speaks_for", "panel_low", "panel_high", "worth")


def machine_entry(machine: Vetted, vetting: Vetting) -> dict[str, Any]:
    """A row of `machines`."""
    judgement, answers = machine.judgement, machine.answers
    return {
        "name": machine.name,
        "data": vetting.result.study.name,
        "label": machine.row.label,
        "run": machine.run.folder.resolve(),
        "verdict": judgement.verdict,
        "items_to_settle": judgement.items_to_settle,
        "brier_raw": judgement.brier_raw,
        "brier_calibrated": judgement.brier_calibrated,
        "brier_prior": judgement.brier_prior,
        "gain": {"score": judgement.judge, **_test(judgement.gain)},
        "epsilon": vetting.epsilon,
        "against_annotator": judgement.against_annotator.as_json(),
        "alt_test": judgement.alt_test and asdict(judgement.alt_test),
        "leans": {name: _test(test) for name, test in judgement.leans.items()},
        "harmed": machine.harmed,
        "flagged": machine.flagged and {key: getattr(machine.flagged, key) for key in _FLAGGED_KEYS},
        "items": machine.covered.sum(),
        "unusable": answers.unusable.sum(),
        "blank": answers.blank.sum(),
        "not_random": vetting.imbalance and asdict(vetting.imbalance),
        "shares": _shares(machine.shares, vetting),
        "group_shares": {group: _shares(shares, vetting) for group, shares in machine.group_shares.items()},
    }


def summary_entry(vetting: Vetting, questions: Sequence[Section]) -> dict[str, Any]:
    """A row of `vetting`: what concerns all the machines of one study."""
    advice = vetting.advice
    return {
        "data": vetting.result.study.name,
        "best": vetting.best.name,
        "tied_with": [machine.name for machine in vetting.tied],
        "together": vetting.together and difference_entry(vetting.together, vetting.result),
        "shares_from": vetting.counter.name,
        "buy": advice and {"class": vetting.widest_class, "best": advice.best, **asdict(advice)},
        "answers": {section.title: list(section.sentences) for section in questions},
        "next": [command for section in questions for command in section.commands],
    }


def difference_entry(difference: Difference, result: Results) -> dict[str, Any]:
    row, other = difference.row, difference.other
    return {
        "method": row.label,
        "run": row.variant.runs[0].run.folder.resolve(),
        "machines": needed_machines(row),
        "baseline": other.label,
        "baseline_run": other.variant.runs[0].run.folder.resolve(),
        "metric": result.judge,
        **_test(difference.test),
        "verdict": difference.verdict,
    }


def _test(test: TTest) -> dict[str, float]:
    low, high = test.ends
    return {"difference": test.difference, "low": low, "high": high, "p": test.p}


def _shares(shares: Mapping[str, Share] | None, vetting: Vetting) -> dict[str, dict[str, Any]] | None:
    """Votes on a sample that was not random correct nothing, so only the machine's own share is given."""
    if shares is None:
        return None
    if vetting.imbalance:
        return {name: dict.fromkeys(_SHARE_KEYS) | {"naive": share.naive} for name, share in shares.items()}
    return {name: {key: getattr(share, key) for key in _SHARE_KEYS} for name, share in shares.items()}
