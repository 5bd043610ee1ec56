"""Does a conclusion about fairness survive other weights and exponents? Kurniawan et al., section 4.2."""

from dataclasses import dataclass

import numpy as np

from hlv.analysis.fairness.contrasts import wilson
from hlv.analysis.significance import ALPHA, paper_test
from hlv.scores.fairness import Weighting

CONFIGURATIONS = 10_000
LEVELS = ("low", "mid", "high")
"""Of an exponent: below -5, between, and above 5."""
_BLOCK = 500  # configurations at a time, which keeps memory flat


@dataclass(frozen=True)
class Share:
    """A share of configurations, with Wilson's 95% interval."""

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Tally:
    """What a set of configurations says of a method against its baseline.

    Shares are of those that decide something, and are None if none does or the test cannot be run.
    """

    exponent: str  # "all", or whose exponent picks the set: "group" or "class"
    level: str  # "all" or one of LEVELS
    decided: int
    all_zero: int  # every run of both sides scores 0
    baseline_not_fairer: Share | None
    method_fairer: Share | None
    method_higher: Share | None  # by the means alone, with no test


def draw(classes: int, groups: int, count: int = CONFIGURATIONS) -> Weighting:
    """Weights from a flat Dirichlet distribution, and exponents from U(-15, 15)."""
    rng = np.random.default_rng(2)
    class_weights, group_weights = (rng.dirichlet(np.ones(size), count) for size in (classes, groups))
    return Weighting(class_weights, group_weights, *rng.uniform(-15, 15, (2, count)))


def scores_under(cells: np.ndarray, drawn: Weighting) -> np.ndarray:
    """`fairness.aggregate` of measurable cells [R, K, G] under each drawn configuration, [C, R].

    Drawn exponents are small and never 0, so plain powers are exact enough, and several times as fast.
    """
    group_p, class_p = np.asarray(drawn.group_p), np.asarray(drawn.class_p)
    scores = np.empty((len(group_p), len(cells)))
    with np.errstate(divide="ignore", over="ignore"):
        logs = np.log(cells)[None]
        for start in range(0, len(scores), _BLOCK):
            block = slice(start, start + _BLOCK)
            by_class = _log_mean(logs, drawn.group_weights[block], group_p[block])
            scores[block] = np.exp(_log_mean(by_class, drawn.class_weights[block], class_p[block]))
    return scores


def _log_mean(logs: np.ndarray, weights: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Logs [C or 1, ..., X] to the logs of their power means, [C, ...]."""
    powers = np.exp(p[:, None, None] * logs.reshape(len(logs), -1, logs.shape[-1]))
    return (np.log(powers @ weights[:, :, None])[..., 0] / p[:, None]).reshape(len(p), *logs.shape[1:-1])


def tally(method: np.ndarray, baseline: np.ndarray, drawn: Weighting) -> list[Tally]:
    """Compare two variants' `scores_under`: on all configurations, then by each exponent's level."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(method), _BLOCK)]
    p = np.concatenate([paper_test(method[block], baseline[block]) for block in blocks])
    ahead = method.mean(axis=1) > baseline.mean(axis=1)
    decides = method.any(axis=1) | baseline.any(axis=1)
    sets = {("all", "all"): np.ones(len(p), bool)}
    for exponent, values in (("group", drawn.group_p), ("class", drawn.class_p)):
        level = np.digitize(values, [-5, 5])
        sets |= {(exponent, name): level == index for index, name in enumerate(LEVELS)}
    tallies = []
    for (exponent, name), chosen in sets.items():
        counted = chosen & decides
        tested = counted & ~np.isnan(p)
        tallies.append(
            Tally(
                exponent,
                name,
                decided=int(counted.sum()),
                all_zero=int((chosen & ~decides).sum()),
                baseline_not_fairer=_share((ahead | (p >= ALPHA))[tested]),
                method_fairer=_share((ahead & (p < ALPHA))[tested]),
                method_higher=_share(ahead[counted]),
            )
        )
    return tallies


def _share(outcomes: np.ndarray) -> Share | None:
    return Share(*wilson(float(outcomes.sum()), len(outcomes), ALPHA)) if len(outcomes) else None
