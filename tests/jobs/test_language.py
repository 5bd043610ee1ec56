import pandas as pd
import pytest

from hlv.config.data import open_data
from hlv.jobs.train.job import Job
from hlv.models.language import language_of

SPANISH = "Mi casero se ha quedado con la fianza y no contesta a mis cartas sobre el piso {}."


@pytest.mark.parametrize(("model", "warns"), [("minilm", 1), ("roberta", 1), ("multilingual", 0)])
def test_training_warns_once_when_an_english_encoder_meets_other_texts(capsys, model, warns):
    votes = pd.DataFrame({"text": [SPANISH.format(i) for i in range(20)], "label": ["sí", "no"] * 10})
    for method in ("mv", "sl"):
        Job.prepare(*open_data([f"model={model}", f"method={method}"], votes))
    assert capsys.readouterr().err.count("The texts are 100% not English (es)") == warns


@pytest.mark.parametrize(
    ("data", "english"), [("convabuse", True), ("hs_brexit", True), ("armis", False), ("demo", True)]
)
def test_the_language_of_public_data(data_dir, data, english):
    assert language_of(open_data([f"data={data}"], None)[1].corpus).english == english
