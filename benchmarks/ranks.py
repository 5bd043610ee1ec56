"""How often the test across data sets calls equal methods different, and finds a better one. Simulated.

python benchmarks/ranks.py [TRIALS]
"""

import sys
from functools import cache

import numpy as np

from hlv.analysis.across_sets import friedman
from hlv.analysis.significance import ALPHA

GAIN = 1.5  # of one method, in standard deviations of a method's score from one data set to the next


def share_significant(rng, methods, sets, gain, trials):
    scores = rng.normal(size=(trials, methods, sets))
    scores[:, 0] -= gain
    ranks = scores.argsort(axis=1).argsort(axis=1) + 1
    spreads = (ranks.sum(axis=2) ** 2).sum(axis=1)

    @cache  # without ties, p depends only on the spread of the rank sums
    def p(spread):
        return friedman(ranks[np.flatnonzero(spreads == spread)[0]])

    # p falls as the spread grows, so the least significant spread can be found by halving.
    distinct, low = np.unique(spreads), 0
    high = len(distinct)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if p(distinct[middle]) < ALPHA else (middle + 1, high)
    return np.isin(spreads, distinct[low:]).mean()


def main(trials=10_000):
    rng = np.random.default_rng(0)
    print("methods  data sets  equal methods  one is better")
    for methods in (2, 3, 5):
        for sets in (3, 6, 10):
            equal, better = (share_significant(rng, methods, sets, gain, trials) for gain in (0, GAIN))
            print(f"{methods:7}  {sets:9}  {equal:13.1%}  {better:13.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
