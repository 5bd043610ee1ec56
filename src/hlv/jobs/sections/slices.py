"""On how many slices of the texts does the model fail? Only their number is reported, and no word of them."""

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
        if slices is not None:
            sentences[result.study.name] = _sentence(slices)
    return [Section("slices", counts, "Slices", first_screen=sentences)]


def _sentence(slices: int) -> str:
    how_many = count(slices, "slice") if slices else "no slice"
    found = f"A search of the texts' words finds {how_many} on which it is further from the crowd"
    return f"{found}; `hlv review` shows where." if slices else f"{found}."
