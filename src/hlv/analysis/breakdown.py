"""Views across a study's rows: by annotator group, by temperature, and the Pareto front."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hlv.analysis.results import Row
from hlv.core.traits import values_of
from hlv.scores.individual import scores_by

TEMPERATURE = "method.temperature"


def annotator_groups(row: Row) -> pd.DataFrame | None:
    """A variant's scores on each group of annotators, as means over seeds. None if a run has no traits."""
    each = [tested.items.by_vote for tested in row.variant.runs]
    tables = [
        pd.concat(
            {trait: scores_by(votes, values).loc[values_of(values)] for trait, values in votes.traits.items()}
        )
        for votes in each
        if votes and votes.traits
    ]
    if not tables or len(tables) < len(each) or tables[0].empty:
        return None
    return pd.concat(tables).groupby(level=[0, 1], sort=False).mean()


def temperature_series(rows: Sequence[Row]) -> list[list[Row]]:
    """Each set of two or more rows that differ in temperature alone, from cold to hot."""
    series: dict[str, list[Row]] = {}
    for row in rows:
        settings = dict(row.variant.settings)
        if isinstance(settings.pop(TEMPERATURE, None), int | float):
            series.setdefault(repr(sorted(settings.items())), []).append(row)
    several = (members for members in series.values() if len(members) > 1)
    return [sorted(members, key=lambda row: row.variant.settings[TEMPERATURE]) for members in several]


def pareto_front(rows: Sequence[Row], metrics: Sequence[str]) -> list[Row]:
    """The rows that no other matches on every one of these higher-is-better means and beats on one."""
    points = np.array([[row.scores[metric].mean for metric in metrics] for row in rows])
    return [
        row
        for row, point in zip(rows, points, strict=True)
        if not np.any((points >= point).all(axis=1) & (points > point).any(axis=1))
    ]
