"""The review lists as people read them: named classes, rounded numbers, and each row's reason.

The cells' own words are plain ASCII, which every spreadsheet opens alike.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hlv.analysis.review.annotators import Annotators
from hlv.analysis.review.lists import CONTESTED, MISLEADING, Review
from hlv.analysis.review.traits import SharedTrait
from hlv.core.labels import LabelSpace
from hlv.report.prose.wording import count, joined

ANNOTATOR_COLUMNS = (
    "annotator",
    "votes",
    "signal",
    "chance_random",
    "strictness",
    "lean",
    "lean_by",
    "rank",
    "reason",
)
_CLEARED = 0.01  # a chance of voting at random that is well below what it was before any vote
_FEWEST_VOTES_FOR_A_LEAN, _SMALLEST_LEAN = 10, 0.05  # below these, a person's reason mentions no lean
_SMALLEST_GAIN = 0.005  # less than this would round to no point
_SUSPECT_WEIGHT = 0.5  # a vote that weighs less is more likely random than not


def item_table(review: Review, ids_and_texts: pd.DataFrame) -> pd.DataFrame:
    """The misleading and the contested items. `ids_and_texts` has a row for each of the review's items."""
    found, labels = review.items(), review.labels
    doubted = np.bincount(review.votes.item, _suspect_votes(review), len(review.pred)).astype(int)
    reasons = []
    for row in found.itertuples():
        leader, rival = (_answer(labels, row.question, side) for side in (row.leader, row.rival))
        chance = _percent(row.chance)
        if row.kind == CONTESTED:
            reasons.append(
                f"People disagree between {leader} and {rival}. The chance that a crowd would too, by less "
                f"than two to one, is {chance}. That is no fault in the votes."
            )
            continue
        model_votes, causes = review.model_votes[row.Index, row.question], []
        if row.model_opposes:
            causes.append(f"the model is {_percent(model_votes[row.rival] / model_votes.sum())} for {rival}")
        if doubted[row.Index]:
            causes.append(f"{doubted[row.Index]} of them came from someone who may vote at random")
        if not causes:  # no one voter is a suspect, but together their doubts turn the answer
            causes.append("some of them came from someone who may vote at random")
        said = f"are tied between {leader} and {rival}" if row.tied else f"say {leader}"
        reasons.append(
            f"The votes {said}, but {joined(causes)}. The chance that they mislead, and that a crowd would "
            f"clearly choose {rival}, is {chance}."
        )
    columns = {"kind": found["kind"], "chance": found["chance"].round(3)}
    return rows_of_items(review, ids_and_texts, found.index, columns).assign(reason=reasons)


def next_table(review: Review, ids_and_texts: pd.DataFrame) -> pd.DataFrame:
    found, reasons = review.next_votes(), []
    for row in found.itertuples():
        best, second = (_answer(review.labels, row.question, side) for side in (row.best, row.second))
        votes = review.votes_per_item[row.Index]
        known = f"After {count(votes, 'vote')}" if votes else "With no vote yet, by the model alone"
        if row.gain >= _SMALLEST_GAIN:
            points = count(round(100 * row.gain) or 1, "point")
            worth = f"A vote adds about {points} to the chance of being right."
        else:
            worth = "One more vote would change little."
        reasons.append(f"{known}, {best} is {_percent(row.sure)} likely to beat {second}. {worth}")
    return rows_of_items(review, ids_and_texts, found.index, {"gain": found["gain"].round(4)}).assign(
        reason=reasons
    )


def annotator_table(
    review: Review, names: Sequence[str], severity: np.ndarray, shared: Sequence[SharedTrait]
) -> pd.DataFrame:
    """Those who may vote at random come first, with a rank. The others follow by name, with none."""
    people, rows = review.annotators, []
    if people is None:
        return pd.DataFrame(columns=ANNOTATOR_COLUMNS)
    ranks = {who: rank for rank, who in enumerate(people.ranked, 1)}
    for who in [*ranks, *np.flatnonzero(~people.suspect & (people.votes > 0))]:
        above_others = people.chosen[who] - people.expected[who]
        reason = _verdict(people, who) + _lean(review.labels, people, who)
        if common := [f"{one.trait}={one.value}" for one in shared if who in one.members]:
            reason += f" Others who look random also have {joined(common)}: they may share a view."
        strictness = above_others @ severity
        numbers = np.round([people.signal[who], people.random[who], strictness], 3) + 0.0  # never -0.0
        lean = review.labels.classes[above_others.argmax()] if above_others.max() > 0 else ""
        lean_by = max(round(above_others.max(), 3), 0)
        rows.append((names[who], people.votes[who], *numbers, lean, lean_by, ranks.get(who), reason))
    return pd.DataFrame(rows, columns=ANNOTATOR_COLUMNS).astype({"rank": "Int64"})


