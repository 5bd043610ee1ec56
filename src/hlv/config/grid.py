"""Taking apart the KEY=VALUE words of a multirun: the grid of jobs, and the ranges that a sweep searches."""

from collections.abc import Sequence
from itertools import product

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from hlv.config.presets import hydra_errors
from hlv.core.errors import InputError

# These say what is compared or how it is scored, so a search over them would compare unlike things.
_NOT_SEARCHED = (
    *("seed", "data", "folds", "objective", "fairness"),
    *("out", "logger", "trainer", "overwrite", "checkpoint_minutes"),
)
_GROUPS = ("method", "model", "experiment", "sweeps", "launcher")


def divide(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command's arguments that make the grid of studies, and those that are ranges to search.

    A plain list, `a,b`, always belongs to the grid: each method must get the whole budget.
    """
    grid, ranges = [], {}
    for argument, override in zip(arguments, parse(arguments), strict=True):
        sweep = override.value()
        is_range = override.is_sweep_override() and not getattr(sweep, "simple_form", False)
        if is_range and is_searchable(override.key_or_group):
            ranges[override.key_or_group] = argument.partition("=")[2]
        else:
            grid.append(argument)
    return grid, ranges


def combinations(words: Sequence[str]) -> list[list[str]]:
    """The words of each job: every combination of the comma-separated values. A key's last word counts."""
    choices: dict[str, list[str]] = {}
    for override in parse(words):
        key = override.get_key_element()
        if override.is_interval_sweep():
            raise InputError(
                f"{override.input_line} is a range to search. "
                "Add sweeps=lr_batch, or hydra.sweeper.n_trials=N."
            )
        if not override.is_sweep_override():
            choices[key] = [str(override.input_line)]
        elif override.is_hydra_override():
            raise InputError(
                f"{override.input_line} gives several values, and Hydra's own settings take one."
            )
        else:
            choices[key] = [f"{key}={value}" for value in override.sweep_string_iterator()]
    return [list(job) for job in product(*choices.values())]


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def is_searchable(key: str) -> bool:
    return key not in _GROUPS and key.partition(".")[0] not in _NOT_SEARCHED


def parse(words: Sequence[str]) -> list[Override]:
    with hydra_errors(words):
        return OverridesParser.create().parse_overrides(list(words))
