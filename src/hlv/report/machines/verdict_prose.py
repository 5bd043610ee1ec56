"""In plain words: may a machine replace an annotator, for whom does it fail, and does it help a model?"""

from hlv.analysis.machines.alt_test import FEWEST_ITEMS
from hlv.analysis.machines.comparing import Difference, needed_machines
from hlv.analysis.machines.verdicts import ASSISTS, NEXT_TO_NOTHING, NO_USE, REPLACES, clears_constant
from hlv.analysis.machines.vetting import Vetted, Vetting
from hlv.analysis.results import Results
from hlv.analysis.significance import BETTER, WORSE
from hlv.report.prose.findings import who_is_harmed
from hlv.report.prose.quality import what_it_catches
from hlv.report.prose.wording import count, interval, joined, number, quoted, roughly, title

_LEANS_SHOWN = 4


def may_it_replace(vetting: Vetting) -> list[str]:
    best = vetting.best
    sentences = [
        f"{_verdict(best, vetting.epsilon)} {_against_annotator(best, vetting)}",
        *([what_it_catches(vetting.result, best.flagged)] if best.flagged else []),
        f"{_calibration(best)} {_alt_test(best)}",
        *_several(vetting),
        *_unusable(vetting),
    ]
    if vetting.imbalance:
        sentences.append(
            "The voted items are not a random sample, so all this holds only for items like them."
        )
    return sentences


def _verdict(machine: Vetted, epsilon: float) -> str:
    judgement, name = machine.judgement, machine.name
    if judgement.verdict == REPLACES:
        but = f", but it fails for {quoted(machine.harmed)}" if machine.harmed else ""
        return f"Yes: {name} can replace an annotator{but}."
    if judgement.verdict == ASSISTS:
        if not clears_constant(judgement.against_annotator, epsilon):
            return (
                f"{name} can assist, but cannot replace an annotator: its own labels gain too little on a "
                "constant answer."
            )
        falls_short = judgement.against_annotator.test.ends[1] < -epsilon
        return (
            f"{name} can assist, but {'cannot' if falls_short else 'is not shown to'} replace an annotator."
        )
    if judgement.verdict == NO_USE:
        return (
            f"No: {name} is of no use here. It improves on the prior, which ignores the item, by less than "
            f"{NEXT_TO_NOTHING:.0%}."
        )
    needed = judgement.items_to_settle
    remedy = f" Votes on about {roughly(needed)} items in all would settle it." if needed else ""
    return f"There is not enough evidence that {name} beats the prior, which ignores the item.{remedy}"


def _against_annotator(machine: Vetted, vetting: Vetting) -> str:
    against, votes = machine.judgement.against_annotator, vetting.result.study.items.by_vote
    matches, allowed = against.matches, 100 * vetting.epsilon
    if matches.annotator is None:
        is_one_person = votes is not None and len(set(votes.annotators)) == 1
        cause = "All the votes are one annotator's" if is_one_person else "No item has two votes"
        return (
            f"Its labels match {matches.model:.0%} of the votes, and a constant answer "
            f"{matches.constant:.0%}. {cause}, so nothing shows how well people agree, and whether it can "
            "replace one cannot be concluded. Have a second person vote on some of the same items."
        )
    sentence = (
        f"Its labels match {matches.model:.0%} of the votes, another annotator's {matches.annotator:.0%}, "
        f"and a constant answer {matches.constant:.0%}."
    )
    if machine.judgement.verdict == REPLACES and matches.constant > matches.annotator - vetting.epsilon:
        sentence += " That constant is itself close to an annotator, so matching one is a low bar."
    low, high = (100 * end for end in against.test.ends)
    if low < -100 and high > 100:
        return f"{sentence} There are too few items or annotators to bound the difference."
    return (
        f"{sentence} The difference from an annotator is {max(low, -100):+z.1f} to {min(high, 100):+z.1f} "
        f"points, where -{allowed:g} is allowed (vet.epsilon)."
    )


def _calibration(machine: Vetted) -> str:
    judgement = machine.judgement
    return (
        f"Its Brier score, where lower is better, is {judgement.brier_raw:.3f} as it stands and "
        f"{judgement.brier_calibrated:.3f} once calibrated to the votes; the prior's is "
        f"{judgement.brier_prior:.3f}."
    )


def _alt_test(machine: Vetted) -> str:
    if (test := machine.judgement.alt_test) is None:
        return (
            f"The alternative annotator test cannot be taken: it needs a named annotator with {FEWEST_ITEMS} "
            "items that someone else also voted on."
        )
    sentence = (
        f"It {'passes' if test.passes else 'fails'} the alternative annotator test, with a winning rate of "
        f"{test.winning_rate:.2f} over {count(test.annotators, 'annotator')} and an advantage of "
        f"{test.advantage:.2f}."
    )
    if test.passes and machine.judgement.verdict not in (REPLACES, ASSISTS):
        sentence += " A constant answer can pass that test too."
    return sentence


