"""All of an export but its card: the models' files, model.json, the code that runs them, and its needs."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from hlv.analysis.policies.stored import Policy
from hlv.core import destinations
from hlv.core.files import write_json, write_text
from hlv.models import arabic, stack_scores, terms, truncation
from hlv.models.average import Average
from hlv.models.predictor import Predictor
from hlv.reading import turns
from hlv.reading.cells import as_text, tidy
from hlv.reading.texts import Needs

Settings = dict[str, Any]  # what the export's `model.json` holds, or one member's part of it

_TEMPLATE = Path(__file__).parent / "template"
# Modules that the runtime uses just as hlv itself does. They import nothing from hlv.
_SHARED_WITH_HLV = (arabic, destinations, stack_scores, terms, truncation, turns)


def write_contents(predictor: Predictor, needs: Needs, policy: Policy | None, folder: Path) -> Settings:
    """Returns what `model.json` holds."""
    if isinstance(predictor.model, Average):
        temperature, each = predictor.temperature, predictor.model.predictors()
        members = [_write_member(one, folder / f"model-{number}") for number, one in enumerate(each)]
    else:  # a single model is its own only member
        temperature, members = 1.0, [_write_member(predictor, folder / "model")]
    settings = {
        "classes": predictor.labels.classes,
        "multilabel": predictor.labels.multilabel,
        "paired": predictor.paired,
        "fields": needs.fields,
        "text_columns": list(needs.text_columns),
        "id_column": needs.id_column,
        "machines": list(needs.machines),
        "label_map": _label_map(needs) if needs.machines else {},
        "blanks": "".join(character for character in map(chr, range(2**16)) if not tidy(character)),
        "temperature": temperature,
        "members": members,
        "policy": dict(policy.document) if policy else None,
    }
    if policy:
        write_json(folder / "policy.json", settings["policy"])
    write_json(folder / "model.json", settings)
    _copy_code(folder)
    _write_requirements(members, folder)
    return settings


def with_parts(members: Sequence[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """The settings of each member, and of each part that it is made of, such as a stack's encoders."""
    for member in members:
        yield member
        yield from with_parts(member.get("parts", []))


def _label_map(needs: Needs) -> dict[str, list[str]]:
    """`data.label_map`, which holds for machines too, with a list of classes for each label."""
    listed = {old: new if isinstance(new, list) else [new] for old, new in (needs.label_map or {}).items()}
    return {as_text(old): [as_text(name) for name in new if name is not None] for old, new in listed.items()}


def _write_member(predictor: Predictor, folder: Path) -> Settings:
    folder.mkdir()
    return {"folder": folder.name, **predictor.model.export(folder, predictor.temperature)}


def _copy_code(folder: Path) -> None:
    shutil.copyfile(_TEMPLATE / "predict.py", folder / "predict.py")
    (folder / "runtime").mkdir()
    shared = [Path(str(module.__file__)) for module in _SHARED_WITH_HLV]
    for path in [*(_TEMPLATE / "runtime").glob("*.py"), *shared]:
        shutil.copyfile(path, folder / "runtime" / path.name)


def _write_requirements(members: list[Settings], folder: Path) -> None:
    libraries = ["numpy"]
    if any(folder.rglob("*.onnx")):
        libraries += ["onnxruntime", "tokenizers"]
    if any(part.get("kind") == "decoder" for part in with_parts(members)):
        libraries += ["torch", "transformers", "peft"]
    # The versions that the check runs on. A local part, as in torch's `+cpu`, is on no public index.
    pins = (f"{name}=={metadata.version(name).partition('+')[0]}\n" for name in sorted(libraries))
    write_text(folder / "requirements.txt", "".join(pins))
