"""What the linear models take to fit, as measured on a Xeon at 2.6 GHz."""

from hlv.core.votes import Corpus

MOST_FEATURES = 100_000  # the commonest are kept, which bounds the model's size
MOST_WEIGHTS = 10_000_000  # features times classes
_SECONDS_A_CHARACTER = 4e-6
_BYTES_A_CHARACTER = 150
_BYTES_A_WEIGHT = 320  # the optimiser keeps about 40 numbers for each

_VIEWS_A_PART = 3  # what one pass of an encoder gives
_SECONDS_A_VIEW, _SECONDS_A_VECTOR = 0.04, 3e-5
_STACK_SECONDS_A_CHARACTER = 1.5e-6  # for each class
_BYTES_AN_ITEM = 30_000  # the vectors of one pass of a base-sized encoder, and the copies that a fit makes


def linear_cost(corpus: Corpus) -> tuple[float, float]:
    """The seconds of one fit on the training split, and its peak bytes."""
    characters, classes = _characters(corpus), len(corpus.labels.classes)
    weights = min(MOST_FEATURES * classes, MOST_WEIGHTS)
    seconds = _SECONDS_A_CHARACTER * characters * (1 + classes / 2)
    return seconds, _BYTES_A_CHARACTER * characters + _BYTES_A_WEIGHT * weights


def stack_cost(corpus: Corpus, encoders: int) -> tuple[float, float]:
    """The same for a stack with that many encoders, whose vectors are made already."""
    items, classes = len(corpus.train), len(corpus.labels.classes)
    parts = 1 if corpus.field_count == 1 else 1 + corpus.field_count
    characters = _characters(corpus) * min(parts, 2)  # each field is read by itself too
    dense = _VIEWS_A_PART * parts * encoders * (_SECONDS_A_VIEW + _SECONDS_A_VECTOR * items)
    seconds = dense + _STACK_SECONDS_A_CHARACTER * characters * (1 + classes)
    weights = min(MOST_FEATURES * classes, MOST_WEIGHTS)
    ngram_bytes = _BYTES_A_CHARACTER * _characters(corpus) + _BYTES_A_WEIGHT * weights
    return seconds, max(ngram_bytes, _BYTES_AN_ITEM * items * bool(encoders))


def _characters(corpus: Corpus) -> int:
    return sum(len(" ".join(row).encode(errors="replace")) for row in corpus.train.texts.rows())
