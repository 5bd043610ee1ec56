"""From Hydra's config to checked, plain settings, and from those to objects.

What needs pandas is imported where it is used, so that a misspelt setting does not wait for it.
"""

import inspect
from collections.abc import Mapping, Sequence
from os.path import lexists
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from hlv.config import own_code
from hlv.config.grid import key_of
from hlv.config.hydra_state import own_hydra
from hlv.config.presets import ROOT, hydra_errors, suggested
from hlv.config.quoting import for_hydra, stated
from hlv.config.schema import Config, FairnessSettings, Settings, validated
from hlv.core.errors import InputError, suggest
from hlv.core.votes import ANONYMOUS, Corpus
from hlv.scores.fairness import Weighting
from hlv.scores.soft import NEED_VOTES, scores_for

_SUGGESTED = ("lr", "batch_size", "epochs")


def compose(overrides: Sequence[str], one_job: bool = False) -> Config:
    """The settings that `hlv train` would use, given the same KEY=VALUE arguments."""
    with hydra_errors(overrides), own_hydra(ROOT / "conf"):
        composed = hydra.compose("train", for_composing(overrides), return_hydra_config=True)
        if one_job:
            refuse_multirun(composed.hydra)
        return resolve(composed)


def for_composing(words: Sequence[str]) -> list[str]:
    """A user's words as Hydra's overrides: files of settings are read, and values are quoted."""
    if wrong := [word for word in words if not isinstance(word, str)]:
        raise InputError(
            f"Each setting is a KEY=VALUE string of its own, not a {type(wrong[0]).__name__}. "
            "A DataFrame of votes goes in votes=."
        )
    return [without_flag(word) for word in expand(words)]


def as_mapping(words: Sequence[str]) -> Config:
    """KEY=VALUE arguments as nested settings, with no defaults."""
    given = OmegaConf.create()
    with hydra_errors(words):
        for override in OverridesParser.create().parse_overrides([*map(for_hydra, words)]):
            if override.is_sweep_override():
                raise InputError(f"{override.input_line} gives several values. For a list, write KEY=[a,b].")
            OmegaConf.update(given, override.key_or_group, override.value(), force_add=True)
        return cast(Config, OmegaConf.to_container(given, resolve=True))


def search_path(folder: str) -> str:
    """What --config-dir stands for."""
    if not (path := Path(folder).expanduser()).is_dir():
        raise InputError(f"--config-dir {folder} is not a folder.")
    places = ROOT, ROOT / "conf", path.resolve()
    return stated("hydra.searchpath", [f"file://{place.as_posix()}" for place in places])


def config_dirs(context: DictConfig) -> list[Path]:
    """The user's own folders of YAML files, given Hydra's own settings."""
    places = [Path(place.removeprefix("file://")) for place in context.searchpath]
    return [place for place in places if place not in (ROOT, ROOT / "conf")]


def without_flag(word: str) -> str:
    """A file of settings, or a Python caller, can give `--config-dir=FOLDER` among the words."""
    flag, _, folder = word.partition("=")
    return search_path(folder) if flag == "--config-dir" else word


def refuse_multirun(context: Any) -> None:
    """Given Hydra's own settings. One job would ignore these in silence."""
    if context.mode == RunMode.MULTIRUN or context.sweeper.get("n_trials") or context.sweeper.get("params"):
        raise InputError(
            "These settings describe several jobs. Run them with `hlv train -m`, or hlv.multirun."
        )


def expand(arguments: Sequence[str]) -> list[str]:
    """The arguments, each FILE.yaml or run folder replaced by its KEY=VALUE, all quoted for Hydra."""
    arguments = _with_flag_joined(arguments)
    typed = {key_of(word): word.partition("=")[2] for word in arguments if "=" in word}
    expanded: list[str] = []
    for argument in arguments:
        if lexists(f"{argument}/run.json"):
            from hlv.config.stored import words_of

            expanded += words_of(Path(argument), typed)
        elif "=" not in argument and argument.endswith((".yaml", ".yml")):
            from hlv.config.stored import words_of_file

            expanded += words_of_file(Path(argument), _listed_in(argument), typed)
        else:
            expanded.append(argument)
    return [*map(for_hydra, expanded)]


def _with_flag_joined(arguments: Sequence[str]) -> list[str]:
    """A Python caller may write `"--config-dir", FOLDER` as two words, as on the command line."""
    words = list(arguments)
    if "--config-dir" in words[:-1]:
        place = words.index("--config-dir")
        words[place : place + 2] = [f"--config-dir={words[place + 1]}"]
    return words


