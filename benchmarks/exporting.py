"""An export beside `hlv predict`: seconds for one text and for many, each as a whole process.

Usage: python benchmarks/exporting.py [TEXTS], with nothing else on the machine. It uses MD-Agreement.
The int8 export prints its own size and loss.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hlv
from hlv.core.console import messages

DATA = "data=md_agreement"


def seconds(*command):
    started = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return time.perf_counter() - started


def main(folder, count):
    texts = hlv.load_votes(DATA).query("split == 'test'")[["id", "text"]].drop_duplicates().head(count)
    files, out = [folder / "one.csv", folder / "many.csv"], folder / "out.csv"
    for path, rows in zip(files, (texts.head(1), texts), strict=True):
        # `hlv predict` would find the vectors of texts that it has trained on in its cache.
        rows.assign(text=rows["text"] + " .").to_csv(path, index=False)
    common = DATA, "trainer.precision=32-true", "logger=none", f"out={folder}"
    runs = {"MiniLM": hlv.train(*common, "model.freeze=true"), "ngrams": hlv.train(*common, "method=ngrams")}

    rows = []
    for name, run in runs.items():
        own = "-c", "from hlv.cli import main; raise SystemExit(main())", "predict", run
        rows += [(f"{name}, hlv predict", *(seconds(*own, path, "--out", out) for path in files))]
        for int8 in (False, True) if name == "MiniLM" else (False,):
            script = hlv.export(run, folder / f"{name}-{int8}", int8=int8) / "predict.py"
            rows += [(f"{name}, export{', int8' * int8}", *(seconds(script, path, out) for path in files))]
    print(f"\n{'':24}{'1 text':>10}{f'{len(texts):,} texts':>14}{'texts a second, once started':>32}")
    for name, one, many in rows:
        print(f"{name:24}{one:8.2f} s{many:12.2f} s{(len(texts) - 1) / (many - one):32,.0f}")


if __name__ == "__main__":
    messages.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 3000)
