"""How a report writes scores and lists."""

import math
from collections.abc import Iterable

from hlv.analysis.results import Results
from hlv.core.errors import listing
from hlv.scores.summary import MEANINGS

MISSING = "–"
FEW_UNITS = 30
"""With fewer test items than this, or on one side of a group, only a gross difference can show."""


def title(metric: str) -> str:
    return MEANINGS[metric].title


def scale(metric: str) -> int:
    """Scores that run from 0 to 1 are shown as points out of 100; losses and distances as they are."""
    return 100 if MEANINGS[metric].points else 1


def number(value: float | None, metric: str = "fairness", signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return MISSING
    return f"{value * scale(metric):{'+' if signed else ''}z.{1 if scale(metric) == 100 else 3}f}"


def interval(low: float, high: float, metric: str) -> str:
    """An interval, with as many digits as it takes to show which side of 0 each end is on."""
    if not math.isfinite(low):
        return "no test"
    nearest, digits = min(abs(low), abs(high)) * scale(metric), 1 if scale(metric) == 100 else 3
    while low * high > 0 and round(nearest, digits) == 0 and digits < 8:
        digits += 1
    return " to ".join(f"{end * scale(metric):+z.{digits}f}" for end in (low, high))


def quoted(names: Iterable[str], most: int = 5, last: str = "and") -> str:
    return joined((f"“{name}”" for name in names), most, last)


def roughly(value: float) -> str:
    """A large number, to two significant digits."""
    return f"{float(f'{value:.2g}'):,.0f}"


def p_value(p: float) -> str:
    return MISSING if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def heading(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(names: Iterable[str], most: int = 5, last: str = "and") -> str:
    """`a, b and c`, for a sentence."""
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} others"]
    return f" {last} ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def units(result: Results) -> str:
    """The number of test items, or of clusters, that the tests rest on, with its noun."""
    return count(result.units, "test item" if result.study.items.clusters is None else "cluster")


def noise_covered(result: Results) -> str:
    """What the default test allows for in this study."""
    things = "items" if result.study.items.clusters is None else "clusters"
    return f"{'the seeds and ' if result.study.has_seeds else ''}the choice of test {things}"


def data_name(result: Results) -> str:
    return result.study.name + (" (synthetic)" if result.study.record.get("synthetic") else "")


def titled(result: Results, title: str) -> str:
    """A figure's title, which says if the data is synthetic, since a figure travels without its page."""
    return f"{title} (synthetic)" if result.study.record.get("synthetic") else title


def weighting(result: Results) -> str:
    """The weights and exponents behind a study's fairness scores, and where they come from."""
    settings, parts = result.weighting, []
    for kind in ("group", "class"):
        weights = [f"{name} {weight:g}" for name, weight in (settings[f"{kind}_weights"] or {}).items()]
        named = f"{kind} weights {listing(weights, 8)}" if weights else f"equal {kind} weights"
        parts.append(f"{named} with p = {settings[f'{kind}_p']:g}")
    return f"{' and '.join(parts)} ({result.weighting_source})"


def explained(result: Results) -> str:
    """A sentence on what the study's built-in methods do, for a reader who has never met their names."""
    parts = dict.fromkeys(f"{v.method} {v.kind.does}" for v in result.study.variants if v.kind.does)
    return f"The methods: {'; '.join(parts)}." if parts else ""
