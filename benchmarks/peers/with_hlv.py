"""hlv through its own job: the training loop that `train/examples_per_second` times, and `predict`."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import report, seconds, task

from hlv.config import settings
from hlv.core.votes import Texts
from hlv.jobs.train.job import Job
from hlv.models.hardware import Hardware
from hlv.models.neural import NeuralModel, make_encoder
from hlv.models.pretrained import Pretrained

given = task()
precision = "bf16-mixed" if given["bf16"] else "32-true"
with tempfile.TemporaryDirectory() as folder:
    votes = pd.DataFrame({"text": ["dev", "test", *given["texts"]], "label": [0, 1, *given["labels"]]})
    votes["split"] = ["dev", "test", *["train"] * len(given["texts"])]
    votes.to_csv(f"{folder}/votes.csv", index_label="id")
    words = [
        "data=table",
        f"data.path={folder}/votes.csv",
        "method=mv",
        "model=roberta",
        "model.max_tokens=512",
    ]
    words += [f"model.name={given['model']}", f"batch_size={given['batch_size']}", "epochs=1", "trainer=cpu"]
    job = Job.prepare(settings.compose([*words, f"trainer.precision={precision}"]))
    if sys.argv[2] == "train":
        _, record = job.train(Path(folder), None)
        report(record["examples"], record["seconds"])
    else:
        encoder = make_encoder(job.spec, Pretrained.find(given["model"]), Hardware.detect("cpu", precision))
        model = NeuralModel(encoder, job.method.head(encoder.width, job.data.corpus))
        model.predict(Texts(["warm up"]))
        report(len(given["shuffled"]), seconds(lambda: model.predict(Texts(given["shuffled"]))))