def trait_warning(one: SharedTrait) -> str:
    return (
        f"{len(one.members)} of the {one.suspects} annotators who may vote at random have "
        f"{one.trait}={one.value}, against {one.elsewhere:,} of the other {one.rest:,}. They may share "
        "a view that the others and the model miss. Read their votes before you remove anyone."
    )


def strictness_note(labels: LabelSpace, severity: np.ndarray, flagged: bool) -> str:
    if labels.ordered and not flagged:
        return "Strictness is how many steps higher on the scale than others someone votes."
    strict = joined((repr(labels.classes[k]) for k in np.flatnonzero(severity)), last="or")
    advice = "" if flagged else " To name other classes, add 'fairness.flag=[CLASS,...]'."
    return f"Strictness is how much more often than others someone chooses {strict}.{advice}"


def overview(tables: dict[str, pd.DataFrame]) -> dict[str, str]:
    """What each list holds."""
    items, people, next_votes = tables["items"], tables["annotators"], tables["next"]
    misleading, contested = (int((items["kind"] == kind).sum()) for kind in (MISLEADING, CONTESTED))
    suspects, new = int(people["rank"].count()), int((next_votes["votes"] == 0).sum())
    who = f"{count(len(people), 'annotator')}; {suspects:,} may vote at random, and only those are ranked"
    findings = tables["findings"]
    of_groups = findings["finding"][findings["kind"] != "slice"].nunique()
    return {
        "slices": count(len(tables["slices"]), "slice"),
        "errors": f"{count(len(tables['errors']), 'item')} that the model gets wrong, the clearest first",
        "findings": f"the texts behind each slice, and behind {count(of_groups, 'finding')} about groups",
        "items": f"{count(misleading, 'item')} whose votes may mislead, then {contested:,} contested",
        "annotators": who if len(people) else "empty, as these votes have no annotator ids",
        "next": f"{count(len(next_votes), 'item')}, by what one more vote is worth; {new:,} with no vote yet",
    }


def rows_of_items(
    review: Review, ids_and_texts: pd.DataFrame, rows: pd.Index | np.ndarray, columns: dict[str, Any]
) -> pd.DataFrame:
    """These items' ids and texts, then the given columns, then their votes."""
    counts = review.labels.by_class(review.counts)[rows].astype(int)
    distinct, which = np.unique(counts, axis=0, return_inverse=True)
    tallies = np.array([_tally(review.labels, row) for row in distinct], object)[which]
    table = ids_and_texts.iloc[rows].assign(**columns, votes=review.votes_per_item[rows], tally=tallies)
    return table.reset_index(drop=True)


def _tally(labels: LabelSpace, counts: np.ndarray) -> str:
    order = np.argsort(-counts, kind="stable")
    return ", ".join(f"{counts[k]} for '{labels.classes[k]}'" for k in order if counts[k]) or "none"


def _suspect_votes(review: Review) -> np.ndarray:
    people = review.annotators
    return people.weights(review.votes) < _SUSPECT_WEIGHT if people else np.zeros(len(review.votes), bool)


def _verdict(people: Annotators, who: int) -> str:
    votes = count(people.votes[who], "vote")
    if people.suspect[who]:
        same = np.isin(people.chosen[who], (0, 1)).all()
        seen = "always give the same answer" if same else "show little link to the other votes or the model"
        return (
            f"Their {votes} {seen}. Read some before you decide: this can be a view that nobody else holds."
        )
    if people.own_view[who] > 0.5:
        return "They use the classes in a steady way of their own: a view, or another reading of the task."
    if people.random[who] > _CLEARED:
        return f"Too little to tell from {votes}."
    return "Their votes follow the items."


def _lean(labels: LabelSpace, people: Annotators, who: int) -> str:
    """The largest difference from the others, if it is large and beyond three standard errors."""
    chosen, expected = people.chosen[who], people.expected[who]
    above_others = chosen - expected
    k = (np.abs(above_others) if labels.multilabel else above_others).argmax()
    error = np.sqrt(expected[k] * (1 - expected[k]) / people.votes[who])
    if people.votes[who] < _FEWEST_VOTES_FOR_A_LEAN or abs(above_others[k]) < max(_SMALLEST_LEAN, 3 * error):
        return ""
    name = labels.classes[k]
    return f" They choose '{name}' on {chosen[k]:.0%} of their items, and others would on {expected[k]:.0%}."


def _answer(labels: LabelSpace, question: int, answer: int) -> str:
    """An answer in words. On a scale, question q asks if the point is q or lower (0), or higher (1)."""
    classes = labels.classes
    if labels.multilabel:
        return f"'{classes[question]}'" if answer else f"not '{classes[question]}'"
    if not labels.ordered:
        return f"'{classes[answer]}'"
    point = question + answer
    beyond = "" if point in (0, len(classes) - 1) else " or higher" if answer else " or lower"
    return f"'{classes[point]}'{beyond}"


def _percent(chance: float) -> str:
    """Never 0% or 100%, as nothing here is certain."""
    return f"{min(max(chance, 0.01), 0.99):.0%}"
