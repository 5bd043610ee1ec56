"""Which words occur in which texts, and which words set some texts apart from the others."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from scipy.sparse import csr_array
from scipy.stats import hypergeom

from hlv.analysis.significance import ALPHA

# These scripts put no spaces between words, so each pair of neighbouring characters counts as a word.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
# A word starts with a letter or digit: the invisible marks and joiners in emoji count as \w too.
_WORD = regex.compile(r"[\p{L}\p{N}]\w*(?:'\w+)?|\p{Extended_Pictographic}")
_ESCAPED_LINE_BREAK = "\\n"  # some exports write it out, and its `n` would join the next word
_TELLING_RATIO = 2  # a typical word is at least this many times as common inside as elsewhere


def words_of(text: str) -> set[str]:
    """In lower case. An emoji is a word, and punctuation is not."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace(_ESCAPED_LINE_BREAK, " ")
    pairs = {run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(max(len(run) - 1, 1))}
    return pairs.union(_WORD.findall(_UNSPACED.sub(" ", text)))


@dataclass(frozen=True, eq=False)
class Words:
    """The words that occur in at least two of N texts."""

    names: np.ndarray  # [W], sorted
    present: csr_array  # [N, W] of 0 or 1

    @classmethod
    def of(cls, items: Iterable[Sequence[str]]) -> "Words":
        """From each item's text fields."""
        codes: dict[str, int] = {}
        columns, starts = [], [0]
        for fields in items:
            columns += [codes.setdefault(word, len(codes)) for word in words_of(" ".join(fields))]
            starts.append(len(columns))
        ones = np.ones(len(columns), np.float32)
        present = csr_array((ones, np.array(columns, np.int32), starts), shape=(len(starts) - 1, len(codes)))
        names = np.array(list(codes), object)
        kept = np.flatnonzero(present.sum(axis=0) > 1)
        kept = kept[names[kept].argsort()]
        return cls(names[kept], present[:, kept].sorted_indices())

    @cached_property
    def text_counts(self) -> np.ndarray:
        """How many texts have each word, [W]."""
        return self.present.sum(axis=0).astype(np.int64)

    def tf_idf(self) -> csr_array:
        """[N, W]: rare words weigh more, and each text with a word has length 1."""
        rarity = 1 + np.log(self.present.shape[0] / self.text_counts)
        weighted = self.present * rarity
        lengths = np.sqrt((weighted**2).sum(axis=1))
        return csr_array(weighted / np.maximum(lengths, 1)[:, None])

    def typical_of(self, inside: np.ndarray, most: int, significant: bool = False) -> np.ndarray:
        """The words, as positions, that best tell the texts marked in `inside`, [N], from the rest.

        With `significant`, only those that are commoner inside by Fisher's test, corrected for all words.
        """
        size, total = int(inside.sum()), len(inside)
        within = self.present[np.flatnonzero(inside)].sum(axis=0).astype(np.int64)
        share = within / size
        share_elsewhere = (self.text_counts - within + 0.5) / (total - size + 1)
        # A word must be both common inside and rare elsewhere, so that neither "the" nor a typo comes first.
        telling = share * np.log(np.maximum(share / share_elsewhere / _TELLING_RATIO, 1))
        best = np.argsort(-telling, kind="stable")[: min(most, np.count_nonzero(telling))]
        if significant:
            p = hypergeom.sf(within[best] - 1, total, self.text_counts[best], size)
            best = best[p < ALPHA / max(len(self.names), 1)]
        return best
