"""From a run to a folder that labels texts without hlv, checked against the run before it is handed over."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from hlv.analysis.policies.stored import Policy
from hlv.core.console import note, results, warn
from hlv.core.errors import InputError
from hlv.core.files import write_json, write_text
from hlv.jobs.export import checking
from hlv.jobs.export import int8 as shrinking
from hlv.jobs.report import examine
from hlv.models import arabic
from hlv.models.average import Average
from hlv.models.base import Saved
from hlv.models.predictor import Predictor
from hlv.reading.cells import tidy
from hlv.report.prose import card as prose
from hlv.report.prose.summary import summarise
from hlv.report.render.card import model_card
from hlv.runs.folder import Run, reading
from hlv.runs.one_run import open_run

Settings = dict[str, Any]  # what the export's `model.json` holds, or one member's part of it

_TEMPLATE = Path(__file__).parent / "template"
_FLOAT32 = {"accelerator": "cpu", "precision": "32-true"}  # whatever the run trained in
_NEEDS = {
    "linear": ("numpy",),
    "encoder": ("numpy", "onnxruntime", "tokenizers"),
    "decoder": ("numpy", "onnxruntime", "tokenizers", "torch", "transformers", "peft"),
}


def export(
    folder: Path | str,
    out: Path | str,
    *,
    policy: Path | str | Mapping[str, Any] | None = None,
    int8: bool = False,
) -> Path:
    """Write the folder, which appears whole and checked or not at all, and return it."""
    if (out := Path(out).expanduser()).exists():
        raise InputError(
            f"{out} exists, and hlv replaces no export. Move it, or name a new folder with --out."
        )
    run = open_run(folder)
    _refuse_quantised(run)
    chosen = None if policy is None else Policy.read(policy, run)
    predictor = Predictor.load(replace(Saved.of(run), trainer=_FLOAT32))
    if isinstance(predictor.model, Average):
        members = [replace(member, trainer=_FLOAT32) for member in predictor.model.members]
        predictor = replace(predictor, model=Average(members))
    flag = chosen and chosen.document["flag"]  # so that the card's findings are about the same decision
    [findings], _ = examine([run.folder], fairness={"flag": flag} if flag else None)

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        (draft := Path(scratch, out.name)).mkdir()
        settings = _write(predictor, chosen, draft)
        if int8 and not any(member["kind"] == "encoder" for member in settings["members"]):
            raise InputError("--int8 shrinks an encoder's ONNX file, and this model has none. Leave it out.")
        texts = checking.probes(predictor.paired, draft)
        note("Checking the export against the run, on synthetic texts.")
        expected, _ = predictor.predict(texts)
        del predictor  # a decoder may not fit in memory twice
        output = checking.run_export(draft, texts, len(run.labels.classes), bool(chosen))
        checks = [prose.checked(checking.difference(output, expected, chosen), len(texts), int8)]
        if int8:
            checks += prose.shrunk(shrinking.shrink(draft, settings, run, texts))
        card = model_card(run, settings, summarise(findings), findings.study.items, checks)
        write_text(draft / "README.md", card)
        draft.rename(out)

    if any(member.get("terms") for member in settings["members"]):
        warn(prose.training_words(settings["members"]))
    for sentence in prose.bases(settings["members"]):
        note(sentence)
    results.print(" ".join(checks))
    results.print(f"Export: {out}\nModel card: {out / 'README.md'}", soft_wrap=True)
    return out


def _refuse_quantised(run: Run) -> None:
    """Before any weights load. An ensemble's members are in folders below its own."""
    for path in (run.folder / "model").rglob("model.json"):
        with reading(path):
            if json.loads(path.read_bytes())["model"].get("spec", {}).get("quantize"):
                raise InputError(
                    f"{run.folder} was trained on 4-bit weights, and an export has full ones, with which it "
                    "would predict otherwise. Use `hlv predict`, or train again with model.quantize=null."
                )


def _write(predictor: Predictor, policy: Policy | None, folder: Path) -> Settings:
    """Everything but the card. Returns what `model.json` holds."""
    if isinstance(predictor.model, Average):
        temperature, each = predictor.temperature, predictor.model.predictors()
        members = [_member(one, folder / f"model-{number}") for number, one in enumerate(each)]
    else:
        temperature, members = 1.0, [_member(predictor, folder / "model")]
    settings = {
        "classes": predictor.labels.classes,
        "multilabel": predictor.labels.multilabel,
        "paired": predictor.paired,
        "blanks": "".join(c for c in map(chr, range(2**16)) if not tidy(c)),
        "temperature": temperature,
        "members": members,
        "policy": policy and dict(policy.document),
    }
    if policy:
        write_json(folder / "policy.json", settings["policy"])
    write_json(folder / "model.json", settings)

    kinds = {member["kind"] for member in members}
    (folder / "runtime").mkdir()
    for name in ["__init__", *kinds, *["tokens"] * (kinds != {"linear"})]:
        shutil.copyfile(_TEMPLATE / "runtime" / f"{name}.py", folder / "runtime" / f"{name}.py")
    if any(member.get("normaliser") for member in members):
        shutil.copyfile(arabic.__file__, folder / "runtime" / "arabic.py")
    shutil.copyfile(_TEMPLATE / "predict.py", folder / "predict.py")
    # The versions that the check runs on. A local part, as in torch's `+cpu`, is on no public index.
    needs = sorted({name for kind in kinds for name in _NEEDS[kind]})
    pins = (f"{name}=={metadata.version(name).partition('+')[0]}\n" for name in needs)
    write_text(folder / "requirements.txt", "".join(pins))
    return settings


def _member(predictor: Predictor, folder: Path) -> Settings:
    """An ensemble has several members, and any other model is its own."""
    folder.mkdir()
    return {"folder": folder.name, **predictor.model.export(folder, predictor.temperature)}
