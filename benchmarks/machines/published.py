"""`hlv vet` on the seven sets of Calderon, Reichart and Dror (2025), against the results that they published.

    HLV_DATA_DIR=... python benchmarks/machines/published.py PUBLISHED.json

For each set the file has `ordered`, `epsilon`, and in `results` a machine's `winning_rate` and `advantage`.
"""

import contextlib
import io
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import hlv
from hlv.core.console import quietly

print("| Data | Cells equal | Best | Raw | Calibrated | Prior | Pass the test | Replace | Assist |")
print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
for name, published in json.loads(Path(sys.argv[1]).read_bytes()).items():
    folder = Path(os.environ["HLV_DATA_DIR"]) / "alt-test" / name
    words = [f"data.ordered={published['ordered']}", f"vet.epsilon={published['epsilon']}"]
    words.append(f"data.machine_file={folder / 'llm_annotations.json'}")
    with tempfile.TemporaryDirectory() as out, quietly(), contextlib.redirect_stdout(io.StringIO()):
        machines = hlv.vet(folder / "human_annotations.json", *words, f"out={out}")["machines"]
    equal = [
        round(machine["alt_test"][key], 2) == value
        for machine in machines
        for key, value in published["results"][machine["name"]].items()
    ]
    best, verdicts = machines[0], Counter(machine["verdict"] for machine in machines)
    scores = [f"{best[f'brier_{kind}']:.3f}" for kind in ("raw", "calibrated", "prior")]
    passing = sum(machine["alt_test"]["passes"] for machine in machines)
    cells = [name, f"{sum(equal)} of {len(equal)}", best["name"], *scores, passing]
    cells += [verdicts["replaces an annotator"], verdicts["assists"]]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
