"""Handing a command's words to Hydra, which runs any multirun that they describe. No torch loads here."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from hlv.config import settings
from hlv.config.presets import ROOT, hydra_errors


def launch(words: Sequence[str]) -> settings.Config | None:
    """The settings of a single job are returned, not run."""
    parser = _parser()
    flags = parser.parse_intermixed_args(words)
    name, overrides = flags.config_name, [*map(settings.without_flag, settings.expand(flags.settings))]
    folder = ROOT / "conf" / flags.config_path
    if flags.config_dir:
        overrides.append(settings.search_path(flags.config_dir))
        own = Path(flags.config_dir).expanduser().resolve()
        if not _holds(folder, name) and _holds(own, name):
            folder = own

    with hydra_errors(overrides), hydra.initialize_config_dir(str(folder), "hlv", version_base="1.3"):
        app = GlobalHydra.instance().hydra
        assert app
        if flags.help or flags.hydra_help:
            show = app.app_help if flags.help else app.hydra_help
            show(name, parser, argparse.Namespace(overrides=overrides, resolve=flags.resolve))
        elif flags.cfg:
            app.show_cfg(name, overrides, flags.cfg, flags.package, flags.resolve)
        elif flags.info:
            app.show_info(flags.info, name, overrides)
        elif flags.multirun or app.get_mode(name, overrides) == RunMode.MULTIRUN:
            app.multirun(name, _job_of_multirun, [*overrides, "hydra.mode=MULTIRUN"])
        else:
            composed = hydra.compose(name, overrides, return_hydra_config=True)
            settings.refuse_multirun(composed.hydra)
            return settings.resolve(composed)
    return None


def _parser() -> argparse.ArgumentParser:
    """Hydra's flags. Its own parser, which `hydra.main` builds, crashes on Python 3.14."""
    parser = argparse.ArgumentParser("hlv train", "hlv train [-m] [KEY=VALUE...]", add_help=False)
    add, action = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("settings", nargs="*", default=[], help="KEY=VALUE")
    add("--help", "-h", action="store_true", help="list the groups and settings")
    add("--hydra-help", action="store_true", help="list these flags, and Hydra's own groups")
    add("--version", action="version", version=f"Hydra {hydra.__version__}")
    action("--run", "-r", action="store_true", help="run one job, which is the default")
    action("--multirun", "-m", action="store_true", help="run a job for each comma-separated value")
    action("--cfg", "-c", choices=["job", "hydra", "all"], help="print the settings, and run nothing")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    action("--info", "-i", nargs="?", const="all", choices=topics, help="print how Hydra composes them")
    add("--package", "-p", help="with --cfg, print this section only")
    add("--resolve", action="store_true", help="with --cfg or --help, fill in each ${...}")
    add("--config-dir", "-cd", help="a folder with YAML files of your own")
    add("--config-path", "-cp", default=".", help="a folder in place of hlv's conf")
    add("--config-name", "-cn", default="train", help="a file in place of train.yaml")
    return parser


def _holds(folder: Path, name: str) -> bool:
    return (folder / f"{name.removesuffix('.yaml')}.yaml").is_file()


def _job_of_multirun(composed: DictConfig) -> Any:
    from hlv.jobs.multirun.runner import run_job
    from hlv.training.distributed.nodes import on_all_nodes
    from hlv.training.distributed.sharing import take_share

    context = HydraConfig.get()
    if "n_jobs" in context.launcher:
        take_share(context.launcher.n_jobs, Path(context.sweep.dir))
    if context.sweeper.get("_study"):
        from hlv.jobs.tuning.worker import work

        return on_all_nodes(composed.trainer, lambda: work(composed))
    return on_all_nodes(composed.trainer, lambda: run_job(composed))
