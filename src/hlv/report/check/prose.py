"""A check's answers in plain words, one question at a time."""

from collections.abc import Sequence

from hlv.analysis.check.drift import FEWEST_TEXTS, WordChange
from hlv.analysis.check.outcome import Checked
from hlv.analysis.check.promise import BROKEN, HOLDS
from hlv.analysis.check.quality import AS_GOOD, AVOIDABLE_ERROR
from hlv.analysis.fairness.gaps import harms_among
from hlv.analysis.machines.shares import FEWEST_VOTED, PANEL
from hlv.analysis.policies.rules import DEFER
from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.significance import BETTER, WORSE
from hlv.report.prose import gap
from hlv.report.prose.failures import slice_sentence
from hlv.report.prose.policy import percent, promised
from hlv.report.prose.wording import count, joined, quoted, title
from hlv.scores.soft import SCORES

_HARMS_SPELLED_OUT = 3
_CLASSES_SPELLED_OUT = 6


def about_drift(found: Checked) -> list[str]:
    said = [
        f"The policy {'defers' if decision == DEFER else 'flags'} {percent(now)} of them, against "
        f"{percent(before)} of the run's test items."
        for decision, (before, now) in found.decisions.items()
    ]
    if (drift := found.drift) is None:
        return [f"That could not be tested: it takes {FEWEST_TEXTS} different texts on each side.", *said]
    low, high = drift.ends
    auc = f"an AUC of {drift.auc:.2f} ({low:.2f} to {high:.2f}), where 0.5 is no change"
    if not drift.of_texts:
        answer = "Yes" if drift.found else "That cannot be said"
        return [f"{answer}. The model's predictions alone tell new texts from old with {auc}.", *said]
    told = f"Their words tell new texts from training texts with {auc}."
    if not drift.found:
        answer = "Not by enough to be sure that it matters." if low > 0.5 else "No change is shown."
        return [f"{answer} {told}", *said]
    told += f" That is as if {drift.changed_share:.0%} of the texts were of a wholly new kind."
    changes = {"Commoner now": drift.new_words, "Rarer now": drift.rarer_words}
    return [f"Yes. {told}", *(f"{name}: {_words(words)}." for name, words in changes.items() if words), *said]


def _words(changes: Sequence[WordChange]) -> str:
    return quoted((change.word for change in changes), len(changes))


def about_quality(found: Checked) -> list[str]:
    if (quality := found.quality) is None:
        return ["That takes votes, and no new text has any."]
    assert found.voted
    score, decline = float(SCORES[quality.judge](found.voted)), quality.decline
    outcome = {BETTER: "It beats", WORSE: "It is worse than"}.get(quality.verdict, "It is not shown to beat")
    said = [
        f"{outcome} its training prior: its {title(quality.judge)} on {count(quality.items, 'item')} is "
        f"{score:.3f}, and the prior's {score - quality.against_prior.difference:.3f}. Lower is better."
    ]
    if quality.verdict == BETTER and not quality.beats_new_shares:
        said.append("But it is not shown to beat giving every text the classes' new shares.")
    outcome = {WORSE: "It is worse than", AS_GOOD: "It is as good as"}.get(
        decline.verdict, "The evidence does not settle whether it is as good as"
    )
    measure = "avoidable error" if decline.measure == AVOIDABLE_ERROR else "squared error on a single vote"
    said.append(
        f"{outcome} its report said: its {measure} was {decline.reported:z.3f}, and is {decline.now:z.3f}."
    )
    matches = quality.against_annotator.matches
    person = "" if matches.annotator is None else f" another annotator {matches.annotator:.0%},"
    said.append(
        f"Its answer matches {matches.model:.0%} of votes,{person} and always giving the training data's "
        f"commonest answer {matches.constant:.0%}."
    )
    return said


def about_groups(found: Checked) -> list[str]:
    if (items := found.voted) is None:
        return []
    if not found.gaps:
        cause = (
            "each has too few items on one side" if items.groups else "there are none. data.groups names them"
        )
        return [f"No group could be tested, as {cause}."]
    harms = gap.distinct(harms_among(found.gaps), items)
    said = [gap.sentence(harm, items) for harm in harms[:_HARMS_SPELLED_OUT]]
    if rest := gap.groups_of(harms[_HARMS_SPELLED_OUT:]):
        said.append(f"It also has significant gaps for {quoted(rest, len(rest))}.")
    tested = count(len(gap.groups_of(list(found.gaps.values()))), "group")
    return said or [f"No group is shown to be served worse than the rest, of {tested} that could be tested."]


