"""Each method's tuning budget, search space and chosen settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from hlv.analysis.across_sets import Entry, tuning_of
from hlv.analysis.results import Results
from hlv.analysis.studies import Variant
from hlv.report.prose.wording import MISSING, data_name
from hlv.report.render.table import Cell, TextTable
from hlv.runs.tuning import Tuning

_ALWAYS_STATED = ("lr", "batch_size", "epochs")
_OF_A_SEARCH = ("trials", "pruned", "failed", "sampler", "borrowed")
_NOT_SETTINGS = ("method.name", "method.code", "method.revisions")


def tuning_records(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """A record for each method on each data set."""
    records = []
    for entry in entries:
        for result, row in entry.rows.items():
            tuning = tuning_of(row.variant)
            records.append(
                {"data": result.study.name, "method": entry.name}
                | {name: getattr(tuning, name, None) for name in _OF_A_SEARCH}
                | {"space": _space(tuning) if tuning else None}
                | {"settings": _listed(_stated(row.variant, tuning))}
            )
    return records


def tuning_table(entries: Sequence[Entry], found: Sequence[Results]) -> TextTable:
    """A line for each setting that was searched or is the method's own, with its value on each data set."""
    rows = []
    for entry in entries:
        variants = {result: row.variant for result, row in entry.rows.items()}
        tunings = {result: tuning_of(variant) for result, variant in variants.items()}
        stated = {result: _stated(variant, tunings[result]) for result, variant in variants.items()}
        budgets = [_budget(tunings[result]) if result in tunings else MISSING for result in found]
        rows.append([entry.name, "trials", "", *budgets])
        for key in dict.fromkeys(key for settings in stated.values() for key in settings):
            ranges = [one.space[key] for one in tunings.values() if one and key in one.space]
            values = [_value(stated[r][key]) if key in stated.get(r, {}) else MISSING for r in found]
            rows.append(["", short_name(key), " or ".join(dict.fromkeys(ranges)) or "fixed", *values])
    caption = (
        "Each method's budget of trials, its search space, and the settings that it was tested with. "
        "A method with no trials has no search on record."
    )
    searches = [tuning_of(row.variant) for result in found for row in result.rows]
    if any(search and search.studies > 1 for search in searches):
        caption += (
            " With folds, a tuned method predicted each fold with what a search of its own chose, "
            "and the values shown are those of the model that learned from all items."
        )
    header = ["Method", "Setting", "Search space", *map(data_name, found)]
    return TextTable(header, [[Cell(text) for text in row] for row in rows], caption, names=3)


def _space(tuning: Tuning) -> str:
    return "; ".join(f"{short_name(key)} {span}" for key, span in tuning.space.items())


def _budget(tuning: Tuning | None) -> str:
    if tuning is None:
        return "none"
    budget = str(tuning.trials) if tuning.studies == 1 else f"{tuning.studies} × {tuning.trials}"
    if tuning.borrowed:
        return f"{budget}, for another set-up"
    lost = [f"{n} {fate}" for fate, n in (("pruned", tuning.pruned), ("failed", tuning.failed)) if n]
    return f"{budget} ({', '.join(lost)})" if lost else budget


def _stated(variant: Variant, tuning: Tuning | None) -> dict[str, Any]:
    own = [key for key in variant.settings if key.startswith("method.") and key not in _NOT_SETTINGS]
    keys = [*(tuning.space if tuning else ()), *_ALWAYS_STATED, *own]
    return {key: variant.settings[key] for key in keys if variant.settings.get(key) is not None}


def _listed(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def short_name(key: str) -> str:
    return key.removeprefix("method.")


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):  # of encoders, whose owners' names would double the table's width
        return ", ".join(str(one).rpartition("/")[2] for one in value)
    return f"{value:.3g}" if isinstance(value, float) else str(value)
