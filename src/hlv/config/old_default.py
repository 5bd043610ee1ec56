"""Pointing to runs and studies that a command would find with objective=soft_micro_f1, once the default."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from hlv.core.console import note
from hlv.core.votes import Corpus
from hlv.runs.identity import run_folder

OLD, NEW = "soft_micro_f1", "brier"


def as_it_was(config: Mapping[str, Any]) -> dict[str, Any] | None:
    """These settings under the old default, if they have the new one."""
    return {**config, "objective": OLD} if config["objective"] == NEW else None


def mention_runs(config: Mapping[str, Any], corpus: Corpus) -> None:
    if (old := as_it_was(config)) and run_folder(old, corpus).parent.is_dir():
        mention(config["out"])


@cache  # one line is enough
def mention(out: str) -> None:
    note(
        f"{out} holds runs or a study that differ only in objective={OLD}, the earlier default. They stay as "
        f"they are, and this uses objective={NEW}. To carry on with them, add objective={OLD}."
    )
