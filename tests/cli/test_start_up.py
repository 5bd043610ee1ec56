"""What needs no training does not wait for the libraries that train."""

import json
import subprocess
import sys

import hydra
import pytest
import yaml
from lightning import LightningDataModule

from hlv.config.presets import ROOT
from hlv.reading.sets.base import reader_of

PROGRAM = """
import json, sys
from hlv.cli import main
slow = {"torch", "lightning", "transformers", "sklearn", "scipy", "matplotlib", "wandb", "pandas"}
print(json.dumps([[main(words), sorted(slow & set(sys.modules))] for words in json.loads(sys.argv[1])]))
"""
MISSPELT = ["epohcs=3", "method=sll", "model.frezee=true", "epochs=0"]
MISTAKES = [
    "model.pooling=max",
    "logger=wandb logger.mode=ofline",
    "data.text=txt",
    "objective=breir",
    "-m method=sl,sll",
    "-m model.pooling=mean,max",
]


def test_an_audit_and_a_wrong_setting_load_no_slow_library(project):
    wrong = [["train", *project.arguments(*words.split())] for words in MISSPELT + MISTAKES]
    file = str(project.folder / "votes.csv")
    wrong += [["auto", file, word] for word in ("epohcs=3", "model.frezee=true", "data.txet=text")]
    audits = [["audit", file], ["audit", "data=demo", "data.items=200"]]
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, json.dumps(wrong + audits)])
    statuses, loaded = zip(*json.loads(output.splitlines()[-1]), strict=True)
    assert list(statuses) == [2] * len(wrong) + [0] * len(audits)
    assert loaded[len(MISSPELT) - 1] == [] and loaded[-1] == ["pandas"]  # each has what came before it


@pytest.mark.parametrize("preset", sorted((ROOT / "conf" / "data").glob("[!_]*")), ids=lambda path: path.stem)
def test_a_data_set_is_a_data_module_that_reads_as_its_reader_does(preset):
    target = yaml.safe_load(preset.read_bytes())["_target_"]
    module, reader = hydra.utils.get_class(target), hydra.utils.get_class(reader_of(target))
    assert issubclass(module, LightningDataModule)
    assert module.__bases__[0] is reader
    assert not [name for name in vars(module) if not name.startswith("_")]
