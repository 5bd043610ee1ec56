"""Which runs may be compared, which are seeds of one variant, and which variant is whose baseline."""

import hashlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hlv.analysis.loading import Tested, annotator_traits
from hlv.analysis.significance import FEWEST_UNITS
from hlv.core.hashing import digest
from hlv.core.predictions import Predictions
from hlv.runs.identity import flatten, variant_settings
from hlv.runs.kinds import Kind

_MOST_MACHINES = 3  # that a label names


@dataclass(frozen=True, eq=False)
class Variant:
    """Runs that differ only in seed."""

    label: str
    method: str
    model: str | None
    settings: Mapping[str, Any]  # by dotted name
    runs: tuple[Tested, ...]
    kind: Kind = field(default_factory=Kind)

    @property
    def has_views(self) -> bool:
        """Whether it predicts something else for some annotator than for the crowd."""
        return any(
            (votes := tested.items.by_vote)
            and not np.allclose(votes.pred, tested.items.pred[votes.item], 0, 1e-5)
            for tested in self.runs
        )

    @property
    def trained(self) -> bool:
        """False for predictions that were imported."""
        return self.recorded("steps") is not None

    @property
    def depends_on_seed(self) -> bool:
        record = self.runs[0].run.record
        return not (record.get("deterministic") or record.get("machines_alone"))

    def on_dev(self, metric: str) -> float | None:
        """The mean over seeds, if every run has a dev score."""
        values: list[Any] = [tested.on_dev(metric) for tested in self.runs]
        return float(np.mean(values)) if values and None not in values else None

    def recorded(self, key: str) -> float | None:
        """The mean over seeds of a value in `run.json` or `scores.json`, if every run has it."""
        values: list[Any] = [(tested.run.record | tested.run.scores).get(key) for tested in self.runs]
        known = values and all(isinstance(value, int | float) for value in values)
        return float(np.mean(values)) if known else None


@dataclass(frozen=True, eq=False)
class Study:
    """Variants with the same data, and the same test items, gold values and groups."""

    name: str
    variants: tuple[Variant, ...]
    repeated: int | None = None  # test items whose text is also in train; None if no run recorded that
    left_out: int = 0  # those of them that the variants' predictions no longer hold

    @property
    def tainted(self) -> bool:
        """Whether so many test texts are in train that too few would be left without them."""
        return bool(self.repeated and not self.left_out and not self.record.get("repeats_by_design"))

    @property
    def has_seeds(self) -> bool:
        """Whether any variant has several."""
        return any(len(variant.runs) > 1 for variant in self.variants)

    @property
    def items(self) -> Predictions:
        return max(
            (tested.items for v in self.variants for tested in v.runs), key=lambda items: bool(items.by_vote)
        )

    @property
    def record(self) -> dict[str, Any]:
        """Of the run that records the most."""
        return max(
            (tested.run.record for v in self.variants for tested in v.runs), key=lambda r: "group_rule" in r
        )


def arrange(runs: Sequence[Tested]) -> tuple[list[Study], list[str]]:
    """The studies, and a sentence for each run that was skipped because it repeats another."""
    tree: dict[str, dict[str, dict[int, Tested]]] = {}
    skipped = []
    for tested in runs:
        variants = tree.setdefault(_test_set(tested), {})
        seeds = variants.setdefault(digest(repr(sorted(variant_settings(tested.run.config).items()))), {})
        first = seeds.setdefault(tested.run.record["seed"], tested)
        if first is not tested:
            same = np.array_equal(first.items.pred, tested.items.pred)
            skipped.append(
                f"{tested.run.folder} has the settings and seed of {first.run.folder}, which is counted"
                + ("." if same else ", but other predictions. Give it another seed or name to include it.")
            )
    studies = [_study([_variant(seeds) for seeds in variants.values()]) for variants in tree.values()]
    data = [flatten(study.variants[0].runs[0].run.config.get("data") or {}) for study in studies]
    names = _tell_apart([study.name for study in studies], data)
    return [replace(study, name=name) for study, name in zip(studies, names, strict=True)], skipped


def _test_set(tested: Tested) -> str:
    items = tested.items
    names = [tested.run.record["data_hash"], repr(items.labels), items.groups, items.ids]
    total = hashlib.sha256(digest(names).encode())
    for array in (items.gold, items.hard, items.membership):
        total.update(array.tobytes())
    total.update(repr(None if items.clusters is None else items.clusters.tolist()).encode())
    return total.hexdigest()


