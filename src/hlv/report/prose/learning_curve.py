"""Whether more labels would help, in words."""

from hlv.analysis.learning_curve import Curve

QUESTION = "Would more labels help?"
VERDICTS = {
    "items": "More items would gain more than more votes on each",
    "votes": "More votes on each item would gain more than more items",
    "either": "More items and more votes on each would gain about as much, as far as this data shows",
    "neither": "Probably not with this encoder: its learning curve is flat",
    "unknown": "That cannot be judged yet: a linear model has learned nothing from these items",
}


def verdict(curve: Curve) -> str:
    if curve.votes_gain is None and curve.answer in ("items", "either"):
        return "More items would help" if curve.answer == "items" else "More items might help"
    return VERDICTS[curve.answer]


def answer(curve: Curve) -> str:
    if curve.answer == "unknown":
        return f"{verdict(curve)}. It may take many more, or another encoder."
    items = (
        "As a rough forecast, twice the items would lower Brier's score by about "
        f"{curve.items_gain / curve.brier:.0%}"
    )
    if curve.votes_gain is None:
        return f"{verdict(curve)}. {items}. To judge more votes on each, some items need a second vote."
    return f"{verdict(curve)}. {items}, and twice the votes by about {curve.votes_gain / curve.brier:.0%}."
