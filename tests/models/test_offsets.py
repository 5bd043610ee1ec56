"""A person's offset, on simulated people whose offsets and their covariance are known."""

import numpy as np
import pytest
import tiny
import torch
from scipy.optimize import minimize

from hlv.core.labels import LabelSpace
from hlv.models.annotators.offset_head import OffsetHead
from hlv.models.annotators.offsets import Evidence, fit_covariance, fit_offsets

CLASSES = ("a", "b", "c")
COVARIANCE = np.array([[1.5, 0.9, 0.0], [0.9, 1.0, 0.0], [0.0, 0.0, 0.2]])


def log_likelihood(scores, vote, multilabel):
    if multilabel:
        return (vote * scores - np.logaddexp(0, scores)).sum()
    return (vote * scores).sum() - np.logaddexp.reduce(scores, axis=1).sum()


def simulated(labels, people, votes_each):
    rng = np.random.default_rng(0)
    person = np.arange(people).repeat(votes_each)
    crowd = rng.normal(size=(len(person), 3))
    scores = crowd + rng.multivariate_normal(np.zeros(3), COVARIANCE, people)[person]
    if labels.multilabel:
        vote = scores + rng.logistic(size=scores.shape) > 0
    else:
        vote = np.eye(3)[(scores + rng.gumbel(size=scores.shape)).argmax(1)]
    log_probabilities = labels.logits(torch.tensor(crowd).float()).log_softmax(-1)
    return crowd, Evidence(log_probabilities, torch.tensor(vote).float(), torch.tensor(person), people)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("all_alike", [False, True])
def test_an_offset_is_the_mode_of_its_posterior(multilabel, all_alike):
    labels = LabelSpace(CLASSES, multilabel)
    crowd, votes = simulated(labels, 1, 40)
    if all_alike:
        crowd[:, 0] -= 5  # and against the crowd
        votes = votes._replace(crowd=labels.logits(torch.tensor(crowd).float()).log_softmax(-1))
        votes.vote[:] = torch.tensor([1.0, 0.0, 0.0])

    def loss(offset):
        prior = offset @ np.linalg.solve(COVARIANCE, offset) / 2
        return prior - log_likelihood(crowd + offset, votes.vote.numpy(), multilabel)

    found = fit_offsets(labels, votes, torch.tensor(COVARIANCE).float())
    np.testing.assert_allclose(found[0], minimize(loss, np.zeros(3)).x, atol=5e-3)


def test_the_covariance_of_offsets_is_recovered_from_votes():
    labels = LabelSpace(CLASSES, multilabel=True)
    np.testing.assert_allclose(fit_covariance(labels, simulated(labels, 600, 30)[1]), COVARIANCE, atol=0.25)


def test_people_who_differ_only_by_an_offset_get_no_other_habits(project):
    rng = np.random.default_rng(0)
    votes = tiny.votes_frame(90, annotators=12)
    leans = rng.dirichlet([1, 1, 1], 12)[votes["annotator"].str[1:].astype(int)]
    project.write(votes.assign(label=[rng.choice(CLASSES, p=lean) for lean in leans]))
    job = project.job("method=annotator_history")
    head = job.method.head(8, job.data.corpus)
    assert isinstance(head, OffsetHead)
    items = len(job.data.corpus.train)
    head.memory.keep(torch.arange(items), torch.tensor(rng.normal(0, 0.01, (items, 8))).float())
    head.eval()
    assert head.profiles[:-1, 0].abs().amax(1).min() > 0.05
    assert not head.profiles[:, 1:].any()