def _variant(seeds: Mapping[int, Tested]) -> Variant:
    runs = tuple(seeds[seed] for seed in sorted(seeds))
    record, settings = runs[0].run.record, variant_settings(runs[0].run.config)
    return Variant(_name(record), record["method"], record.get("model"), settings, runs, runs[0].run.kind)


def _name(record: Mapping[str, Any]) -> str:
    if not record.get("machines_alone"):
        return record["method"]
    machines = record["machines"]
    if len(machines) > _MOST_MACHINES:
        return f"{len(machines)} machines together"
    return f"{' + '.join(machines)} (calibrated)"


def _study(variants: list[Variant]) -> Study:
    methods = [variant.method for variant in variants]

    def position(variant: Variant) -> tuple:
        numbers = [(key, value) for key, value in variant.settings.items() if isinstance(value, int | float)]
        place = math.inf if variant.kind.place is None else variant.kind.place
        method = (variant.kind.trivial, place, methods.index(variant.method))
        return variant.model is None, variant.model or "", method, sorted(numbers)

    variants = sorted(variants, key=position)
    encoders = {variant.model for variant in variants if variant.model}
    imported = {variant.method for variant in variants if not variant.model}
    several = len(encoders) > 1 or any(v.model and v.method in imported for v in variants)
    names = [f"{v.method} ({v.model})" if several and v.model else v.label for v in variants]
    labels = _tell_apart(names, [variant.settings for variant in variants])
    labelled = (replace(variant, label=label) for variant, label in zip(variants, labels, strict=True))
    return _without_repeats(Study(variants[0].runs[0].run.record["data"], tuple(labelled)))


def _without_repeats(study: Study) -> Study:
    """Without the test items whose text is in train. Runs also lend older ones the columns they lack."""
    each = [tested.items for variant in study.variants for tested in variant.runs]
    votes = next((items.votes for items in each if items.votes is not None), None)
    repeats = next((items.in_train for items in each if items.in_train is not None), None)
    traits = annotator_traits([tested for variant in study.variants for tested in variant.runs])
    count = None if repeats is None else int(repeats.sum())
    cut = (
        bool(count)
        and len(each[0].ids) - (count or 0) >= FEWEST_UNITS
        and not study.record.get("repeats_by_design")
    )

    def mended(tested: Tested) -> Tested:
        by_vote = tested.items.by_vote and replace(tested.items.by_vote, traits=traits)
        items = replace(tested.items, votes=votes, by_vote=by_vote)
        return replace(tested, items=items.take(~repeats) if cut and repeats is not None else items)

    variants = tuple(replace(v, runs=tuple(map(mended, v.runs))) for v in study.variants)
    return Study(study.name, variants, count, count or 0 if cut else 0)


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names of the settings on which these do not all agree."""
    keys = dict.fromkeys(key for one in settings for key in one)
    return [key for key in keys if len({repr(one.get(key)) for one in settings}) > 1]


def spelled(settings: Mapping[str, Any], keys: Sequence[str]) -> list[str]:
    """`KEY=VALUE` for those of the keys that these settings have."""
    values = {
        key.removeprefix("method."): settings[key]
        for key in keys
        if key in settings and key != "fold_settings"
    }
    return [
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in values.items()
    ]


def _tell_apart(names: Sequence[str], settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each name, followed by the settings that set it apart from its namesakes, or else by a number."""
    labels = []
    for name, own in zip(names, settings, strict=True):
        keys = differing([other for known, other in zip(names, settings, strict=True) if known == name])
        labels.append(" ".join([name, *spelled(own, keys)]))
    counts = Counter(labels)
    return [
        label if counts[label] == 1 else f"{label} #{labels[: i + 1].count(label)}"
        for i, label in enumerate(labels)
    ]


def named(study: Study, name: str) -> list[Variant]:
    """The variants of this method, else the variant with this label."""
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
    used = [candidate for candidate in candidates if candidate in pairs.values()] or candidates[:1]
    pairs |= {v: _nearest(v, used) for v in candidates if v not in used}
    return {variant: pairs[variant] for variant in study.variants if variant in pairs}


def _nearest(variant: Variant, candidates: Sequence[Variant]) -> Variant:
    return min(
        candidates,
        key=lambda other: (other.model != variant.model, len(differing([variant.settings, other.settings]))),
    )
