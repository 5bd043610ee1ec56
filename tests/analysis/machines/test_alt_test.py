import json

import numpy as np
import pandas as pd
import pytest
from machine_trials import YES_OR_NO, long_table, voted_items

from hlv.analysis.machines.alt_test import NO_ANSWER, alt_test
from hlv.core.labels import LabelSpace

SETS = ("wax", "mtbench", "framing", "cebab_aspects", "summeval", "10k_prompts", "cebab_stars")


@pytest.mark.parametrize("name", SETS)
def test_every_published_cell_is_reproduced(data_dir, name):
    if not (reference := data_dir.parent / "reference" / "alt-test.json").is_file():
        pytest.skip("the published results are not beside HLV_DATA_DIR")
    published = json.loads(reference.read_bytes())[name]
    votes, machines = (
        long_table(data_dir / "alt-test" / name / f"{side}_annotations.json") for side in ("human", "llm")
    )
    (item, ids), (choice, classes) = pd.factorize(votes["id"]), pd.factorize(votes["label"], sort=True)
    labels = LabelSpace(tuple(map(str, classes)), ordered=published["ordered"])
    items = voted_items(labels, item, choice, np.zeros((len(ids), len(classes))), votes["annotator"])
    for machine, own in machines.groupby("annotator"):
        answers = classes.get_indexer(own.set_index("id")["label"][ids])[:, None]
        result = alt_test(items, answers, np.zeros(len(ids), bool), published["epsilon"])
        cell = published["results"][machine]
        assert (round(result.winning_rate, 2), round(result.advantage, 2)) == tuple(cell.values()), machine


def test_a_refusal_loses_and_a_blank_is_left_out():
    truth = np.arange(80) % 2
    items = voted_items(
        YES_OR_NO, np.arange(80).repeat(3), truth.repeat(3), np.zeros((80, 2)), [0, 1, 2] * 80
    )
    missing = np.arange(80) < 40
    answers = np.where(missing, NO_ANSWER, truth)[:, None]
    refused, blank = alt_test(items, answers, missing & False, 0.1), alt_test(items, answers, missing, 0.1)
    assert (refused.advantage, refused.passes) == (0.5, False)
    assert (blank.advantage, blank.passes) == (1, True)
    assert alt_test(items, answers, np.arange(80) < 51, 0.1) is None  # 29 items each
