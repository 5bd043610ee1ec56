"""The view of a person who was not in training, from a few of their votes and their traits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.console import note
from hlv.core.errors import InputError
from hlv.core.people import People
from hlv.core.traits import traits_of_newcomer
from hlv.core.votes import Texts, Votes
from hlv.models.predictor import Predictor
from hlv.reading.labelled import read_own_votes


def newcomer(
    predictor: Predictor,
    votes: Path | str | pd.DataFrame | None,
    traits: str | Mapping[str, object] | None,
    text: Sequence[str] | None,
) -> People:
    """One person, from the user's `votes` and `traits`. `text` names the text columns of `votes`."""
    if not predictor.model.takes_people:
        raise InputError(
            "This model cannot use a new person's votes or traits. Train with method=annotator_history."
        )
    labels = predictor.labels
    texts, choices = Texts(*([] for _ in range(predictor.fields))), np.zeros((0, labels.shape[0]), np.int64)
    if votes is not None:
        source = Path(votes) if isinstance(votes, Path | str) else pd.DataFrame(votes)
        texts, choices = read_own_votes(source, labels, predictor.fields, text)
    own = Votes(np.arange(len(texts)), np.zeros(len(texts), np.int64), choices, np.ones(len(texts), np.int64))
    given = _pairs(traits) if isinstance(traits, str) else traits or {}
    if not hasattr(given, "items"):
        raise InputError("`traits` takes a mapping, as in {'age': 34}, or text, as in 'age=34'.")
    return People(texts, own, [traits_of_newcomer(predictor.traits, given)], {})


def view_of(person: People, predictor: Predictor, texts: Texts) -> np.ndarray:
    """The person's probabilities for each text and class.

    A second person, who differs only in having no traits, shows whether the traits matter.
    """
    votes, (traits,) = person.votes, person.traits
    twice = votes.take(np.arange(len(votes)).repeat(2))
    both = People(person.texts, replace(twice, annotator=np.arange(len(twice)) % 2), [traits, {}], {})
    who, item = np.divmod(np.arange(2 * len(texts)), len(texts))
    view, without = np.split(predictor.predict_people(texts, item, who, both), 2)
    known = []
    if len(votes):
        known.append("1 vote" if len(votes) == 1 else f"{len(votes):,} votes")
    known += [f"{trait}={value}" for trait, value in traits.items()]
    note(
        f"This is the view of a person with {', '.join(known)}."
        if known
        else "Nothing is known of this person, so this is the crowd's view."
    )
    if traits and np.allclose(view, without, rtol=0, atol=1e-6):
        note("These traits change nothing: in training, they did not help to predict a person's votes.")
    return view


def _pairs(traits: str) -> dict[str, str]:
    """A value may hold a comma, so only one that comes before another `KEY=` parts two traits."""
    pairs = [part.partition("=") for part in re.split(r",(?=[^,=]*=)", traits.strip(", "))]
    given = {name.strip().casefold(): value for name, equals, value in pairs if equals}
    if len(given) < len(pairs):
        raise InputError(f"Cannot read the traits {traits!r}. Give each once, as in gender=woman,age=34.")
    return given
