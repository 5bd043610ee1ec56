"""Which version of a method or of a file is current, in a report that was asked to hold several."""

from collections import Counter
from collections.abc import Sequence

from hlv.analysis.results import Results
from hlv.jobs.runs.superseded import superseded
from hlv.report.prose.wording import count
from hlv.report.section import Section


def sections(found: Sequence[Results]) -> list[Section]:
    runs = [tested.run for result in found for row in result.rows for tested in row.variant.runs]
    if not (outdated := superseded(runs)):
        return []
    reasons = Counter(why.reason for why in outdated.values())
    sentences = [f"This report includes {count(n, 'superseded run')}. {why}" for why, n in reasons.items()]
    value = [{"folder": run.folder, "reason": why.reason} for run, why in outdated.items()]
    return [Section("superseded", value, "Superseded runs", sentences)]
