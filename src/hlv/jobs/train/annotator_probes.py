"""Asking a trained model about each test vote again, with more or less known of its annotator."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from hlv.core.annotator_probes import SHOWN, TRAINED, AnnotatorProbes
from hlv.core.hashing import draws
from hlv.core.people import People, traits_of
from hlv.core.predictions import VotePredictions
from hlv.core.votes import ANONYMOUS, Corpus
from hlv.models.predictor import Predictor


def probe_annotators(predictor: Predictor, corpus: Corpus, crowd: np.ndarray) -> AnnotatorProbes | None:
    """A model that takes no new people gives the unseen `crowd`, its prediction for each test item."""
    test, takes = corpus.splits["test"], predictor.model.takes_people
    has_traits = takes and any(value is not None for values in corpus.traits.values() for value in values)
    cases = [*product(corpus.unseen, SHOWN if takes else (0,), (False, True) if has_traits else (False,))]
    if has_traits:
        trained = np.intersect1d(corpus.train.votes.annotator, test.votes.annotator)
        cases += [(annotator, TRAINED, False) for annotator in trained[trained != ANONYMOUS]]
    cast = pd.Series(test.votes.annotator).groupby(test.votes.annotator).indices
    if not (cases := [case for case in cases if case[0] in cast]):
        return None
    vote = np.concatenate([cast[annotator] for annotator, _, _ in cases])
    person = np.repeat(np.arange(len(cases)), [len(cast[annotator]) for annotator, _, _ in cases])
    people = people_of(corpus, cases)
    item = test.votes.item[vote]
    pred = predictor.predict_people(test.texts, item, person, people) if takes else crowd[item]
    repeated = replace(corpus, splits={"test": replace(test, votes=test.votes.take(vote))}, traits={})
    _, shown, with_traits = (np.array(column)[person] for column in zip(*cases, strict=True))
    known = np.bincount(people.votes.annotator, minlength=len(cases))[person]
    frame = VotePredictions.of(repeated, "test", pred).to_frame()
    frame = frame.assign(shown=shown, known=known, with_traits=with_traits)
    return AnnotatorProbes(frame.iloc[vote.argsort(kind="stable")])


def people_of(corpus: Corpus, cases: list[tuple[int, int, bool]]) -> People:
    """A person for each annotator, number of votes shown, and use of traits. More votes add to the fewer."""
    earlier = corpus.withheld or corpus.train.take(np.zeros(len(corpus.train), bool))
    votes = earlier.votes
    names = (
        f"{corpus.annotators[a]}/{earlier.ids[i]}" for a, i in zip(votes.annotator, votes.item, strict=True)
    )
    order = draws(names, earlier.tie_seed, "shown").argsort()
    each = [order[votes.annotator[order] == annotator][: max(shown, 0)] for annotator, shown, _ in cases]
    chosen = votes.take(np.concatenate(each))
    items, item = np.unique(chosen.item, return_inverse=True)
    return People(
        earlier.texts.take(items.tolist()),
        replace(chosen, item=item, annotator=np.repeat(np.arange(len(cases)), [len(own) for own in each])),
        [traits_of(corpus, annotator) if with_traits else {} for annotator, _, with_traits in cases],
        {person: annotator for person, (annotator, shown, _) in enumerate(cases) if shown == TRAINED},
    )
