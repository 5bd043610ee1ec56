"""What a report adds when it judges each vote against the prediction for its annotator."""

from hlv.analysis.results import Results
from hlv.report.prose.wording import count, joined
from hlv.scores.individual import INDIVIDUAL_SCORES


def by_vote(result: Results) -> bool:
    return result.judge in INDIVIDUAL_SCORES


def guess(result: Results) -> str:
    """Words for the prior. Where single votes are judged, knowing the annotators is enough to beat it."""
    return "a guess that ignores the text" + (" and the annotator" if by_vote(result) else "")


def how_judged(result: Results) -> list[str]:
    if not by_vote(result):
        return []
    rows = [row for row in result.rows if not row.variant.kind.trivial]
    said = "Each vote is scored against the prediction for its annotator"
    if blind := [row.label for row in rows if not row.variant.has_views]:
        said += (
            f"; for {'every variant here' if len(blind) == len(rows) else joined(blind)}, that is the crowd's"
        )
    return [f"{said}."]


def limits_of_views(result: Results) -> list[str]:
    items = result.study.items
    if not by_vote(result) or items.by_vote is None:
        return []
    said = [
        "The verdict is for these annotators on new items: the tests resample items, each with all its "
        "votes, and not people. Annotators' worth and the findings on items are about the crowd's prediction."
    ]
    if items.votes is not None and (anonymous := int(items.votes.sum()) - len(items.by_vote.item)) > 0:
        said.append(f"The verdict leaves out {count(anonymous, 'test vote')} with no annotator id.")
    return said
