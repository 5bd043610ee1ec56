"""hlv as a command runs it: a job's training loop, a model's `predict`, or a frozen encoder's views."""

import os
import tempfile
from pathlib import Path

from turns import end_turn, restart_turn, task

from hlv.core.process import take_over

given = task()
if given.get("without") == "huge pages":
    os.environ["THP_MEM_ALLOC_ENABLE"] = "0"
take_over()  # before torch


def prepared_job(folder):
    import pandas as pd

    from hlv.config.composer import Composer
    from hlv.jobs.multirun.runner import prepare

    votes = pd.DataFrame({"text": ["dev", "test", *given["texts"]], "label": [0, 1, *given["labels"]]})
    votes["split"] = ["dev", "test", *["train"] * len(given["texts"])]
    words = ["method=mv", "model=roberta", f"model.name={given['model']}", "model.max_tokens=512"]
    words += [f"batch_size={given['batch_size']}", f"epochs={given['epochs']}", "keep_epoch=last"]
    words += ["trainer=cpu", f"trainer.precision={'bf16-mixed' if given['bf16'] else '32-true'}"]
    return prepare(Composer(votes.reset_index(names="id")).job([*words, "logger=none", f"out={folder}"]))


def train(folder):
    from lightning import Callback

    class Turns(Callback):
        """The clock restarts with each epoch, as the others neither score dev items nor save a checkpoint."""

        def on_train_start(self, *_):
            end_turn()

        def on_train_epoch_start(self, *_):
            restart_turn()

        def on_train_batch_end(self, *_):
            end_turn()

    prepared_job(folder).train(Path(folder), None, [Turns()])


def predictor(folder):
    from hlv.models.encoder import Encoder
    from hlv.models.hardware import Hardware
    from hlv.models.neural import NeuralModel
    from hlv.models.pretrained import Pretrained

    job = prepared_job(folder)
    encoder = Encoder(
        job.spec, Pretrained.find(given["model"]), Hardware.for_predicting(job.config["trainer"])
    )
    return NeuralModel(encoder, job.method.head(encoder.width, job.data.corpus)).predict


def viewer():
    from hlv.models.views import Viewer

    viewer = Viewer.named(given["model"])
    viewer.serve(load_now=True)
    return viewer.views


with tempfile.TemporaryDirectory() as scratch:
    if part := given.get("without"):
        from parts import PARTS

        PARTS[part]()
    if given["work"] == "train":
        train(scratch)
    from hlv.core.votes import Texts

    work = viewer() if given["work"] == "encode" else predictor(scratch)
    while True:
        end_turn()
        work(Texts(given["shuffled"]))
