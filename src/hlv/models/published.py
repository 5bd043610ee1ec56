"""How a sentence-transformers model's authors turn a text into a vector, read from its files. No torch."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from hlv.core.console import warn
from hlv.models import presets
from hlv.models.spec import ModelSpec

_POOLINGS = {  # sentence-transformers' older and newer names for those that hlv has
    **{"cls_token": "first", "mean_tokens": "mean"},
    **{"cls": "first", "mean": "mean", "lasttoken": "last"},
}
_NO_LIMIT = 10**6  # a tokenizer without a length limit states a number above this


@dataclass(frozen=True)
class Published:
    """Empty for a model that is not from sentence-transformers."""

    settings: dict[str, Any] = field(default_factory=dict)  # the `model.*` values that give its vectors
    layers: tuple[tuple[str, str], ...] = ()  # after the pooling: "Dense" or "Normalize", and its folder
    unsupported: tuple[str, ...] = ()  # what it does that hlv cannot


def published_setting(key: str, default: Any, name: Any) -> Any:
    """The default of `model.<key>` for the model `name`: its own value if it has one, else `default`.

    A model that a preset names is used as the preset says, so that choosing one needs no network.
    """
    if not isinstance(name, str) or not name or name in presets.hub_names():
        return default
    is_folder = Path(name).expanduser().is_dir()
    return (_if_readable(name) if is_folder else _asked_once(name)).settings.get(key, default)


def warn_of_differences(spec: ModelSpec, name: str, revision: str) -> None:
    """Say why hlv's vectors will not be those of sentence-transformers. Cut texts are counted elsewhere."""
    if name in presets.hub_names() or spec.pooling == "views":
        return
    own = read_published(name, revision)
    if own.unsupported:
        warn(f"In sentence-transformers, {spec.name} {' and '.join(own.unsupported)}. hlv does not do that.")
    compared = ["pooling", "prompt"]
    if "Dense" in dict(own.layers):
        compared.append("own_layers")
    differing = [key for key in compared if key in own.settings and own.settings[key] != getattr(spec, key)]
    if differing:
        values = ", ".join(f"model.{key} is {json.dumps(own.settings[key])}" for key in differing)
        warn(f"These settings give other vectors than sentence-transformers, for which {values}.")


def _if_readable(name: str) -> Published:
    try:
        return read_published(name)
    except Exception:  # loading the model meets the same fault, and explains it
        return Published()


_asked_once = cache(_if_readable)


def read_published(name: str, revision: str | None = None, fetch: bool = False) -> Published:
    """For a model that is downloaded already, the hub is asked for missing files only with `fetch`."""
    from hlv.models import hub  # slow to import, and presets do without it

    def read(file: str) -> Any:
        path = hub.optional_file(name, file, revision, fetch)
        return json.loads(path.read_bytes()) if path else {}

    modules = [(module["type"].rpartition(".")[2], module["path"]) for module in read("modules.json")]
    if "Pooling" not in dict(modules):
        return Published()
    pooling = read(f"{dict(modules)['Pooling']}/config.json")
    transformer, library = read("sentence_bert_config.json"), read("config_sentence_transformers.json")
    layers = tuple((kind, folder) for kind, folder in modules if kind in ("Dense", "Normalize"))
    prompt = (library.get("prompts") or {}).get(library.get("default_prompt_name")) or ""
    settings: dict[str, Any] = {"prompt": prompt, "own_layers": bool(layers)}

    length = transformer.get("max_seq_length") or read("tokenizer_config.json").get("model_max_length")
    if length and length < _NO_LIMIT:
        settings["max_tokens"] = length
    known = ("Transformer", "Pooling", "Dense", "Normalize", "Dropout")
    unsupported = [f"has a {kind} module" for kind, _ in modules if kind not in known]
    modes = _pooling_modes(pooling)
    if len(modes) == 1 and modes[0] in _POOLINGS:
        settings["pooling"] = _POOLINGS[modes[0]]
    else:
        unsupported.append(f"pools by {' and '.join(modes)}")
    if unsupported:  # its layers would get vectors of another kind or width
        settings["own_layers"] = False
    if prompt and not pooling.get("include_prompt", True):
        unsupported.append("leaves its prompt out of the pooling")
    if transformer.get("do_lower_case"):
        unsupported.append("puts texts in lower case first")
    return Published(settings, layers, tuple(unsupported))


def _pooling_modes(config: dict[str, Any]) -> list[str]:
    if stated := config.get("pooling_mode"):
        return [stated] if isinstance(stated, str) else list(stated)
    prefix = "pooling_mode_"
    return [key.removeprefix(prefix) for key, chosen in config.items() if key.startswith(prefix) and chosen]
