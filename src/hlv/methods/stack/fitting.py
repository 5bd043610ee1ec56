"""From the views of the training items to the heads that earn a weight."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hlv.core.labels import LabelSpace
from hlv.methods.stack.combining import STEADY_VOTES, Evidence, aspects_of
from hlv.methods.stack.ridge import Rows, fit_heads
from hlv.methods.stack.views import View
from hlv.models.stack_scores import Heads
from hlv.models.terms import Terms

_MOST_CELLS = 100_000  # items times classes on which the heads are weighed; a few dozen weights need no more
_FEWEST_WEIGHED = 2000  # items, however many classes there are
_MOST_STRETCH = 10.0


@dataclass(frozen=True, eq=False)
class _Candidate:
    """One head, in terms of what it adds to the classes' scores."""

    view: str
    source: str
    slopes: np.ndarray  # [D, K]
    intercept: np.ndarray  # [K]


def fit_stack(
    labels: LabelSpace,
    views: Iterable[View],
    distribution: np.ndarray,
    rows: Rows,
    votes_an_item: float = STEADY_VOTES,
) -> tuple[Heads, dict[str, float]]:
    """The fitted stack, and each source's share in it, which is 0 for one that earned no weight."""
    judged = np.random.default_rng(0).permutation(np.flatnonzero(rows.judged))
    judged = np.sort(judged[: max(_MOST_CELLS // len(labels.classes), _FEWEST_WEIGHED)])
    # Half a vote for each outcome, so that none is impossible.
    mass = np.tensordot(rows.weight[judged], distribution[judged], 1) + 0.5 / labels.shape[1]
    prior = mass / mass.sum(axis=-1, keepdims=True)
    aspects = aspects_of(labels, prior)
    targets = [labels.by_class(distribution) @ aspect.of_shares for aspect in aspects]

    candidates, held_out, terms = [], [], {}
    for view in views:
        for aspect, target, head in zip(
            aspects, targets, fit_heads(view.features, targets, rows), strict=True
        ):
            to_scores = _stretch(head.held_out[judged], target[judged], rows.take(judged)) * aspect.to_scores
            candidates.append(
                _Candidate(view.name, view.source, head.slopes @ to_scores, head.intercept @ to_scores)
            )
            held_out.append(head.held_out[judged] @ to_scores)
        if view.terms:
            terms[view.name] = view.terms

    evidence = Evidence(labels, prior, distribution[judged], rows.weight[judged], np.stack(held_out))
    sources = [candidate.source for candidate in candidates]
    combination = evidence.combine(sources, votes_an_item)
    bias, weights = combination.bias, dict[str, np.ndarray]()
    for candidate, weight in zip(candidates, combination.weights, strict=True):
        if weight > 0:
            bias = bias + weight * candidate.intercept
            weights[candidate.view] = weights.get(candidate.view, 0) + weight * candidate.slopes
    used_terms = {view.partition("/")[2]: Terms(*terms[view]) for view in weights if view in terms}
    shares = evidence.shares(combination.weights, sources)
    unused = {source: 0.0 for source in sources if source not in shares}
    return Heads(bias, weights, used_terms, labels.multilabel), shares | unused


def _stretch(held_out: np.ndarray, target: np.ndarray, rows: Rows) -> float:
    """The factor that undoes a head's shrinkage, so that one penalty on the weights suits all the heads."""
    agreement = rows.mean(held_out * (target - rows.mean(target))).sum()
    return float(min(agreement / rows.mean(held_out**2).sum(), _MOST_STRETCH)) if agreement > 0 else 0.0
