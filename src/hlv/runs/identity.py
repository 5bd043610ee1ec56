"""What makes two runs the same run, and where it is kept. Ids never change from release to release."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hlv.core.hashing import digest
from hlv.core.votes import Corpus

NOT_OF_THE_VARIANT = (
    *("seed", "out", "logger", "overwrite", "data"),  # the data's hash stands in for its settings
    *("trainer.accelerator", "trainer.devices", "model.micro_batch_tokens", "model.gradient_checkpointing"),
    *("trainer.num_nodes", "checkpoint_minutes"),
    *("fairness.flag", "report"),  # only reports use these
)
"""Settings and sections that say where and how a job runs, as opposed to what it computes."""

ADDED_SETTINGS: dict[str, Any] = {
    "folds": None,
    "fold_settings": None,
    "reweigh": 0,
    "model.quantize": None,
    "model.long": "head",
    "model.prompt": "",
    "model.own_layers": False,
}
"""Each setting that format 1 lacked, with the value at which a job computes what it did without it.

At that value it stays out of the id, so that older runs and studies are still found.
"""


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted names."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def variant_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that make a variant, by dotted name. Runs of one variant differ only in seed."""
    return {
        key: value
        for key, value in flatten(config).items()
        if not {key, key.partition(".")[0]} & set(NOT_OF_THE_VARIANT) and not key.endswith("_target_")
        if key not in ADDED_SETTINGS or value != ADDED_SETTINGS[key]
    }


def variant_id(config: Mapping[str, Any], data_hash: str) -> str:
    return digest([variant_settings(config), data_hash], 8)


def model_label(config: Mapping[str, Any]) -> str | None:
    """A short name for the encoder, or None for a run without one."""
    model = config.get("model")
    return Path(model["name"]).name + ("-frozen" if model["freeze"] else "") if model else None


def run_folder(config: Mapping[str, Any], corpus: Corpus) -> Path:
    """`<out>/<data>/<method>-<model>-<variant id>/seed-<seed>`."""
    parts = [config["method"]["name"], model_label(config), variant_id(config, corpus.hash)]
    variant = "-".join(part for part in parts if part)
    return Path(config["out"]).expanduser() / slug(corpus.name) / slug(variant) / f"seed-{config['seed']}"


def slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name).strip(".")[-120:] or "_"
