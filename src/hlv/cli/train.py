"""`hlv train`: train and score; with -m, compare several methods or seeds."""

import argparse
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import hydra
from hydra.types import RunMode

from hlv.config import own_code
from hlv.config.composer import Composer
from hlv.config.hydra_state import own_hydra
from hlv.config.presets import ROOT, hydra_errors
from hlv.config.settings import config_dirs
from hlv.core.console import results
from hlv.jobs.multirun.command import multirun, train_one
from hlv.jobs.multirun.launchers import launched_job

if TYPE_CHECKING:
    from hlv.runs.folder import Run


def main(argv: Sequence[str]) -> None:
    """`flags` are the options that start with a dash. `words` are the KEY=VALUE settings."""
    parser = _parser()
    flags = parser.parse_intermixed_args(argv)
    words = [*flags.settings, f"--config-dir={flags.config_dir}"] if flags.config_dir else flags.settings
    composer = Composer(folder=_conf_folder(flags), name=flags.config_name)
    words = composer.overrides(words)
    if flags.help or flags.hydra_help or flags.cfg or flags.info:
        _describe(composer, words, flags, parser)
        return
    hydra_settings = composer.hydra_settings(words)
    if not flags.multirun and hydra_settings.mode != RunMode.MULTIRUN:
        _, run = train_one(composer.job(words))
        if run:
            _show(run)
            _relate(flags.settings, [run.folder])
    elif hydra_settings.sweeper["_target_"].endswith("HlvSweeper"):
        multirun(composer, words, lambda outcome: _relate(flags.settings, outcome.finished))
    else:  # the user has chosen another of Hydra's sweepers, which makes the jobs itself
        own_modules = own_code.importable(config_dirs(hydra_settings))
        with own_modules, hydra_errors(words), own_hydra(composer.folder) as app:
            app.multirun(composer.name, launched_job, [*words, "hydra.mode=MULTIRUN"])


def _relate(words: Sequence[str], folders: Collection[Path]) -> None:
    from hlv.jobs.runs.again import relate_to_earlier  # a mistake in the settings does not wait for pandas

    relate_to_earlier(words, folders)


def _conf_folder(flags: argparse.Namespace) -> Path:
    """The folder with the YAML file that every job starts from: hlv's own, or else the user's."""
    folder = ROOT / "conf" / flags.config_path
    if flags.config_dir and not _holds(folder, flags.config_name):
        own = Path(flags.config_dir).expanduser().resolve()
        if _holds(own, flags.config_name):
            return own
    return folder


def _describe(
    composer: Composer, words: list[str], flags: argparse.Namespace, parser: argparse.ArgumentParser
) -> None:
    """Hydra's flags that print something and run nothing."""
    with hydra_errors(words), own_hydra(composer.folder) as app:
        if flags.cfg:
            app.show_cfg(composer.name, words, flags.cfg, flags.package, flags.resolve)
        elif flags.info:
            app.show_info(flags.info, composer.name, words)
        else:
            show = app.app_help if flags.help else app.hydra_help
            show(composer.name, parser, argparse.Namespace(overrides=words, resolve=flags.resolve))


def _parser() -> argparse.ArgumentParser:
    """Hydra's flags. Its own parser, which `hydra.main` builds, crashes on Python 3.14."""
    parser = argparse.ArgumentParser("hlv train", "hlv train [-m] [KEY=VALUE...]", add_help=False)
    add = parser.add_argument
    add_exclusive = parser.add_mutually_exclusive_group().add_argument  # a command takes only one of these
    add("settings", nargs="*", default=[], help="KEY=VALUE")
    add("--help", "-h", action="store_true", help="list the groups and settings")
    add("--hydra-help", action="store_true", help="list these flags, and Hydra's own groups")
    add("--version", action="version", version=f"Hydra {hydra.__version__}")
    add_exclusive("--run", "-r", action="store_true", help="run one job, which is the default")
    add_exclusive("--multirun", "-m", action="store_true", help="run a job for each comma-separated value")
    add_exclusive("--cfg", "-c", choices=["job", "hydra", "all"], help="print the settings, and run nothing")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add_exclusive(
        "--info", "-i", nargs="?", const="all", choices=topics, help="print how Hydra composes them"
    )
    add("--package", "-p", help="with --cfg, print this section only")
    add("--resolve", action="store_true", help="with --cfg or --help, fill in each ${...}")
    add("--config-dir", "-cd", help="a folder with YAML files of your own")
    add("--config-path", "-cp", default=".", help="a folder in place of hlv's conf")
    add("--config-name", "-cn", default="train", help="a file in place of train.yaml")
    return parser


def _holds(folder: Path, name: str) -> bool:
    return (folder / f"{name.removesuffix('.yaml')}.yaml").is_file()


def _show(run: "Run") -> None:
    """Print the run's overall scores on dev and test."""
    from rich.table import Table

    table = Table("score", "dev", "test", box=None)
    names = [key.removeprefix("test/") for key in run.scores if key.startswith("test/")]
    for name in (name for name in names if "/" not in name):  # the others are by class or group
        values = [run.scores.get(f"{split}/{name}") for split in ("dev", "test")]
        if any(value is not None for value in values):
            table.add_row(name, *("-" if value is None else f"{value:.3f}" for value in values))
    record = run.record
    facts = [record["method"], record["model"], f"seed {record['seed']}"]
    facts += [f"epoch {record['best_epoch']} of {record['epochs']}"] if "best_epoch" in record else []
    data = record["data"] + (" (synthetic)" if record["synthetic"] else "")
    results.print(f"{data}: {', '.join(fact for fact in facts if fact)}", table)
    results.print(f"Run folder: {run.folder}", soft_wrap=True)
