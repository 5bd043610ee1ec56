"""How often the report's claims are wrong, on real distributions of votes. Needs HLV_DATA_DIR.

python benchmarks/verdicts.py [TRIALS [NAME...]]     1,000 trials of each by default
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import first_screen
import noisy_votes
import real_people
import real_votes
from noisy_votes import crowds, rates

import hlv
from hlv.runs.folder import Run

ITEMS = {"picks": 1500, "equals": 1500, "groups": 4000, "fairer": 4000, "annotators": 1500}
VOTES = {"equals": (3,), "real_annotators": ()}
FIRST_SCREEN = {  # a trial's items, and the cases that it is run in
    "harms": (4000, [*product((2, 3, 5), first_screen.KINDS), (1, "base rate")]),
    "unflagged": (4000, [(3, "base rate")]),
    "catches": (1000, [(2,), (3,), (5,)]),
    "even": (4000, [(3, "base rate"), (3, "batch")]),
    "panel": (4000, [(3,)]),
    "trades": (4000, [(2,), (3,), (5,)]),
    "folds": (600, [(2,), (3,), (5,)]),
    "shipping": (600, [(3,)]),
}


def show(title, found):
    print(f"{title}: " + "; ".join(f"{claim} {rate:.1%}" for claim, rate in found.items()), flush=True)


def main(trials=1000, *names):
    data = os.environ["HLV_DATA_DIR"]
    for name in names or [*FIRST_SCREEN, *ITEMS, "real_annotators", "judges", "traits", "people"]:
        if name in FIRST_SCREEN:
            items, cases = FIRST_SCREEN[name]
            for votes, *kind in cases:
                found = rates(
                    getattr(first_screen, name), int(trials), first_screen.pools(data), items, votes, *kind
                )
                show(", ".join([name, f"{items:,} items", f"{votes} votes", *kind]), found)
            continue
        if name == "people":
            for of, trial in product(
                real_votes.SETS["judges"], [real_people.persons, real_people.dealt_traits]
            ):
                show(f"{name}, {of}", rates(trial, int(trials), real_votes.panel(of)))
            continue
        if name in real_votes.SETS:
            for of in real_votes.SETS[name]:
                panel = real_votes.panel(of)
                show(f"{name}, {of}", rates(getattr(real_votes, name), int(trials), panel))
                if name == "judges":
                    print(
                        "True gains:", ", ".join(f"{k} {v:.3f}" for k, v in real_votes.gains(panel).items())
                    )
            continue
        for votes in VOTES.get(name, (2, 3, 5)):
            found = rates(getattr(noisy_votes, name), int(trials), crowds(data), ITEMS[name], votes)
            show(f"{name}, {ITEMS[name]:,} items, {votes} votes", found)
        for words in (
            () if name in ITEMS else (["data=md_agreement"], ["data=sbic", f"data.path={data}/sbic-small"])
        ):
            with tempfile.TemporaryDirectory() as out:
                run = Run.open(hlv.train("method=ngrams", *words, f"out={out}", "logger=none")).predictions()
            show(f"{name}, {words[0]}", rates(noisy_votes.real_annotators, int(trials), run))


if __name__ == "__main__":
    main(*sys.argv[1:])
