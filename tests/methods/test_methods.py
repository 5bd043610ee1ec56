import numpy as np
import pytest
import tiny
import torch
from project import ROOT
from scipy.spatial import distance
from torch.nn import functional

import hlv
from hlv.core.errors import InputError
from hlv.data.batches import Feed
from hlv.methods.fairness_penalty import soft_f1_gap
from hlv.models.frozen import Vectors
from hlv.models.hardware import Hardware

METHODS = sorted(
    {path.stem for path in (ROOT / "conf" / "method").glob("*.yaml")}
    - {"ensemble", "blend", "stack_blend", "machine", "taught"}
)


def whole_batch(job):
    """A head, and every training example in one batch of random features."""
    corpus = job.data.corpus
    torch.manual_seed(0)
    vectors, examples = Vectors(torch.randn(len(corpus.train), 8)), job.method.examples(corpus)
    [batch] = Feed(corpus, examples, {"train": vectors}, len(examples), 0).train_loader()
    return job.method.head(8, corpus), batch.inputs, batch


def loss_of(job):
    return job.method.loss(*whole_batch(job)).item()


@pytest.mark.parametrize("multilabel", [False, True])
def test_losses_follow_their_definitions(project, multilabel):
    project.write(tiny.votes_frame(multilabel=multilabel))
    job = project.job()
    head, features, batch = whole_batch(job)
    train = job.data.corpus.train
    assert train.labels.multilabel == multilabel
    scores, gold = head.linear(features).detach(), torch.tensor(train.gold).float()[batch.item]
    hard = torch.tensor(train.hard).float()[batch.item]
    entropy = functional.binary_cross_entropy_with_logits if multilabel else functional.cross_entropy
    pred = scores.sigmoid() if multilabel else scores.softmax(1)
    p, q = (torch.stack([x, 1 - x], -1) if multilabel else x for x in (gold, pred))
    by_vote = [
        [
            entropy(scores[[row]], train.labels.by_class(target)[None])
            for target in batch.vote_target[batch.vote_row == row]
        ]
        for row in range(len(scores))
    ]
    expected = {
        "method=sl": entropy(scores, gold),
        "method=mv": entropy(scores, hard),
        "method=jsd": np.mean(distance.jensenshannon(p, q, 2, axis=-1) ** 2),
        "method=smf1": distance.braycurtis(gold.ravel(), pred.ravel()),
        "method=soft_macro_f1": np.mean([distance.braycurtis(gold[:, k], pred[:, k]) for k in range(3)]),
        "method=loss_aggregation": np.mean([min(losses) for losses in by_vote]),
        "method=loss_aggregation method.reduce=max": np.mean([max(losses) for losses in by_vote]),
    }
    found = {words: loss_of(project.job(*words.split())) for words in expected}
    assert found == pytest.approx({words: float(value) for words, value in expected.items()}, abs=1e-5)


def test_rel_has_an_example_per_vote_and_the_loss_of_sl_weighted_by_votes(project):
    votes = tiny.votes_frame().sample(frac=0.7, random_state=0)
    project.write(votes.iloc[[*range(len(votes)), *range(len(votes))]])
    rel, in_train = project.job("method=rel"), (votes["split"] == "train").sum()
    assert len(rel.method.examples(rel.data.corpus)) == in_train
    assert (
        len(project.job("method=rel", "method.repeats=true").method.examples(rel.data.corpus)) == 2 * in_train
    )
    assert loss_of(rel) == pytest.approx(loss_of(project.job("method.weight_by_votes=true")), abs=1e-6)
    assert loss_of(rel) != pytest.approx(loss_of(project.job()), abs=1e-4)


def test_annotator_ranking_weighs_items_by_their_annotators_agreement(project):
    votes = tiny.votes_frame(annotators=5).sample(frac=0.8, random_state=0)
    project.write(votes)
    job = project.job("method=annotator_ranking")
    train = job.data.corpus.train
    majority = dict(zip(train.ids, np.array(train.labels.classes)[train.majority[:, 0]], strict=True))
    votes = votes[votes["split"] == "train"]
    rate = (votes["label"] == votes["id"].map(majority)).groupby(votes["annotator"]).transform("mean")
    expected = rate.groupby(votes["id"]).sum()[train.ids]
    assert job.method.examples(job.data.corpus).weight == pytest.approx(expected / expected.mean())


