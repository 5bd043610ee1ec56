"""What a report takes where the user has not said: the baseline, the fairness settings, the objective."""

from collections import Counter
from collections.abc import Container, Mapping
from typing import Any

from hlv.analysis.studies import named
from hlv.analysis.variants import Study

DEFAULT_FAIRNESS = {
    "group_p": 1.0,
    "class_p": 1.0,
    "group_weights": None,
    "class_weights": None,
    "flag": None,
}


def choose_baseline(study: Study, asked: str | None) -> tuple[str, str]:
    """The name of the baseline, and the reason for it in a few words."""
    if asked is not None and named(study, asked):
        return asked, "as asked"
    lacking = "" if asked is None else f", as this data has no run of {asked}"
    if named(study, "mv"):
        return "mv", f"training on the majority vote{lacking}"
    return study.variants[0].method, "the first method" + (lacking or ", as there is no run of mv")


def commonest_objective(study: Study, scores: Mapping[str, Container[str]]) -> str:
    """The score that most runs were trained for, among the performance scores that every variant has."""
    runs = Counter(str(variant.settings.get("objective")) for variant in study.variants for _ in variant.runs)
    for name, _ in runs.most_common():
        if all(name in own for own in scores.values()) and not name.startswith("fairness"):
            return name
    return "brier"


def fairness_settings(study: Study, given: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The `fairness.*` settings for all runs, and where they come from in a few words.

    Each is what the user gave, or else what the runs agree on, or else the default.
    """
    stored = [variant.runs[0].run.config.get("fairness") or {} for variant in study.variants]
    settings, disputed = dict(given), []
    for key, default in DEFAULT_FAIRNESS.items():
        if key in given:
            continue
        values = [one.get(key, default) for one in stored]
        if key == "flag":  # no part of a run's identity, so a run without it has no opinion
            values = [sorted(value) for value in values if value] or [None]
        if all(value == values[0] for value in values):
            settings[key] = values[0]
        else:
            settings[key] = default
            disputed.append(f"fairness.{key}")
    sources = [f"{', '.join(f'fairness.{key}' for key in given)} set for this report"] if given else []
    if disputed:
        sources.append(f"the runs differ in {', '.join(disputed)}, so all are scored with the default")
    return settings, "; ".join(sources) or "as in the runs' settings"
