"""The `model.*` settings."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from hlv.core.errors import InputError

FOUR_BITS = 0.516
"""The bytes of a quantised weight: four bits, and its share of a byte that scales 64 of them."""


@dataclass(frozen=True, kw_only=True)
class Lora:
    rank: PositiveInt
    alpha: PositiveFloat
    dropout: Annotated[float, Field(ge=0, lt=1)]
    targets: str | tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    name: Annotated[str, Field(min_length=1)]
    freeze: bool
    pooling: Literal["mean", "first", "last", "views"]
    max_tokens: Annotated[int, Field(ge=8)]
    normalise: Literal["arabert"] | None
    lora: Lora | None
    base_dtype: Literal["float32", "bfloat16"]
    gradient_checkpointing: bool
    micro_batch_tokens: PositiveInt
    fast: bool
    # Older models lack these keys.
    quantize: Literal["4bit"] | None = None
    long: Literal["head", "tail", "ends", "windows"] = "head"
    prompt: str = ""
    own_layers: bool = False

    def __post_init__(self) -> None:
        if self.pooling == "views" and not self.freeze:
            raise InputError("model.pooling=views is for a frozen encoder. Add model.freeze=true.")
        if self.quantize and self.tunes_all:
            raise InputError(
                "model.quantize=4bit fixes the weights, so they cannot be fine-tuned. Train adapters on "
                f"them, as model=olmo model.name={self.name} does, or set model.freeze=true."
            )
        if self.quantize and not find_spec("bitsandbytes"):
            raise InputError(
                "model.quantize=4bit needs the `quantize` extra. "
                "In hlv's folder, run: pip install '.[quantize]'"
            )

    @property
    def tunes_all(self) -> bool:
        return not self.freeze and self.lora is None
