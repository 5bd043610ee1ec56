"""The views of the training items, one at a time, so that memory never holds them all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from hlv.core.votes import Texts
from hlv.methods.stack.encoders import reads_each_field
from hlv.models.stack_scores import LENGTHS, MACHINE, NGRAMS, lengths, part_of
from hlv.models.terms import character_runs

if TYPE_CHECKING:
    from hlv.models.views import Viewer


@dataclass(frozen=True, eq=False)
class View:
    name: str  # SOURCE/PART, as the saved model knows it
    source: str  # what prediction needs in order to have this view, in a report's words
    features: Any  # [N, D], dense or sparse
    terms: tuple[list[str], np.ndarray] | None = None  # the vocabulary and IDF of a view of n-grams


def encoder_views(texts: Texts, viewers: Mapping[str, Viewer]) -> Iterator[View]:
    for key, viewer in viewers.items():
        names = viewer.names(len(texts.fields) if reads_each_field(viewer.spec.name) else 1)
        for _, of_one_pass in groupby(names, key=lambda name: name.partition(".")[0]):
            for name, vectors in viewer.views(texts, list(of_one_pass)).items():
                yield View(f"{key}/{name}", viewer.spec.name, vectors)


def surface_views(texts: Texts, most_terms: int) -> Iterator[View]:
    """The character n-grams of all the fields together and of each, and the fields' lengths."""
    rows, fields = texts.rows(), len(texts.fields)
    parts = ["all"] if fields == 1 else ["all", *(f"field{number + 1}" for number in range(fields))]
    for part in parts:
        features, vocabulary, idf = character_tf_idf(part_of(rows, part), most_terms)
        if vocabulary:
            yield View(f"{NGRAMS}/{part}", "character n-grams", features, (vocabulary, idf))
    yield View(f"{LENGTHS}/all", "the texts' lengths", lengths(rows))


def machine_views(texts: Texts) -> Iterator[View]:
    for name, answers in texts.machines.items():
        yield View(f"{MACHINE}/{name}", f"the machine {name}", answers.astype(np.float64))


def character_tf_idf(texts: list[str], most_terms: int) -> tuple[Any, list[str], np.ndarray]:
    """The texts' vectors [N, W], the W commonest runs of characters, and their inverse document frequencies.

    This is what scikit-learn's vectoriser gives. Splitting each distinct word only once is quicker.
    """
    word_counts, words = _counted([text.lower().split() for text in texts])
    run_counts, runs = _counted(map(character_runs, words))
    totals = word_counts.sum(axis=0) @ run_counts
    commonest = np.sort(np.argsort(-totals, kind="stable")[:most_terms])
    vectors = sparse.csr_array(word_counts @ run_counts[:, commonest])
    idf = 1 + np.log((1 + len(texts)) / (1 + np.bincount(vectors.indices, minlength=len(commonest))))
    vectors.data = (1 + np.log(vectors.data)) * idf.astype(np.float32)[vectors.indices]
    norms = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data /= norms.repeat(np.diff(vectors.indptr))
    return vectors, [runs[place] for place in commonest], idf


def _counted(rows: Any) -> tuple[Any, list[str]]:
    """How often each row of strings holds each distinct string, as a sparse matrix, and those strings."""
    places: dict[str, int] = {}
    columns: list[int] = []
    ends = [0]
    for row in rows:
        columns += [places.setdefault(string, len(places)) for string in row]
        ends.append(len(columns))
    parts = np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(ends, np.int32)
    counts = sparse.csr_array(parts, shape=(len(ends) - 1, len(places)))
    counts.sum_duplicates()
    return counts, list(places)
