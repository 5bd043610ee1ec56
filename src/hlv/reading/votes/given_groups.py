"""Groups of items from lists of keywords, or from a file. They need only the items' ids and texts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from hlv.core.errors import InputError, listing
from hlv.reading.cells import as_column, as_text, matching, tidy
from hlv.reading.columns import ID, TEXT, read_ids, usual
from hlv.reading.files import decode, read_bytes, read_table
from hlv.reading.nested import unnest
from hlv.reading.options import TableOptions, is_file_name
from hlv.reading.remarks import warn
from hlv.reading.tables import shown
from hlv.reading.votes.groups import read_groups
from hlv.reading.votes.roles import ColumnRoles

_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # scripts without spaces between words


def names_columns(groups: Any) -> bool:
    """Whether `data.groups` names columns of the votes' table, and not keywords or a file."""
    return not isinstance(groups, Mapping) and not is_file_name(groups)


def groups_from(groups: Any, ids: list[str], texts: list[str]) -> pd.DataFrame:
    """A row for each item, and a column `group:<name>` of true, false or unknown for each group."""
    if not isinstance(groups, Mapping):
        path = Path(groups)
        if (groups := _keywords_in(path)) is None:
            return _from_table(path, ids)
    if not any(texts):
        raise InputError("data.groups gives keywords, and the data has no texts. Name a column or a file.")
    column = pd.Series(as_column(texts))
    found = {f"group:{name}": matching(column, _pattern(name, words)) for name, words in groups.items()}
    if empty := [name.removeprefix("group:") for name, inside in found.items() if not inside.any()]:
        warn(f"No text has a keyword of the group {listing(empty)}. A keyword is a whole word, or ends in *.")
    return pd.DataFrame(found, dtype="boolean")


def _pattern(group: str, keywords: Any) -> str:
    """Whole words or phrases, in any letter case. `*` stands for any letters."""
    words = [tidy(as_text(word)) for word in (keywords if isinstance(keywords, list) else [keywords])]
    if not words or not all(word.strip("*") for word in words):
        raise InputError(f"data.groups: the group {group!r} needs a list of keywords, none of them blank.")
    patterns = []
    for word in words:
        body = r"\s+".join(re.escape(part).replace(r"\*", r"[\pL\pM\pN]*") for part in word.split())
        patterns.append(body if _UNSPACED.search(word) else rf"(^|[^\pL\pM\pN]){body}($|[^\pL\pM\pN])")
    return "(?i)" + "|".join(patterns)


def _keywords_in(path: Path) -> dict[str, Any] | None:
    """A YAML or JSON file's mapping from each group to its keywords. None if the file is a table."""
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        return None
    try:
        content = yaml.load(decode(read_bytes(path), path), yaml.BaseLoader)  # `no` is a word like any other
    except yaml.YAMLError as error:
        raise InputError(f"Cannot read the groups in {path}: {error}") from None
    is_mapping = isinstance(content, dict) and not usual(list(content), ID)
    if is_mapping and not any(isinstance(words, dict) for words in content.values()):
        return content
    if path.suffix.lower() != ".json":
        raise InputError(f"{path} must give each group its keywords, as in `women: [woman, she]`.")
    return None


def _from_table(path: Path, ids: list[str]) -> pd.DataFrame:
    table, known = unnest(read_table(path)), set(ids)
    candidates = usual(table.columns, ID) or table.columns
    id_column = max(
        candidates, key=lambda column: read_ids(table, column)[lambda own: own.isin(known)].nunique()
    )
    item, listed = pd.factorize(read_ids(table, id_column))
    columns = [
        column for column in table.columns if column != id_column and not usual([column], (*TEXT, *ID))
    ]
    if not columns or not known & set(listed):
        raise InputError(
            f"{table.name} ({shown(table.columns)}) needs a column of the items' ids, and one or more of "
            "groups. `hlv.load_votes` gives the ids."
        )
    if missing := len(known - set(listed)):
        warn(f"{table.name} lacks {missing:,} × item, whose groups are unknown.")
    found, _ = read_groups(table, ColumnRoles(text=[], label=[], id=[], groups=columns), TableOptions(), item)
    return pd.DataFrame(found, listed).reindex(ids).reset_index(drop=True)
