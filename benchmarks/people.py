"""How well `annotator_history` serves people who were kept out of training, beside one offset per person.

python benchmarks/people.py data=md_agreement [KEY=VALUE...]

Both start from the same model's crowd, and see the same votes of each person and no traits. The offset's
penalty is the best of seven on the very votes that it is scored on, which favours it. A few busy annotators
decide one draw of the unseen, so each figure is the mean of five draws, with one penalty or one for each.
"""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax

import hlv
from hlv.config.data import open_data
from hlv.jobs.train.annotator_probes import people_of
from hlv.models.base import Saved
from hlv.models.predictor import Predictor
from hlv.runs.folder import Run

SHOWN = (5, 20, 50)
DRAWS = 5
PENALTIES = (0.25, 0.5, 1, 2, 4, 8, 16)


def offsets(crowd, choice, person, people, penalty):
    """What to add to the crowd's log-probabilities, [M, K], for each person, under a normal prior."""

    def loss(flat):
        offset = flat.reshape(people, -1)
        logs = log_softmax(crowd + offset[person], axis=1)
        gradient = penalty * offset
        np.add.at(gradient, person, np.exp(logs) - np.eye(logs.shape[1])[choice])
        return penalty * flat @ flat / 2 - logs[np.arange(len(logs)), choice].sum(), gradient.ravel()

    return minimize(loss, np.zeros(people * crowd.shape[1]), jac=True, method="L-BFGS-B").x.reshape(
        people, -1
    )


def losses(*words):
    """Cross-entropy per test vote of the unseen, for each number of votes shown."""
    words = ("method=annotator_history", "model.freeze=true", "data.unseen_annotators=0.2", *words)
    words += ("objective=individual_cross_entropy", "logger=none")
    predictor = Predictor.load(Saved.of(Run.open(hlv.train(*words))))
    predictor.model.encoder.viewer.caches = True  # these texts are public, and training has encoded them
    corpus = open_data(words, None)[1].corpus
    test, unseen = corpus.splits["test"], np.array(corpus.unseen)
    votes = test.votes.take(np.isin(test.votes.annotator, unseen))
    person, crowd = np.searchsorted(unseen, votes.annotator), np.log(predictor.predict(test.texts)[0])

    def loss(logs):
        return -log_softmax(logs, axis=1)[np.arange(len(votes)), votes.choice[:, 0]].mean()

    for shown in SHOWN:
        people = people_of(corpus, [(annotator, shown, False) for annotator in corpus.unseen])
        ours = loss(np.log(predictor.predict_people(test.texts, votes.item, person, people)))
        earlier = np.log(predictor.predict(people.texts)[0])[people.votes.item]
        given = earlier, people.votes.choice[:, 0], people.votes.annotator, len(unseen)
        by_penalty = {p: loss(crowd[votes.item] + offsets(*given, p)[person]) for p in PENALTIES}
        yield {
            "shown": shown,
            "known": len(people.votes) / len(unseen),
            "crowd": loss(crowd[votes.item]),
            "annotator_history": ours,
            "offset, best for each draw": min(by_penalty.values()),
            **by_penalty,
        }


def main(*words):
    rows = [row for draw in range(DRAWS) for row in losses(*words, f"data.seed={draw}")]
    means = pd.DataFrame(rows).groupby("shown").mean()
    means["offset, best over all draws"] = means[list(PENALTIES)].min(axis=1)
    print(means.drop(columns=list(PENALTIES)).round(4).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
