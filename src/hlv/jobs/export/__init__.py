"""From a run to a folder that labels texts without hlv, checked against the run before it is handed over."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hlv.analysis.policies.stored import Policy
from hlv.core.console import note, quietly, results, warn
from hlv.core.errors import InputError
from hlv.core.files import check_unused, new_folder, write_text
from hlv.jobs.export import checking
from hlv.jobs.export.contents import with_parts, write_contents
from hlv.jobs.export.int8 import shrink
from hlv.jobs.predict.items import needs_of
from hlv.jobs.report import examine
from hlv.models.average import Average
from hlv.models.base import Saved
from hlv.models.predictor import Predictor
from hlv.report.prose import card as prose
from hlv.report.prose.summary import summarise
from hlv.report.render.card import model_card
from hlv.runs.folder import Run, reading
from hlv.runs.one_run import open_run

_FLOAT32 = {"accelerator": "cpu", "precision": "32-true"}  # whatever the run trained in


def export(
    folder: Path | str,
    out: Path | str,
    *,
    policy: Path | str | Mapping[str, Any] | None = None,
    int8: bool = False,
) -> Path:
    """Write the folder, which appears whole and checked or not at all, and return it."""
    out = Path(out).expanduser()
    check_unused(out, "export", folder=True)
    run = open_run(folder)
    _refuse_quantised(run)
    chosen = None if policy is None else Policy.read(policy, run)
    predictor = _in_float32(run)
    flag = chosen and chosen.document["flag"]  # so that the card's findings are about the same decision
    [findings], _ = examine([run.folder], fairness={"flag": flag} if flag else None)
    summary = summarise(findings)

    with new_folder(out, "export") as draft:
        settings = write_contents(predictor, needs_of(run, predictor), chosen, draft)
        parts = list(with_parts(settings["members"]))
        if int8 and not any(draft.rglob("model.onnx")):
            raise InputError("--int8 shrinks an encoder's ONNX file, and this model has none. Leave it out.")
        texts = checking.probes(settings, draft)
        note("Checking the export against the run, on synthetic texts.")
        with quietly():  # some of them are too long on purpose
            expected, _ = predictor.predict(texts)
        del predictor  # a decoder may not fit in memory twice
        output = checking.run_export(draft, settings, texts)
        checks = [prose.checked(checking.difference(output, expected, chosen), len(texts), int8)]
        if int8:
            checks += prose.shrunk(shrink(draft, settings, run, texts))
        card = model_card(run, settings, parts, summary, findings.study.items, checks)
        write_text(draft / "README.md", card)

    if warning := prose.export_warning(summary):
        warn(warning)
    if any(part.get("terms") for part in parts):
        warn(prose.training_words(parts))
    for sentence in prose.bases(settings["members"]):
        note(sentence)
    results.print(" ".join(checks))
    results.print(f"Export: {out}\nModel card: {out / 'README.md'}", soft_wrap=True)
    return out


def _in_float32(run: Run) -> Predictor:
    predictor = Predictor.load(replace(Saved.of(run), trainer=_FLOAT32))
    if isinstance(predictor.model, Average):
        members = [replace(member, trainer=_FLOAT32) for member in predictor.model.members]
        return replace(predictor, model=Average(members))
    return predictor


def _refuse_quantised(run: Run) -> None:
    """Before any weights load. An ensemble's members are in folders below its own."""
    for path in (run.folder / "model").rglob("model.json"):
        with reading(path):
            if json.loads(path.read_bytes())["model"].get("spec", {}).get("quantize"):
                raise InputError(
                    f"{run.folder} was trained on 4-bit weights, and an export has full ones, with which it "
                    "would predict otherwise. Use `hlv predict`, or train again with model.quantize=null."
                )
