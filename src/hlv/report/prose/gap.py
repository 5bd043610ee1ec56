"""A finding about a group, in plain words."""

from collections.abc import Sequence

from hlv.analysis.fairness.gaps import Gap
from hlv.analysis.fairness.questions import (
    ANNOTATOR_ERROR,
    ERROR,
    FALSE_FLAGS,
    LEAN,
    MISSES,
    Question,
    votes_own,
)
from hlv.analysis.quality import rare_class
from hlv.core.predictions import Predictions
from hlv.report.prose.wording import quoted
from hlv.scores.decisions import Decision


def classes_of(question: Question, items: Predictions) -> list[str]:
    return [items.labels.classes[k] for k in question.decision.classes] if question.decision else []


def groups_of(gaps: Sequence[Gap]) -> list[str]:
    return list(dict.fromkeys(gap.question.group for gap in gaps))


def topic(question: Question, items: Predictions) -> str:
    """What the question is about, in a few words."""
    names = quoted(classes_of(question, items), last="or")
    return {
        ERROR: "avoidable error",
        FALSE_FLAGS: f"wrongly flagged as {names}",
        MISSES: f"missed {names}",
        ANNOTATOR_ERROR: "error on these annotators' votes",
        LEAN: f"lean on {names}",
    }[question.kind]


def annotators_rates(gap: Gap, items: Predictions) -> tuple[float, float] | None:
    """How often single annotators make a gap's mistake, or choose its class, inside and outside the group.

    With one vote an item, no vote can go against a majority, and there are no such rates.
    """
    question, single = gap.question, items.votes is not None and items.votes.max() < 2
    if (own := votes_own(question, items)) is None or (single and question.kind != LEAN):
        return None
    return float(own[question.inside].mean()), float(own[~question.inside].mean())


def distinct(gaps: Sequence[Gap], items: Predictions) -> list[Gap]:
    """The gaps, without those that restate another: from outside its group, or a miss as a false flag."""
    kept: dict[tuple, Gap] = {}
    rare = rare_class(items) if gaps else None

    def is_plainest(gap: Gap) -> tuple[bool, bool, bool]:
        return gap.worse_inside, is_about(gap, rare), gap.question.kind != MISSES

    for gap in sorted(gaps, key=is_plainest, reverse=True):
        kept.setdefault(gap.question.essence, gap)
    return [gap for gap in gaps if gap in kept.values()]


def is_about(gap: Gap, decision: Decision | None) -> bool:
    own = gap.question.decision
    return own is not None and decision is not None and own.classes == decision.classes


def sentence(gap: Gap, items: Predictions) -> str:
    question = gap.question
    group, size, rest = f"“{question.group}”", int(question.inside.sum()), int((~question.inside).sum())
    if question.kind == ERROR:
        return (
            f"It is {'further from' if gap.worse_inside else 'closer to'} the crowd in the group {group}: an "
            f"avoidable error of {gap.inside:z.3f} on {size:,} items, against {gap.outside:z.3f} on the "
            f"other {rest:,}."
        )
    if question.kind == ANNOTATOR_ERROR:
        return (
            f"It predicts the annotators {group} {'worse' if gap.worse_inside else 'better'} than the "
            f"others: a Brier score of {gap.inside:.3f} on their {size:,} votes, against {gap.outside:.3f} "
            f"on the other {rest:,}."
        )
    if question.kind == LEAN:
        rates = annotators_rates(gap, items)
        assert rates
        return (
            f"It sides {'against' if gap.worse_inside else 'with'} the annotators {group}: they choose "
            f"{quoted(classes_of(question, items), last='or')} in {rates[0]:.0%} of their {size:,} votes, "
            f"where it expects {rates[0] - gap.inside:.0%}; the others in {rates[1]:.0%}, where it expects "
            f"{rates[1] - gap.outside:.0%}."
        )
    verb, which, ending = _mistake(question, items)
    inside, outside = round(gap.against_votes[0] * size), round(gap.against_votes[1] * rest)
    basis = (
        "Those are for the whole crowd; by the votes' majority it is"
        if gap.against_crowd
        else "By the votes, that is"
    )
    return (
        f"It {verb} {gap.inside:.0%} of the {which} in the group {group}{ending}, against {gap.outside:.0%} "
        f"of the others. {basis} {inside:,} of {size:,}, and {outside:,} of {rest:,}."
    )


def _mistake(question: Question, items: Predictions) -> tuple[str, str, str]:
    """A verb, the items that it applies to, and what they are taken for."""
    assert question.decision
    own, labels, merged = classes_of(question, items), items.labels, question.decision.merged
    if question.kind == MISSES:
        return "misses", f"{quoted(own, last='or')} items", ""
    others = [name for name in labels.classes if name not in own]
    if len(others) <= (2 if merged else 1) and not labels.multilabel:
        which = f"{quoted(others, last='or')} items"
    else:
        which = f"items that are not {quoted(own, last='or')}"
    return "flags", which, "" if merged else f" as {quoted(own)}"
