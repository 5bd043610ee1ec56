"""A ridge regression on one view, and its prediction for each training item as if it had never seen it.

One eigendecomposition gives those predictions for every penalty, so the best penalty costs next to nothing.
Shapes: N items, D features, J targets, and R eigenvectors, at most the smaller of N and D.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

PENALTIES = np.logspace(-1.5, 2.5, 13)
"""For features that are scaled to make the average item's vector of length 1."""
MOST_FOR_EIGENVECTORS = 1500
"""With more items than this, a sparse view is solved by iteration, whose cost grows only linearly."""
_INNER_FOLDS = 5
_TOLERANCE = 1e-3  # of that iteration
_NO_LENGTH = 1e-9  # keeps a prediction of all zeros from dividing by zero
_LEAST_EIGENVALUE = 1e-5  # of the largest; smaller ones are float32's rounding


@dataclass(frozen=True, eq=False)
class Rows:
    """What a regression must know of its N training items."""

    weight: np.ndarray  # [N], positive
    unit: np.ndarray  # [N] codes. Items with one code, such as a cluster's, are left out together
    judged: np.ndarray  # [N], true for the items whose predictions choose the penalty

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.weight[chosen], self.unit[chosen], self.judged[chosen])

    def mean(self, values: Any) -> np.ndarray:
        """The weighted mean of `values`, which has a row for each item."""
        return (self.weight / self.weight.sum()).astype(values.dtype) @ values

    def mean_of_others(self, values: np.ndarray) -> np.ndarray:
        """For each item, the mean of [N, J] over the items of all other units."""
        members = sparse.csr_array((self.weight, (self.unit, np.arange(len(self.unit)))))
        totals, weights = members @ values, members.sum(axis=1)
        return (totals.sum(axis=0) - totals[self.unit]) / (weights.sum() - weights[self.unit])[:, None]


@dataclass(frozen=True, eq=False)
class Head:
    """`features @ slopes + intercept` predicts how far an item's targets are from the mean item's."""

    slopes: np.ndarray  # [D, J]
    intercept: np.ndarray  # [J]
    held_out: np.ndarray  # [N, J], that prediction for each training item, made without its unit
    penalty: float


def fit_heads(features: Any, targets: Sequence[np.ndarray], rows: Rows) -> list[Head]:
    """A head for each matrix of targets, [N, J], with a penalty of its own.

    Dense features are standardised. Sparse ones are TF-IDF vectors, which have length 1 already.
    """
    if sparse.issparse(features):
        if len(rows.unit) > MOST_FOR_EIGENVECTORS:
            return _iterated_heads(features, targets, rows)
        return _exact_heads(features, np.ones(features.shape[1]), targets, rows)
    spread = features.std(axis=0, dtype=np.float64)
    varies = spread > 1e-5 * np.abs(features).max(axis=0)
    scale = np.divide(1, spread * np.sqrt(varies.sum()), out=np.zeros(len(spread)), where=varies)
    return _exact_heads(features, scale, targets, rows)


def _exact_heads(features: Any, scale: np.ndarray, targets: Sequence[np.ndarray], rows: Rows) -> list[Head]:
    """Fit by eigendecomposition, with each feature multiplied by its `scale`."""
    root = np.sqrt(rows.weight)[:, None]  # a weighted fit is a plain one on rows multiplied by this
    values, vectors = _spectrum(features, scale, rows)
    centred = [root * (target - rows.mean(target)) for target in targets]
    together = np.hstack(centred).astype(np.float32)
    along = vectors.T @ together  # each target's coordinates along the eigenvectors

    # The intercept is one more eigenvector, which no penalty shrinks.
    basis = np.hstack([vectors, root / np.linalg.norm(root)], dtype=np.float32)
    kept = np.vstack([values[:, None] / (values[:, None] + PENALTIES), np.ones(len(PENALTIES))])
    kept = kept.astype(np.float32).T  # [penalties, R + 1], the share of each eigenvector that a fit keeps
    residuals = np.stack([together - vectors @ (share[:-1, None] * along) for share in kept])
    _leave_units_out(residuals, basis, kept, rows.unit)

    heads, mean = [], rows.mean(features)
    for target, columns in zip(targets, _columns_of(targets), strict=True):
        wanted = root * (target - rows.mean_of_others(target))
        held_out = wanted - residuals[:, :, columns]  # [penalties, N, J]
        best = _best_aligned(held_out[:, rows.judged], wanted[rows.judged])
        dual = root * (vectors @ (along[:, columns] / (values + PENALTIES[best])[:, None]))  # [N, J]
        dual -= np.outer(rows.weight / rows.weight.sum(), dual.sum(axis=0))  # which centres the features
        slopes = scale[:, None] ** 2 * _times_transposed(features, mean, dual)
        heads.append(Head(slopes, -mean @ slopes, held_out[best] / root, float(PENALTIES[best])))
    return heads


def _best_aligned(predictions: np.ndarray, wanted: np.ndarray) -> int:
    """Which of these predictions is most correlated with what is wanted.

    The least squared error would also ask for the right scale, which the stack's weights set anyway.
    """
    lengths = np.sqrt(np.square(predictions).sum(axis=(1, 2)))
    return int(np.argmax((predictions * wanted).sum(axis=(1, 2)) / (lengths + _NO_LENGTH)))


def _times_transposed(features: Any, mean: np.ndarray, dual: np.ndarray) -> np.ndarray:
    """`features.T @ dual`. Dense features are centred first, or in float32 their mean drowns the rest."""
    return (features if sparse.issparse(features) else features - mean).T @ dual.astype(np.float32)


