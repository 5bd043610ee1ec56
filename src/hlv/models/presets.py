"""The encoders of `conf/model`, for code that is given a preset's name and not Hydra's settings. No torch."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from hlv.models.spec import ModelSpec

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_presets" if (_PACKAGE / "_presets").is_dir() else _PACKAGE.parents[1]
"""The folder that holds `conf` and `sweeps`: inside an installed wheel, else the checkout."""


@cache
def _presets() -> dict[str, dict[str, Any]]:
    """Each YAML file's own settings, without those that it inherits."""
    return {path.stem: yaml.safe_load(path.read_bytes()) for path in (ROOT / "conf" / "model").glob("*.yaml")}


def hub_names() -> set[str]:
    return {preset["name"] for preset in _presets().values()}


def frozen_spec(name: str, max_tokens: int = 128, long: Any = "head") -> ModelSpec:
    """The settings of a frozen encoder that gives all its views. `name` is a preset, hub name or folder."""
    from hlv.models.published import published_setting  # which imports this module

    by_hub_name = {preset["name"]: preset for preset in _presets().values()}
    preset = _presets().get(name) or by_hub_name.get(name) or {"name": name}
    chosen = _presets()["_common"] | {"prompt": published_setting("prompt", "", preset["name"])} | preset
    inherited = ("name", "prompt", "normalise", "base_dtype", "micro_batch_tokens", "fast")
    return ModelSpec(
        **{key: chosen[key] for key in inherited},
        freeze=True,
        pooling="views",
        max_tokens=max_tokens,
        long=long,
        lora=None,
        gradient_checkpointing=False,
    )
