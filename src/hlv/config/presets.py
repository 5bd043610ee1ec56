"""The YAML presets as Hydra sees them: where they are, their resolvers, and Hydra's errors in plain words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import hydra
import yaml
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hlv.config.hydra_state import own_hydra
from hlv.core.errors import InputError, suggest
from hlv.models.presets import ROOT as ROOT
from hlv.models.published import published_setting
from hlv.runs.identity import flatten

_EXTRAS = {"joblib": "joblib", "submitit_slurm": "slurm", "submitit_local": "slurm"}
OmegaConf.register_new_resolver("published", published_setting, replace=True)
OmegaConf.register_new_resolver("hlv_root", lambda: ROOT.as_posix(), replace=True)


def suggested(key: str, *, _root_: DictConfig) -> Any:
    """The model's suggestion for a setting, which depends on whether it is frozen."""
    return OmegaConf.select(_root_, f"model.suggested.{'frozen' if _root_.model.freeze else 'tuned'}.{key}")


OmegaConf.register_new_resolver("suggested", suggested, replace=True)


@contextmanager
def hydra_errors(overrides: Sequence[str]) -> Iterator[None]:
    """Hydra's and OmegaConf's complaints about the settings, in the user's terms."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise InputError(_explain(error, overrides)) from error


def _explain(error: Exception, overrides: Sequence[str]) -> str:
    text = str(error).strip()
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        if group == "hydra/launcher" and (extra := _EXTRAS.get(choice)):
            return f"That launcher needs hlv's {extra} extra: pip install '.[{extra}]'"
        hub = " For a hub name or a folder, use model.name=NAME." if group == "model" else ""
        known = [option for option in error.options if not option.startswith("_")]
        return f"Unknown {group} {choice!r}. {suggest(choice, known)}{hub} Your own YAML needs --config-dir."
    if isinstance(error, OverrideParseException):
        _, equals, value = error.override.partition("=")
        if not equals:
            return f"{error.override!r} is not a setting. Write KEY=VALUE, with no spaces around the `=`."
        if re.match(r"(choice|range|interval|tag|int|float)\(", value):
            return f"Cannot read the range {error.override!r}: {text.splitlines()[0]}"
        return f"Cannot read {error.override!r}. Write KEY=VALUE, KEY=[A,B] or KEY={{A:1,B:2}}."
    if "model.lora." in text and not any(word.startswith("model=olmo") for word in overrides):
        return (
            "This model has no LoRA. To use it, choose model=olmo, with model.name and model.pooling to suit."
        )
    if found := re.match(r"Could not override '([^']+)'", text):
        return f"Unknown setting {found[1]!r}. {_suggest_setting(found[1], overrides)}"
    if found := re.match(r"Ambiguous value for argument '([^']+)'", text):
        return (
            f"{found[1]} gives several values. For a job each, add -m to `hlv train`. "
            "For a list, write KEY=[a,b]. For text with a comma, write \"KEY='a,b'\"."
        )
    if found := re.search(r"Missing mandatory value: (\S+)", text):
        return f"The setting {found[1]} is needed. Add {found[1]}=VALUE."
    return "The settings cannot be read: " + " ".join(line.strip() for line in text.splitlines()[:3])


def _suggest_setting(name: str, overrides: Sequence[str]) -> str:
    """The settings that exist beside `name`, under the first of the user's choices that lacks it."""
    section = name.rpartition(".")[0]
    group = section.partition(".")[0]
    conf = ROOT / "conf"
    chosen = [word.partition("=")[2] for word in overrides if word.startswith(f"{group}=")]
    for choice in [f"{group}={option}" for option in chosen[-1].split(",")] if chosen else [""]:
        with suppress(HydraException), own_hydra(conf):
            plain: Any = OmegaConf.to_container(hydra.compose("train", choice.split(), group == "hydra"))
            flat = flatten(plain)
            if name not in flat:
                beside = [key for key in flat if key.rpartition(".")[0] == section and "_target_" not in key]
                beside += [] if section else [folder.name for folder in conf.iterdir() if folder.is_dir()]
                lacks = f"{choice} does not have it. " if choice else ""
                return lacks + suggest(name, beside or [key for key in flat if "suggested" not in key])
    return "`hlv train --help` lists the settings."
