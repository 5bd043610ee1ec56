"""Labelling new texts from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlv.core.errors import as_user_error

if TYPE_CHECKING:
    import pandas as pd


class LoadedModel:
    """A run's model in memory, as `hlv.load` returns it. Several threads may share one.

    Attributes:
        classes: The names of the classes, in the order of the predictions' columns.
    """

    def __init__(self, run: Path | str) -> None:
        from hlv.jobs.predict import load_whole

        with as_user_error():
            self._run, self._predictor = load_whole(run)
        self._folder = self._run.folder.resolve()
        self.classes = list(self._run.labels.classes)

    def predict(
        self,
        texts: Sequence[str] | Sequence[tuple[str, ...]] | pd.DataFrame | Path | str,
        *,
        annotator: str | None = None,
        jury: str | Mapping[str, float] | None = None,
        text: str | Sequence[str] | None = None,
        id: str | None = None,
        policy: Path | str | Mapping[str, Any] | None = None,
        votes: pd.DataFrame | Path | str | None = None,
        traits: str | Mapping[str, object] | None = None,
    ) -> pd.DataFrame:
        """Label texts. The arguments and the result are those of `hlv.predict`, less its `run`."""
        from hlv.jobs.predict import label_with

        view: dict[str, Any] = {"annotator": annotator, "jury": jury, "votes": votes, "traits": traits}
        with as_user_error():
            return label_with(self._run, self._predictor, texts, text=text, id=id, policy=policy, **view)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process, such as a pool's worker, loads the model from its run folder."""
        return LoadedModel, (self._folder,)

    def __repr__(self) -> str:
        return f"hlv.load({str(self._folder)!r})"


def load(run: Path | str) -> LoadedModel:
    """Load a run's model once, to label texts many times. All the members of an ensemble stay in memory.

    Args:
        run: A run folder.

    Returns:
        A model with `classes`, and with `predict(texts, ...)`, which gives what `hlv.predict` gives.

    Example:
        >>> model = hlv.load(run)
        >>> table = model.predict(["My landlord kept the deposit."])
        >>> round(float(table[model.classes].sum(axis=1)[0]), 6)
        1.0
    """
    return LoadedModel(run)


def predict(
    run: Path | str | LoadedModel,
    texts: Sequence[str] | Sequence[tuple[str, ...]] | pd.DataFrame | Path | str,
    *,
    annotator: str | None = None,
    jury: str | Mapping[str, float] | None = None,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    policy: Path | str | Mapping[str, Any] | None = None,
    votes: pd.DataFrame | Path | str | None = None,
    traits: str | Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Label texts with a run's model, as `hlv predict` does. To call a model many times, use `hlv.load`.

    Args:
        run: A run folder, or what `hlv.load` returned.
        texts: A list of texts, or of tuples for a model of several fields; or a DataFrame, `Dataset` or file.
        annotator: Give this annotator's view. It needs a model of annotators, such as `multitask`.
        jury: Give the view of groups of annotators, with these weights: `{"target": 3, "control": 1}`.
        text: The table's column of texts, or one for each field. By default, as in training.
        id: The table's column of ids.
        policy: What `hlv.decide` returned, or its file. It adds a `decision` column.
        votes: Give the view of a new person, from some of their votes: a table of `text` and `label`.
            It needs `method=annotator_history`.
        traits: That person's traits, such as `{"gender": "woman"}`.

    Returns:
        A row for each text: `id`, `text`, and a column of probabilities for each class.

    Example:
        >>> table = hlv.predict(run, ["My landlord kept the deposit.", "The boiler is broken."])
        >>> len(table), list(table.columns[:2])
        (2, ['id', 'text'])
    """
    from hlv.jobs.predict import label

    view: dict[str, Any] = {"annotator": annotator, "jury": jury, "votes": votes, "traits": traits}
    if isinstance(run, LoadedModel):
        return run.predict(texts, text=text, id=id, policy=policy, **view)
    with as_user_error():
        return label(run, texts, text=text, id=id, policy=policy, **view)
