"""Stored settings, those of a run or of a file such as `best.yaml`, as the arguments that train them again.

What the user types beside them wins. A run folder can come from anyone, so it chooses no code: a class that
is not hlv's is used only if a YAML in the user's --config-dir names it too.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from hlv.config.moved import NAMES_A_FILE, found_again, out_again, text_of
from hlv.config.presets import ROOT
from hlv.config.quoting import stated, word
from hlv.core.console import note
from hlv.core.errors import InputError, listing
from hlv.runs.folder import Run
from hlv.runs.identity import ADDED_SETTINGS
from hlv.runs.origin import SOURCE
from hlv.runs.places import out_of

CONFIG_DIR = "--config-dir"
_CHOSEN_BY_PRESET = ("data", "method", "logger")  # a preset names their class
_DERIVED = ("overwrite", "model.revision", "method.code")
Typed = Mapping[str, str]
"""The KEY=VALUE that the user gave beside the stored settings, --config-dir included."""


def words_of_file(file: Path, stored: Sequence[str], typed: Typed) -> list[str]:
    """The file's words, with its paths mended if the project has moved."""
    study = file.resolve().parent
    out_now = study.parent.parent if study.parent.name == "studies" else None
    words = []
    for stored_word in stored:
        key, _, value = stored_word.partition("=")
        is_place = key in (CONFIG_DIR, "out") or NAMES_A_FILE.fullmatch(key)
        if is_place and key in typed:
            continue
        if key == CONFIG_DIR:
            words.append(f"{CONFIG_DIR}={found_again(value, file)}")
        elif is_place and (path := text_of(stored_word)):
            # Only a study's files were written by hlv. In others, a new `out` is what its author meant.
            keeps_out = key == "out" and out_now is None
            mended = path if keeps_out else _mended(key, path, file, out_now)
            words.append(stored_word if mended == path else word(key, mended or path))
        else:
            words.append(stored_word)
    return words


def words_of(folder: Path, typed: Typed) -> list[str]:
    """The run's settings, without those that the user has replaced."""
    run = Run.open(folder)
    if "_target_" not in run.config["method"]:
        raise InputError(f"{folder} holds another system's predictions, so it has no settings to train with.")
    replaced = {key for key in typed if not _names_the_same(run, key, typed)}
    own_settings = [key for key in run.config["method"] if key not in ("_target_", "name", "code")]
    if "method" in replaced and own_settings:
        names = listing(f"method.{key}" for key in own_settings)
        note(f"method={typed['method']} does not take the run's {names}.")
    folds_chose = [key for chosen in run.config.get("fold_settings") or () for key in chosen]
    if "data" in replaced or any(
        key.partition(".")[0] in replaced & {"method", "model"} for key in folds_chose
    ):
        replaced.add("fold_settings")

    words = [
        f"{group}={_preset(run, group, typed)}"
        for group in _CHOSEN_BY_PRESET
        if group in run.config and group not in typed
    ]
    for name, value in _settings(run).items():
        section = name.partition(".")[0]
        if {name, section} & {*replaced, *_DERIVED} or name.endswith("._target_"):
            continue
        if name == "method.runs" and run.kind.members:
            value = _members(run, typed)
        elif name == "data.path" and isinstance(value, list):
            value = [found_again(str(file), folder) for file in value]
        elif isinstance(value, str) and (value := _mended(name, value, folder, out_of(folder))) is None:
            continue
        # A user may have added settings that the preset lacks.
        may_be_added = section in ("trainer", "method", *own_classes(run))
        words.append(stated(f"++{name}" if may_be_added else name, value))
    return words


def own_classes(run: Run) -> list[str]:
    """The groups whose class is not hlv's."""
    targets = {group: (run.config.get(group) or {}).get("_target_") for group in _CHOSEN_BY_PRESET}
    return [group for group, target in targets.items() if target and not str(target).startswith("hlv.")]


def needs_dataframe(run: Run) -> bool:
    data = run.config.get("data") or {}
    return data.get("_target_") == "hlv.data.table.Table" and data.get("path") is None


def presets(group: str, folders: Sequence[Path]) -> dict[Path, dict[str, Any]]:
    """The YAML files of a group in these folders. Hydra reports any that is chosen and cannot be read."""
    found = {}
    for path in (path for folder in folders for path in sorted((folder / group).glob("*.yaml"))):
        with suppress(OSError, ValueError, TypeError, yaml.YAMLError):
            found[path] = dict(yaml.safe_load(path.read_bytes()))
    return found


def _settings(run: Run) -> dict[str, Any]:
    """By dotted name. A setting that is newer than the run has the value at which it changes nothing."""
    settings: dict[str, Any] = {}
    for key, value in run.config.items():
        if isinstance(value, dict):
            settings |= {f"{key}.{name}": own for name, own in value.items()}
        else:
            settings[key] = value
    for name, neutral in ADDED_SETTINGS.items():
        if name.startswith("model.") and "model" in run.config:
            settings.setdefault(name, neutral)
    return settings


def _mended(name: str, value: str, settings_at: Path, out_now: Path | None) -> str | None:
    if name == "out":
        return out_again(value, out_now)
    return found_again(value, settings_at) if NAMES_A_FILE.fullmatch(name) else value


def _folders(typed: Typed) -> list[Path]:
    return [ROOT / "conf", *([Path(typed[CONFIG_DIR]).expanduser()] if CONFIG_DIR in typed else [])]


def _names_the_same(run: Run, key: str, typed: Typed) -> bool:
    """Whether `method=NAME`, or `data=NAME` for a user's class, only repeats what the run has."""
    if key not in ("method", *own_classes(run)):
        return False
    names = [
        own.get("name") for path, own in presets(key, _folders(typed)).items() if path.stem == typed[key]
    ]
    return run.config[key].get("name") in (typed[key], *names)


def _preset(run: Run, group: str, typed: Typed) -> str:
    section = run.config[group]
    target = section["_target_"].replace("hlv.training.tracking.", "hlv.tracking.trackers.")
    known = presets(group, _folders(typed))
    if f"{group}._target_" in typed:  # the user names the class, and any preset of that name will carry it
        names = [path.stem for path in known if path.stem == section.get("name")]
    else:
        names = [path.stem for path, preset in known.items() if preset.get("_target_") == target]
    if names:
        return section["name"] if section.get("name") in names else names[0]
    advice = f"If it is yours, add --config-dir FOLDER, where a YAML in FOLDER/{group} names it."
    if any(own.get("_target_") == target for own in presets(group, [run.folder / SOURCE]).values()):
        advice += f" To run the run's own copy, read it first, then add --config-dir {run.folder / SOURCE}"
    raise InputError(
        f"{run.folder} names the class {target}, and hlv imports no code for a run folder. {advice}"
    )


def _members(run: Run, typed: Typed) -> list[str]:
    """An ensemble's members: in the new `out` where it has them, or else beside the ensemble."""
    data_folder = run.folder.resolve().parent.parent
    homes = [data_folder]
    if new_out := "out" in typed and text_of(f"out={typed['out']}"):
        homes.insert(0, Path(new_out).expanduser() / data_folder.name)
    members = []
    for name in run.record.get("members") or ():
        variant, _, seed = name.rpartition("/")
        pattern = f"*-{variant.rpartition('-')[2]}/{seed}/run.json"
        if not (record := next((found for home in homes for found in home.glob(pattern)), None)):
            raise InputError(
                f"{run.folder} averages {name}, which is not beside it. Name its members with method.runs."
            )
        members.append(str(record.parent))
    return members
