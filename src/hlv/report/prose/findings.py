"""The first screen's answer to "who is harmed": the sure findings, and what could not be tested."""

from collections.abc import Sequence

from hlv.analysis.fairness.gaps import Gap, favours_among, unsettled_among
from hlv.analysis.fairness.questions import ERROR, FEWEST, FEWEST_ANNOTATORS, LEAN, MISTAKES, OF_PEOPLE
from hlv.analysis.quality import rare_class
from hlv.analysis.results import Results, Row
from hlv.report.prose.gap import distinct, groups_of, is_about, sentence
from hlv.report.prose.wording import quoted

_SPELLED_OUT = 2  # groups of items, and of annotators


def harmed_groups(result: Results, focus: Row) -> list[str]:
    """The names of the groups that the variant `focus` is shown to harm, the gravest first."""
    return groups_of(distinct(focus.harms, result.study.items))


def who_is_harmed(result: Results, focus: Row) -> list[str]:
    if result.study.tainted:
        return ["No group could be tested, for the same reason."]
    harms = distinct(focus.harms, result.study.items)
    of_people = [gap for gap in harms if gap.question.kind in OF_PEOPLE]
    return [
        *_about_items(result, focus, [gap for gap in harms if gap not in of_people]),
        *(_spelled_out(result, of_people) or _no_harm_to_people(result, focus)),
    ]


def _spelled_out(result: Results, gaps: Sequence[Gap]) -> list[str]:
    """A sentence on the gravest gap of each of the first groups, and one that names the other groups."""
    groups = groups_of(gaps)
    # Where one class is rare, the first screen calls that a flag, so its mistakes are the ones to give.
    rare = rare_class(result.study.items)
    in_order = sorted(gaps, key=lambda gap: not is_about(gap, rare))
    gravest = [next(gap for gap in in_order if gap.question.group == name) for name in groups[:_SPELLED_OUT]]
    sentences = [sentence(gap, result.study.items) for gap in gravest]
    if rest := groups[_SPELLED_OUT:]:
        sentences.append(f"It also has significant gaps for {quoted(rest, len(rest))}.")
    return sentences


def _about_items(result: Results, focus: Row, harms: Sequence[Gap]) -> list[str]:
    items = result.study.items
    tested = [gap for question, gap in focus.gaps.items() if question.kind not in OF_PEOPLE]
    if not items.groups:
        return ["No group of items could be tested, as the data has no groups. data.groups names them."]
    if not tested:
        things = "test items" if items.clusters is None else "clusters"
        return [f"No group of items could be tested, as each has too few {things} on one side."]
    found = _spelled_out(result, harms) or _no_harm_to_items(result, focus, tested)
    return [*found, *_cause(focus, harms, tested), *_own_annotators(focus, harms, tested)]


def _no_harm_to_items(result: Results, focus: Row, tested: Sequence[Gap]) -> list[str]:
    items = result.study.items
    said = (
        f"No group is shown to be served worse than the rest, of the {len(groups_of(tested))} of "
        f"{len(items.groups)} that could be tested."
    )
    if favours := [gap for gap in favours_among(focus.gaps) if gap in tested]:
        return [f"{said} Some are served better.", *_spelled_out(result, distinct(favours, items))]
    if any(gap.test.significant and gap.worse_inside for gap in tested):
        return [f"{said} The page lists weaker signs, which among so many tests may be chance."]
    return [f"{said} A small gap could go unseen."]


def _cause(focus: Row, harms: Sequence[Gap], tested: Sequence[Gap]) -> list[str]:
    sentences = []
    if at_fault := groups_of([gap for gap in harms if gap.question.kind == ERROR]):
        sentences.append(
            f"Noisy votes do not explain its error on {quoted(at_fault, 8)}: the model is at fault."
        )
    if "avoidable_error" not in focus.scores or any(
        gap.question.kind in MISTAKES and not gap.against_crowd for gap in tested
    ):
        sentences.append(
            "Mistakes are counted against the votes as they stand, and cannot be corrected for their noise: "
            "that takes two votes an item, and their number."
        )
    elif all(gap.question.kind != ERROR for gap in tested):
        sentences.append(f"Avoidable error could not be tested: that takes {FEWEST[ERROR]} items on a side.")
    return sentences


def _own_annotators(focus: Row, harms: Sequence[Gap], tested: Sequence[Gap]) -> list[str]:
    cause = "cannot be told apart from a difference between annotators"
    if worse := [name for name in groups_of(unsettled_among(focus.gaps)) if name not in groups_of(harms)]:
        return [
            f"It is further from the votes on {quoted(worse)}. But separate batches of annotators judged "
            f"those items and the others, so that {cause}."
        ]
    apart = [gap for gap in tested if (group := gap.question.of_items) and group.has_own_annotators]
    if names := [name for name in groups_of(apart) if name not in groups_of(harms)]:
        return [
            f"Separate batches of annotators judged {quoted(names)}, so a fault of the model there {cause}."
        ]
    return []


def _no_harm_to_people(result: Results, focus: Row) -> list[str]:
    if not any(question.kind in OF_PEOPLE for question in result.questions):
        return []
    if any(question.kind in OF_PEOPLE for question in focus.gaps):
        return ["It is not shown to serve one group of annotators worse than another."]
    return [
        f"No group of annotators could be tested: each side needs {FEWEST_ANNOTATORS} annotators, with votes "
        f"on {FEWEST[LEAN]} test items."
    ]
