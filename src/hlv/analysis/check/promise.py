"""Does a policy's promise still hold on new votes, overall and in each group?"""

from dataclasses import dataclass, replace

import numpy as np

from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import DEFER, FLAG, Promise
from hlv.analysis.policies.stored import Policy
from hlv.analysis.policies.thresholds import Evidence
from hlv.analysis.significance import ALPHA, UNDECIDED
from hlv.core.predictions import Predictions
from hlv.core.votes import IN

HOLDS, BROKEN = "holds", "broken"
_THINNINGS = 20


@dataclass(frozen=True)
class Kept:
    """How well the promise is kept on some items."""

    mistakes: Rate  # the rate that the promise bounds
    ends: tuple[float, float]  # its interval, which in a group allows for the number of groups
    verdict: str

    def as_promised(self, promise: Promise) -> tuple[float, float, float]:
        """The error, or else the precision or recall, with the ends of its interval."""
        low, high = self.ends
        return (
            (self.mistakes.share, low, high)
            if promise.defers
            else (1 - self.mistakes.share, 1 - high, 1 - low)
        )


@dataclass(frozen=True)
class PromiseCheck:
    overall: Kept
    groups: dict[str, Kept]  # the most mistakes first
    allowance: float  # the share of mistakes that fewer votes on an item would add by themselves

    @property
    def broken_in(self) -> list[str]:
        return [name for name, kept in self.groups.items() if kept.verdict == BROKEN]


def check_promise(policy: Policy, new: Predictions, reported: Predictions) -> PromiseCheck:
    """`reported` holds the run's own test predictions, on which the policy was made."""
    evidence, tolerated = Evidence.of(policy.rule, new), policy.rule.promise.tolerated
    allowance = _noise_of_fewer_votes(policy, new, reported)

    def kept(mistakes: Rate, family: int) -> Kept:
        low, high = mistakes.interval(1 - ALPHA / family)
        outcome = BROKEN if low > tolerated + allowance else HOLDS if high <= tolerated else UNDECIDED
        return Kept(mistakes, (low, high), outcome)

    by_group = {
        name: evidence.mistakes(policy.threshold, membership == IN)
        for name, membership in zip(new.groups, new.membership.T, strict=True)
    }
    judged = {name: rate for name, rate in by_group.items() if rate.of}
    groups = {name: kept(rate, len(judged)) for name, rate in judged.items()}
    worst_first = dict(sorted(groups.items(), key=lambda group: -group[1].ends[0]))
    return PromiseCheck(kept(evidence.mistakes(policy.threshold), 1), worst_first, allowance)


def decision_shares(policy: Policy, before: np.ndarray, now: np.ndarray) -> dict[str, tuple[float, float]]:
    """The share of items that the policy flags, or defers, by each of two sets of predictions, [N, K]."""
    reached = [float((policy.rule.scores(pred) >= policy.threshold).mean()) for pred in (before, now)]
    if policy.rule.promise.defers:
        return {DEFER: (1 - reached[0], 1 - reached[1])}
    return {FLAG: (reached[0], reached[1])}


def _noise_of_fewer_votes(policy: Policy, new: Predictions, reported: Predictions) -> float:
    """A promise is about the majority, and the majority of fewer votes is further from any model.

    So this takes votes away from the run's own test items until they have as few as the new ones, and
    measures how many more mistakes the same decisions then seem to make.
    """
    if new.votes is None or reported.votes is None or new.votes.mean() >= reported.votes.mean():
        return 0.0

    def mistakes(items: Predictions) -> float:
        return Evidence.of(policy.rule, items).mistakes(policy.threshold).share

    rng, thinned = np.random.default_rng(0), []
    for _ in range(_THINNINGS):
        fewer = np.minimum(reported.votes, rng.choice(new.votes, len(reported.ids)))
        thinned.append(mistakes(_with_fewer_votes(reported, fewer, rng)))
    added = np.mean(thinned) - mistakes(reported)
    return float(added) if added > 0 else 0.0


def _with_fewer_votes(items: Predictions, kept: np.ndarray, rng: np.random.Generator) -> Predictions:
    """With `kept` of each item's votes, [N], drawn without replacement. Ties are broken at random."""
    labels = items.labels
    assert items.votes is not None
    counts = np.rint(labels.by_variable(items.gold) * items.votes[:, None, None]).astype(
        np.int64
    )  # [N, V, C]
    others, wanted = counts.sum(axis=-1), np.minimum(kept[:, None], counts.sum(axis=-1))
    drawn = np.zeros_like(counts)
    for outcome in range(counts.shape[-1]):
        others = others - counts[..., outcome]
        drawn[..., outcome] = rng.hypergeometric(counts[..., outcome], others, wanted)
        wanted = wanted - drawn[..., outcome]
    gold = labels.by_class(drawn / np.maximum(drawn.sum(axis=-1, keepdims=True), 1))
    tie_breaker = 0 if labels.multilabel else 1e-6 * rng.random(gold.shape)
    return replace(items, gold=gold, hard=labels.harden(gold + tie_breaker), votes=kept)
