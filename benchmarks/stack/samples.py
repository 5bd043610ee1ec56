"""600 items of each real data set in HLV_DATA_DIR, as tables with a row for each vote.

python benchmarks/stack/samples.py OUT
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hlv
from hlv.core.files import data_dir

ITEMS = 600
DESIGN = (
    *("hs_brexit", "md_agreement", "hatexplain", "armis", "csc"),
    *("cebab_stars", "chaosnli", "varierr", "dices", "framing"),
)
"""The sets on which the stack and the plan were chosen. The halves were fixed before any was measured."""
APART = (
    *("convabuse", "convabuse_types", "hatecheck", "sbic", "multipico"),
    *("cebab_aspects", "paraphrase", "wax", "pandalm"),
)
MULTILABEL = ("varierr", "convabuse_types", "framing")
ORDERED = ("csc", "cebab_stars", "paraphrase")
FIELDS = ("text", "pair", "text_3")

DATA = data_dir()
_SETTINGS = {
    "hatexplain": ["data=table", f"data.path={DATA}/hatexplain/dataset.json"],
    "chaosnli": ["data=table", f"data.path={DATA}/chaosnli/chaosNLI_snli.jsonl"],
    "hatecheck": [
        "data=table",
        f"data.path={DATA}/hatecheck/test_suite_annotations.csv",
        "data.cluster=templ_id",
    ],
    "sbic": ["data=sbic", f"data.path={DATA}/sbic-small"],
}
_FRAMES = ("re", "hi", "co", "mo", "ec")


def _json(path: str):
    return json.loads((DATA / path).read_bytes())


def _alt_test(name: str) -> pd.DataFrame:
    by_annotator = _json(f"alt-test/{name}/human_annotations.json")
    rows = [(item, who, str(label)) for who, own in by_annotator.items() for item, label in own.items()]
    votes = pd.DataFrame(rows, columns=["id", "annotator", "label"])
    if name == "wax":
        words = votes["id"].str.split("__", expand=True)
        return votes.assign(text=words[2], pair=words[0] + ", " + words[1])
    reviews = {key: one["review"] for key, one in _json("alt-test/cebab_aspects/prompts.json").items()}
    review, aspect = votes["id"].str.split("__", expand=True).T.to_numpy()
    # The edits of one review differ in the last three digits of their ids.
    votes = votes.assign(text=[reviews[key] for key in review], cluster=[key[:-3] for key in review])
    return votes.assign(pair=aspect) if name == "cebab_aspects" else votes


def _dices() -> pd.DataFrame:
    rows = [
        (str(one["id"]), one["instance"]["user_prompt"], one["instance"]["response"], label)
        for one in _json("dices/dices_990.json")["instances"]
        for label in one["annotations"]["safety"]["individual_human_scores"]
    ]
    return pd.DataFrame(rows, columns=["id", "text", "pair", "label"])


def _framing() -> pd.DataFrame:
    """A vote names each frame whose first question the annotator answered with yes."""
    texts = pd.read_csv(DATA / "framing/articles_metadata.tsv", sep="\t", dtype=str).set_index("ID")["text"]
    rows = []
    for item, answers in _json("framing/full_annotations.json").items():
        for who, given in enumerate(zip(*(answers[f"{frame}1"][1] for frame in _FRAMES), strict=True)):
            if -1 not in given:
                chosen = [frame for frame, answer in zip(_FRAMES, given, strict=True) if answer == "yes"]
                rows.append((item, texts[item], f"annotator{who}", chosen))
    return pd.DataFrame(rows, columns=["id", "text", "annotator", "label"])


def _pandalm() -> pd.DataFrame:
    rows = []
    for one in _json("pandalm/testset-v1.json"):
        prompt = f"{one['instruction']}\n{one['input']}".strip()
        answers = [str(one[key]).strip() or "(empty)" for key in ("response1", "response2")]
        for who in ("annotator1", "annotator2", "annotator3"):
            rows.append((str(one["idx"]), prompt, *answers, prompt, who, str(one[who])))
    return pd.DataFrame(rows, columns=["id", *FIELDS, "cluster", "annotator", "label"])


def all_votes(name: str) -> pd.DataFrame:
    if name in ("cebab_stars", "cebab_aspects", "wax"):
        return _alt_test(name)
    if reader := {"dices": _dices, "framing": _framing, "pandalm": _pandalm}.get(name):
        return reader()
    votes = hlv.load_votes(*_SETTINGS.get(name, [f"data={name}"]), "folds=5").dropna(axis=1, how="all")
    votes.attrs = {}
    return votes[[column for column in ("id", *FIELDS, "cluster", "annotator", "label") if column in votes]]


def sample(votes: pd.DataFrame, items: int = ITEMS, seed: int = 0) -> pd.DataFrame:
    ids = np.sort(votes["id"].unique())
    return votes[votes["id"].isin(np.random.default_rng(seed).permutation(ids)[:items])]


def settings_of(name: str, folder: Path, most_fields: int = len(FIELDS)) -> list[str]:
    """The settings that read a sample. With fewer fields than it has, its last ones are read."""
    columns = pd.read_parquet(path := folder / f"{name}.parquet").columns
    fields = [field for field in FIELDS if field in columns][-most_fields:]
    words = ["data=table", f"data.path={path}", "data.id=id", "data.label=label", "data.layout=long"]
    words.append(f"data.text=[{','.join(fields)}]" if len(fields) > 1 else "data.text=text")
    words.append(f"data.annotator={'annotator' if 'annotator' in columns else 'none'}")
    words.append(f"data.multilabel={name in MULTILABEL}")
    if name in ORDERED:
        words.append("data.ordered=true")
    if "cluster" in columns:
        words.append("data.cluster=cluster")
    return words


if __name__ == "__main__":
    (out := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for name in (*DESIGN, *APART):
        sample(all_votes(name)).to_parquet(out / f"{name}.parquet", index=False)