def _spectrum(features: Any, scale: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues [R] and eigenvectors [N, R] of the Gram matrix of the centred, scaled, weighted items."""
    root = np.sqrt(rows.weight).astype(np.float32)[:, None]
    is_tall = not sparse.issparse(features) and features.shape[0] > features.shape[1]
    if sparse.issparse(features):
        gram = (features @ features.T).toarray()
        with_mean = rows.mean(gram)
        gram = root * (gram - with_mean - with_mean[:, None] + rows.mean(with_mean)) * root.T
    else:
        scaled = (features - rows.mean(features)).astype(np.float32, copy=False)
        scaled *= scale.astype(np.float32)
        scaled *= root
        gram = scaled.T @ scaled if is_tall else scaled @ scaled.T
    values, vectors = np.linalg.eigh(gram)  # scipy's has threads of its own, which compete with numpy's
    real = values > _LEAST_EIGENVALUE * max(values[-1], 1)
    values, vectors = values[real], vectors[:, real]
    return values, scaled @ (vectors / np.sqrt(values)) if is_tall else vectors


def _leave_units_out(residuals: np.ndarray, basis: np.ndarray, kept: np.ndarray, unit: np.ndarray) -> None:
    """Turn each fit's residuals, [penalties, N, J], into those of fits that never saw the item's unit.

    With H the unit's block of the hat matrix, basis · kept · basisᵀ, they are (I - H)⁻¹ times its residuals.
    """
    for members in _units_by_size(unit):  # [units, size]
        size, own = members.shape[1], basis[members]  # own is [units, size, R + 1]
        if size == 1:
            residuals[:, members[:, 0]] /= 1 - (kept @ np.square(own[:, 0]).T)[:, :, None]
            continue
        for fit, share in zip(residuals, kept, strict=True):
            half = own * np.sqrt(share)
            if size <= basis.shape[1]:
                fit[members] = np.linalg.solve(np.eye(size) - half @ half.mT, fit[members])
            else:  # Woodbury's identity, so that a huge cluster needs no matrix of its size squared
                inner = np.eye(basis.shape[1]) - half.mT @ half
                fit[members] += half @ np.linalg.solve(inner, half.mT @ fit[members])


def _units_by_size(unit: np.ndarray) -> Iterator[np.ndarray]:
    """For each size that a unit has, the positions of the items of all such units, [units, size]."""
    order = unit.argsort(kind="stable")
    sizes = np.bincount(unit)[unit[order]]
    for size in np.unique(sizes):
        yield order[sizes == size].reshape(-1, size)


def _iterated_heads(features: Any, targets: Sequence[np.ndarray], rows: Rows) -> list[Head]:
    """A sample of the items chooses the penalty, and five folds of whole units give held-out predictions."""
    in_turn = np.random.default_rng(0).permutation(len(rows.unit))
    sample = in_turn[np.argsort(~rows.judged[in_turn], kind="stable")][:MOST_FOR_EIGENVECTORS]
    if len(np.unique(rows.unit[sample])) == 1:  # nothing would be left to learn from without that unit
        sample[0] = np.argmax(rows.unit != rows.unit[sample[0]])
    pilots = fit_heads(features[sample], [target[sample] for target in targets], rows.take(sample))

    fold = np.unique(rows.unit, return_inverse=True)[1] % _INNER_FOLDS
    weights = rows.weight[:, None] * (fold[:, None] != np.arange(_INNER_FOLDS + 1))  # the last fit sees all
    means = features.T @ (weights / weights.sum(axis=0)).astype(np.float32)  # [D, fits]
    heads = []
    for target, pilot in zip(targets, pilots, strict=True):
        slopes = _solve(features, means, target, weights, pilot.penalty)  # [D, fits, J]
        intercepts = -(means[:, :, None] * slopes).sum(axis=0)
        held_out = np.empty_like(target)
        for number in np.unique(fold):
            held_out[fold == number] = features[fold == number] @ slopes[:, number] + intercepts[number]
        heads.append(Head(slopes[:, -1], intercepts[-1], held_out, pilot.penalty))
    return heads


def _solve(
    features: Any, means: np.ndarray, target: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    """The slopes, [D, fits, J], of a regression for each column of `weights`, by conjugate gradients."""
    fits, outputs = weights.shape[1], target.shape[1]
    centred = target[:, None] - weights.T @ target / weights.sum(axis=0)[:, None]  # [N, fits, J]
    root = np.sqrt(weights).repeat(outputs, axis=1).astype(np.float32)  # [N, fits * J]
    wanted, means = root * centred.reshape(root.shape).astype(np.float32), means.repeat(outputs, axis=1)

    def slopes_of(dual: np.ndarray) -> np.ndarray:
        weighted = root * dual.reshape(root.shape)
        return features.T @ weighted - means * weighted.sum(axis=0)

    def times_gram(dual: np.ndarray) -> np.ndarray:
        slopes = slopes_of(dual)
        return (root * (features @ slopes - (means * slopes).sum(axis=0))).ravel() + penalty * dual

    system = LinearOperator((root.size, root.size), times_gram, dtype=np.float32)
    return slopes_of(cg(system, wanted.ravel(), rtol=_TOLERANCE)[0]).reshape(-1, fits, outputs)


def _columns_of(targets: Sequence[np.ndarray]) -> list[slice]:
    """Where each matrix of targets lies once they are side by side."""
    ends = np.cumsum([target.shape[1] for target in targets])
    return [slice(end - target.shape[1], end) for target, end in zip(targets, ends, strict=True)]
