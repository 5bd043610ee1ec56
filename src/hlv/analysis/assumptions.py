"""Avoidable error takes an item's voters for a random draw from one pool. Where does that visibly fail?"""

import numpy as np

from hlv.core.predictions import Predictions

_NOTABLE_CORRELATION = 0.15


def fixed_panel(items: Predictions) -> int | None:
    """The number of annotators, if so few that a typical item has votes from most of them."""
    if items.by_vote is None or items.votes is None:
        return None
    people = len(set(items.by_vote.annotators))
    return people if len(items.by_vote.item) / len(items.ids) > people / 2 else None


def votes_follow_disagreement(items: Predictions) -> bool:
    """Whether items with more votes are the more contested, as when a tie-breaker is called in."""
    if items.votes is None:
        return False
    counted = items.votes > 1
    votes, gold = items.votes[counted], items.labels.by_variable(items.gold[counted])
    discord = (gold * (1 - gold)).sum(-1).mean(-1) * votes / (votes - 1)  # the chance that two votes differ
    if len(votes) < 3 or not votes.std() or not discord.std():
        return False
    beyond_chance = 3 / len(votes) ** 0.5  # three standard errors of a correlation of 0
    return bool(np.corrcoef(votes, discord)[0, 1] > max(_NOTABLE_CORRELATION, beyond_chance))
