"""The tests across data sets, in words and as a table."""

from collections.abc import Sequence

from hlv.analysis.across_sets import Ranking
from hlv.analysis.significance import ALPHA
from hlv.report.prose.wording import count, heading, joined, p_value, title
from hlv.report.render.table import Cell, TextTable

_FEWEST_FOR_SIGN_TEST = 6  # data sets: five wins out of five give p = 0.0625
FEW_DATA_SETS = 10


def ranking_title(ranking: Ranking) -> str:
    return heading(title(ranking.metric)) if ranking.metric else "Judging score"


def ranking_sentences(rankings: Sequence[Ranking]) -> list[str]:
    """What Friedman's test found, and what so few data sets can show."""
    tested = [ranking for ranking in rankings if ranking.p is not None]
    if not tested:
        return ["No two methods were run on every data set, so there are no mean ranks."] if rankings else []
    sentences = []
    blocks = dict.fromkeys((len(ranking.mean_ranks), len(ranking.data)) for ranking in tested)
    for methods, sets in blocks:
        same = [one for one in tested if (len(one.mean_ranks), len(one.data)) == (methods, sets)]
        results = joined([_result(ranking) for ranking in same], most=len(same))
        each = ", each uncorrected" if len(tested) > 1 else ""
        every = "both" if sets == 2 else f"all {sets}"
        sentences.append(
            f"Mean ranks (1 is best) are of the {methods} methods that {every} data sets share. "
            f"Friedman's test that they rank alike gives {results}{each}."
        )
        smallest = same[0].smallest_p or 0
        if smallest >= ALPHA:
            sentences.append(
                f"With so few, p cannot fall below {smallest:.3g}, so this test could not show a difference."
            )
        elif sets < FEW_DATA_SETS:
            sentences.append(
                f"With {sets} data sets it finds only an order that is nearly the same on all, "
                "so a large p does not show that the methods are equal."
            )
    return sentences


def _result(ranking: Ranking) -> str:
    shown = p_value(ranking.p or 0)
    p = f"p < {shown[1:]}" if shown.startswith("<") else f"p = {shown}"
    return f"{p} for {title(ranking.metric)}" if ranking.metric else p


def baseline_table(rankings: Sequence[Ranking]) -> TextTable | None:
    """On how many data sets each method's mean is better than the baseline's."""
    tests = [(ranking, test) for ranking in rankings for test in ranking.against_baseline]
    if not tests:
        return None
    rows = [
        [
            *(Cell(ranking_title(ranking)), Cell(test.method)),
            *(Cell(str(number)) for number in (test.wins, test.ties, test.losses)),
            Cell(p_value(test.p)),
        ]
        for ranking, test in tests
    ]
    caption = (
        f"The number of data sets on which a method's mean is better or worse than that of "
        f"{rankings[0].baseline}, of those that have both. p is from the exact two-sided sign test, with "
        "Holm's correction over the methods."
    )
    most = max(test.wins + test.ties + test.losses for _, test in tests)
    if most < _FEWEST_FOR_SIGN_TEST:
        caption += (
            f" It needs {_FEWEST_FOR_SIGN_TEST} data sets to reach p < 0.05, "
            f"so with {count(most, 'data set')} it cannot show a difference."
        )
    return TextTable(["Score", "Method", "Better", "Tied", "Worse", "p"], rows, caption, names=2)