def test_dawid_skene_learns_to_read_an_annotator_who_swaps_labels(project):
    votes = tiny.votes_frame(items=300, annotators=5)
    swap = votes["annotator"].isin(["a0", "a1"])
    truth = votes["text"].str.split().str[-2]
    votes.loc[swap, "label"] = truth.map({"red": "green", "green": "blue", "blue": "red"})
    project.write(votes)
    job = project.job("method=dawid_skene")
    train = job.data.corpus.train
    true = np.array([train.labels.classes.index(text.split()[-2]) for text in train.texts.first])
    assert (train.majority[:, 0] == true).mean() < 0.9
    assert (job.method.examples(job.data.corpus).target[:, 0].argmax(1) == true).mean() > 0.99


@pytest.mark.filterwarnings("ignore:The (copy|inplace) keyword")
@pytest.mark.parametrize("seed", range(3))
def test_dawid_skene_has_the_posterior_of_crowd_kit(project, seed):
    from crowdkit.aggregation import DawidSkene

    votes = tiny.votes_frame(items=150, annotators=6, seed=seed).sample(frac=0.6, random_state=seed)
    project.write(votes)
    job = project.job("method=dawid_skene", "method.iterations=10")
    train = job.data.corpus.train
    theirs = votes[votes["split"] == "train"].rename(columns={"id": "task", "annotator": "worker"})
    expected = DawidSkene(n_iter=10, tol=-np.inf).fit_predict_proba(theirs).loc[train.ids]
    ours = job.method.examples(job.data.corpus).target[:, 0]
    np.testing.assert_allclose(ours, expected[list(train.labels.classes)], atol=1e-5)


def test_the_fairness_penalty_is_the_mean_gap_in_soft_f1(project):
    head, features, batch = whole_batch(project.job())
    pred, gold, north = head(features).exp().detach(), batch.distribution[:, 0], batch.membership[:, 0] == 1
    f1 = [
        [distance.braycurtis(gold[side, k], pred[side, 0, k]) for k in range(3)] for side in (north, ~north)
    ]
    gap = soft_f1_gap(head.labels, pred, batch, torch.ones(2, 3))
    assert gap.item() == pytest.approx(np.abs(np.subtract(*f1)).mean(), abs=1e-6)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_and_its_saved_model_repeats_its_predictions(project, method, multilabel):
    project.write(tiny.votes_frame(multilabel=multilabel))
    if method == "wasserstein" and multilabel:
        with pytest.raises(InputError, match="no order"):
            project.job(f"method={method}")
        return
    scale = ["data.ordered=true", "data.classes=[blue,green,red]"] if method == "wasserstein" else []
    job = project.job(f"method={method}", "epochs=6", "batch_size=8", *scale)
    run = job.run()
    stored = run.predictions("test")
    if method not in ("prior", "majority"):
        prior = np.tile(job.data.corpus.train.gold.mean(0), (len(stored.gold), 1))
        assert run.scores["test/soft_micro_f1"] > 1.1 - distance.braycurtis(
            stored.gold.ravel(), prior.ravel()
        )
    torch.manual_seed(99)
    again = hlv.predict(run.folder, job.data.corpus.splits["test"].texts.first)
    np.testing.assert_allclose(
        again[list(run.labels.classes)], stored.pred, atol=0.03 if Hardware.detect().bf16 else 1e-5
    )


def test_calibration_lowers_dev_cross_entropy_and_is_saved_with_the_model(project):
    plain, calibrated = (
        project.job("method=smf1", "epochs=6", f"calibrate={c}").run() for c in ("false", "true")
    )
    assert calibrated.scores["dev/cross_entropy"] < plain.scores["dev/cross_entropy"]
    scaled = plain.predictions("test").pred ** (1 / calibrated.record["temperature"])
    np.testing.assert_allclose(
        calibrated.predictions("test").pred, scaled / scaled.sum(1, keepdims=True), atol=1e-6
    )
