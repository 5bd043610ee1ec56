"""Do machines help a model? One that needs them at prediction time meets the best that does not."""

from dataclasses import dataclass, replace
from typing import Any

from hlv.analysis.choice import choose
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import TTest, verdict
from hlv.scores.summary import MEANINGS


@dataclass(frozen=True, eq=False)
class Difference:
    row: Row
    other: Row
    test: TTest  # `row` minus `other`, on the study's judging score
    verdict: str  # on `row`


def needed_machines(row: Row) -> list[str]:
    """The machines whose answers this variant reads when it predicts."""
    return list(row.variant.runs[0].run.record.get("machines") or [])


def difference(result: Results, row: Row, other: Row) -> Difference:
    """By the test that tells a report's pick from its rivals."""
    choice = choose(replace(result, rows=[row, other]))
    [rival_minus_best] = choice.rivals.values()
    test = rival_minus_best
    if choice.best is row:
        test = replace(test, difference=-test.difference)
    return Difference(
        row, other, test, verdict(test.difference, test.p, MEANINGS[result.judge].higher_is_better)
    )


def with_against_without(result: Results) -> Difference | None:
    """The best variant that needs a machine against the best that needs none, if the study has both."""
    readers = [row for row in result.rows if not row.variant.kind.trivial]
    needing = [row for row in readers if needed_machines(row)]
    free = [row for row in readers if not needed_machines(row)]
    if not needing or not free:
        return None
    return difference(result, _best(result, needing), _best(result, free))


def taught_against_untaught(result: Results) -> Difference | None:
    """The best variant that learned from machines' labels against the same recipe on the votes alone."""
    taught = [row for row in result.rows if row.variant.runs[0].run.record.get("taught_by")]
    if not taught:
        return None
    pupil = _best(result, taught)
    alike = [
        row
        for row in result.rows
        if row not in taught and not needed_machines(row) and _recipe(row) == _recipe(pupil)
    ]
    return difference(result, pupil, _best(result, alike)) if alike else None


def _recipe(row: Row) -> dict[str, Any]:
    """A variant's settings, apart from those that say whether it uses machines."""
    ignored = ("method.name", "method.machines")
    return {key: value for key, value in row.variant.settings.items() if key not in ignored}


def _best(result: Results, rows: list[Row]) -> Row:
    return choose(replace(result, rows=rows)).best