def _several(vetting: Vetting) -> list[str]:
    if len(vetting.machines) < 2:
        return []
    if vetting.best.judgement.verdict not in (REPLACES, ASSISTS):
        sentence = f"None of the {len(vetting.machines)} machines is shown to beat the prior."
    else:
        sentence = f"Calibrated, {vetting.best.name} is the best of the {len(vetting.machines)} machines"
        tied = joined((machine.name for machine in vetting.tied), last="or")
        sentence += f", though the votes cannot tell it from {tied}." if tied else "."
        others = [one.name for one in vetting.machines[1:] if one.judgement.verdict == REPLACES]
        if others and vetting.best.judgement.verdict != REPLACES:
            sentence += f" But with labels as they stand, {joined(others)} can replace an annotator."
    if together := vetting.together:
        outcome = {BETTER: "are better", WORSE: "are worse"}.get(
            together.verdict, "are not shown to be better"
        )
        sentence += f" Together they {outcome}: {_scores(together, vetting.result)}."
    return [sentence]


def _scores(difference: Difference, result: Results) -> str:
    judge = result.judge
    own, other = (number(row.scores[judge].mean, judge) for row in (difference.row, difference.other))
    return f"a {title(judge)} of {own} against {other} ({interval(*difference.test.ends, judge)})"


def _unusable(vetting: Vetting) -> list[str]:
    parts = []
    for machine in vetting.machines:
        blanks = int(machine.answers.blank.sum())
        counts = {"blank": blanks, "refused or unknown label": int(machine.answers.unusable.sum()) - blanks}
        if described := joined(count(number, what) for what, number in counts.items() if number):
            parts.append(f"{machine.name} has {described}")
    if not parts:
        return []
    return [f"{'; '.join(parts)}. Each is an answer of its own, which matches no vote."]


def where_it_fails(vetting: Vetting) -> list[str]:
    """The best machine's leans, and the findings that any report gives about a model."""
    refusals = [
        f"{vetting.best.name} gives no usable answer on {gap.voted:.0%} of the items in the group “{group}”, "
        f"against {gap.unvoted:.0%} of the others."
        for group, gap in vetting.best.unusable_in.items()
    ]
    sentences = [*refusals, _leans(vetting.best), *who_is_harmed(vetting.result, vetting.best.row)]
    others = [f"{one.name} for {quoted(one.harmed)}" for one in vetting.machines[1:] if one.harmed]
    if others:
        sentences.append(f"Of the other machines, these fail for a group: {'; '.join(others)}.")
    return sentences


def _leans(machine: Vetted) -> str:
    leans = {name: test.difference for name, test in machine.judgement.leans.items() if test.significant}
    if not leans:
        return f"{machine.name} is not shown to give any class more or less often than people do."
    if len(machine.judgement.leans) == 2 and not machine.run.labels.multilabel:  # one lean, seen twice
        leans = {name: lean for name, lean in leans.items() if lean > 0}
    largest = sorted(leans, key=lambda name: -abs(leans[name]))[:_LEANS_SHOWN]
    parts = [
        f"“{name}” {100 * abs(lean):.0f} points {'more' if lean > 0 else 'less'} often"
        for name, lean in leans.items()
        if name in largest
    ]
    return (
        f"{machine.name} leans against the people: it says {joined(parts)} than they do. Calibration "
        "corrects that, and what follows is about its calibrated answers."
    )


def with_and_without(difference: Difference, result: Results) -> str:
    needing, free = difference.row, difference.other
    outcome = {BETTER: "is better", WORSE: "is worse"}.get(difference.verdict, "is not shown to be better")
    return (
        f"The best model that needs {joined(needed_machines(needing))} for each new item is {needing.label}. "
        f"The best that needs no machine is {free.label} ({free.variant.runs[0].run.folder}). "
        f"The first {outcome}: {_scores(difference, result)}."
    )


def teaching(difference: Difference, result: Results) -> str:
    record = difference.row.variant.runs[0].run.record
    outcome = {BETTER: "helped", WORSE: "did harm"}.get(difference.verdict, "is not shown to have helped")
    return (
        f"Teaching {difference.other.label} on {count(record['taught_items'], 'more item')}, labelled by "
        f"{joined(record['taught_by'])} and calibrated, {outcome}. On people's votes alone it has "
        f"{_scores(difference, result)}."
    )
