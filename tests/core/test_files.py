"""Outputs appear whole, once, and a killed command leaves nothing that lasts."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hlv.core import files
from hlv.core.errors import InputError

KILLED = """
import os, re, signal, sys
from pathlib import Path
from hlv.core import files
out = Path(sys.argv[1])
with files.new_folder(out, "review") as draft, files.replacing(out.with_name("table.csv")) as table:
    (draft / "half.csv").write_text("a")
    table.write_text("a")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.mark.parametrize("made_first", [False, True])
def test_a_killed_command_does_not_block_its_rerun_which_clears_up(tmp_path, made_first):
    out = tmp_path / "review"
    if made_first:
        out.mkdir()
    subprocess.run([sys.executable, "-c", KILLED, out])
    assert any(name.endswith("half.csv") for name in names(tmp_path))
    (tmp_path / ".partial-notes").write_text("the user's own")
    with files.new_folder(out, "review") as draft:
        files.write_text(draft / "items.csv", "a")
    files.write_text(tmp_path / "table.csv", "a")
    assert names(tmp_path) == [".partial-notes", "review", "review/items.csv", "table.csv"]


def test_a_draft_that_is_still_being_written_is_left_alone(tmp_path):
    with files.replacing_files(tmp_path, re.compile("old")) as draft:
        (draft / "first").write_text("a")
        files.write_text(tmp_path / "second", "b")
    assert names(tmp_path) == ["first", "second"]


@pytest.mark.parametrize("kind", ["file", "folder", "empty folder"])
def test_of_several_commands_on_one_output_one_writes_it_and_the_others_are_told(tmp_path, kind):
    out = tmp_path / "out"
    if kind == "empty folder":
        out.mkdir()

    def write(writer):
        try:
            with (files.new_file if kind == "file" else files.new_folder)(out, "export") as draft:
                time.sleep(0.05)
                files.write_text(draft / "model" if draft else out, writer)
        except InputError as error:
            return "exists already" if "exists already" in str(error) else error
        return writer

    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(write, "abc"))
    written = (out if kind == "file" else out / "model").read_text()
    assert sorted(outcomes) == [written, "exists already", "exists already"]
    assert names(tmp_path) == (["out"] if kind == "file" else ["out", "out/model"])


def test_a_new_output_may_lie_beside_a_runs_files_but_not_among_them(tmp_path):
    (tmp_path / "predictions").mkdir()
    (tmp_path / "run.json").write_text("{}")
    files.check_unused(tmp_path / "policy.json", "policy", folder=False)
    with pytest.raises(InputError, match="among the files of the run"):
        files.check_unused(tmp_path / "model" / "export", "export", folder=True)
    with pytest.raises(InputError, match="in the run folder"):
        files.refuse_run_folder(tmp_path / "deep" / "review")
