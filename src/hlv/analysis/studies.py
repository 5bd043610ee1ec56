"""Sorting runs into studies and variants, naming them, and giving each variant its baseline."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hlv.analysis.loading import Tested, annotator_traits
from hlv.analysis.significance import FEWEST_UNITS
from hlv.analysis.variants import Study, Variant, differing, spelled
from hlv.core.hashing import digest
from hlv.runs.identity import flatten, variant_settings

_MOST_MACHINES_IN_A_LABEL = 3

BySeed = dict[int, Tested]
"""One variant's runs."""


def arrange(runs: Sequence[Tested]) -> tuple[list[Study], list[str]]:
    """The studies, and a sentence for each run that was skipped because it repeats another."""
    by_test_set: dict[str, dict[str, BySeed]] = defaultdict(dict)  # and then by settings
    skipped = []
    for tested in runs:
        settings = digest(repr(sorted(variant_settings(tested.run.config).items())))
        seeds = by_test_set[_test_set(tested)].setdefault(settings, {})
        first = seeds.setdefault(tested.run.record["seed"], tested)
        if first is not tested:
            skipped.append(_repeats(tested, first))
    studies = [_study([_variant(seeds) for seeds in variants.values()]) for variants in by_test_set.values()]
    data_settings = [flatten(study.runs[0].run.config.get("data") or {}) for study in studies]
    names = _tell_apart([study.name for study in studies], data_settings)
    return [replace(study, name=name) for study, name in zip(studies, names, strict=True)], skipped


def named(study: Study, name: str) -> list[Variant]:
    """The variants that a user's name means: those of that method, or else the one with that label."""
    of_method = [variant for variant in study.variants if variant.method == name]
    return of_method or [variant for variant in study.variants if variant.label == name]


def pair(study: Study, name: str) -> dict[Variant, Variant]:
    """Each variant's baseline: of the variants that `name` means, the one most like it.

    So a method meets the baseline of its own model, even when each was tuned to its own learning rate.
    """
    candidates = named(study, name)
    # Among temperatures, the unscaled votes are the natural point of departure.
    candidates.sort(key=lambda variant: variant.settings.get("method.temperature", 1) != 1)
    pairs = {v: _nearest(v, candidates) for v in study.variants if v not in candidates}
    # A candidate that is nobody's baseline is compared too, with the nearest one that is.
    baselines = [candidate for candidate in candidates if candidate in pairs.values()] or candidates[:1]
    pairs |= {v: _nearest(v, baselines) for v in candidates if v not in baselines}
    return {variant: pairs[variant] for variant in study.variants if variant in pairs}


def _nearest(variant: Variant, candidates: Sequence[Variant]) -> Variant:
    """The candidate with the same encoder, if there is one, and the fewest other settings."""
    return min(
        candidates,
        key=lambda other: (other.model != variant.model, len(differing([variant.settings, other.settings]))),
    )


def _repeats(tested: Tested, first: Tested) -> str:
    said = f"{tested.run.folder} has the settings and seed of {first.run.folder}, which is counted"
    if np.array_equal(first.items.pred, tested.items.pred):
        return f"{said}."
    return f"{said}, but other predictions. Give it another seed or name to include it."


def _test_set(tested: Tested) -> str:
    """A hash of all that two runs must share for their scores to be comparable."""
    items = tested.items
    names = [tested.run.record["data_hash"], repr(items.labels), items.groups, items.ids]
    total = hashlib.sha256(digest(names).encode())
    for array in (items.gold, items.hard, items.membership):
        total.update(array.tobytes())
    total.update(repr(None if items.clusters is None else items.clusters.tolist()).encode())
    return total.hexdigest()


def _variant(seeds: BySeed) -> Variant:
    runs = tuple(seeds[seed] for seed in sorted(seeds))
    run = runs[0].run
    method, model = run.record["method"], run.record.get("model")
    return Variant(_short_name(run.record), method, model, variant_settings(run.config), runs, run.kind)


def _short_name(record: Mapping[str, Any]) -> str:
    """A run goes by its method's name or, if it only calibrates machine annotators, by theirs."""
    if not record.get("machines_alone"):
        return record["method"]
    machines = record["machines"]
    if len(machines) > _MOST_MACHINES_IN_A_LABEL:
        return f"{len(machines)} machines together"
    return f"{' + '.join(machines)} (calibrated)"


def _study(variants: list[Variant]) -> Study:
    variants = _in_table_order(variants)
    encoders = {variant.model for variant in variants if variant.model}
    without_encoder = {variant.method for variant in variants if not variant.model}
    # A method's name is ambiguous if it may have been run on another encoder, or on none.
    ambiguous = len(encoders) > 1 or any(v.model and v.method in without_encoder for v in variants)
    names = [f"{v.method} ({v.model})" if ambiguous and v.model else v.label for v in variants]
    labels = _tell_apart(names, [variant.settings for variant in variants])
    labelled = (replace(variant, label=label) for variant, label in zip(variants, labels, strict=True))
    study = Study(variants[0].runs[0].run.record["data"], tuple(labelled))
    return _without_leaked_items(_with_shared_columns(study))


def _in_table_order(variants: list[Variant]) -> list[Variant]:
    """By encoder, then by method as the literature orders them, then by numeric settings."""
    methods = [variant.method for variant in variants]

    def position(variant: Variant) -> tuple:
        by_encoder = variant.model is None, variant.model or ""
        place = math.inf if variant.kind.place is None else variant.kind.place
        by_method = variant.kind.trivial, place, methods.index(variant.method)
        numbers = [(key, value) for key, value in variant.settings.items() if isinstance(value, int | float)]
        return by_encoder, by_method, sorted(numbers)

    return sorted(variants, key=position)


def _with_shared_columns(study: Study) -> Study:
    """Runs of the first release lack the number of votes and binned traits. They take a newer run's."""
    votes = next((tested.items.votes for tested in study.runs if tested.items.votes is not None), None)
    traits = annotator_traits(study.runs)

    def completed(tested: Tested) -> Tested:
        by_vote = tested.items.by_vote and replace(tested.items.by_vote, traits=traits)
        return replace(tested, items=replace(tested.items, votes=votes, by_vote=by_vote))

    return replace(
        study, variants=tuple(replace(v, runs=tuple(map(completed, v.runs))) for v in study.variants)
    )


def _without_leaked_items(study: Study) -> Study:
    """Drop the test items whose text is also in train, if that is a leak and enough others remain."""
    in_train = next(
        (tested.items.in_train for tested in study.runs if tested.items.in_train is not None), None
    )
    if in_train is None:
        return study
    repeated = int(in_train.sum())
    if not repeated or len(in_train) - repeated < FEWEST_UNITS or study.record.get("repeats_by_design"):
        return replace(study, repeated=repeated)

    def unseen(tested: Tested) -> Tested:
        return replace(tested, items=tested.items.take(~in_train))

    variants = tuple(replace(v, runs=tuple(map(unseen, v.runs))) for v in study.variants)
    return Study(study.name, variants, repeated, left_out=repeated)


def _tell_apart(names: Sequence[str], settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each name, followed by the settings that set it apart from its namesakes, or else by a number."""
    labels = []
    for name, own in zip(names, settings, strict=True):
        of_namesakes = [theirs for other, theirs in zip(names, settings, strict=True) if other == name]
        labels.append(" ".join([name, *spelled(own, differing(of_namesakes))]))
    counts = Counter(labels)
    return [
        label if counts[label] == 1 else f"{label} #{labels[: i + 1].count(label)}"
        for i, label in enumerate(labels)
    ]
