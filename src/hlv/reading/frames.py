"""Tables in memory: a DataFrame, or a Hugging Face `Dataset` in its place."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

ATTRS = "hlv"
"""The key of `DataFrame.attrs` under which a frame says what its cells cannot. Parquet files keep it."""


def as_dataframe(source: Any) -> Any:
    """A Hugging Face `Dataset` or `DatasetDict` as a DataFrame. Anything else is returned as it is.

    A `ClassLabel` column gets its classes' names, and a `DatasetDict`'s keys become the column `split`.
    Both are known by their attributes, so hlv does not depend on the `datasets` package.
    """
    if _is_dataset(source):
        return _converted(source)
    if not (isinstance(source, Mapping) and source and all(map(_is_dataset, source.values()))):
        return source
    frames = {str(name): _converted(part) for name, part in source.items()}
    if len(frames) == 1:  # `load_dataset` calls a lone file "train"
        return next(iter(frames.values()))
    return pd.concat([frame.assign(split=name) for name, frame in frames.items()], ignore_index=True)


def _is_dataset(source: Any) -> bool:
    return (
        not isinstance(source, pd.DataFrame) and hasattr(source, "features") and hasattr(source, "to_pandas")
    )


def _converted(dataset: Any) -> pd.DataFrame:
    frame, classes = dataset.to_pandas(), dict[str, list[str]]()
    for column, feature in (dataset.features or {}).items():
        if found := _class_names(feature, column):
            classes |= found
            cells = [_named(cell, feature) for cell in frame[column]]
            frame[column] = pd.Series(cells, frame.index, object)
    frame.attrs[ATTRS] = {"class_names": classes}
    return frame


def _class_names(feature: Any, column: str) -> dict[str, list[str]]:
    """The classes of each `ClassLabel` in a feature, under the dotted name of its column."""
    if isinstance(feature, Mapping):
        inner = (_class_names(one, f"{column}.{name}") for name, one in feature.items())
        return {name: classes for found in inner for name, classes in found.items()}
    if (entry := _entry_of(feature)) is not None:
        return _class_names(entry, column)
    return {column: list(feature.names)} if hasattr(feature, "names") else {}


def _entry_of(feature: Any) -> Any:
    """The feature of a list's entries, or None if this feature is no list."""
    return feature[0] if isinstance(feature, list) else getattr(feature, "feature", None)


def _named(cell: Any, feature: Any) -> Any:
    """The cell with names for its class numbers. -1 stands for no label."""
    entry = _entry_of(feature)
    if isinstance(cell, Mapping):
        fields = feature if isinstance(feature, Mapping) else {name: [entry[name]] for name in cell}
        return {name: _named(value, fields[name]) for name, value in cell.items()}
    if entry is not None and cell is not None:
        return [_named(value, entry) for value in cell]
    if not hasattr(feature, "names"):
        return cell
    return None if pd.isna(cell) or cell < 0 else feature.names[int(cell)]
