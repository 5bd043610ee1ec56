"""The `hlv` command. Subcommands are imported only when called, as torch takes seconds to load."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from pathlib import Path

from hlv.core.console import messages
from hlv.core.errors import HlvError, InputError, as_user_error, suggest
from hlv.core.process import take_over


def commands() -> dict[str, str]:
    """Each command's purpose. A command is a module here whose docstring starts "`hlv NAME`: purpose"."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        if heading := re.match(rf'"""`hlv {path.stem}`: (.+?)\.?(""")?\n', path.read_text("utf-8")):
            found[path.stem] = heading[1]
    return found


def main(argv: Sequence[str] | None = None) -> int:
    take_over()
    command, *arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help"):
        print("usage: hlv COMMAND [ARGUMENT...]\n")
        print("\n".join(f"  {name:10} {purpose}" for name, purpose in commands().items()))
        print("\nStart with `hlv auto FILE`. `hlv COMMAND --help` lists a command's arguments.")
        return 0
    if command == "--version":
        print(metadata.version("hlv"))
        return 0
    try:
        if command not in commands():
            raise InputError(f"Unknown command {command!r}. {suggest(command, commands())}")
        with as_user_error():
            import_module(f"hlv.cli.{command}").main(arguments)
    except HlvError as error:
        messages.print(f"Error: {error}", style="red")
        return error.exit_status
    except KeyboardInterrupt:
        again = ", but overwrite=true trains finished runs anew" if "overwrite=true" in arguments else ""
        messages.print(f"Interrupted. The same command carries on from here{again}.")
        return 130
    return 0
