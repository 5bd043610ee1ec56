"""The folder of a check. A later check replaces its verdict and page, and never a table."""

import filecmp
import json
import shutil
import tempfile
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.core.errors import InputError
from hlv.core.files import new_file, refuse_run_folder, replacing
from hlv.core.hashing import draws
from hlv.jobs.check.new_items import NewItems
from hlv.reading.output import write_table
from hlv.report.check.page import GENERATOR

VERDICT, PAGE = "check.json", "check.html"


def check_destination(out: Path) -> None:
    refuse_run_folder(out)
    if file := next((path for path in (out, *out.parents) if path.is_file()), None):
        raise InputError(f"{file} is a file. A check needs a folder: name one with --out.")
    for path in (out / VERDICT, out / PAGE):
        if path.exists() and not _is_from_a_check(path):
            raise InputError(f"{path} was not written by `hlv check`. Move it, or choose another --out.")


def write_sample(new: NewItems, wanted: int, out: Path) -> tuple[Path, int]:
    """A random sample of the new items to label, and its size.

    It shows no prediction, which would sway people. Its order is random too, so its first rows are a sample.
    """
    rows, ids = np.flatnonzero(new.is_new), new.table.items["id"]
    rows = rows[draws(ids.iloc[rows], 0, "label").argsort()[:wanted]]
    sample = pd.DataFrame({"id": ids.iloc[rows].tolist(), **new.texts(rows).columns()})
    sample = sample.assign(annotator="", label="")
    # Excel needs the mark of utf-8-sig to read UTF-8.
    return keep_table(out, "to_label.csv", lambda path: write_table(sample, path, "utf-8-sig")), len(rows)


def keep_table(out: Path, name: str, write: Callable[[Path], object]) -> Path:
    """Write a table under this name, or a numbered one, and return its path.

    One from an earlier check may hold votes by now, or be the data of a run. It is used again only if equal.
    """
    with tempfile.TemporaryDirectory(prefix="hlv-check-") as scratch:
        write(draft := Path(scratch) / name)
        numbered = (out / f"{draft.stem}-{number}{draft.suffix}" for number in count(2))
        for path in chain([out / name], numbered):
            if not path.exists():
                with new_file(path, "check"), replacing(path) as partial:
                    shutil.copyfile(draft, partial)
            if filecmp.cmp(draft, path, shallow=False):
                break
    return path


def _is_from_a_check(path: Path) -> bool:
    try:
        if path.name == PAGE:
            return GENERATOR.encode() in path.read_bytes()
        return {"verdict", "drift", "shares"} <= json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return False
