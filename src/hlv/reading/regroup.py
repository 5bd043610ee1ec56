"""New groups for a data set that has been read, built-in or not."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hlv.core.votes import UNKNOWN, Corpus
from hlv.reading.votes.given_groups import groups_from, names_columns

__all__ = ["names_columns", "regroup"]


def regroup(corpus: Corpus, groups: Mapping[str, Any] | str) -> Corpus:
    """The same items and votes, with these groups in place of their own."""
    parts = {**corpus.splits, "withheld": corpus.withheld, "unvoted": corpus.unvoted}
    present = {name: part for name, part in parts.items() if part is not None}
    ids = [id_ for part in present.values() for id_ in part.ids]
    texts = ["\n".join(row) for part in present.values() for row in part.texts.rows()]
    found = groups_from(groups, ids, texts).sort_index(axis=1)
    ends = np.cumsum([len(part.ids) for part in present.values()])
    membership = np.split(found.astype("Int8").fillna(UNKNOWN).to_numpy(np.int8), ends[:-1])
    new: dict[str, Any] = {
        name: replace(part, membership=own)
        for (name, part), own in zip(present.items(), membership, strict=True)
    }
    return replace(
        corpus,
        splits={name: new[name] for name in corpus.splits},
        withheld=new.get("withheld"),
        unvoted=new.get("unvoted"),
        groups=tuple(column.removeprefix("group:") for column in found),
        group_rule=None,
    )
