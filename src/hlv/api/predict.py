"""Labelling new texts from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


def predict(
    run: Path | str,
    texts: Sequence[str] | Sequence[tuple[str, str]] | pd.DataFrame | Path | str,
    *,
    annotator: str | None = None,
    jury: str | Mapping[str, float] | None = None,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    policy: Path | str | Mapping[str, Any] | None = None,
    votes: pd.DataFrame | Path | str | None = None,
    traits: str | Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """A row for each text of a list, DataFrame or file: `id`, `text`, and each class's probability.

    `text` and `id` may name a table's columns. A `policy` from `decide` adds each text's `decision`.
    With a model of annotators, `annotator` gives one's view, and `jury` that of groups with these weights.
    With `annotator_history`, a new person's `votes` (`text` and `label`) and `traits` give their view.
    """
    from hlv.jobs.predict import label

    with as_user_error():
        whose: dict[str, Any] = {"annotator": annotator, "jury": jury, "votes": votes, "traits": traits}
        return label(run, texts, text=text, id=id, policy=policy, **whose)
