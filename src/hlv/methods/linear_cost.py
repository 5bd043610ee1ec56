"""What the linear models take to fit, as measured on a Xeon at 2.6 GHz."""

from hlv.core.votes import Corpus

MOST_FEATURES = 100_000  # the commonest are kept, which bounds the model's size
_MOST_WEIGHTS = 10_000_000  # features times classes
_SECONDS_A_CHARACTER = 4e-6
_BYTES_A_CHARACTER = 150
_BYTES_A_WEIGHT = 320  # the optimiser keeps about 40 numbers for each

_VIEWS_A_PART = 3  # what one pass of an encoder gives
_SECONDS_A_VIEW, _SECONDS_A_VECTOR = 0.04, 3e-5
_STACK_SECONDS_A_CHARACTER = 1.5e-6  # for each class
_BYTES_AN_ITEM = 30_000  # the vectors of one pass of a base-sized encoder, and the copies that a fit makes


def most_features(corpus: Corpus) -> int:
    """How many n-grams a model of this data may keep."""
    return min(MOST_FEATURES, _MOST_WEIGHTS // len(corpus.labels.classes))


def linear_cost(corpus: Corpus) -> tuple[float, float]:
    """The seconds of one fit on the training split, and its peak bytes."""
    characters, classes = _characters(corpus), len(corpus.labels.classes)
    weights = most_features(corpus) * classes
    seconds = _SECONDS_A_CHARACTER * characters * (1 + classes / 2)
    return seconds, _BYTES_A_CHARACTER * characters + _BYTES_A_WEIGHT * weights


def stack_cost(corpus: Corpus, encoders: int) -> tuple[float, float]:
    """The seconds and peak bytes of one fit of a stack with that many encoders, not counting the encoding."""
    items, classes = len(corpus.train), len(corpus.labels.classes)
    parts, characters = 1, _characters(corpus)
    if corpus.field_count > 1:  # each field is also read by itself
        parts, characters = 1 + corpus.field_count, 2 * characters
    dense = _VIEWS_A_PART * parts * encoders * (_SECONDS_A_VIEW + _SECONDS_A_VECTOR * items)
    seconds = dense + _STACK_SECONDS_A_CHARACTER * characters * (1 + classes)
    weights = most_features(corpus) * classes
    ngram_bytes = _BYTES_A_CHARACTER * _characters(corpus) + _BYTES_A_WEIGHT * weights
    return seconds, max(ngram_bytes, _BYTES_AN_ITEM * items if encoders else 0)


def _characters(corpus: Corpus) -> int:
    return sum(len(" ".join(row).encode(errors="replace")) for row in corpus.train.texts.rows())
