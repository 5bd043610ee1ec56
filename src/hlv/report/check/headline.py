"""The top of a check: its verdict in a sentence, and what to know before trusting it."""

from collections.abc import Iterator

from hlv.analysis.check.outcome import FAILING, WORKING, Checked
from hlv.analysis.fairness.gaps import harms_among
from hlv.analysis.significance import WORSE
from hlv.report.prose import gap
from hlv.report.prose.wording import count, joined, quoted

_NO_BETTER = 0.01  # in the share of votes that an answer matches


def headline(found: Checked) -> str:
    quality, has_drifted = found.quality, found.drift is not None and found.drift.found
    if not found.counts.new:
        return "Nothing could be checked: the model was trained on every one of these texts."
    if found.counts.has_other_classes:
        return "The votes cannot show whether the model works: many are for classes that it lacks."
    if quality is None:
        if has_drifted:
            return "The texts have changed. Only new votes can show whether the model still works."
        if found.drift and found.drift.of_texts:
            return (
                "The texts are not shown to have changed. Only new votes can show that the model still works."
            )
        return "Without votes, nothing shows whether the model still works."
    where = "on the items that have votes" if found.imbalance else "on the new texts"
    if found.verdict == FAILING:
        faults = {
            "it is worse than its training prior": quality.verdict == WORSE,
            "it is worse than its report said": quality.decline.verdict == WORSE,
            "its policy's promise is broken": found.is_broken,
        }
        return f"The model fails {where}: {joined(fault for fault, holds in faults.items() if holds)}."
    if found.verdict != WORKING:
        overall = f"The votes on {count(quality.items, 'item')} do not show whether the model holds up"
    else:
        overall = f"The model holds up {where}" + (", although they have changed" if has_drifted else "")
    reservations = joined(_reservations(found))
    return f"{overall}. But {reservations}." if reservations else f"{overall}."


def _reservations(found: Checked) -> Iterator[str]:
    """The faults that a verdict on all the items together would hide."""
    assert found.quality and found.voted
    if harmed := gap.groups_of(gap.distinct(harms_among(found.gaps), found.voted)):
        yield f"it serves {quoted(harmed)} worse"
    if found.promise and found.promise.broken_in:
        yield f"its promise fails within {quoted(found.promise.broken_in)}"
    if found.slices:
        yield f"it is further from the crowd on {count(len(found.slices), 'slice')}"
    matches = found.quality.against_annotator.matches
    if found.verdict == WORKING and matches.model < matches.constant + _NO_BETTER:
        yield "its top answer matches votes hardly more often than a constant one"


def warnings(found: Checked) -> list[str]:
    said, counts = [" ".join(doubt.split()) for doubt in found.doubts], found.counts
    if found.run.record.get("synthetic"):
        said.append("This model was trained on synthetic data.")
    if counts.in_training:
        said.append(f"Left out of every figure: {count(counts.in_training, 'text')} from training.")
    if counts.foreign_votes:
        said.append(
            f"Left out of every figure and file: {count(counts.foreign_votes, 'vote')} for classes that the "
            f"model lacks. Its own are {quoted(found.run.labels.classes, 12)}. If one was renamed, add "
            "'data.label_map={NEW:OLD}'. To learn a new one, train on both files: 'data.path=[OLD,NEW]'."
        )
    if not found.has_old_data:
        said.append(
            "The run's own data could not be read, so the texts could not be compared with it, and any that "
            "were in training would flatter the model. data.path=FILE says where it is."
        )
    if imbalance := found.imbalance:
        said.append(
            f"The items with votes are no random sample: on average {imbalance.feature} is "
            f"{imbalance.voted:.0%} among them, and {imbalance.unvoted:.0%} among the rest. What the votes "
            "show holds for those items only."
        )
    return said
