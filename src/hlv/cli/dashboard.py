"""`hlv dashboard`: create a W&B workspace for the runs."""

import argparse
from collections.abc import Sequence

from hlv.core.console import results
from hlv.core.errors import HlvError, InputError


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("hlv dashboard", description="Create a W&B workspace for hlv's runs.")
    parser.add_argument("entity", help="your W&B user or team")
    parser.add_argument("--project", help="the runs' logger.project, if you set one")
    args = parser.parse_args(argv)

    from hlv.tracking.dashboard import workspace
    from hlv.tracking.wandb_account import has_key, project_for

    layout = workspace(args.entity, project_for(args.project))
    if not has_key():
        raise InputError("A dashboard lives in your W&B account. Run `wandb login`, or set WANDB_API_KEY.")
    try:
        layout.save()
    except Exception as error:
        raise HlvError(f"W&B did not create the workspace: {error}") from error
    results.print(layout.url, soft_wrap=True)
