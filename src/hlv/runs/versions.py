"""Telling the current version of a user's method, or of anything else that runs record, from the others."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from hlv.runs.folder import Run
from hlv.runs.origin import code_is_unchanged, finished_at
from hlv.runs.places import out_of


def of_edited_methods(runs: Sequence[Run]) -> dict[Run, str]:
    """The runs whose method's code was edited and has run again, each with a sentence that says so."""
    return {
        run: f"The code of {run.record['method']} was edited: version {_code_version(run)} is superseded by "
        f"{_code_version(current)}, {why}."
        for run, current, why in outdated(runs, _method_of, _code_version, code_is_unchanged)
    }


def outdated(
    runs: Sequence[Run],
    family_of: Callable[[Run], Hashable | None],
    version_of: Callable[[Run], str],
    is_unchanged: Callable[[Run], bool],
) -> Iterator[tuple[Run, Run, str]]:
    """Each run that is not on its family's current version, a run that is, and why that one is current.

    The version on disk is current, so that undoing an edit brings its runs back. Failing that, the latest is.
    """
    families: dict[Hashable, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=finished_at, reverse=True):
        if (family := family_of(run)) is not None:
            families[out_of(run.folder), family].append(run)
    for members in families.values():
        latest_of_version: dict[str, Run] = {}
        for run in members:
            latest_of_version.setdefault(version_of(run), run)
        if len(latest_of_version) == 1:
            continue
        on_disk = next(filter(is_unchanged, latest_of_version.values()), None)
        current = on_disk or members[0]
        why = "which is on disk" if on_disk else "which was run last"
        yield from ((run, current, why) for run in members if version_of(run) != version_of(current))


def _method_of(run: Run) -> Hashable | None:
    """A user's class under one name. Giving an edited method a new name keeps both versions."""
    method = run.config["method"]
    return (run.record["method"], str(method.get("_target_"))) if "code" in method else None


def _code_version(run: Run) -> str:
    return str(run.config["method"]["code"])
