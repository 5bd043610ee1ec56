"""The values that settings may have, and what is wrong with others in plain words."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from hlv.core.errors import InputError, suggest

Config = dict[str, Any]

_STRICT = pydantic.ConfigDict(
    extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, arbitrary_types_allowed=True
)


class _Section(pydantic.BaseModel):
    model_config = _STRICT


class _Optimizer(_Section):
    head_lr_factor: PositiveFloat
    weight_decay: NonNegativeFloat
    warmup: Annotated[float, Field(ge=0, le=1)]
    schedule: Literal["linear", "constant"]
    clip: PositiveFloat | None


def _class_names(given: Any) -> Any:
    """One class needs no list, and `true` is a class's name."""
    names = [given] if isinstance(given, str | int | float) else given
    return (
        [str(n).lower() if isinstance(n, bool) else n for n in names]
        if isinstance(names, list | tuple)
        else names
    )


class FairnessSettings(_Section):
    group_p: float
    class_p: float
    group_weights: dict[str, float] | None
    class_weights: dict[str, float] | None
    flag: Annotated[list[str] | None, BeforeValidator(_class_names)] = None


class _Report(_Section):
    judge: str | None = None
    scores: list[str] | None = None


class Settings(_Section):
    data: Config
    method: Config
    model: Config
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    folds: Annotated[int, Field(ge=2)] | None = None
    fold_settings: list[Config] | None = None
    lr: PositiveFloat
    batch_size: PositiveInt
    epochs: PositiveInt
    objective: str
    keep_epoch: Literal["best", "last"]
    patience: NonNegativeInt | None
    calibrate: bool
    reweigh: Annotated[float, Field(ge=0, le=2)] = 0.0
    fairness_penalty: NonNegativeFloat
    optimizer: _Optimizer
    fairness: FairnessSettings
    report: _Report = _Report()
    out: str
    overwrite: bool
    checkpoint_minutes: NonNegativeFloat | None = None
    trainer: Config
    logger: Config


def validated(target: Any, given: Config, prefix: str = "") -> pydantic.BaseModel:
    """Against one of the models here, or against a dataclass's fields."""
    model = target if issubclass(target, pydantic.BaseModel) else _schema(target)
    with _named_errors(given, prefix, list(model.model_fields)):
        return model.model_validate(given)


@cache
def _schema(target: type) -> type[pydantic.BaseModel]:
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(target, eval_str=True).parameters.items()
    }
    return pydantic.create_model(target.__name__, __config__=_STRICT, **fields)


@contextmanager
def _named_errors(given: Mapping[str, Any], prefix: str, known: list[str]) -> Iterator[None]:
    try:
        yield
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        path: list[str] = []
        value: Any = given
        # A location also holds the names of a union's members, which are not settings.
        for part in problem["loc"]:
            if isinstance(value, Mapping) and (part in value or problem["type"] == "missing"):
                path.append(str(part))
                value = value.get(str(part), value.get(part))
        name = prefix + ".".join(path)
        if problem["type"] == "extra_forbidden":
            advice = suggest(name, [prefix + key for key in known])
            raise InputError(f"Unknown setting {name!r}. {advice}") from None
        if problem["type"] == "missing":
            raise InputError(f"The setting {name} is needed. Add {name}=VALUE.") from None
        rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise InputError(f"{name}={value!r} is not allowed: {rule}.") from None
