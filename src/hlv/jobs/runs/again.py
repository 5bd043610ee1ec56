"""What follows `hlv train RUN` or `hlv train best.yaml`: the new runs are set beside what they repeat."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from hlv.config.grid import key_of
from hlv.core.console import warn
from hlv.runs.folder import Run, is_finished
from hlv.runs.identity import flatten
from hlv.runs.tuning import Tuning


def relate_to_earlier(words: Sequence[str], folders: Collection[Path]) -> None:
    """Say why a command's runs may score differently, and pass on the record of any search to them."""
    typed = {key_of(word) for word in words}
    asked_for_other_data = any(key.partition(".")[0] in ("data", "folds") for key in typed)
    warnings = []
    for source in (Path(word).expanduser() for word in words if "=" not in word):
        earlier = Run.open(source) if is_finished(source) else None
        if not earlier and not source.is_file():  # in Python, --config-dir and its folder are words too
            continue
        tuning = Tuning.of(earlier) if earlier else Tuning.read(source.parent)
        for run in map(Run.open, folders):
            if tuning and not typed & tuning.space.keys():
                _pass_on(tuning, earlier, run)
            if not earlier:
                continue
            then, now = earlier.config["method"], run.config["method"]
            if then["_target_"] == now["_target_"] and then.get("code") != now.get("code"):
                warnings.append(f"The code of {now['name']} has been edited since {source} was trained.")
            if earlier.record["data_hash"] != run.record["data_hash"] and not asked_for_other_data:
                warnings.append(f"The data has changed since {source} was trained.")
    for warning in dict.fromkeys(warnings):
        warn(warning)


def _pass_on(tuning: Tuning, earlier: Run | None, run: Run) -> None:
    """Give the run the record of the search whose choice it has taken, unless it has one of its own."""
    if Tuning.of(run) or not tuning.space.keys() <= flatten(run.config).keys():
        return
    made_for = [earlier.record["variant"]] if earlier and not tuning.variants else tuning.variants
    replace(tuning, borrowed=run.record["variant"] not in made_for).save(run.folder.parent)
