"""Sets of texts that are about the same thing. No vote and no prediction has a say in them."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from hlv.analysis.words import Words

_DIMENSIONS = 64
_CLUSTER_COUNTS = (5, 10, 20, 40)
_SMALLEST_MEAN_CLUSTER = 15  # items
_NEIGHBOURHOODS, _NEIGHBOURHOODS_IF_MANY = 500, 100  # each in these sizes:
_NEIGHBOURHOOD_SHARES = (0.025, 0.05, 0.1)  # of all items
_MOST_TO_FIT = 5000  # items; the rest join the nearest centre


def word_vectors(words: Words) -> np.ndarray:
    """Latent semantic analysis, [N, D]. Texts are close if their words tend to occur together."""
    dimensions = min(_DIMENSIONS, *words.present.shape)
    if not dimensions:
        return np.zeros((words.present.shape[0], 1))
    left, scales, _ = randomized_svd(words.tf_idf(), dimensions, n_iter=3, random_state=0)
    return left * scales


def topics_of(vectors: np.ndarray) -> csr_array:
    """From [N, D] to [T, N] of 0 or 1: clusters of several sizes, and overlapping neighbourhoods.

    A subject that the clusters happen to cut in two is still covered by one of the neighbourhoods.
    """
    points = _directions(vectors)
    sample = points[np.random.default_rng(0).permutation(len(points))[:_MOST_TO_FIT]]
    topics = [*_clusters(points, sample), *_neighbourhoods(points, sample)]
    starts = np.cumsum([0, *map(len, topics)])
    members = np.concatenate(topics).astype(np.int32)
    return csr_array((np.ones(len(members), np.float32), members, starts), shape=(len(topics), len(points)))


def _clusters(points: np.ndarray, sample: np.ndarray) -> Iterator[np.ndarray]:
    for count in _CLUSTER_COUNTS:
        if count * _SMALLEST_MEAN_CLUSTER > len(points):
            return
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of repeated texts
            centres = normalize(KMeans(count, n_init=1, random_state=0).fit(sample).cluster_centers_)
        nearest = (points @ centres.T).argmax(axis=1)
        yield from (np.flatnonzero(nearest == cluster) for cluster in range(count))


def _neighbourhoods(points: np.ndarray, sample: np.ndarray) -> Iterator[np.ndarray]:
    """The texts around the centre of a random text's nearest neighbours."""

    def nearest(among: np.ndarray, centre: np.ndarray, share: float) -> np.ndarray:
        size = max(round(share * len(among)), 1)
        return np.sort(np.argpartition(-(among @ centre), size - 1)[:size])

    for start in sample[: _NEIGHBOURHOODS if len(points) <= _MOST_TO_FIT else _NEIGHBOURHOODS_IF_MANY]:
        centre = sample[nearest(sample, start, _NEIGHBOURHOOD_SHARES[0])].mean(axis=0)
        yield from (nearest(points, centre, share) for share in _NEIGHBOURHOOD_SHARES)


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Centred, cut to their main dimensions, and of length 1."""
    centred = normalize(vectors.astype(np.float32))
    centred -= centred.mean(axis=0)
    if min(centred.shape) > _DIMENSIONS:
        left, scales, _ = randomized_svd(centred, _DIMENSIONS, n_iter=3, random_state=0)
        centred = left * scales
    return normalize(centred)
