"""The peak memory of `hlv check` on 10,000 new texts and on 100,000.

The model is trained on MD-Agreement's tweets. A new text is one or several of HateXplain's posts with a
number, so that all differ. One in a hundred has three synthetic votes.

Usage: python benchmarks/check/memory.py [POSTS_IN_A_TEXT] [SETTING_OF_THE_RUN...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.files import data_dir

HLV = [sys.executable, "-c", "import sys; from hlv.cli import main; sys.exit(main())"]


def write_texts(path, count, posts_in_a_text):
    posts = json.loads((data_dir() / "hatexplain/dataset.json").read_bytes())
    posts, rng = (
        np.array([" ".join(post["post_tokens"]) for post in posts.values()], object),
        np.random.default_rng(0),
    )
    texts = [f"{' '.join(rng.choice(posts, posts_in_a_text))} {number}" for number in range(count)]
    items = pd.DataFrame({"id": range(count), "text": texts})
    voted = items[: count // 100].merge(pd.DataFrame({"annotator": list("abc")}), how="cross")
    voted["label"] = rng.choice(["0", "1"], len(voted))
    pd.concat([voted, items[count // 100 :]]).to_csv(path, index=False)


def peak_megabytes(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:  # in a process of its own, as a child's peak starts at its parent's
        sys.exit(write_texts(sys.argv[2], *map(int, sys.argv[3:])))
    posts_in_a_text, settings = sys.argv[1] if sys.argv[1:] else "1", sys.argv[2:] or ["method=ngrams"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        peak_megabytes([*HLV, "train", "data=md_agreement", "data.limit=600", "logger=none", *settings])
        peaks = []
        for count in (10_000, 100_000):
            subprocess.check_call(
                [sys.executable, __file__, "--write", "new.csv", str(count), posts_in_a_text]
            )
            peaks.append(peak_megabytes([*HLV, "check", "runs", "new.csv", "check.retrain=false"]))
            size = Path("new.csv").stat().st_size / 2**20
            print(f"{count:,} texts, a file of {size:.0f} MB: {peaks[-1]:.0f} MB", flush=True)
        print(f"Ratio: {peaks[1] / peaks[0]:.2f}")
