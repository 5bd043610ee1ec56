"""People whom a model is asked about, and annotators who are kept out of its training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hlv.core.errors import InputError
from hlv.core.hashing import draws
from hlv.core.votes import Corpus, Split, Texts, Votes


@dataclass(frozen=True, eq=False)
class People:
    """What is known of the P people whose views are asked for. They need not be annotators of the model."""

    texts: Texts  # those that they have voted on
    votes: Votes  # `item` is a position in `texts`, and `annotator` a person's number, from 0 to P - 1
    traits: Sequence[Mapping[str, str]]  # [P]
    # From a person's number to a training annotator's. That person has the annotator's training votes, but
    # not their traits, which shows what the traits add.
    trained: Mapping[int, int]


def traits_of(corpus: Corpus, annotator: int) -> dict[str, str]:
    return {name: value for name, values in corpus.traits.items() if (value := values[annotator]) is not None}


def with_unseen(corpus: Corpus, share: float) -> Corpus:
    """The corpus with a random `share` of the annotators who have a test vote kept out of training."""
    if not corpus.annotators:
        raise InputError(
            f"data.unseen_annotators needs to know who gave each vote, and {corpus.name!r} has no annotator "
            "ids. Name their column with data.annotator, or leave the setting out."
        )
    test = corpus.splits["test"]
    tested = np.flatnonzero(np.isin(np.arange(len(corpus.annotators)), test.votes.annotator))
    count = round(share * len(tested))
    if not 0 < count < len(corpus.annotators):
        raise InputError(
            f"data.unseen_annotators={share:g} would hold out {count} of the {len(tested):,} annotators who "
            "have a test vote. It must hold out at least one, and leave one to learn from."
        )
    order = draws([corpus.annotators[one] for one in tested], test.tie_seed, "unseen").argsort()
    corpus = replace(corpus, unseen=tuple(sorted(tested[order[:count]].tolist())))
    # With folds there is no training split yet. Each fold withholds their votes from its own.
    return corpus if corpus.folds else withholding(corpus)


def withholding(corpus: Corpus) -> Corpus:
    """The corpus without the unseen annotators' votes in train and dev. Test keeps every vote.

    Their votes on training items move to `withheld`, from which a trained model is shown a few.
    """
    if not corpus.unseen:
        return corpus
    splits = dict(corpus.splits)
    for name in ("train", "dev"):
        if name in splits:
            splits[name] = _with_only(splits[name], ~np.isin(splits[name].votes.annotator, corpus.unseen))
            if not len(splits[name]):
                raise InputError(
                    f"data.unseen_annotators leaves the {name} split of {corpus.name!r} with no votes. "
                    "Lower it, or draw other annotators with data.seed."
                )
    withheld = _with_only(corpus.train, np.isin(corpus.train.votes.annotator, corpus.unseen))
    return replace(corpus, splits=splits, withheld=withheld)


def _with_only(split: Split, chosen: np.ndarray) -> Split:
    """The split with only the votes for which `chosen` is true, and only the items that still have one.

    A benchmark's published gold is dropped, since it was made from all the votes.
    """
    own = replace(split, votes=split.votes.take(chosen), published_gold=None, published_hard=None)
    return own.take(own.votes_per_item > 0)
