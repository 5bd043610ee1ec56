"""Do the voted items look like a random sample of all the items? Corrected shares rest on that."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, rel_entr

from hlv.analysis.machines.shares import variance_of_mean

PLAINLY = 0.001
"""The chance, at most, that a random sample is taken for one that is not."""


@dataclass(frozen=True)
class Imbalance:
    """The feature on which the voted items differ most surely from the rest."""

    feature: str
    voted: float  # its mean on each side
    unvoted: float
    p: float  # after Bonferroni's correction for the number of features


def find_imbalance(
    features: Mapping[str, np.ndarray], is_voted: np.ndarray, clusters: np.ndarray | None = None
) -> Imbalance | None:
    """None unless the sample is plainly not random.

    A feature has a value from 0 to 1 for each item, [N], such as a machine's probability of a class or
    membership of a group. `clusters`, [N], are given where whole clusters may have been sampled.
    """
    if is_voted.all() or not is_voted.any():
        return None
    varying = {name: values.astype(float) for name, values in features.items() if values.std() > 1e-9}
    p_values = {name: _p_value(values, is_voted, clusters) for name, values in varying.items()}
    if not p_values:
        return None
    name = min(p_values, key=p_values.__getitem__)
    if (p := p_values[name] * len(p_values)) >= PLAINLY:
        return None
    return Imbalance(name, float(varying[name][is_voted].mean()), float(varying[name][~is_voted].mean()), p)


def _p_value(values: np.ndarray, is_voted: np.ndarray, clusters: np.ndarray | None) -> float:
    """A quasi-binomial likelihood-ratio test of the two means, which unlike a t-test suits a rare class."""
    overall, deviance = values.mean(), 0.0
    for side in (values[is_voted], values[~is_voted]):
        mean = np.clip(side.mean(), 0, 1)
        deviance += 2 * len(side) * (rel_entr(mean, overall) + rel_entr(1 - mean, 1 - overall))
    dispersion = len(values) * variance_of_mean(values[:, None], clusters)[0] / (overall * (1 - overall))
    return float(chdtrc(1, max(deviance, 0) / max(dispersion, 1e-12)))
