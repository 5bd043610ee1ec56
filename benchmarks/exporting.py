"""An export beside `hlv predict`: seconds for one text and for many, each as a whole process.

For one text it gives the fastest of three. Then it times a model that stays loaded.

Usage: python benchmarks/exporting.py [TEXTS], with nothing else on the machine. It uses MD-Agreement.
The int8 export prints its own size and loss.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import hlv
from hlv.core.console import messages

DATA = "data=md_agreement"

IMPORTS = "import torch; from transformers import AutoModel, AutoTokenizer, BertModel"


def seconds(*command, tries=1):
    command = [sys.executable, *command]
    return min(
        timeit.repeat(
            lambda: subprocess.run(command, check=True, capture_output=True), number=1, repeat=tries
        )
    )


def one_and_many(files, before, after):
    return seconds(*before, files[0], *after, tries=3), seconds(*before, files[1], *after)


def milliseconds_when_loaded(run):
    model, text = hlv.load(run), ["What a stupid thing to say, and so typical of them"]
    return 1000 * statistics.median(timeit.repeat(lambda: model.predict(text), number=1, repeat=50))


def main(folder, count):
    texts = hlv.load_votes(DATA).query("split == 'test'")[["id", "text"]].drop_duplicates().head(count)
    files, out = [folder / "one.csv", folder / "many.csv"], folder / "out.csv"
    for path, rows in zip(files, (texts.head(1), texts), strict=True):
        # `hlv predict` would find the vectors of texts that it has trained on in its cache.
        rows.assign(text=rows["text"] + " .").to_csv(path, index=False)
    common = DATA, "trainer.precision=32-true", "logger=none", f"out={folder}"
    runs = {
        "MiniLM": hlv.train(*common, "model.freeze=true", "data.limit=1000"),
        "ngrams": hlv.train(*common, "method=ngrams"),
    }

    rows = []
    for name, run in runs.items():
        own = "-c", "from hlv.cli import main; raise SystemExit(main())", "predict", run
        rows += [(f"{name}, hlv predict", *one_and_many(files, own, ["--out", out]))]
        for int8 in (False, True) if name == "MiniLM" else (False,):
            script = hlv.export(run, folder / f"{name}-{int8}", int8=int8) / "predict.py"
            rows += [(f"{name}, export{', int8' * int8}", *one_and_many(files, [script], [out]))]
    print(f"\n{'':24}{'1 text':>10}{f'{len(texts):,} texts':>14}{'texts a second, once started':>32}")
    for name, one, many in rows:
        print(f"{name:24}{one:8.2f} s{many:12.2f} s{(len(texts) - 1) / (many - one):32,.0f}")
    print(f"Importing torch and transformers: {seconds('-c', IMPORTS, tries=3):.2f} s")
    runs["a stack"] = hlv.train(*common, "method=stack", "data.limit=1000")
    for name, run in runs.items():
        print(f"One text with {name}, once loaded: {milliseconds_when_loaded(run):.1f} ms")
    print(json.loads((runs["a stack"] / "run.json").read_bytes())["made_of"])


if __name__ == "__main__":
    messages.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 3000)