def about_slices(found: Checked) -> list[str]:
    if not found.slices:
        return (
            []
            if found.slices is None
            else ["A search by words finds no slice on which it is further from the crowd."]
        )
    assert found.voted and found.voted.votes is not None
    errors = ItemErrors(found.voted.labels, found.voted.gold, found.voted.pred, found.voted.votes)
    return [slice_sentence(one, errors) for one in found.slices[:_HARMS_SPELLED_OUT]]


def about_promise(found: Checked) -> list[str]:
    if found.policy is None:
        return []
    promise = found.policy.rule.promise
    if found.promise is None:
        return [f"It promised {promised(promise)}. That takes votes, and no new text has any."]
    overall, groups = found.promise.overall, found.promise.groups
    answer = {BROKEN: "No", HOLDS: "Yes"}.get(overall.verdict, "There is not enough evidence")
    if not overall.mistakes.of:
        return [f"{answer}. It promised {promised(promise)}, which applies to none of the items with votes."]
    rate, low, high = overall.as_promised(promise)
    said = [
        f"{answer}. It promised {promised(promise)}, and has {rate:.1%} ({low:.1%} to {high:.1%}) "
        f"on {count(int(overall.mistakes.of), 'item')}."
    ]
    if found.promise.allowance >= 0.005:
        said.append(
            f"These items have fewer votes than the run's, which alone would cost "
            f"{100 * found.promise.allowance:.0f} points. The promise counts as broken only beyond that."
        )
    if broken := found.promise.broken_in:
        said.append(f"The promise is for all items together. It fails within {quoted(broken)}.")
    elif groups:
        said.append(f"It is not shown to fail within a group, of {len(groups)} that could be tested.")
    return said


def about_shares(found: Checked) -> list[str]:
    said = []
    if shares := found.shares:
        largest = sorted(shares.items(), key=lambda one: -one[1].estimate)[:_CLASSES_SPELLED_OUT]
        listed = (f"“{name}” {one.estimate:.1%} ({one.low:.1%} to {one.high:.1%})" for name, one in largest)
        said.append(f"Of the votes that all the texts would get: {joined(listed, _CLASSES_SPELLED_OUT)}.")
        whom = (
            "these annotators only" if largest[0][1].speaks_for == PANEL else "people like these annotators"
        )
        said.append(f"The 95% intervals speak for {whom}.")
    elif found.counts.has_other_classes:
        said.append("None is given, as many votes had to be left out.")
    elif found.imbalance:
        said.append("None is given, as the votes are not on a random sample.")
    elif found.counts.voted:
        said.append(f"None is given: it takes votes on {FEWEST_VOTED} independent items.")
    else:
        said.append("None is given without votes: a model's own share can be far out on new texts.")
    if sample := found.sample:
        margin = f"±{100 * found.settings.margin:g} points"
        size = f"a random {sample.items:,} of them, enough for {margin}"
        if sample.items < sample.needed:
            size = f"all {sample.items:,} of them, as {margin} would take {sample.needed:,}"
        said.append(
            f"{sample.file} has {size}. Have several people fill in `annotator` and `label`, then run:"
        )
    return said


def about_retraining(found: Checked) -> list[str]:
    how = ["This trains the same recipe on all the old and new votes:"] if found.retraining_commands else []
    if (tried := found.retraining) is None:
        return [f"That was not tried. {found.no_retraining}", *how] if found.no_retraining else []
    assert found.quality
    answer = {BETTER: "Yes", WORSE: "No, it would do harm"}.get(tried.verdict, "No gain is shown")
    said = [
        f"{answer}. Trained on old and new votes, the same recipe has a {title(found.quality.judge)} of "
        f"{tried.retrained:.3f} on {count(tried.items, 'new item')} that it did not see, against the "
        f"deployed model's {tried.deployed:.3f}."
    ]
    if not tried.beats_new_shares:
        said.append(
            "Even so retrained, it is not shown to beat giving every text the classes' new shares. "
            "More votes or another method may be needed."
        )
    return [*said, *how]
