"""HateXplain (Mathew et al. 2021, MIT): is this post hate speech, offensive or normal?"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from hlv.core.assemble import VoteTable, group_rule, named_by_enough
from hlv.core.console import note
from hlv.core.errors import InputError, listing
from hlv.core.files import data_dir
from hlv.core.labels import LabelSpace
from hlv.reading.sets.base import DataSet
from hlv.reading.sets.download import Source

POSTS, DIVISIONS = "dataset.json", "post_id_divisions.json"
SOURCE = Source(
    "hatexplain",
    "https://raw.githubusercontent.com/hate-alert/HateXplain/master/Data/",
    {POSTS: None, DIVISIONS: None},
)
LABELS = LabelSpace(("hatespeech", "normal", "offensive"))
_SPLITS = {"train": "train", "val": "dev", "test": "test"}


@dataclass(kw_only=True, eq=False)
class HateXplain(DataSet):
    group_share: Annotated[float, Field(gt=0, le=1)] | None

    def read(self) -> VoteTable:
        at_hand = self.path or (data_dir() / SOURCE.folder / POSTS).is_file()
        folder = (replace(SOURCE, files={POSTS: None}) if at_hand else SOURCE).locate(self.path)
        try:
            return self._table(folder)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder} does not hold HateXplain's files ({type(error).__name__}: {error}). "
                "For other layouts, use data=table."
            ) from error

    def _table(self, folder: Path) -> VoteTable:
        every = json.loads((folder / POSTS).read_bytes())
        split = _official_splits(folder)
        posts = {id_: post for id_, post in every.items() if not split or id_ in split}
        items = pd.DataFrame(
            {"id": list(posts), "text": [" ".join(post["post_tokens"]) for post in posts.values()]}
        )
        votes = [vote for post in posts.values() for vote in post["annotators"]]
        if not votes:
            listed = f" on the posts that {DIVISIONS} lists" if split else ""
            raise InputError(f"{folder / POSTS} has no votes{listed}. Copy HateXplain's files there again.")
        item = np.repeat(np.arange(len(posts)), [len(post["annotators"]) for post in posts.values()])
        for group in {target for vote in votes for target in vote["target"]} - {"None"}:
            names = np.array([group in vote["target"] for vote in votes])
            items[f"group:{group}"] = named_by_enough(item, np.arange(len(votes)), names, self.group_share)
        return VoteTable(
            LABELS,
            items.assign(split=items["id"].map(split)) if split else items,
            item,
            choice=np.array([[LABELS.classes.index(vote["label"])] for vote in votes]),
            annotator=pd.Series([str(vote["annotator_id"]) for vote in votes]),
            dropped={
                "post outside the official splits": len(every) - len(posts),
                f"post of the official splits that {POSTS} lacks": len(split.keys() - posts.keys()),
            },
            group_rule=group_rule(self.group_share),
        )


def _official_splits(folder: Path) -> dict[str, str]:
    """By post id, and empty without their file."""
    if not (file := folder / DIVISIONS).is_file():
        note(f"{folder} has no {DIVISIONS}, so the official splits are not used.")
        return {}
    split: dict[str, str] = {}
    for name, ids in json.loads(file.read_bytes()).items():
        if twice := [id_ for id_ in ids if id_ in split]:
            raise InputError(f"{file} puts {listing(twice)} in two splits. Keep each post in one.")
        split |= dict.fromkeys(ids, _SPLITS[name])
    if not split:
        raise InputError(f"{file} lists no post. Copy it again, or delete it to have the splits drawn.")
    return split
