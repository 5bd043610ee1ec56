"""Brier's score against CPU seconds, for the stack and its peers on the same folds of five samples.

pip install sentence-transformers setfit 'model2vec[distill]'
python benchmarks/stack/peers.py run SAMPLES OUT FOLDS [SYSTEM…]    the first FOLDS of five folds; it resumes
python benchmarks/stack/peers.py plot OUT PICTURE

Seconds cover loading the encoder, learning from the training folds and predicting the test fold, with no
vectors cached. Imports are left out, and so is making model2vec's table, which users would download.
"""

import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from samples import settings_of
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from hlv.config.composer import Composer
from hlv.core.console import quietly
from hlv.core.folds import part
from hlv.jobs.multirun.runner import prepare

SETS = ("hs_brexit", "cebab_stars", "convabuse", "hatecheck", "sbic")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_ITERATIONS = 1  # each draws a like and an unlike pair for every item; its authors use 20 for few items


def logistic(train_vectors, split, test_vectors):
    """On the shares of the votes, with the penalty that is best in three inner folds."""
    shares = split.distribution[:, 0]

    def fitted(rows, c):
        item, label = np.nonzero(shares[rows] + 1e-6)
        weight = shares[rows][item, label] + 1e-6
        return LogisticRegression(C=c, max_iter=300).fit(train_vectors[rows][item], label, weight)

    def error(c):
        folds = KFold(3, shuffle=True, random_state=0).split(shares)
        return sum(((fitted(a, c).predict_proba(train_vectors[b]) - shares[b]) ** 2).sum() for a, b in folds)

    return fitted(slice(None), min((1, 3, 10, 30), key=error)).predict_proba(test_vectors)


def sentence_transformers(out, words):
    from sentence_transformers import SentenceTransformer

    def system(corpus, test):
        model = SentenceTransformer(MINILM, device="cpu")
        return logistic(model.encode(corpus.train.texts.first), corpus.train, model.encode(test.first))

    return system


def model2vec(out, words):
    from model2vec import StaticModel
    from model2vec.distill import distill

    if not (folder := out / "model2vec").exists():
        distill(MINILM, pca_dims=256).save_pretrained(folder)

    def system(corpus, test):
        model = StaticModel.from_pretrained(folder, normalize=True)
        return logistic(model.encode(corpus.train.texts.first), corpus.train, model.encode(test.first))

    return system


def setfit(out, words):
    """Its body learns from majority labels, as it must. Its head is the same as the other peers'."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    def system(corpus, test):
        train, model = corpus.train, SetFitModel.from_pretrained(MINILM)
        texts, labels = train.texts.first, train.majority[:, 0].tolist()
        options = {"num_iterations": SETFIT_ITERATIONS, "save_strategy": "no", "report_to": "none"}
        arguments = TrainingArguments(output_dir=str(out / "setfit"), show_progress_bar=False, **options)
        data = Dataset.from_dict({"text": texts, "label": labels})
        Trainer(model=model, args=arguments, train_dataset=data).train_embeddings(texts, labels)
        return logistic(model.model_body.encode(texts), train, model.model_body.encode(test.first))

    return system


def ours(*own, out, words):
    job = prepare(Composer().job([*words, *own, "logger=none"]))

    def system(corpus, test):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HLV_CACHE_DIR"] = scratch
            fit = job.on_part(job.config | {"folds": None}, corpus)
            return fit.train(Path(scratch), None)[0].predict(test)[0]

    return system


SYSTEMS = {
    "stack": partial(ours, "method=stack"),
    "stack, MiniLM only": partial(ours, "method=stack", "method.encoders=[minilm]"),
    "stack, no encoder": partial(ours, "method=stack", "method.encoders=[]"),
    "sentence-transformers": sentence_transformers,
    "model2vec": model2vec,
    "fine-tuned sl": partial(ours, "method=sl", "keep_epoch=last"),
    "SetFit": setfit,
}


def run(samples, out, folds, *systems):
    (out := Path(out)).mkdir(parents=True, exist_ok=True)
    for system in systems or SYSTEMS:
        for name in SETS:
            words, composer = [*settings_of(name, Path(samples)), "folds=5"], Composer()
            for fold in range(int(folds)):
                if (file := out / f"{system}-{name}-{fold}.json").exists():
                    continue
                with quietly():
                    corpus = part(composer.data(composer.job(words).config).corpus, fold, dev=False)
                    test, predict = corpus.splits["test"], SYSTEMS[system](out=out, words=words)
                    started = time.process_time()
                    errors = ((predict(corpus, test.texts) - test.gold) ** 2).sum(axis=1)
                result = {"system": system, "data": name, "seconds": time.process_time() - started}
                file.write_text(json.dumps(result | {"brier": errors.mean(), "errors": errors.tolist()}))


def plot(out, picture):
    import matplotlib.pyplot as plt

    results = pd.DataFrame(json.loads(file.read_text()) for file in sorted(Path(out).glob("*.json")))
    means = results.groupby("system")[["seconds", "brier"]].mean()
    print(results.pivot_table("brier", "system", "data").join(means).round(3).to_string())
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    stacks = means[means.index.str.startswith("stack")].sort_values("seconds")
    axes.plot(stacks["seconds"], stacks["brier"], "o-", color="tab:blue")
    others = means.drop(stacks.index)
    axes.plot(others["seconds"], others["brier"], "s", color="dimgray")
    for system, (seconds, brier) in means.iterrows():
        is_below = system in stacks.index or system == "fine-tuned sl"  # which is close to SetFit
        offset, label = (-12, -16) if is_below else (0, 7), system.replace(", ", ",\n")
        place = {"ha": "center", "va": "center" if is_below else "bottom"}
        axes.annotate(label, (seconds, brier), offset, textcoords="offset points", **place)
    axes.set(xscale="log", xlabel="CPU seconds for one fold", ylabel="Brier's score (lower is better)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=130)


if __name__ == "__main__":
    {"run": run, "plot": plot}[sys.argv[1]](*sys.argv[2:])
