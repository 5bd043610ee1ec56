import runpy
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run_predict_py(monkeypatch):
    """Runs an export's predict.py in this process, which is quick, and returns its exit status."""

    def run(export, *arguments):
        with monkeypatch.context() as patch:
            patch.syspath_prepend(export := Path(export).resolve())
            patch.setattr(sys, "argv", ["predict.py", *map(str, arguments)])
            try:
                runpy.run_path(str(export / "predict.py"), run_name="__main__")
            except SystemExit as stop:
                return stop.code
            finally:
                for name in [name for name in sys.modules if name.partition(".")[0] == "runtime"]:
                    del sys.modules[name]
        return 0

    return run
