"""What a threshold costs: overall, in each group, and against other thresholds."""

from dataclasses import dataclass

import numpy as np

from hlv.analysis.fairness.crowd import Crowd, CrowdRate, can_correct
from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import Rule
from hlv.analysis.policies.thresholds import Evidence
from hlv.analysis.two_way import clustered_variance, units_of
from hlv.core.predictions import Predictions
from hlv.core.votes import IN
from hlv.scores.decisions import Decision

_LEVEL = 0.05


@dataclass(frozen=True)
class Costs:
    overall: dict[str, Rate]
    groups: dict[str, dict[str, Rate]]  # the most mistakes first
    broken_in: list[str]  # the groups within which the promise is shown not to hold

    @classmethod
    def of(cls, evidence: Evidence, items: Predictions, threshold: float) -> "Costs":
        members = {name: column == IN for name, column in zip(items.groups, items.membership.T, strict=True)}
        mistakes = {name: evidence.mistakes(threshold, inside) for name, inside in members.items()}
        judged = sum(rate.of > 0 for rate in mistakes.values())
        order = sorted(members, key=lambda name: -mistakes[name].interval()[0])
        broken = [
            name
            for name in order
            if judged and mistakes[name].interval(1 - 2 * _LEVEL / judged)[0] > evidence.promise.tolerated
        ]
        groups = {name: rates(evidence, threshold, members[name]) for name in order if members[name].any()}
        return cls(rates(evidence, threshold), groups, broken)


def rates(evidence: Evidence, threshold: float, inside: np.ndarray | bool = True) -> dict[str, Rate]:
    reached, hits = evidence.scores >= threshold, evidence.hits
    everything = np.ones_like(hits)
    if evidence.promise.defers:
        parts = {"deferred": (~reached, everything), "error": (~hits, reached)}
    else:
        parts = {
            "flagged": (reached, everything),
            "precision": (hits, reached),
            "missed": (~reached, hits),
            "false_flags": (reached, ~hits),
        }
    return {name: Rate.among(events, of & inside, evidence.clusters) for name, (events, of) in parts.items()}


@dataclass(frozen=True)
class CrowdCosts:
    """A flagging policy's `missed` and `false_flags`, by the crowd's decision and not by a few votes'."""

    overall: dict[str, Rate]
    groups: dict[str, dict[str, Rate]]

    @classmethod
    def of(cls, rule: Rule, items: Predictions, threshold: float) -> "CrowdCosts | None":
        """None for a policy that defers, and for items with too few votes to tell."""
        if rule.promise.defers or not can_correct(items):
            return None
        members = {
            name: np.flatnonzero(own == IN)
            for name, own in zip(items.groups, items.membership.T, strict=True)
        }
        members = {name: rows for name, rows in members.items() if len(rows)}
        sets = [np.arange(len(items.ids)), *members.values()]
        crowd = Crowd.of(items, items.pred, Decision(rule.flag, merged=True), sets)
        flagged, unit = (rule.scores(items.pred) >= threshold)[None], units_of(items)
        overall, *groups = (
            {
                "missed": _as_rate(crowd.rate(which, flagged, misses=True), unit[rows]),
                "false_flags": _as_rate(crowd.rate(which, flagged, misses=False), unit[rows]),
            }
            for which, rows in enumerate(sets)
        )
        return cls(overall, dict(zip(members, groups, strict=True)))


def _as_rate(rate: CrowdRate, unit: np.ndarray) -> Rate:
    """With the binomial interval of as many independent items as would give the estimate's variance."""
    variance = clustered_variance((rate.values - rate.share) / len(unit), unit)[0] + rate.from_prior
    binomial = rate.share * (1 - rate.share) / rate.items
    effect = max(variance / binomial, 1.0) if binomial > 1e-12 else 1.0
    count, of = round(rate.share * rate.items, 2), round(rate.items, 2)
    return Rate(min(count, of), of, effect) if of >= 1 else Rate(0, 0)


def trade_off(evidence: Evidence) -> list[dict[str, Rate]]:
    """The rates at about a hundred thresholds, from the lowest."""
    cuts = np.unique(np.quantile(evidence.scores, np.linspace(0, 0.99, 100), method="lower"))
    return [rates(evidence, cut) for cut in cuts]
