"""The manual's example: 711 restaurant reviews that LLMs gave stars to, with people's votes kept on a sample.

    HLV_DATA_DIR=... python benchmarks/machines/reviews.py reviews.csv

The reviews and votes are CEBaB's (Abraham et al. 2022), and the LLMs' labels are from Calderon, Reichart and
Dror (2025).
"""

import argparse
import json
import os
from pathlib import Path

import pandas as pd


def reviews(voted: int, machines: list[str], seed: int = 0) -> pd.DataFrame:
    """A row for each label: every one of these machines', and the people's on `voted` random reviews."""
    folder = Path(os.environ["HLV_DATA_DIR"]) / "alt-test"
    people, llms = (
        pd.read_json(folder / "cebab_stars" / f"{side}_annotations.json", convert_axes=False)
        for side in ("human", "llm")
    )
    table = people.sample(voted, random_state=seed).join(llms[machines], how="outer")
    table = (
        table.rename_axis("id").reset_index().melt("id", var_name="annotator", value_name="stars").dropna()
    )
    prompts = json.loads((folder / "cebab_aspects" / "prompts.json").read_bytes())
    texts = [prompts[id_.removesuffix("__stars")]["review"] for id_ in table["id"]]
    return table.assign(stars=table["stars"].astype(int), text=texts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    reviews(300, ["gpt-4o", "llama-31", "mistral-v03"]).to_csv(parser.parse_args().out, index=False)
