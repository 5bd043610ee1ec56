"""The settings that describe a table of votes, and how messages write them."""

import re
import shlex
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from hlv.core.hashing import hide_emails

Layout = Literal["long", "wide", "counts"]
Names = str | list[str] | None
OFF = "none"
"""In place of a column's name: there is no such column, so don't look for one."""
TABLE_SUFFIX = re.compile(r"(?i)\.(csv|tsv|tab|xls[xmb]?|ods|jsonl?|ndjson|parquet|pq)(\.(gz|bz2|xz|zst))?$")
_PLAIN = re.compile(r"(?ai)(?!(true|false|null|inf|nan)$)[a-z_][\w.*?/:-]*")


@dataclass(kw_only=True, eq=False)
class TableOptions:
    """conf/data/_table.yaml explains each. None leaves it to be detected."""

    __pydantic_config__ = ConfigDict(coerce_numbers_to_str=True)

    text: Names = None
    label: Names = None
    annotator: str | None = None
    id: Names = None
    split: str | None = None
    groups: Names | dict[str, str | list[str]] = None
    group_share: Annotated[float, Field(gt=0, le=1)] | None = None
    annotator_groups: Names = None
    layout: Layout | None = None
    multilabel: bool | None = None
    classes: list[str | bool] | None = None
    label_map: dict[str | bool, str | bool | list[str] | None] | None = None
    ordered: bool | None = None
    total: str | int | None = None
    cluster: str | None = None
    dev_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    item_file: str | None = None
    annotator_file: str | None = None
    machines: Names = None
    machine_file: str | None = None
    encoding: str | None = None


def is_file_name(value: Any) -> bool:
    """Whether a setting's value is the path of a table, or of a YAML file."""
    return isinstance(value, str) and bool(TABLE_SUFFIX.search(value) or value.endswith((".yaml", ".yml")))


def as_list(names: Any) -> list[str]:
    return [] if names in (None, OFF) else [names] if isinstance(names, str) else list(names or [])


def setting(name: str, value: Any) -> str:
    """`data.<name>=<value>`, ready to paste into a shell."""

    def written(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f"{written(key)}:{written(inner)}" for key, inner in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(written, value)) + "]"
        if not isinstance(value, str):
            return "null" if value is None else str(value).lower()
        text = hide_emails(value) if name == "label" else value  # a pseudonym finds its annotator's column
        if _PLAIN.fullmatch(text) and (name != "label_map" or text.isidentifier()):
            return text
        return '"' + re.sub(r'(\\*)("|\Z)', lambda m: 2 * m[1] + m[2].replace('"', '\\"'), text) + '"'

    is_one = isinstance(value, list) and len(value) == 1
    return shlex.quote(f"data.{name}={written(value[0] if is_one else value)}")
