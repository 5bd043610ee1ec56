"""The text of a user's own method, which its runs keep a copy of."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hlv.config.own_code import files_of
from hlv.config.stored import presets
from hlv.runs.origin import SourceFile, keep_source


@dataclass(frozen=True)
class OwnSource:
    files: Mapping[str, SourceFile]
    config_dirs: Sequence[Path]

    @classmethod
    def of(cls, method: object, config: Mapping[str, Any], config_dirs: Sequence[Path]) -> "OwnSource | None":
        """Read when the job is checked, as the files may be edited before it starts. None if all is hlv's.

        A user's data class is not copied: it may hold the password of a database.
        """
        if type(method).__module__.partition(".")[0] == "hlv":
            return None if config["data"]["_target_"].startswith("hlv.") else cls({}, config_dirs)
        yaml_files = {
            f"method/{path.name}": SourceFile(path.read_text("utf-8"))
            for path, preset in presets("method", config_dirs).items()
            if preset.get("_target_") == config["method"]["_target_"]
            or preset.get("name") == config["method"]["name"]
        }
        return cls(_code(type(method)) | yaml_files, config_dirs)

    def keep(self, folder: Path) -> None:
        keep_source(folder, self.files, self.config_dirs)


def _code(kind: type) -> dict[str, SourceFile]:
    """Under the names by which Python would import the copies."""
    copies = {}
    for module, path in files_of(sys.modules[kind.__module__]).items():
        packages = (module.__package__ or "").split(".")
        copies[Path(*packages, path.name).as_posix()] = SourceFile(path.read_text("utf-8"), path)
    return copies or _from_notebook(kind)


def _from_notebook(kind: type) -> dict[str, SourceFile]:
    """A notebook has no file, but Jupyter keeps the cell in which each of the class's functions was run."""
    cells = []
    for function in filter(inspect.isfunction, vars(kind).values()):
        with suppress(OSError, TypeError):
            if function.__module__ == kind.__module__:
                lines, _ = inspect.findsource(function)
                cells.append("".join(lines))
    return {"notebook.py": SourceFile("\n\n".join(dict.fromkeys(cells)))} if cells else {}
