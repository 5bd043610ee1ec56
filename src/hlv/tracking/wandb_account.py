"""What the user has told W&B itself. It is read from their files, as asking W&B would connect to it."""

import netrc
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

# W&B's service has moved, and still takes a key that was saved for its old address.
_FORMERLY = {"api.forge.coreweave.com": "api.wandb.ai"}


def _settings(folder: str = ".") -> Any:
    """As W&B layers them: the user's file, then the folder's, then the environment."""
    import wandb

    home = Path(os.environ.get("WANDB_CONFIG_DIR") or "~/.config/wandb").expanduser()
    settings = wandb.Settings(settings_system=str(home / "settings"), root_dir=folder, silent=True)
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    return settings


def has_key() -> bool:
    if (settings := _settings()).api_key:
        return True
    host = urlsplit(settings.base_url).netloc
    hosts = {host, _FORMERLY.get(host, host)}
    for name in [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]:
        with suppress(OSError, netrc.NetrcParseError):
            return not hosts.isdisjoint(netrc.netrc(Path(name).expanduser()).hosts)
    return False


def project_for(wanted: str | None) -> str:
    return wanted or _settings().project or "hlv"


def mode_for(wanted: str) -> Any:
    """The mode of a run, given `logger.mode`. Any choice of W&B's that uploads nothing wins."""
    # Where WANDB_DIR is set, `wandb offline` writes its file there.
    modes = [_settings(folder).mode for folder in (".", os.environ.get("WANDB_DIR") or ".")]
    if local := [mode for mode in modes if mode in ("offline", "dryrun", "disabled")]:
        return local[0]
    if wanted != "auto":
        return wanted
    return modes[0] if has_key() else "offline"
