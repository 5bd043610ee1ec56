"""The stack's dev scores on the LeWiDi sets, to set beside the recipes'. No test item is predicted.

python benchmarks/stack/lewidi.py NAME[:ENCODER,ENCODER…] …
"""

import sys
import tempfile
from pathlib import Path

from hlv.config.composer import Composer
from hlv.core.console import quietly
from hlv.jobs.multirun.runner import prepare
from hlv.scores.summary import summarise

for argument in sys.argv[1:]:
    name, _, encoders = argument.partition(":")
    words = [f"data={name}", "method=stack", f"method.encoders={f'[{encoders}]' if encoders else 'null'}"]
    with quietly(), tempfile.TemporaryDirectory() as scratch:
        job = prepare(Composer().job([*words, "logger=none"]))
        predictor, record = job.train(Path(scratch), None)
        scores = summarise("dev", job.judge(predictor, "dev"), job.weighting)
    shown = [f"{key} {scores[f'dev/{key}']:.3f}" for key in (job.config["objective"], "annotator_error")]
    print(f"{argument}: {', '.join(shown)}; {record['made_of']}", flush=True)
