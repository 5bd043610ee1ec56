"""What to buy next for a narrower interval on a share: more people, more items, or more votes an item."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from scipy.special import ndtri

from hlv.analysis.machines.shares import ShareVariance
from hlv.analysis.significance import ALPHA

PEOPLE, ITEMS, VOTES = "people", "items", "votes_per_item"
_MOST_GROWTH = 100  # no plan is offered that takes more than this many times what there is


def items_for_margin(margin: float, variance: float = 0.25) -> int:
    """The random items to label for a 95% interval of plus or minus `margin` on a share.

    `variance` is that of one item's share of votes, less what a machine explains. 0.25 is the most.
    """
    return math.ceil(float(ndtri(1 - ALPHA / 2)) ** 2 * variance / margin**2)


@dataclass(frozen=True)
class Design:
    """How many of each there are. `people` is None where the votes cannot show how people differ."""

    people: int | None
    items: int
    votes_per_item: float


@dataclass(frozen=True)
class Purchase:
    """Buying more of one thing, with the other two as they are."""

    margin_if_doubled: float
    needed: int | None  # how many in all would give the wanted margin; None if no number would


@dataclass(frozen=True)
class Advice:
    wanted: float
    margin: float  # as it is
    now: Design
    purchases: dict[str, Purchase]  # by PEOPLE, ITEMS and VOTES, where the data can show their effect
    plan: Design | None  # what reaches the wanted margin; None if it is met already, or out of reach

    @property
    def best(self) -> str:
        """The purchase whose doubling narrows the interval most."""
        return min(self.purchases, key=lambda name: self.purchases[name].margin_if_doubled)


def advise(variance: ShareVariance, now: Design, all_items: int, wanted: float) -> Advice:
    """`all_items` counts the voted items and the rest."""

    def margin_with(**changes: float) -> float:
        return _margin_of(replace(now, **changes), now, variance, all_items)  # type: ignore[arg-type]

    def purchase(name: str, most: float = math.inf) -> Purchase:
        current = getattr(now, name)
        most = min(most, current * _MOST_GROWTH)
        needed = _least(current, most, lambda count: margin_with(**{name: count}) <= wanted)
        return Purchase(margin_with(**{name: 2 * current}), needed)

    purchases = {ITEMS: purchase(ITEMS)}
    if now.people:
        purchases[PEOPLE] = purchase(PEOPLE)
    most_votes = now.people or math.inf  # a person votes on an item once
    if variance.from_votes > 0 and 2 * now.votes_per_item <= most_votes:
        purchases[VOTES] = purchase(VOTES, most_votes)
    advice = Advice(wanted, variance.margin(), now, purchases, None)
    if advice.margin <= wanted:
        return advice

    # One purchase alone can take absurd numbers to close the gap, so people and items may grow together.
    def together(items: int) -> Design:
        return replace(now, items=items, people=now.people and math.ceil(now.people * items / now.items))

    items = _least(
        now.items,
        now.items * _MOST_GROWTH,
        lambda count: _margin_of(together(count), now, variance, all_items) <= wanted,
    )
    if items is None:
        return advice
    alone = purchases[advice.best].needed
    if alone and alone / getattr(now, advice.best) <= 2 * items / now.items:
        return replace(advice, plan=replace(now, **{advice.best: alone}))
    return replace(advice, plan=together(items))


def _least(current: float, most: float, is_enough: Callable[[int], bool]) -> int | None:
    counts = range(math.ceil(current), math.floor(most) + 1)
    position = bisect_left(counts, True, key=is_enough)
    return counts[position] if position < len(counts) else None


def _margin_of(planned: Design, now: Design, variance: ShareVariance, all_items: int) -> float:
    more_items = planned.items / now.items
    more_people = planned.people / now.people if planned.people and now.people else 1.0
    more_votes = planned.votes_per_item / now.votes_per_item
    # Votes on items of the file do nothing for the noise of the file itself. Only new items shrink that.
    of_the_file = variance.from_pool * all_items / max(all_items - now.items, 1)
    from_items = max(variance.from_items + variance.from_pool - of_the_file, 0.0)
    of_the_file = variance.from_items + variance.from_pool - from_items
    return ShareVariance(
        from_items / more_items,
        variance.from_votes / (more_items * more_votes),
        variance.from_people / more_people,
        of_the_file / max(planned.items / all_items, 1.0),
        variance.units * more_items,
        variance.people and variance.people * more_people,
    ).margin()
