"""What follows `hlv train RUN`: the new runs are set beside the one that they repeat."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hlv.config.grid import key_of
from hlv.core.console import warn
from hlv.runs.folder import Run, is_finished
from hlv.runs.tuning import Tuning


def relate_to_earlier(words: Sequence[str], folders: Collection[Path]) -> None:
    """Say why a command's runs may score differently, and pass on the record of any search to them."""
    asked_for_other_data = any(key_of(word).partition(".")[0] in ("data", "folds") for word in words)
    warnings = []
    for earlier in (Run.open(word) for word in words if "=" not in word and is_finished(Path(word))):
        tuning = Tuning.of(earlier)
        for run in map(Run.open, folders):
            then, now = earlier.config["method"], run.config["method"]
            if then["_target_"] == now["_target_"] and then.get("code") != now.get("code"):
                warnings.append(
                    f"The code of {now['name']} has been edited since {earlier.folder} was trained."
                )
            if earlier.record["data_hash"] != run.record["data_hash"] and not asked_for_other_data:
                warnings.append(f"The data has changed since {earlier.folder} was trained.")
            if tuning and earlier.record["variant"] == run.record["variant"] and not Tuning.of(run):
                tuning.save(run.folder.parent)
    for warning in dict.fromkeys(warnings):
        warn(warning)
