"""On how many slices of the texts does the model fail? Only their number is reported, and no word of them."""

import shlex
from collections.abc import Sequence

from hlv.analysis.choice import choose
from hlv.analysis.results import Results
from hlv.jobs.review.slices import count_slices
from hlv.report.prose.wording import count
from hlv.report.section import Section


def sections(found: Sequence[Results]) -> list[Section]:
    counts, sentences = [], {}
    for result in found:
        choice = choose(result)
        run = next(tested.run for tested in choice.best.variant.runs if tested.run.folder == choice.folder)
        slices = None if run.kind.trivial else count_slices(run)
        counts.append({"study": result.study.name, "method": choice.best.label, "slices": slices})
        if slices is None:
            continue
        command = f"`hlv review {shlex.quote(str(run.folder))}`"
        if slices:
            outcome = f"{count(slices, 'slice')} on which it is further from the crowd. {command} shows where"
        else:
            outcome = f"no slice on which it is further from the crowd. {command} lists its errors"
        sentences[result.study.name] = (
            f"A search of the texts' words finds {outcome}, and also searches an encoder's topics."
        )
    return [Section("slices", counts, "Slices", first_screen=sentences)]
