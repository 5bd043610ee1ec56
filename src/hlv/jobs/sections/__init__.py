"""The parts of a report that follow its verdict, each of which answers one more question.

A module here is found by itself. It has a function `sections(found)`, which takes the results on each data
set and returns its `Section`s, or none where the runs give it nothing to say.
"""

from collections.abc import Collection, Sequence
from importlib import import_module
from pkgutil import iter_modules

from hlv.analysis.results import Results
from hlv.report.section import Section


def all_sections(found: Sequence[Results], without: Collection[str] = ()) -> list[Section]:
    """Those of each module, in the order of their names, except the modules named in `without`."""
    names = [module.name for module in iter_modules(__path__) if module.name not in without]
    return [section for name in names for section in import_module(f"{__name__}.{name}").sections(found)]
