"""Methods across several data sets: mean ranks, and tests that take each data set as one observation."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hlv.analysis.results import Results, Row
from hlv.analysis.significance import holm
from hlv.analysis.studies import Variant, differing, spelled
from hlv.runs.tuning import Tuning
from hlv.scores.summary import MEANINGS

_DECIMALS = 6  # scores that agree to this many places are tied
_PERMUTATIONS = 9999
_WHICH_DATA = ("name", "path", "text", "label")  # the other settings sample, split or group the same votes


@dataclass(frozen=True, eq=False)
class Entry:
    """One method, under the same name on every data set, even where each has tuned it differently."""

    name: str
    rows: Mapping[Results, Row]  # on the data sets that have it


@dataclass(frozen=True)
class SignTest:
    """A method against the baseline, on the data sets that have both."""

    method: str
    wins: int
    ties: int
    losses: int
    p: float  # exact and two-sided, after Holm's correction over the methods


@dataclass(frozen=True)
class Ranking:
    metric: str | None  # None where each data set is ranked on its own judging score
    data: Sequence[str]
    mean_ranks: Mapping[str, float]  # of the methods that every data set has; 1 is best
    p: float | None  # of Friedman's test; None if fewer than two methods are shared
    smallest_p: float | None  # what the same order on every data set would give
    baseline: str | None
    against_baseline: Sequence[SignTest]


def tuning_of(variant: Variant) -> Tuning | None:
    return next(filter(None, (Tuning.of(tested.run) for tested in variant.runs)), None)


def line_up(found: Sequence[Results]) -> list[Entry]:
    """A name holds only what tells the method from another on some data set, and no searched setting."""
    rows = [(result, row) for result in found for row in result.rows]
    tunings = {row: tuning_of(row.variant) for _, row in rows}
    several_encoders = any(len({row.variant.model for row in result.rows} - {None}) > 1 for result in found)
    names = {
        row: f"{row.variant.method} ({row.variant.model})"
        if several_encoders and row.variant.model
        else row.variant.method
        for _, row in rows
    }
    untuned = {(result, names[row]) for result, row in rows if not tunings[row]}
    tuned_and_not = {names[row] for result, row in rows if tunings[row] and (result, names[row]) in untuned}
    names |= {row: f"{names[row]}, tuned" for _, row in rows if tunings[row] and names[row] in tuned_and_not}

    telling: dict[str, list[str]] = {name: [] for name in names.values()}
    for result, row in rows:
        namesakes = [other.variant.settings for other in result.rows if names[other] == names[row]]
        searched = tuning.space if (tuning := tunings[row]) else {}
        known = telling[names[row]]
        known += [key for key in differing(namesakes) if key not in searched and key not in known]

    entries: dict[str, dict[Results, Row]] = {}
    for result in found:
        full = [" ".join([names[r], *spelled(r.variant.settings, telling[names[r]])]) for r in result.rows]
        for index, (name, row) in enumerate(zip(full, result.rows, strict=True)):
            if full.count(name) > 1:  # such as the points of a Pareto front
                name += f" #{full[: index + 1].count(name)}"
            entries.setdefault(name, {})[result] = row
    return [Entry(name, rows) for name, rows in entries.items()]


def independent(found: Sequence[Results]) -> list[Results]:
    """The first study on each data set. Another sample or split of the same votes is no new evidence."""
    first: dict[str, Results] = {}
    for result in found:
        run = result.rows[0].variant.runs[0].run
        data = run.config.get("data") or {}
        from_a_file_or_preset = data.get("path") or data.get("name") not in ("table", None)
        source = [data.get(key) for key in _WHICH_DATA] if from_a_file_or_preset else run.record["data_hash"]
        first.setdefault(repr(source), result)
    return list(first.values())


def rank(found: Sequence[Results], entries: Sequence[Entry], metric: str | None) -> Ranking | None:
    """None unless two independent data sets have this score."""
    from scipy.stats import rankdata  # slow to import, and most reports have one data set

    losses = {entry.name: _losses(entry, independent(found), metric) for entry in entries}
    sets = [result for result in found if any(result in own for own in losses.values())]
    if len(sets) < 2:
        return None
    shared = [name for name, own in losses.items() if len(own) == len(sets)]
    mean_ranks, p, smallest_p = {}, None, None
    if len(shared) > 1:
        ranks = rankdata([[losses[name][result] for result in sets] for name in shared], axis=0)
        mean_ranks = dict(zip(shared, ranks.mean(axis=1).tolist(), strict=True))
        p = friedman(ranks)
        smallest_p = 1 / math.factorial(len(shared)) ** (len(sets) - 1)
    baseline = _baseline(entries)
    against = _sign_tests(losses, baseline) if baseline else []
    names = [result.study.name for result in sets]
    return Ranking(metric, names, mean_ranks, p, smallest_p, baseline, against)


def friedman(ranks: np.ndarray) -> float:
    """The p-value of Friedman's test on ranks [methods, data sets], by permuting each data set's ranks.

    The usual chi-squared approximation needs more data sets than most studies have.
    """
    from scipy.stats import permutation_test

    def spread(*methods: np.ndarray, axis: int) -> np.ndarray:
        return np.sum([method.sum(axis=axis) ** 2 for method in methods], axis=0)

    test = permutation_test(
        tuple(ranks),
        spread,
        permutation_type="samples",
        alternative="greater",
        n_resamples=_PERMUTATIONS,
        rng=0,
    )
    return float(test.pvalue)


def _losses(entry: Entry, sets: Sequence[Results], metric: str | None) -> dict[Results, float]:
    """Its mean score on each data set, turned so that lower is better."""
    losses = {}
    for result in sets:
        name = metric or result.judge
        if result in entry.rows and name in entry.rows[result].scores:
            mean = round(entry.rows[result].scores[name].mean, _DECIMALS)
            losses[result] = -mean if MEANINGS[name].higher_is_better else mean
    return losses


def _baseline(entries: Sequence[Entry]) -> str | None:
    """The method that is the baseline on the most data sets."""
    uses = Counter(
        entry.name
        for entry in entries
        for result, row in entry.rows.items()
        if row.label in result.baselines.values()
    )
    return uses.most_common(1)[0][0] if uses else None


def _sign_tests(losses: Mapping[str, Mapping[Results, float]], baseline: str) -> list[SignTest]:
    from scipy.stats import binomtest

    base, counts = losses[baseline], {}
    for name, own in losses.items():
        signs = [np.sign(base[result] - own[result]) for result in own if result in base]
        if signs and name != baseline:
            counts[name] = signs.count(1), signs.count(0), signs.count(-1)
    raw = [binomtest(won, won + lost).pvalue if won + lost else 1.0 for won, _, lost in counts.values()]
    return [SignTest(name, *counts[name], float(p)) for name, p in zip(counts, holm(raw), strict=True)]
