"""What a study searches, in the range syntax of Hydra's own Optuna sweeper."""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, Override, QuotedString, RangeSweep
from omegaconf import DictConfig, OmegaConf
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from hlv.config import settings
from hlv.config.grid import is_searchable, parse
from hlv.core.errors import InputError

Space = dict[str, BaseDistribution]


def parse_space(params: Mapping[str, Any]) -> Space:
    space: Space = {}
    for override in parse([f"{key}={value}" for key, value in params.items()]):
        key = override.key_or_group
        if not is_searchable(key):
            raise InputError(f"{key} cannot be searched. List its values on the command line, as {key}=a,b")
        try:
            space[key] = _distribution(override)
        except ValueError as error:
            raise InputError(f"{override.input_line} is not a range that can be searched: {error}") from error
    return space


def _distribution(override: Override) -> BaseDistribution:
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        whole = isinstance(sweep.start, int) and isinstance(sweep.end, int)
        kind: Any = IntDistribution if whole else FloatDistribution
        return kind(sweep.start, sweep.end, log="log" in sweep.tags)
    if isinstance(sweep, RangeSweep) and not sweep.shuffle:
        whole = all(isinstance(value, int) for value in (sweep.start, sweep.stop, sweep.step))
        kind = IntDistribution if whole else FloatDistribution
        return kind(sweep.start, sweep.stop, step=sweep.step)
    choices: Any = override.sweep_iterator() if override.is_sweep_override() else [sweep]
    return CategoricalDistribution([c.text if isinstance(c, QuotedString) else c for c in choices])


def suited(distribution: BaseDistribution, current: Any) -> BaseDistribution:
    """Hydra reads `interval(4,32)` as real numbers, which a whole-number setting cannot take."""
    if isinstance(distribution, FloatDistribution) and distribution.step is None and type(current) is int:
        return IntDistribution(math.ceil(distribution.low), int(distribution.high), log=distribution.log)
    return distribution


def allows(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    return (
        value is not None
        and distribution.step in (None, 1)
        and distribution.low <= value <= distribution.high
    )


def extremes(distribution: Any) -> list[Any]:
    """The values to check before any trial runs."""
    return list(getattr(distribution, "choices", None) or (distribution.low, distribution.high))


def in_words(distribution: Any) -> str:
    """A range as a paper gives it."""
    if isinstance(distribution, CategoricalDistribution):
        return "{" + ", ".join(map(str, distribution.choices)) + "}"
    span = f"{distribution.low:g} to {distribution.high:g}"
    if distribution.log:
        return f"{span}, log scale"
    has_steps = distribution.step is not None and distribution.step != 1
    return f"{span}, in steps of {distribution.step:g}" if has_steps else span


def with_params(composed: DictConfig, params: Mapping[str, Any]) -> settings.Config:
    config = deepcopy(composed)
    for key, value in params.items():
        OmegaConf.update(config, key, value)
    return settings.resolve(config)


def as_overrides(params: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_spelled(value)}" for key, value in params.items()]


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_spelled(inner)}" for key, inner in value.items()) + "}"
    return "null" if value is None else repr(value)