def _listed_in(file: str) -> list[str]:
    try:
        listed = yaml.safe_load(Path(file).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the settings in {file}: {error}") from error
    if not isinstance(listed, list) or not all(isinstance(word, str) and "=" in word for word in listed):
        raise InputError(f"{file} must be a list of KEY=VALUE, like the best.yaml that a sweep leaves.")
    return listed


def resolve(composed: DictConfig) -> Config:
    """Plain containers with every suggestion filled in and every weights file read."""
    with hydra_errors(()):
        keys = [str(key) for key in composed if key != "hydra"]
        config: Any = OmegaConf.to_container(
            OmegaConf.masked_copy(composed, keys), resolve=True, throw_on_missing=True
        )
    for section in ("data", "method", "model", "fairness"):
        if not isinstance(config.get(section), dict):
            raise InputError(f"The settings need a `{section}` section. See `hlv train --help`.")
    if "suggested" not in config["model"]:
        raise InputError("A model's YAML must build on a preset. Start it with `defaults: [minilm, _self_]`.")
    config |= {key: suggested(key, _root_=composed) for key in _SUGGESTED if config.get(key) is None}
    for section in (config, config["data"], config["model"]):
        section.pop("suggested", None)
    config["method"].pop("declares", None)  # it describes the method, and is no setting of a run
    config["fairness"] = _with_weights_read(config["fairness"])
    return validated(Settings, config).model_dump()


def _with_weights_read(fairness: Mapping[str, Any]) -> Config:
    read = dict(fairness)
    for key, value in fairness.items():
        if key.endswith("_weights") and isinstance(value, Path | str):
            from hlv.reading.weights import read_weights

            read[key] = read_weights(Path(value))
    return read


def fairness_settings(given: Mapping[str, Any]) -> Config:
    """Some of the `fairness` settings, checked as in training."""
    defaults = yaml.safe_load((ROOT / "conf" / "train.yaml").read_bytes())["fairness"]
    full = defaults | _with_weights_read(given)
    return validated(FairnessSettings, full, "fairness.").model_dump(include=set(given))


def build(config: Config, section: str) -> Any:
    """The dataclass that a section's `_target_` names. Its fields are the schema of that section.

    The section is rewritten with the checked values, so that `1` and `1.0` name the same run.
    """
    values = config[section]
    try:
        own_code.refresh(values["_target_"].rpartition(".")[0])
        target = hydra.utils.get_object(values["_target_"])
    except (ImportError, KeyError, ValueError) as error:
        raise InputError(
            f"{section}._target_ must name a class that can be imported: {error}\n"
            "For a file of your own, put its folder in PYTHONPATH."
        ) from error
    if "__dataclass_fields__" not in vars(target) and inspect.get_annotations(target):
        raise InputError(
            f"{values['_target_']} has fields, so it needs @dataclass above it, as in the manual."
        )
    given = {key: value for key, value in values.items() if key != "_target_"}
    checked = validated(target, given, f"{section}.")
    values |= checked.model_dump(mode="json", include=set(given))
    return target(**dict(checked))


def check(target: type, given: Config, section: str) -> Any:
    """The dataclass, from settings that its fields allow."""
    return target(**dict(validated(target, given, f"{section}.")))


def check_objective(config: Config, corpus: Corpus, split: str) -> None:
    from hlv.scores.individual import INDIVIDUAL_SCORES

    known = [*scores_for(corpus.labels), *(["fairness"] if corpus.measurable_groups(split) else [])]
    if corpus.splits[split].votes_per_item.max() < 2:
        known = [name for name in known if name not in NEED_VOTES]
    if (corpus.splits[split].votes.annotator != ANONYMOUS).any():
        known += INDIVIDUAL_SCORES
    elif config["objective"] in INDIVIDUAL_SCORES:
        lacking = (
            f"no {split} vote of {corpus.name!r} has" if corpus.annotators else f"{corpus.name!r} has no"
        )
        raise InputError(
            f"objective={config['objective']} needs to know who gave each vote, and {lacking} annotator ids. "
            "Name their column with data.annotator, or use objective=brier."
        )
    if (objective := config["objective"]) not in known:
        raise InputError(f"objective={objective} is not a score of this data. {suggest(objective, known)}")


def check_report(config: Config, corpus: Corpus) -> None:
    """A misspelt score must not wait for the end of training."""
    from hlv.scores.individual import INDIVIDUAL_SCORES
    from hlv.scores.summary import MEANINGS

    judges = [*scores_for(corpus.labels), *INDIVIDUAL_SCORES]
    if (judge := config["report"]["judge"]) and judge not in judges:
        raise InputError(f"report.judge={judge} cannot judge this data. {suggest(judge, judges)}")
    for name in config["report"]["scores"] or ():
        if name not in MEANINGS:
            raise InputError(f"report.scores: {name!r} is not a score. {suggest(name, MEANINGS)}")


def weighting(config: Config, corpus: Corpus) -> Weighting:
    """This also checks the classes that reports will flag."""
    from hlv.scores.decisions import flagged_classes

    weights = dict(config["fairness"])
    if (flag := weights.pop("flag")) is not None:
        flagged_classes(corpus.labels, flag)
    return Weighting.named(corpus.labels.classes, corpus.groups, **weights)
