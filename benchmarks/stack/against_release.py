"""The avoidable error of `hlv auto`'s pick on each sample, against that of another version of hlv.

python benchmarks/stack/against_release.py run SAMPLES OUT [NAME…] [KEY=VALUE…]    with each version installed
python benchmarks/stack/against_release.py table OUT OTHER_OUT
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from samples import APART, DESIGN, FIELDS, MULTILABEL, settings_of

import hlv
from hlv.core.votes import Corpus


def run(samples: str, out: str, *words: str) -> None:
    most_fields = len(FIELDS) if hasattr(Corpus, "field_count") else 2  # a version that reads only pairs
    own = [word for word in words if "=" in word]
    for name in [word for word in words if "=" not in word] or (*DESIGN, *APART):
        hlv.auto(*settings_of(name, Path(samples), most_fields), "logger=none", f"out={out}/{name}", *own)


def errors_of_pick(out: Path, name: str) -> tuple[str, pd.DataFrame]:
    """The pick, or else the best variant in brackets, and its avoidable error on each item over its seeds."""
    [study] = json.loads((out / name / "report/report.json").read_bytes())["studies"]
    pick = study["summary"]["pick"]
    variants = sorted(study["variants"], key=lambda row: (row["label"] != pick, row["scores"]["brier"]))
    method, seeds = variants[0]["method"], []
    for path in (out / name).glob(f"*/{method}-*/seed-*/predictions/test.parquet"):
        items = pd.read_parquet(path).set_index("id").query("votes > 1")
        gold, pred = (items.filter(regex=f"^{kind}:").to_numpy() for kind in ("gold", "pred"))
        errors = ((pred - gold) ** 2 - gold * (1 - gold) / (items[["votes"]].to_numpy() - 1)).sum(axis=1)
        seeds.append(errors * (2 / gold.shape[1] if name in MULTILABEL else 1))
    clusters = items.get("cluster", items.index)
    errors = pd.DataFrame({"error": np.mean(seeds, axis=0), "cluster": clusters}, index=items.index)
    return f"`{method}`" if pick else f"None (`{method}`)", errors


def table(out: str, other: str) -> None:
    print("| Data | Earlier pick | Its error | Pick | Its error | Change, with a 95% interval |")
    for half, names in (("design", DESIGN), ("apart", APART)):
        changes = []
        for name in names:
            if not all((Path(root) / name / "report").is_dir() for root in (out, other)):
                continue
            (pick, new), (earlier, old) = errors_of_pick(Path(out), name), errors_of_pick(Path(other), name)
            change = (new["error"] - old["error"]) / old["error"].mean()
            by_cluster = (change - change.mean()).groupby(new["cluster"]).sum()
            margin = 1.96 * np.sqrt((by_cluster**2).sum()) / len(change)
            changes.append(change.mean())
            cells = [name, earlier, f"{old['error'].mean():.4f}", pick, f"{new['error'].mean():.4f}"]
            print(f"| {' | '.join(cells)} | {change.mean():+.0%} ± {margin:.0%} |")
        print(f"| **Mean of {len(changes)}, {half}** | | | | | **{np.mean(changes):+.1%}** |")


if __name__ == "__main__":
    {"run": run, "table": table}[sys.argv[1]](*sys.argv[2:])
