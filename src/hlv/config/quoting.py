"""Settings as people type them, to what Hydra's grammar takes, so that the shell's quoting is enough."""

import json
import re
from functools import lru_cache
from os.path import lexists
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

_SETTING = re.compile(r"([+~]*[A-Za-z_][\w.@/-]*)=(.+)", re.DOTALL)
_PATH = re.compile(r"out|.*(path|_file|_weights)|model\.name|data\.groups")
_RANGE = re.compile(r"(choice|range|interval|tag|glob|sort|shuffle|int|float|str|bool)\(")
_CODE = re.compile(r"(?<![\w.])\d+\.\d+0(?![\w.])")  # as a number, the class 1.10 would become 1.1
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""

# The grammar cannot quote a mapping's keys, so such a mapping travels as JSON in hexadecimal.
OmegaConf.register_new_resolver("mapping", lambda code: json.loads(bytes.fromhex(code[1:])), replace=True)


def word(key: str, text: str | Path) -> str:
    """KEY=VALUE, with a value that is this very text."""
    return f"{key}={_literal(str(text))}"


def stated(key: str, value: Any) -> str:
    """KEY=VALUE, for any value that YAML can hold."""
    return f"{key}={_written(value)}"


def for_hydra(typed: str) -> str:
    """The argument itself if Hydra reads it as it was meant, and otherwise quoted."""
    if not (found := _SETTING.fullmatch(typed)):
        return typed
    key, value = found.groups()
    parsed = _parse(typed)
    if parsed and not parsed.is_sweep_override() and parsed.value() == value:
        return typed
    if re.fullmatch(_QUOTED, value) and parsed:
        return typed
    if _PATH.fullmatch(key) and value != "null":
        is_folder = key == "out" and "${" not in value
        if is_folder or lexists(value) or lexists(value.rpartition(":")[0]):  # FILE:SHEET
            return word(key, value)
    has_code = re.fullmatch(r"data\.(classes|label_map)|fairness\.flag", key) and _CODE.search(value)
    if (parsed and not has_code) or _RANGE.match(value):
        return typed
    try:
        values, rest = _entries(value + "\0", "\0")
    except ValueError:
        return word(key, value)
    return word(key, value) if rest else f"{key}={','.join(map(_written, values))}"


@lru_cache(maxsize=1024)  # Hydra's parser is slow, and every job of a command repeats the same words
def _parse(typed: str) -> Override | None:
    try:
        return OverridesParser.create().parse_overrides([typed])[0]
    except HydraException:
        return None


def _literal(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return f"${{mapping:x{json.dumps(value).encode().hex()}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    return _literal(value) if isinstance(value, str) else json.dumps(value)


def _entries(text: str, end: str) -> tuple[list[Any], str]:
    """The comma-separated values before `end`, and the text after it. A mapping's are (key, value)."""
    entries: list[Any] = []
    while not text.startswith(end):
        if end == "}":
            key, text = _scalar(text, ":")
            value, text = _value(text[1:], end)
            entries.append((key, value))
        else:
            value, text = _value(text, end)
            entries.append(value)
        if not (text := text.lstrip()).startswith((",", end)):
            raise ValueError(text)
        text = text.removeprefix(",")
    return entries, text[1:]


def _value(text: str, end: str) -> tuple[Any, str]:
    if closing := {"[": "]", "{": "}"}.get((text := text.lstrip())[:1]):
        entries, rest = _entries(text[1:], closing)
        return dict(entries) if closing == "}" else entries, rest
    return _scalar(text, "," + end)


def _scalar(text: str, ends: str) -> tuple[Any, str]:
    stop = re.escape(ends)
    found = re.match(rf"\s*({_QUOTED}|(?:\[[^\[\],]*\]|[^{stop}])+?)\s*(?=[{stop}])", text)
    if not found:
        raise ValueError(text)
    parsed = None if _CODE.fullmatch(found[1]) else _parse(f"key={found[1]}")
    is_plain = parsed and not parsed.is_sweep_override() and not isinstance(parsed.value(), list | dict)
    return parsed.value() if parsed and is_plain else found[1], text[found.end() :]
