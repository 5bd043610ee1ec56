"""Linear scores of a text's TF-IDF vector, as scikit-learn makes it. An export has a copy, so NumPy only."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

SHORTEST_RUN, LONGEST_RUN = 2, 5  # in characters
_REMEMBERED_WORDS = 2**17


def character_runs(word: str) -> list[str]:
    """With a space at each end of the word, so that a run can mark its start or its end."""
    padded = f" {word} "
    lengths = range(SHORTEST_RUN, LONGEST_RUN + 1)
    return [padded[start : start + length] for length in lengths for start in range(len(padded) - length + 1)]


class Terms:
    """A vocabulary of W words, or with `characters` of runs of characters within words."""

    def __init__(self, vocabulary: Sequence[str], idf: np.ndarray, characters: bool = True) -> None:
        self.vocabulary, self.idf, self.characters = vocabulary, idf, characters
        self._places = {term: place for place, term in enumerate(vocabulary)}
        self._places_of = lru_cache(_REMEMBERED_WORDS)(self._look_up)

    def scores(self, texts: Iterable[str], weight: np.ndarray) -> np.ndarray:
        """Each text's vector times `weight`, which is [W, K]."""
        return np.array([self._score(text.lower(), weight) for text in texts]).reshape(-1, weight.shape[1])

    def _score(self, text: str, weight: np.ndarray) -> np.ndarray:
        words = text.split() if self.characters else re.findall(r"\b\w\w+\b", text)
        places = np.concatenate([np.zeros(0, int), *map(self._places_of, words)])
        places, counts = np.unique(places, return_counts=True)
        values = self.idf[places] * (1 + np.log(counts) if self.characters else counts)
        return values @ weight[places] / (np.sqrt(values @ values) or 1)

    def _look_up(self, word: str) -> np.ndarray:
        terms = character_runs(word) if self.characters else [word]
        return np.array([self._places[term] for term in terms if term in self._places], int)
