"""Every public name explains its arguments and its result, and has an example that runs."""

import doctest
import inspect
import re
import shutil

import pytest
import tiny
from project import ROOT

import hlv

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (hlv, hlv.extend, hlv.metrics)
    for name in module.__all__
}
FUNCTIONS = {name: thing for name, thing in PUBLIC.items() if inspect.isfunction(thing)}


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """A folder with `votes.csv` and a finished run on it, and the names that the examples may use."""
    folder = tmp_path_factory.mktemp("examples")
    votes = tiny.votes_frame(150).rename(columns={"id": "item_id"})[["item_id", "text", "annotator", "label"]]
    votes.to_csv(folder / "votes.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run = hlv.train("data=table", "data.path=votes.csv", "method=ngrams", "folds=3", "logger=none")
    return folder, {"hlv": hlv, "votes": votes, "run": run}


class IgnoringReports(doctest.OutputChecker):
    """Functions print a report as they work. An example shows only the values that it asks for."""

    def check_output(self, want, got, optionflags):
        return not want or super().check_output(want, got, optionflags)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, workplace, tmp_path, monkeypatch):
    folder, names = workplace
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, dict(names), name, None, 0)
    assert "Example:" in PUBLIC[name].__doc__ and examples.examples
    failures = []
    doctest.DocTestRunner(IgnoringReports(), False, doctest.ELLIPSIS).run(examples, out=failures.append)
    assert not failures, "".join(failures)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_lists_its_arguments_and_its_result(name):
    arguments, _, result = inspect.getdoc(FUNCTIONS[name]).partition("Args:")[2].partition("Returns:")
    listed = re.findall(r"^    \**(\w+):", arguments, re.M)
    assert listed == list(inspect.signature(FUNCTIONS[name]).parameters) and result


def test_the_manual_names_every_function():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in FUNCTIONS if f"`{name}`" not in page] == []
