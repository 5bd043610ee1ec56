"""Test votes predicted again, with more or less known of the people who cast them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hlv.core.predictions import Predictions, VotePredictions

SHOWN = (0, 5, 20, 50)
"""How many of an unseen annotator's votes the model is shown, or all that they have if those are fewer."""
TRAINED = -1
"""In place of that number, for an annotator on whose votes the model was trained."""
_KEY = ["id", "annotator", "shown", "with_traits"]


@dataclass(frozen=True, eq=False)
class AnnotatorProbes:
    """`predictions/test_people.parquet`: the columns of `test_votes.parquet`, and three on what was known.

    `shown` is one of SHOWN or TRAINED; `known` is how many votes that came to; `with_traits` is a boolean.
    """

    frame: pd.DataFrame

    @classmethod
    def mean(cls, each: Sequence["AnnotatorProbes | None"]) -> "AnnotatorProbes | None":
        """Of several models' predictions, for what all of them were asked."""
        tables = [one.frame.set_index(_KEY) for one in each if one]
        if len(tables) < len(each):
            return None
        preds = [table.filter(regex="^pred:").reindex(tables[0].index) for table in tables]
        mean = sum(preds[1:], preds[0]) / len(preds)
        frame = tables[0].assign(**mean).dropna(subset=mean.columns).reset_index()
        return cls(frame) if len(frame) else None

    @property
    def unseen(self) -> np.ndarray:
        """The ids of the annotators who were kept out of training."""
        return self.frame["annotator"][self.frame["shown"] != TRAINED].unique().astype(object)

    @property
    def has_traits(self) -> bool:
        return bool(self.frame["with_traits"].any() or (self.frame["shown"] == TRAINED).any())

    def levels(self) -> dict[int, float]:
        """Each number shown, with the mean number that it came to for an unseen annotator."""
        people = self.frame[self.frame["shown"] != TRAINED].drop_duplicates(["shown", "annotator"])
        return {int(shown): float(known) for shown, known in people.groupby("shown")["known"].mean().items()}

    def votes(self, items: Predictions, shown: int, with_traits: bool = False) -> VotePredictions:
        """In the order of `items.by_vote`. Those on items that `items` lacks are left out."""
        frame = self.frame[(self.frame["shown"] == shown) & (self.frame["with_traits"] == with_traits)]
        frame = frame.assign(item=pd.Index(items.ids).get_indexer(frame["id"]))
        return VotePredictions.from_frame(frame[frame["item"] >= 0].sort_values("item", kind="stable"), items)
