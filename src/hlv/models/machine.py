"""Machine annotators' answers, mapped to how people vote. It reads no text, and needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from hlv.core.errors import InputError, listing
from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts
from hlv.models.base import Model, Saved

_SOFTENING = (1.0, 1 / 3, 1 / 10)  # an LLM's probabilities are near 0 or 1, and their roots spread them out
_PENALTIES = np.logspace(-2, 5, 22)


@dataclass(frozen=True, eq=False)
class MachineModel(Model):
    """A ridge regression of the votes on the answers.

    For one machine's labels that is a table of how people voted when it gave each label, with a rare label's
    row drawn towards the average.
    """

    labels: LabelSpace
    names: tuple[str, ...]  # of the machines
    powers: tuple[float, ...]  # each probability is raised to these, to make the features
    weight: np.ndarray  # [D, K]
    bias: np.ndarray  # [K]
    floor: float  # the least probability: what was never seen can still happen

    kind = "machine"

    @property
    def machines(self) -> tuple[str, ...]:
        return self.names

    @property
    def reads_text(self) -> bool:
        return False

    @classmethod
    def fit(cls, labels: LabelSpace, machines: Sequence[str], texts: Texts, shares: np.ndarray) -> Self:
        """`shares`, [N, K], are each item's votes."""
        answers = _answers(texts, machines)
        powers = (1.0,) if np.isin(answers, (0, 1)).all() else _SOFTENING
        basis: np.ndarray = np.eye(len(labels.classes) + 1)
        if (
            labels.ordered
        ):  # with "at least this rating" as features, a rare rating borrows from its neighbours
            basis = np.hstack([basis, np.pad(np.tri(len(labels.classes)), ((0, 1), (0, 0)))])
        basis = np.kron(np.eye(len(machines) * len(powers)), basis)
        weight, bias = _ridge(_features(answers, powers) @ basis, shares)
        floor = 0.5 / (len(shares) + len(labels.classes))
        return cls(labels, tuple(machines), powers, basis @ weight, bias, floor)

    def predict(self, texts: Texts) -> np.ndarray:
        fitted = _features(_answers(texts, self.machines), self.powers) @ self.weight + self.bias
        shares = fitted.clip(self.floor, 1 - self.floor)
        return shares if self.labels.multilabel else shares / shares.sum(axis=1, keepdims=True)

    def save(self, folder: Path) -> dict[str, Any]:
        numbers = {"weight": self.weight.tolist(), "bias": self.bias.tolist(), "floor": self.floor}
        return {"machines": list(self.machines), "powers": list(self.powers), **numbers}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        stored = saved.description
        names, powers = tuple(stored["machines"]), tuple(stored["powers"])
        weight, bias = np.array(stored["weight"], float), np.array(stored["bias"], float)
        return cls(saved.labels, names, powers, weight, bias, stored["floor"])

    def export(self, folder: Path, temperature: float) -> dict[str, Any]:
        options = {"temperature": temperature, "multilabel": self.labels.multilabel}
        return {"kind": self.kind, **self.save(folder), **options}


def _answers(texts: Texts, machines: Sequence[str]) -> np.ndarray:
    """The machines' answers side by side, [N, machines × (K + 1)]."""
    if lacking := [name for name in machines if name not in texts.machines]:
        raise InputError(
            f"This model predicts from the answers of {listing(lacking)}, and not from text. "
            "Give it a file or DataFrame with a column of that name."
        )
    return np.hstack([texts.machines[name] for name in machines]).astype(np.float64)


def _features(answers: np.ndarray, powers: Sequence[float]) -> np.ndarray:
    return np.hstack([answers**power for power in powers])


def _ridge(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights [D, K] and intercepts [K], with the penalty that predicts left-out items best."""
    centred, wanted = features - features.mean(axis=0), targets - targets.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    real = variances > 1e-8
    variances, directions = variances[real], directions[:, real]
    rotated = centred @ directions
    moments, squares = rotated.T @ wanted, rotated**2

    def left_out_error(penalty: float) -> float:
        residuals = wanted - rotated @ (moments / (variances + penalty)[:, None])
        leverage = 1 / len(targets) + squares @ (1 / (variances + penalty))
        return float(((residuals**2).sum(axis=1) / np.maximum(1 - leverage, 1e-9) ** 2).sum())

    penalty = min(_PENALTIES, key=left_out_error)
    weight = directions @ (moments / (variances + penalty)[:, None])
    return weight, targets.mean(axis=0) - features.mean(axis=0) @ weight
