import numpy as np
import pytest
from scipy.special import softmax

from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts
from hlv.jobs.export.template.runtime.machine import Member
from hlv.models.machine import MachineModel

SCALE = LabelSpace(tuple("12345"), ordered=True)


def answered(**machines):
    return Texts([""] * len(next(iter(machines.values()))), machines=machines)


def fitted(labels, shares, **machines):
    return MachineModel.fit(labels, list(machines), answered(**machines), shares)


def test_labels_become_the_votes_that_go_with_them_and_a_refusal_is_a_label_too():
    rng = np.random.default_rng(0)
    table = rng.dirichlet(np.ones(5), 6)  # how people vote for each rating, and for a refusal
    said = rng.integers(6, size=6000)
    model = fitted(SCALE, rng.multinomial(3, table[said]) / 3, llm=np.eye(6)[said])
    assert model.predict(answered(llm=np.eye(6))) == pytest.approx(table, abs=0.03)


def test_overconfident_probabilities_come_close_to_the_crowd():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3000, 5))
    truth, sure = softmax(logits, axis=1), np.pad(softmax(10 * logits, axis=1), ((0, 0), (0, 1)))
    model = fitted(SCALE, rng.multinomial(3, truth) / 3, llm=sure)
    error = ((model.predict(answered(llm=sure)) - truth) ** 2).sum(axis=1).mean()
    assert error < 0.1 * truth.var(axis=0).sum()


def test_an_answer_that_was_never_seen_gets_a_distribution():
    model = fitted(SCALE, np.eye(5)[[0, 0, 1, 1]], llm=np.eye(6)[[0, 0, 1, 1]])
    predicted = model.predict(answered(llm=np.eye(6)))
    assert (predicted > 0).all()
    assert predicted.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_export_predicts_what_the_model_does(tmp_path, multilabel):
    rng = np.random.default_rng(0)
    labels = LabelSpace(tuple("abc"), multilabel=multilabel)
    machines = {"one": rng.dirichlet(np.ones(4), 200), "two": np.eye(4)[rng.integers(4, size=200)]}
    model = fitted(labels, softmax(4 * machines["one"][:, :3], axis=1), **machines)
    exported = Member(tmp_path, model.export(tmp_path, temperature=1.0))
    assert exported([("",)] * 200, machines) == pytest.approx(model.predict(answered(**machines)))
