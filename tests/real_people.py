"""Trials of the report's claims on knowing who votes, with the simulated models of `real_votes`."""

from dataclasses import replace

import numpy as np
import pandas as pd
from real_votes import drawn
from scipy.special import softmax

from hlv.analysis.loading import Tested
from hlv.analysis.people import NEW_TRAITS, NEW_VOTES, PERSON, measure_gains
from hlv.analysis.studies import Variant
from hlv.core.annotator_probes import TRAINED, AnnotatorProbes

SCORE = "individual_brier"


def helps(items, probes=None):
    """By what is known."""
    variant = Variant("model", "model", None, {}, (Tested(None, items, probes),))
    return {gain.known: gain.helps for gain in measure_gains([variant])}


def probes_of(*cases):
    """From (votes, shown, with_traits)."""
    frames = [
        votes.to_frame().assign(id=votes.item.astype(str), shown=shown, known=shown, with_traits=with_traits)
        for votes, shown, with_traits in cases
    ]
    return AnnotatorProbes(pd.concat(frames))


def persons(rng, panel):
    """Views that gain nothing in truth, and views that gain; for everyone, then for an unseen fifth."""
    crowd, *models = drawn(rng, panel.crowd, panel.equal[SCORE], panel.better[SCORE])
    people = panel.people.index
    unseen = np.isin(crowd.by_vote.annotators, rng.choice(people, len(people) // 5, replace=False))
    said = {}
    for truth, model in zip(("no gain", "a gain"), models, strict=True):
        probes = probes_of((crowd.by_vote.take(unseen), 0, False), (model.by_vote.take(unseen), 50, False))
        said[f"{truth}: knowing the person helps"] = helps(model)[PERSON]
        said[f"{truth}: a new person's votes help"] = helps(model, probes)[NEW_VOTES]
    # Anybody's votes would mend this crowd. The views do, and are otherwise noise.
    votes, flat = crowd.by_vote, softmax(np.log(crowd.pred) / 3, axis=1)
    noise = rng.normal(0, 0.2, (len(people), flat.shape[1]))[people.get_indexer(votes.annotators)]
    before = replace(votes, pred=flat[votes.item])
    views = replace(votes, pred=softmax(np.log(votes.pred) + noise, axis=1))
    probes = probes_of((before.take(unseen), 0, False), (views.take(unseen), 50, False))
    found = helps(replace(crowd, pred=flat, by_vote=views), probes)
    said["no gain but to an underfitted crowd: knowing the person helps"] = found[PERSON]
    said["no gain but to an underfitted crowd: a new person's votes help"] = found[NEW_VOTES]
    return said


def dealt_traits(rng, panel):
    """A trait of two values: dealt at random, or by how four annotators in five lean on the last class.

    Each value's lean is fitted on the training annotators' votes, and given to the unseen.
    """
    crowd, views = drawn(rng, panel.crowd, panel.better[SCORE])
    whole, votes, people = panel.crowd.by_vote, crowd.by_vote, panel.people.index
    unseen = rng.choice(people, len(people) // 5, replace=False)
    leans = panel.leans.iloc[:, -1].reindex(people, fill_value=0).to_numpy()
    planted = (leans > np.median(leans)) ^ (rng.random(len(people)) < 0.2)
    said, theirs = {}, np.isin(votes.annotators, unseen)
    for truth, trait in ("random", rng.permutation(planted)), ("planted", planted):
        trait, others = (
            pd.Series(trait.astype(int), people),
            whole.take(~pd.Series(whole.annotators).isin(unseen).values),
        )
        ratios = pd.DataFrame(others.vote).groupby(trait[others.annotators].values).sum()
        ratios /= pd.DataFrame(others.pred).groupby(trait[others.annotators].values).sum()
        effect = np.log(ratios) - np.log(ratios).mean()
        own = votes.take(theirs)
        told = replace(own, pred=softmax(np.log(own.pred) + effect.loc[trait[own.annotators]].values, axis=1))
        cases = (own, 0, False), (told, 0, True), (views.by_vote.take(~theirs), TRAINED, False)
        said[f"a {truth} trait helps"] = helps(views, probes_of(*cases))[NEW_TRAITS]
    return said
