"""What a linear model of TF-IDF features takes to fit, as measured on a Xeon at 2.6 GHz."""

from hlv.core.votes import Corpus

MOST_FEATURES = 100_000  # the commonest are kept, which bounds the model's size
MOST_WEIGHTS = 10_000_000  # features times classes
_SECONDS_A_CHARACTER = 4e-6
_BYTES_A_CHARACTER = 150
_BYTES_A_WEIGHT = 320  # the optimiser keeps about 40 numbers for each


def linear_cost(corpus: Corpus) -> tuple[float, float]:
    """The seconds of one fit on the training split, and its peak bytes."""
    characters = sum(len(" ".join(row).encode(errors="replace")) for row in corpus.train.texts.rows())
    classes = len(corpus.labels.classes)
    weights = min(MOST_FEATURES * classes, MOST_WEIGHTS)
    seconds = _SECONDS_A_CHARACTER * characters * (1 + classes / 2)
    return seconds, _BYTES_A_CHARACTER * characters + _BYTES_A_WEIGHT * weights
