"""From a run and new texts, of which none, some or all have votes, to a verdict and a page."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.analysis.check.outcome import Checked, CheckSettings, SampleToLabel
from hlv.analysis.machines.buying import items_for_margin
from hlv.analysis.policies.stored import Policy
from hlv.config import settings
from hlv.config.grid import key_of
from hlv.config.run_data import RunSettings, own_items, stored_settings
from hlv.core.console import quietly, results, warn
from hlv.core.errors import HlvError, InputError
from hlv.core.files import replacing_files, write_json
from hlv.jobs.check import retraining
from hlv.jobs.check.files import PAGE, VERDICT, check_destination, keep_table, write_sample
from hlv.jobs.check.measuring import measure_with_votes, measure_without_votes
from hlv.jobs.check.new_items import NewItems, plain_texts, predict_items
from hlv.jobs.check.reading import read_new_items
from hlv.jobs.predict.items import needs_of
from hlv.models.base import Saved
from hlv.models.predictor import Predictor
from hlv.reading.large_files import TextStore
from hlv.report.check.document import document
from hlv.report.check.page import show, write_page
from hlv.runs.folder import Run
from hlv.runs.one_run import open_run
from hlv.scores.decisions import flagged_classes

_NO_FILE = re.compile("(?!)")  # matches nothing: no earlier file is removed


def check(
    folder: Path | str,
    sources: Sequence[Any],
    words: Sequence[str] = (),
    *,
    policy: Path | str | Mapping[str, Any] | None = None,
    votes: pd.DataFrame | None = None,
    out: Path | str = "check",
) -> dict[str, Any]:
    """Print the verdict, write it and its page into `out`, and return what `check.json` holds.

    `sources` are the new texts' files or DataFrames. `votes` stands in for the file of the run's own data.
    """
    run, out = open_run(folder), Path(out).expanduser()
    check_destination(out)
    check_settings, run_settings, new_data_settings = _settings(run, words)
    checked_policy = None if policy is None else Policy.read(policy, run)
    flagged = None if run_settings.flag is None else flagged_classes(run.labels, run_settings.flag)
    with closing(TextStore()) as store:
        predictor = Predictor.load(replace(Saved.of(run), resident=True))
        table = read_new_items(sources, needs_of(run, predictor), run_settings.data, new_data_settings, store)
        old = _old_data(run, run_settings, votes)
        trained_on = old.corpus.train if old and old.corpus.has_texts else None
        old_texts = trained_on.texts.rows() if trained_on else []
        new = predict_items(table, store, predictor, set(plain_texts(old_texts)))
        del predictor  # retraining needs its memory

        found = Checked(run, check_settings, new.counts, has_old_data=old is not None, policy=checked_policy)
        found.doubts = table.doubts
        if new.counts.new:
            measure_without_votes(found, new, trained_on)
        if new.counts.voted:
            measure_with_votes(found, new, flagged)
            config_dirs = [word for word in words if word.startswith("--config-dir=")]
            _try_retraining(found, old, new, out, config_dirs)
        lacks_votes = new.counts.voted < new.counts.new and not new.counts.has_other_classes
        if found.shares is None and lacks_votes:
            found.sample = _sample_to_label(found, new, sources, words, policy, out)

    content = document(found)
    try:
        show(found)
    finally:  # a pipe that closes early must not cost the files
        with replacing_files(out, _NO_FILE) as draft:
            write_json(draft / VERDICT, content)
            write_page(found, draft / PAGE)
    results.print(f"Page: {out / PAGE}", soft_wrap=True)
    return content


def _settings(run: Run, words: Sequence[str]) -> tuple[CheckSettings, RunSettings, dict[str, Any]]:
    """The `check.*` settings, the run's own, and the `data.*` settings that describe the new texts."""
    if not all(isinstance(word, str) and "=" in word for word in words):
        raise InputError(
            "After the new texts, each setting is a KEY=VALUE string. Several files go in a list."
        )
    own = [word for word in words if key_of(word).partition(".")[0] == "check"]
    about_new = [word for word in words if key_of(word).startswith("data.") and key_of(word) != "data.path"]
    given = settings.as_mapping([*own, *about_new])
    if not isinstance(given.get("check", {}), dict):
        raise InputError("The settings of `hlv check` are check.margin and check.retrain.")
    check_settings = settings.check(CheckSettings, given.get("check", {}), "check")
    run_settings = stored_settings(run, [word for word in words if word not in [*own, *about_new]])
    return check_settings, run_settings, given.get("data", {})


def _old_data(run: Run, run_settings: RunSettings, votes: pd.DataFrame | None) -> retraining.OldVotes | None:
    try:
        with quietly():
            return retraining.OldVotes(*own_items(run, run_settings, votes))
    except InputError as error:
        if run_settings.changed or votes is not None:  # the user has just said where it is
            raise
        warn(f"{error}\nThe check goes on without it.")
        return None


def _sample_to_label(
    found: Checked, new: NewItems, sources: Sequence[Any], words: Sequence[str], policy: Any, out: Path
) -> SampleToLabel:
    """Write the sample, and give the command that repeats this check with its votes."""
    needed = items_for_margin(found.settings.margin)
    file, items = write_sample(new, needed, out)
    command = ["hlv", "check", str(found.run.folder)]
    if (
        not new.counts.voted
    ):  # else its votes, which are too few or no random sample, would spoil the new ones
        command += [str(source) for source in sources if isinstance(source, Path | str)]
    command += [str(file), *words, "--out", str(out)]
    if isinstance(policy, Path | str):
        command += ["--policy", str(policy)]
    return SampleToLabel(file, items, needed, shlex.join(command))


def _try_retraining(
    found: Checked, old: retraining.OldVotes | None, new: NewItems, out: Path, config_dirs: Sequence[str]
) -> None:
    """Fill in the answer on retraining. An error becomes a sentence, as the rest stands without it."""
    if old is None:
        found.no_retraining = "It needs the run's own votes. data.path=FILE says where they are."
        return
    if found.counts.has_other_classes:
        found.no_retraining = "Too many of the new votes are for classes that the model lacks."
        return
    try:
        lines = retraining.commands(found.run, config_dirs)
        file = keep_table(out, "all_votes.parquet", retraining.all_votes(old, new.votes).to_parquet)
        found.retraining_commands = [shlex.join([*line, f"data.path={file}"]) for line in lines]
        if not found.settings.retrain:
            found.no_retraining = "check.retrain=false skipped it."
        elif new.counts.voted < retraining.FEWEST_ITEMS:
            found.no_retraining = f"It takes {retraining.FEWEST_ITEMS} new items with votes."
        else:
            found.retraining = retraining.try_retraining(found.run, old, new, config_dirs)
    except HlvError as error:
        found.no_retraining = str(error)
